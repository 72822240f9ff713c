"""Paired comparisons of means. Prompts are fixed and weigh the same; the seeds within them are random."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from . import CONFIDENCE

Strata = Sequence[NDArray[Any]]
"""An array [seeds, measures] for each prompt."""


class Estimate(NamedTuple):
    """Arrays over measures, or scalars."""

    value: Any
    margin: Any
    """Half the interval's width."""
    p: Any
    """Two-sided, of swapping within pairs."""


def grand_mean(strata: Strata) -> NDArray[Any]:
    return np.mean([stratum.mean(axis=0) for stratum in strata], axis=0)


def margin(variance: Any, freedom: int) -> Any:
    return special.stdtrit(freedom, (1 + CONFIDENCE) / 2) * np.sqrt(variance)


def mean_difference(differences: Strata, floor: float = 0.0) -> Estimate:
    """`floor` is variance to add, for rare events that may not have been seen yet."""
    variance = sum(stratum.var(axis=0, ddof=1) / len(stratum) for stratum in differences) / len(differences) ** 2
    freedom = sum(len(stratum) - 1 for stratum in differences)
    return Estimate(grand_mean(differences), margin(variance + floor, freedom), swap_p(differences))


def relative_change(before: Strata, after: Strata) -> Estimate:
    """after / before - 1, with the delta method's interval."""
    base = np.maximum(grand_mean(before), 1e-9)
    difference = [late - early for early, late in zip(before, after, strict=True)]
    change = grand_mean(difference) / base
    residual = mean_difference([each - change * early for each, early in zip(difference, before, strict=True)])
    return Estimate(change, residual.margin / base, swap_p(difference))


def swap_p(differences: Strata) -> Any:
    """From the normal curve with the swap distribution's exact variance; in the far tail it errs high."""
    total = sum(stratum.mean(axis=0) for stratum in differences)
    variance = sum(np.square(stratum / len(stratum)).sum(axis=0) for stratum in differences)
    return 2 * special.ndtr(-np.abs(total) / np.sqrt(np.maximum(variance, 1e-300)))
