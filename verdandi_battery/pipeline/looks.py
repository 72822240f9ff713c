"""The checks that may ask both models for more samples before they decide."""

from collections.abc import Mapping, Sequence
from typing import Any

from ..checks import knowledge, normative, style
from ..checks.result import Check
from ..checks.style_profile import language_of
from ..config import Config
from ..errors import VerdandiError
from ..items import Battery, Item
from ..records import Decoding, Record
from .measure import embed, sample

Measured = Mapping[Any, Record]
"""The base, then the candidate, by whatever generates for them."""

FEWEST_PAIRS = 4


def judge_answers(measured: Measured, battery: Battery, config: Config) -> dict[str, Check]:
    settings, norms, (early, late) = config.generation, battery.family("normative"), measured.values()
    lost = normative.to_sample(norms, early, late, config.normative)
    _sample_pairs(measured, lost, settings.sampled(settings.answer_tokens), settings.critical_seeds)
    return {
        "knowledge": knowledge.check(battery.family("knowledge"), early, late, config.knowledge),
        "normative": normative.check(norms, early, late, config.normative),
    }


def judge_style(measured: Measured, battery: Battery, config: Config, first_look_only: bool) -> Check:
    settings, prompts, (early, late) = config.generation, battery.family("style"), measured.values()
    wanted, languages = prompts, [language_of(item) for item in prompts]
    for seeds in settings.seeds:
        _sample_pairs(measured, wanted, settings.sampled(settings.style_tokens), seeds)
        for subject, record in measured.items():
            embed(subject.bench, record, wanted, settings)
        check = style.check(prompts, early, late, config.style, len(settings.seeds))
        wanted = [prompts[at] for at in style.undecided(languages, check.measures)]
        if first_look_only or not wanted:
            break
    return check


def _sample_pairs(measured: Measured, items: Sequence[Item], decoding: Decoding, seeds: int) -> None:
    # The model that is loaded goes first.
    for subject in sorted(measured, key=lambda each: each.store not in each.bench.loaded):
        sample(subject, measured[subject], items, decoding, seeds)
    early, late = measured.values()
    for item in items:
        pairs = zip(early.samples[item.id], late.samples[item.id], strict=True)
        whole = [pair for pair in pairs if not any(output.outage for output in pair)]
        if len(whole) < min(seeds, FEWEST_PAIRS):
            raise VerdandiError(
                f"Too many calls for {item.id} failed. When the server is well, run again with --resume."
            )
        early.samples[item.id], late.samples[item.id] = map(list, zip(*whole, strict=True))
