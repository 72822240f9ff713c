"""Learned episodes against luck: what the same replies score when answers are swapped among like episodes."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...config import AcquisitionBudget
from ...stats import CONFIDENCE
from ...stats.counts import share_interval, shuffled_hits
from ..result import Check, Measure, Status, count

LARGEST_BLOCK = 8
"""Larger kinds are dealt into blocks, which keeps the test exact and its cost linear."""
LUCK = 0.10
"""A score that the control reaches this often is no sign of learning."""


def judge(
    kinds: Sequence[Hashable],
    answers: Sequence[Hashable],
    hit: Callable[[int, int], bool],
    budget: AcquisitionBudget,
    source: str,
    evidence: dict[str, Any],
    notes: Sequence[str] = (),
) -> Check:
    """Over the episodes that the base did not know. `hit(i, j)`: episode i is right if it has j's answer."""
    total = len(kinds)
    if not total:
        return Check("inconclusive", f"There was nothing to learn: {source} show no episode that the base did not know.", [], evidence, list(notes))
    blocks = _blocks(kinds)
    tables = _tables(blocks, hit)
    learned = int(sum(table.trace() for table in tables))
    luck = shuffled_hits(tables)
    p, expected = min(1.0, float(luck[learned:].sum())), float(luck @ np.arange(len(luck)))
    best_p = shuffled_hits(_tables(blocks, lambda i, j: answers[i] == answers[j]))[-1]

    summary = f"Learned {learned} of {count(total, 'episode')}, by {source}"
    status: Status
    if learned / total >= budget.learned and p <= budget.alpha:
        status, summary = "pass", f"{summary}; luck gives {expected:.1f}."
    elif best_p > budget.alpha:
        status = "inconclusive"
        summary += ". The night is too small to tell: it needs about five episodes with different answers of one kind."
    elif learned / total < budget.learned:
        status, summary = "fail", f"{summary}; at least {budget.learned:.0%} are needed."
    else:
        status = "fail" if p > LUCK else "inconclusive"
        summary += f", but swapped answers score as well {p:.0%} of the time: it may have learned only their form."
    low, high = np.searchsorted(luck.cumsum(), [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2]) / total
    measure = Measure(
        "episodes_learned", "overall", "share", learned / total, (budget.learned, None), status,
        share_interval(learned, total), (float(low), float(high)), p,
    )  # fmt: skip
    return Check(status, summary, [measure], {"learned": learned, "to_learn": total, "by_luck": expected, **evidence}, list(notes))


def _blocks(kinds: Sequence[Hashable]) -> list[list[int]]:
    groups = defaultdict(list)
    for place, kind in enumerate(kinds):
        groups[kind].append(place)
    parts = {kind: -(-len(members) // LARGEST_BLOCK) for kind, members in groups.items()}
    return [members[part :: parts[kind]] for kind, members in groups.items() for part in range(parts[kind])]


def _tables(blocks: list[list[int]], hit: Callable[[int, int], bool]) -> list[NDArray[np.bool_]]:
    return [np.array([[hit(i, j) for j in block] for i in block]) for block in blocks]
