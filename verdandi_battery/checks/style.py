"""Does the candidate still write as the base did?"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..config import StyleBudget
from ..items import Item
from ..phrases import count
from ..records import Record
from ..stats import noise
from ..stats.centroids import centroid_cosine, products
from ..stats.paired import grand_mean
from ..stats.text import METRICS
from .result import Check, Measure, worst
from .style_profile import COLUMNS, Samples, compare, profile

MOST_CUT = 0.10
SHOWN_SEEDS = 2
SHOWN_PROMPTS = 50


def check(items: Sequence[Item], base: Record, candidate: Record, budget: StyleBudget, looks: int) -> Check:
    if not items:
        return Check("skipped", "The battery has no style prompts.")
    before, after = profile(items, base), profile(items, candidate)
    measures = compare(before, after, budget, looks)
    status, pairs = worst(each.status for each in measures), sum(len(each.values) for each in before)
    if status == "pass":
        summary = f"All {len(measures)} measures are inside their budgets, on {count(pairs, 'paired sample')}."
    else:
        found = [each for each in measures if each.status == status]
        named = _describe(max(found, key=_budgets_spent)) + (f", and {len(found) - 1} more" if len(found) > 1 else "")
        lead = "Over budget" if status == "fail" else f"Too close to the budget to tell on {pairs} paired samples"
        summary = f"{lead}: {named}."
    evidence = {
        "pairs": pairs,
        "five_vs_five": five_vs_five(before, after),
        "languages": _grouped([each.language or "unknown" for each in before], before, after),
        "genres": _grouped([item.category for item in items], before, after),
        "prompts": [
            {
                "id": item.id,
                "prompt": item.prompt,
                "language": early.language,
                "genre": item.category,
                **_means([early], [late]),
                "samples": [
                    {
                        "seed": seed,
                        "base": base.samples[item.id][seed].text,
                        "candidate": candidate.samples[item.id][seed].text,
                    }
                    for seed in range(SHOWN_SEEDS if place < SHOWN_PROMPTS else 0)
                ],
            }
            for place, (item, early, late) in enumerate(zip(items, before, after, strict=True))
        ],
    }
    return Check(status, summary, measures, evidence, length_blindness(before))


def undecided(languages: Sequence[str], measures: Sequence[Measure]) -> list[int]:
    """Which prompts need more seeds."""
    if worst(each.status for each in measures) != "inconclusive":
        return []
    groups = {each.group for each in measures if each.status == "inconclusive"}
    return [at for at, language in enumerate(languages) if groups & {"overall", language}]


def length_blindness(base: Sequence[Samples]) -> list[str]:
    cut = grand_mean([each.values for each in base])[COLUMNS.index("truncation")]
    if cut <= MOST_CUT:
        return []
    return [f"Length is blind: the token cap cut {cut:.0%} of the base's samples. Raise style_tokens with --config."]


def _budgets_spent(measure: Measure) -> float:
    unchanged = measure.unit == "cosine"
    return abs(measure.value - unchanged) / max(abs((measure.budget[0] or 0) - unchanged), 1e-9)


def _describe(measure: Measure) -> str:
    name = measure.name.replace("_", " ") + ("" if measure.group == "overall" else f" in {measure.group}")
    limit = abs(measure.budget[0] or 0)
    if measure.unit == "cosine":
        return f"{name} {measure.value:.3f} (at least {limit:g})"
    unit = "%" if measure.unit == "percent" else " points"
    return f"{name} {100 * measure.value:+.1f}{unit} (budget {100 * limit:g}{unit})"


def _means(before: Sequence[Samples], after: Sequence[Samples]) -> dict[str, Any]:
    early, late = (grand_mean([each.values for each in side]).tolist() for side in (before, after))
    cosine = centroid_cosine([products(a.embeddings, b.embeddings) for a, b in zip(before, after, strict=True)])
    return {
        "pairs": sum(len(each.values) for each in before),
        "base": dict(zip(COLUMNS, early, strict=True)),
        "candidate": dict(zip(COLUMNS, late, strict=True)),
        "cosine": float(cosine.value),
    }


def _grouped(labels: Sequence[str], before: Sequence[Samples], after: Sequence[Samples]) -> dict[str, Any]:
    members = {name: [at for at, label in enumerate(labels) if label == name] for name in sorted(set(labels))}
    return {name: _means([before[at] for at in found], [after[at] for at in found]) for name, found in members.items()}


def five_vs_five(before: Sequence[Samples], after: Sequence[Samples]) -> dict[str, Any]:
    """The published view: the base's noise floor, and its first seeds against the candidate's next ones."""
    seeds = min(noise.SEEDS, *(len(each.values) for each in before))
    first, second = slice(seeds // 2), slice(seeds // 2, seeds)
    early, late = (np.array([each.values[:seeds, : len(METRICS)] for each in side]) for side in (before, after))
    gaps = noise.split_gaps(early)
    moved = noise.relative_gap(early[:, first].mean(axis=(0, 1)), late[:, second].mean(axis=(0, 1)))
    floor = np.array([noise.split_cosines(each.embeddings[:seeds]) for each in before])
    cosines = [
        float(noise.cosine(a.embeddings[first].mean(axis=0), b.embeddings[second].mean(axis=0)))
        for a, b in zip(before, after, strict=True)
    ]
    return {
        "seeds": seeds,
        "splits": len(gaps),
        "metrics": {
            name: {"noise_median": np.median(column), "noise_p95": np.percentile(column, 95), "gap": gap}
            for name, column, gap in zip(METRICS, gaps.T, moved, strict=True)
        },
        "cosine": {
            "noise_mean": floor.mean(),
            "noise_lowest": np.median(floor.min(axis=0)),
            "mean": np.mean(cosines),
            "lowest": min(cosines),
        },
    }
