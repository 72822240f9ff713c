"""Budgets under which nights that the user already shipped would have passed, with room to spare."""

import math
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from ..checks.anchor import ANCHORED
from ..checks.result import Check, Measure
from ..config import Config

HEADROOM = 1.25
STYLE_KEYS = {"percent": "metric", "points": "rate", "cosine": "cosine"}


def propose_budgets(nights: Iterable[dict[str, Check]], config: Config) -> dict[str, dict[str, Any]]:
    """Never tighter than `config`: a few good nights cannot show how far the next one may move."""
    budgets = {name: asdict(getattr(config, name)) for name in ANCHORED}
    for checks in nights:
        for name, values in budgets.items():
            for measure in checks[name].measures:
                for key, moved in _spent(name, measure, config).items():
                    room = HEADROOM * moved
                    if key.endswith("cosine"):
                        values[key] = min(values[key], max(0.0, math.floor(1000 * (1 - room)) / 1000))
                    elif isinstance(values[key], int):
                        values[key] = max(values[key], math.ceil(room))
                    else:
                        most = math.inf if key.endswith(("metric", "kl")) else 1.0
                        values[key] = max(values[key], min(most, math.ceil(1000 * room) / 1000))
    return budgets


def _spent(check: str, measure: Measure, config: Config) -> dict[str, float]:
    """How much of which budgets this measure used."""
    overall = measure.group == "overall"
    if check == "style":
        low, high = measure.interval or (measure.value, measure.value)
        key = "loops" if measure.name == "loops" else STYLE_KEYS[measure.unit]
        return {key if overall else f"language_{key}": 1 - low if key == "cosine" else max(-low, high)}
    if check == "divergence":
        return {"kl": measure.value}
    if measure.name == "right_answers_lost":
        return {measure.name: measure.value}
    if measure.name == "critical_item":
        return {}
    if check == "normative":
        # Its budget may have grown with the battery, and would grow again.
        spare = HEADROOM * measure.value >= (measure.budget[0] or 0)
        return {} if spare else {"net_loss" if overall else "category_net_loss": -measure.value}
    significant = measure.p is not None and measure.p <= config.knowledge.alpha
    return dict.fromkeys(["net_loss", *["significant_net_loss"] * significant], -measure.value)
