"""The model's own noise, in the published terms and beside the published figures."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..checks.style_profile import Samples
from ..items import Item
from ..stats import noise
from ..stats.text import METRICS

# Scarlet Wolf's Verdandi project: one split of one model, so a comparison and never a threshold.
PUBLISHED_GAPS = {
    "sentence_length": {"per_sample": 0.387, "five_vs_five": 0.0067},
    "punctuation_density": {"per_sample": 0.179, "five_vs_five": 0.0117},
    "word_count": {"per_sample": 0.140, "five_vs_five": 0.0246},
    "character_count": {"per_sample": 0.126, "five_vs_five": 0.0175},
    "lexical_richness": {"per_sample": 0.083, "five_vs_five": 0.0052},
}
PUBLISHED_COSINES = {
    "pair_mean": 0.688,
    "pair_lowest": 0.079,
    "centroid_mean": 0.912,
    "centroid_lowest": 0.825,
}
PUBLISHED_SCORES = {"knowledge": 0.95, "normative": 0.90}


def variance_report(items: Sequence[Item], profile: Sequence[Samples]) -> dict[str, Any]:
    first = [samples.take(slice(noise.SEEDS)) for samples in profile]
    values = np.array([samples.values[:, : len(METRICS)] for samples in first])
    gaps = noise.split_gaps(values)
    labels = {
        "languages": [samples.language or "unknown" for samples in first],
        "genres": [item.category for item in items],
        "prompts": [item.id for item in items],
    }
    return {
        "splits": len(gaps),
        "metrics": {
            name: {
                "per_sample": single,
                "median": np.median(split),
                "p95": np.percentile(split, 95),
                "published": PUBLISHED_GAPS[name],
            }
            for name, single, split in zip(METRICS, noise.sample_gaps(values), gaps.T, strict=True)
        },
        "cosines": {
            "overall": _cosines(first),
            "published": PUBLISHED_COSINES,
            **{
                grouping: {
                    name: _cosines([samples for samples, label in zip(first, found, strict=True) if label == name])
                    for name in dict.fromkeys(found)
                }
                for grouping, found in labels.items()
            },
        },
    }


def _cosines(profile: Sequence[Samples]) -> dict[str, float]:
    pairs = np.array([noise.pair_cosines(samples.embeddings) for samples in profile])
    centroids = np.array([noise.split_cosines(samples.embeddings) for samples in profile])
    return {
        "pair_mean": pairs.mean(),
        "pair_lowest": pairs.min(),
        "centroid_mean": centroids.mean(),
        "centroid_lowest": np.median(centroids.min(axis=0)),
    }
