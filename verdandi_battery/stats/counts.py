"""Exact tests and intervals for counts."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from . import CONFIDENCE


def mcnemar(lost: int, gained: int) -> float:
    """The chance of losing this many or more of the flipped items, if they flip either way alike."""
    return float(special.bdtr(gained, lost + gained, 0.5)) if lost else 1.0


def flip_noise(flips: int) -> float:
    """How far from zero the net of this many flips strays by chance, at the confidence level."""
    return float(special.ndtri((1 + CONFIDENCE) / 2)) * math.sqrt(flips)


def share_interval(hits: int, trials: int) -> tuple[float, float]:
    """Clopper and Pearson's."""
    tail = (1 - CONFIDENCE) / 2
    low = special.betaincinv(hits, trials - hits + 1, tail) if hits else 0.0
    high = special.betaincinv(hits + 1, trials - hits, 1 - tail) if hits < trials else 1.0
    return float(low), float(high)


def shuffled_hits(blocks: Sequence[NDArray[np.bool_]]) -> NDArray[Any]:
    """The exact distribution of the number of hits when each block's columns are dealt to its rows at random."""
    distribution = np.ones(1)
    for block in blocks:
        size = len(block)
        # ways[taken, hits]: in how many ways the first rows can take this set of columns.
        ways = np.zeros((2**size, size + 1))
        ways[0, 0] = 1
        sets = np.arange(2**size)
        for row in range(size):
            reached = sets[np.bitwise_count(sets) == row]
            for column in range(size):
                free = reached[(reached >> column) & 1 == 0]
                ways[free | 1 << column] += np.roll(ways[free], int(block[row, column]), axis=1)
        distribution = np.convolve(distribution, ways[-1] / math.factorial(size))
    return distribution
