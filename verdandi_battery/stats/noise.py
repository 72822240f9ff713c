"""The published view of noise: single samples, and one half of the seeds against the other."""

from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

SEEDS = 10


def halves(seeds: int) -> NDArray[Any]:
    """[splits, 2, seeds] weights that average each half: 126 splits for ten seeds."""
    half = seeds // 2
    firsts = [[seed in (0, *others) for seed in range(seeds)] for others in combinations(range(1, seeds), half - 1)]
    masks = np.stack([firsts, np.logical_not(firsts)], axis=1)
    return masks / masks.sum(axis=2, keepdims=True)


def relative_gap(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    return np.abs(first - second) / np.maximum((first + second) / 2, 1e-9)


def split_gaps(values: NDArray[Any]) -> NDArray[Any]:
    """[splits, metrics] from values [prompts, seeds, metrics]."""
    means = halves(values.shape[1]) @ values.mean(axis=0)
    return relative_gap(means[:, 0], means[:, 1])


def sample_gaps(values: NDArray[Any]) -> NDArray[Any]:
    """[metrics]: the mean gap between two samples of one prompt."""
    first, second = np.triu_indices(values.shape[1], 1)
    return relative_gap(values[:, first], values[:, second]).mean(axis=(0, 1))


def cosine(first: NDArray[Any], second: NDArray[Any]) -> NDArray[Any]:
    return (first * second).sum(-1) / np.linalg.norm(first, axis=-1) / np.linalg.norm(second, axis=-1)


def split_cosines(embeddings: NDArray[Any]) -> NDArray[Any]:
    """[splits] cosines between the halves' centroids, from one prompt's [seeds, width]."""
    centroids = halves(len(embeddings)) @ embeddings
    return cosine(centroids[:, 0], centroids[:, 1])


def pair_cosines(embeddings: NDArray[Any]) -> NDArray[Any]:
    return (embeddings @ embeddings.T)[np.triu_indices(len(embeddings), 1)]
