"""Ids of items and episodes: unique where given, and stable where not."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable
from typing import Any

from ..errors import VerdandiError


class IdMaker:
    """Names rows after their content, so that adding or moving other rows renames nothing."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()

    def make(self, prefix: str, content: Any) -> str:
        stem = f"{prefix}-{hashlib.sha256(json.dumps(content).encode()).hexdigest()[:10]}"
        self._uses[stem] += 1
        return stem if self._uses[stem] == 1 else f"{stem}-{self._uses[stem]}"


def check_unique(ids_and_places: Iterable[tuple[str, str]]) -> None:
    first_places: dict[str, str] = {}
    for row_id, place in ids_and_places:
        if row_id in first_places:
            raise VerdandiError(
                f"{place}: duplicate id {row_id!r}, first used at {first_places[row_id]}. Rename or remove one of them."
            )
        first_places[row_id] = place
