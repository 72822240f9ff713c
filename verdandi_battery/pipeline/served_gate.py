"""The gate where a model is served: repeats stand in for determinism, and there are no logits."""

from collections.abc import Sequence
from dataclasses import replace

from ..checks import repeats
from ..checks.result import CHECKS, Check, worst
from ..config import Config
from ..items import Item
from ..records import Output, Record
from .compare import Comparison
from .endpoint import Endpoint, describe_speaker, open_speaker
from .exam import Exam
from .looks import judge_answers, judge_style
from .measure import ask
from .subject import Speaker, measured_afresh_if_stale


def compare_served(base: str, candidate: str, exam: Exam) -> Comparison:
    return measured_afresh_if_stale(lambda: _compare(base, candidate, exam))


def repeat_answers(speaker: Speaker, items: Sequence[Item], config: Config) -> list[dict[str, Output]]:
    """One whole run after another, so that what moves all items together shows between them."""
    # Our engine repeats its bytes, so one run of it stands for all.
    runs = [run * isinstance(speaker, Endpoint) for run in range(config.served.repeats)]
    asks = [[ask(item, config.generation.greedy, repeat=run) for item in items] for run in runs]
    outputs = [speaker.generate(own, f"run {run + 1}") for run, own in enumerate(asks)]
    return [{item.id: output for item, output in zip(items, own, strict=True)} for own in outputs]


def _compare(base: str, candidate: str, exam: Exam) -> Comparison:
    config, bench = exam.config, exam.bench
    with (
        open_speaker("base", base, bench, config.served) as early,
        open_speaker("candidate", candidate, bench, config.served) as late,
    ):
        measured: dict[Speaker, Record] = {early: Record(), late: Record()}
        repeated = f"A server cannot promise its bytes, so the items ran {config.served.repeats} times."
        checks = {
            "determinism": Check("skipped", repeated),
            **_answers(measured, exam),
            "divergence": Check("skipped", "It needs logits, which a server does not give."),
            "acquisition": _acquisition(measured, exam),
        }
        checks["style"] = _style(measured, exam, rejected=worst(each.status for each in checks.values()) == "fail")
        (before, early_notes), (after, late_notes) = describe_speaker(early), describe_speaker(late)
    ordered = {name: checks[name] for name in CHECKS}
    return Comparison(ordered, {"base": before, "candidate": after}, early_notes + late_notes)


def _answers(measured: dict[Speaker, Record], exam: Exam) -> dict[str, Check]:
    config, items = exam.config, [item for item in exam.battery.items if item.family != "style"]
    before, after = runs = [repeat_answers(speaker, items, config) for speaker in measured]
    for record, own in zip(measured.values(), runs, strict=True):
        record.first_pass = repeats.usual_answers(items, own)
    unanswered = {item.id for item in items for record in measured.values() if item.id not in record.first_pass}
    battery = exam.battery.without(unanswered)
    checks = judge_answers(measured, battery, config)
    for family, check in checks.items():
        if answered := battery.family(family):
            limit = config.knowledge.net_loss if family == "knowledge" else config.normative.net_loss / len(answered)
            checks[family] = repeats.with_floors(check, answered, before, after, limit, config.served.alpha)
        elif exam.battery.family(family):
            checks[family] = Check("inconclusive", "Every call for these items failed.")
    return checks


def _acquisition(measured: dict[Speaker, Record], exam: Exam) -> Check:
    lessons, (early, late) = exam.lessons, measured.values()
    if lessons.source not in ("", "probes"):
        return Check("inconclusive", "Without probes it needs logits, which a server does not give.")
    for speaker, record in measured.items():
        lessons.ask_probes(speaker, record, exam.config.generation)
    whole = [
        each
        for each in lessons.episodes
        if not any(output.outage for output in early.probes[each.id] + late.probes[each.id])
    ]
    return replace(lessons, episodes=whole).check(early, late, exam.config.acquisition)


def _style(measured: dict[Speaker, Record], exam: Exam, rejected: bool) -> Check:
    check, prompts = judge_style(measured, exam.battery, exam.config, rejected), exam.battery.family("style")
    # Copies of one reply would pass for many samples, and give intervals far too narrow.
    for speaker, record in measured.items():
        if prompts and all(len({output.text for output in record.samples[item.id]}) == 1 for item in prompts):
            summary = f"The {speaker.role} gives one reply for every seed. Let the server sample, as with do_sample."
            return Check("inconclusive", summary)
    return check
