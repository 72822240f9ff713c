"""The cosine between two models' mean embeddings, free of the seed count and of pairing."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from .paired import Estimate, margin


class Products(NamedTuple):
    """One prompt's products between embeddings of different seeds."""

    means: NDArray[Any]
    """[3]: before with after, before with before, after with after."""
    without_each_seed: NDArray[Any]
    """[seeds, 3]"""
    swap_moments: NDArray[Any]
    """[3]: the squared distance between the centroids, and its variance and third moment under swaps."""


def products(before: NDArray[Any], after: NDArray[Any]) -> Products:
    """From [seeds, width] embeddings."""
    seeds = len(before)
    cross = before @ after.T
    grams = np.array([(cross + cross.T) / 2, before @ before.T, after @ after.T], np.float64) * (1 - np.eye(seeds))
    totals = grams.sum(axis=(1, 2))
    pairs = seeds * (seeds - 1)
    distance = (grams[1] + grams[2] - 2 * grams[0]) / pairs
    moments = [distance.sum(), 2 * np.square(distance).sum(), 8 * (distance @ distance * distance).sum()]
    left_out = (totals - 2 * grams.sum(axis=2).T) / ((seeds - 1) * (seeds - 2))
    return Products(totals / pairs, left_out, np.array(moments))


def centroid_cosine(prompts: list[Products]) -> Estimate:
    """Pooled over prompts, with a jackknife interval. The estimate is unbiased, so it can pass 1."""
    total = np.sum([prompt.means for prompt in prompts], axis=0)
    replicates = [_cosine(total - prompt.means + prompt.without_each_seed) for prompt in prompts]
    variance = sum((len(each) - 1) * each.var() for each in replicates)
    freedom = sum(len(each) - 1 for each in replicates)
    moments = np.sum([prompt.swap_moments for prompt in prompts], axis=0)
    return Estimate(_cosine(total), margin(variance, freedom), _skewed_tail(*moments))


def _cosine(means: NDArray[Any]) -> Any:
    cross, before, after = np.moveaxis(means, -1, 0)
    return cross / np.sqrt(np.maximum(before * after, 1e-12))


def _skewed_tail(value: float, variance: float, third: float) -> float:
    """Of a gamma curve with these moments and a mean of zero."""
    if variance < 1e-18:
        return 1.0
    shape = 4 / max(third / variance**1.5, 1e-3) ** 2
    return float(special.gammaincc(shape, max(0.0, shape + value * np.sqrt(shape / variance))))
