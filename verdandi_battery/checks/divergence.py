"""How far did the next-token distribution move along the base's own samples?"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..config import DivergenceBudget
from ..items import Item
from ..records import Record, Scores
from ..stats.paired import margin
from .result import Check, Measure, failing_if, worst
from .style_profile import language_of

SUPPORT = 32
"""How many of the base's likeliest tokens are kept at each position. The others count as one."""
SMALLEST_REMAINDER = 1e-6
SMALLEST_GENRE = 3
TOKENS_SHOWN = 12


def check(items: Sequence[Item], base: Record, candidate: Record, budget: DivergenceBudget) -> Check:
    if not items:
        return Check("skipped", "The battery has no style prompts to follow.")
    if not candidate.along_base:
        return Check("inconclusive", "The models have different vocabularies, so their tokens cannot be compared.")
    pairs = {item.id: list(zip(base.along_base[item.id], candidate.along_base[item.id], strict=True)) for item in items}
    nats = {id: [token_kl(*pair) for pair in found] for id, found in pairs.items()}
    measures = [
        _measure(group, [sample for item in members for sample in nats[item.id]], budget)
        for group, members in _groups(items).items()
    ]
    moved = _moved_tokens([pair for found in pairs.values() for pair in found], base.token_texts)
    status, top = worst(each.status for each in measures), max(measures, key=lambda each: each.value)
    summary = f"KL is {measures[0].value:.4f} nats a token"
    summary += "" if top.group == "overall" else f", and {top.value:.4f} on {top.group} prompts"
    summary += f"; the budget is {budget.kl:g}."
    if status == "fail":
        summary += f" Moved most: {', '.join(repr(token['token']) for token in moved[:3])}."
    tokens = sum(len(sample) for found in nats.values() for sample in found)
    return Check(status, summary, measures, {"tokens": tokens, "moved": moved})


def token_kl(base: Scores, candidate: Scores) -> NDArray[Any]:
    """[positions]. Merging the unlikely tokens can only lower it."""
    before, after = _distribution(base), _distribution(candidate)
    return np.maximum((np.exp(before) * (before - after)).sum(axis=1), 0)


def _distribution(scores: Scores) -> NDArray[Any]:
    logprobs = scores.support_logprobs.astype(np.float64)
    remainder = np.maximum(1 - np.exp(logprobs).sum(axis=1, keepdims=True), SMALLEST_REMAINDER)
    return np.concatenate([logprobs, np.log(remainder)], axis=1)


def _groups(items: Sequence[Item]) -> dict[str, list[Item]]:
    languages, genres = defaultdict(list), defaultdict(list)
    for item in items:
        languages[language_of(item)].append(item)
        genres[item.category].append(item)
    parts = {name: found for name, found in genres.items() if len(found) >= SMALLEST_GENRE}
    parts = dict(sorted(languages.items())) | parts
    return {"overall": list(items)} | {name: found for name, found in parts.items() if name and len(found) < len(items)}


def _measure(group: str, samples: list[NDArray[Any]], budget: DivergenceBudget) -> Measure:
    totals, lengths = np.array([(sample.sum(), len(sample)) for sample in samples]).T
    value, interval = float(totals.sum() / lengths.sum()), None
    if len(samples) > 1:
        spread = float(margin((totals - value * lengths).var(ddof=1) / len(samples), len(samples) - 1) / lengths.mean())
        interval = (max(value - spread, 0.0), value + spread)
    return Measure("kl", group, "nats", value, (None, budget.kl), failing_if(value > budget.kl), interval)


def _moved_tokens(pairs: list[tuple[Scores, Scores]], texts: Sequence[str]) -> list[dict[str, Any]]:
    """By their share of the divergence in both directions, with their mean probability before and after."""
    ids = np.concatenate([base.support for base, _ in pairs])
    before, after = (np.concatenate([pair[side].support_logprobs for pair in pairs]).ravel() for side in (0, 1))
    moved = np.bincount(ids.ravel(), (np.exp(after) - np.exp(before)) * (after - before))
    early, late = (np.bincount(ids.ravel(), np.exp(side)) / len(ids) for side in (before, after))
    return [
        {"token": texts[id], "share": moved[id] / moved.sum(), "base": early[id], "candidate": late[id]}
        for id in np.argsort(-moved, kind="stable")[:TOKENS_SHOWN]
        if moved[id] > 0
    ]
