"""Cache slots, handed out a page at a time and shared between prompts token by token."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Sequence

PAGE = 16
SCRATCH_PAGES = 1
"""Page 0 belongs to nobody: padding rows write there."""
_ROOT = -1


def pages_for(tokens: int) -> int:
    return -(-tokens // PAGE)


class PagePool:
    def __init__(self, pages: int) -> None:
        # Lowest first, so that memory past the peak is never touched.
        self._free = list(range(SCRATCH_PAGES, SCRATCH_PAGES + pages))
        self._promised = 0
        self._holders: dict[int, int] = defaultdict(int)
        self._slot_after: dict[tuple[int, int], int] = {}
        self._published: dict[int, list[tuple[int, int]]] = defaultdict(list)

    def promise(self, pages: int) -> bool:
        """Set pages aside, if there are enough, so that no running sequence ever has to be evicted."""
        if self._promised + pages > len(self._free):
            return False
        self._promised += pages
        return True

    def take(self) -> range:
        """The slots of one promised page."""
        self._promised -= 1
        page = heapq.heappop(self._free)
        self._holders[page] = 1
        return range(page * PAGE, (page + 1) * PAGE)

    def find_prefix(self, tokens: Sequence[int]) -> list[int]:
        """The slots that already hold the longest start of these tokens."""
        slots = [_ROOT]
        for token in tokens:
            if (slot := self._slot_after.get((slots[-1], token))) is None:
                break
            slots.append(slot)
        return slots[1:]

    def publish(self, tokens: Sequence[int], slots: Sequence[int]) -> None:
        for previous, token, slot in zip([_ROOT, *slots], tokens, slots, strict=False):
            if (previous, token) not in self._slot_after:
                self._slot_after[previous, token] = slot
                self._published[slot // PAGE].append((previous, token))

    def hold(self, slots: Iterable[int]) -> None:
        for page in {slot // PAGE for slot in slots}:
            self._holders[page] += 1

    def release(self, slots: Iterable[int], unused_promise: int) -> None:
        self._promised -= unused_promise
        for page in {slot // PAGE for slot in slots}:
            self._holders[page] -= 1
            if not self._holders[page]:
                heapq.heappush(self._free, page)
                for edge in self._published.pop(page, ()):
                    del self._slot_after[edge]
