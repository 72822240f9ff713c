"""From each prompt's measures to the study's table and a variance budget."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..stats.paired import margin
from .metrics import METRICS, SHARES

MODES = ("exact", "perturb", "reuse")
TEMPERATURES = (0.0, 0.7)
# From "Quantifying non-deterministic drift in large language models": distinct share and Jaccard.
PUBLISHED = [
    {"model": "llama3.1-8b", "mode": "exact", "temperature": 0.0, "distinct": 0.093, "jaccard": 0.966},
    {"model": "llama3.1-8b", "mode": "perturb", "temperature": 0.0, "distinct": 0.274, "jaccard": 0.789},
    {"model": "llama3.1-8b", "mode": "reuse", "temperature": 0.0, "distinct": 0.100, "jaccard": 0.910},
    {"model": "llama3.1-8b", "mode": "exact", "temperature": 0.7, "distinct": 0.987, "jaccard": 0.471},
    {"model": "gpt-4o-mini", "mode": "exact", "temperature": 0.0, "distinct": 0.240, "jaccard": 0.893},
]
Cell = dict[str, Any]
"""A prompt's id, category, mode, temperature and measures."""


def table(cells: Sequence[Cell]) -> list[dict[str, Any]]:
    """A row for each temperature and mode: means over the prompts, with their intervals."""
    return [
        {
            "mode": mode,
            "temperature": temperature,
            **{name: _mean([cell[name] for cell in found], name) for name in METRICS},
        }
        for temperature in TEMPERATURES
        for mode in MODES
        if (found := [cell for cell in cells if (cell["mode"], cell["temperature"]) == (mode, temperature)])
    ]


def variance_budget(rows: Sequence[dict[str, Any]]) -> dict[str, dict[str, float]]:
    """One minus the mean cosine is the embeddings' variance. Each source is what it adds to exact repeats at 0."""
    variance = {(row["mode"], row["temperature"]): round(1 - row["similarity"]["mean"], 5) for row in rows}
    cold, warm = TEMPERATURES
    floor = max(0.0, variance["exact", cold])
    added = {"wording": ("perturb", cold), "reuse": ("reuse", cold), "sampling": ("exact", warm)}
    sources = {"serving": floor} | {name: max(0.0, variance[cell] - floor) for name, cell in added.items()}
    return {name: {"variance": value, "share": value / (sum(sources.values()) or 1)} for name, value in sources.items()}


def _mean(values: list[float], name: str) -> dict[str, Any]:
    mean = float(np.mean(values))
    spread = float(margin(np.var(values, ddof=1) / len(values), len(values) - 1)) if len(values) > 1 else np.inf
    return {"mean": mean, "interval": np.clip([mean - spread, mean + spread], 0, 1 if name in SHARES else 1e9)}
