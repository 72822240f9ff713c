"""Each peer's best settings, from short trials."""

from collections.abc import Sequence
from functools import cache, partial
from typing import NamedTuple

from verdandi_battery.engine.requests import Generate

from .peers import Run, batches
from .workload import exactly, timed

TRIAL_TOKENS = 10


class Peer(NamedTuple):
    name: str
    variants: dict[str, Run]
    batches: tuple[int, ...]
    pads: bool = False
    """Whether a batch runs whole until its longest reply ends."""
    share: int = 1
    """A slow peer samples one style prompt in this many, and its time is scaled up."""


def best_settings(peer: Peer, requests: Sequence[Generate], variant: str) -> tuple[str, int, dict[str, int]]:
    """The variant, unless it is given, then its batch; and the seconds that each trial predicts."""
    sizes, trials = [size for size in peer.batches if size <= len(requests)], {}

    @cache
    def expected(name: str, size: int) -> float:
        seconds = _expected_seconds(peer.variants[name], requests, size, peer.pads)
        trials[f"{name}, x{size}"] = round(seconds)
        return seconds

    variant = variant or min(peer.variants, key=lambda name: expected(name, sizes[0]))
    return variant, min(sizes, key=partial(expected, variant)), trials


def _expected_seconds(run: Run, requests: Sequence[Generate], size: int, pads: bool) -> float:
    groups = [[requests[at] for at in members] for members in batches(requests, size)]
    middle = groups[(len(groups) - 1) // 2]

    def trial(tokens: int) -> float:
        return timed(partial(run, [exactly(each, tokens) for each in middle], size))[1] / len(middle)

    run([exactly(middle[0], 1)], 1)
    prefill = trial(1)
    step = max(trial(1 + TRIAL_TOKENS) - prefill, 0) / TRIAL_TOKENS
    lengths = [[each.budget for each in group] for group in groups]
    steps = sum(len(found) * max(found) if pads else sum(found) for found in lengths)
    return len(requests) * prefill + (steps - len(requests)) * step
