"""The two floors that a move in a served model's score must clear."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from .paired import margin


class Move(NamedTuple):
    """All are shares of the items."""

    change: float
    resolution: float
    """One item."""
    noise: float
    """The t prediction bound: unchanged runs fall this far at a rate of alpha."""
    margin: float
    """Half the change's interval."""

    @property
    def is_drop(self) -> bool:
        # A drop of exactly one item is the resolution itself, whatever the rounding.
        return -self.change > max(self.resolution, self.noise) + 1e-9


def move_between(before: NDArray[Any], after: NDArray[Any], alpha: float) -> Move:
    """From [runs, items] grades, NaN where a call failed. Every item needs a grade on both sides."""
    sides = [_filled(side) for side in (before, after)]
    freedom, items = sum(len(side) - 1 for side in sides), before.shape[1]
    residuals = np.concatenate([side - side.mean(axis=0) for side in sides])
    by_item = np.square(residuals).sum() / freedom / items**2
    # A server's items move together, which only whole runs show.
    by_run = np.square(residuals.mean(axis=1)).sum() / freedom
    variance = max(by_item, by_run) * sum(1 / len(side) for side in sides)
    bound = special.stdtrit(freedom, 1 - alpha) * np.sqrt(variance)
    return Move(float(sides[1].mean() - sides[0].mean()), 1 / items, float(bound), float(margin(variance, freedom)))


def _filled(runs: NDArray[Any]) -> NDArray[Any]:
    """An outage takes the item's mean over the other runs, so that it is neither a wrong answer nor noise."""
    return np.where(np.isnan(runs), np.nanmean(runs, axis=0), runs)
