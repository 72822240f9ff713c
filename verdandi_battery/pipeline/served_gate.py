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
    ids, greedy = [item.id for item in items], config.generation.greedy
    return [
        dict(
            zip(ids, speaker.generate([ask(item, greedy, repeat=run) for item in items], f"run {run + 1}"), strict=True)
        )
        for run in runs
    ]


def _compare(base: str, candidate: str, exam: Exam) -> Comparison:
    config, bench = exam.config, exam.bench
    with (
        open_speaker("base", base, bench, config.served) as early,
        open_speaker("candidate", candidate, bench, config.served) as late,
    ):
        items = [item for item in exam.battery.items if item.family != "style"]
        runs = [repeat_answers(speaker, items, config) for speaker in (early, late)]
        measured: dict[Speaker, Record] = {
            speaker: Record(first_pass=repeats.usual_answers(items, own))
            for speaker, own in zip((early, late), runs, strict=True)
        }
        unanswered = {item.id for item in items for record in measured.values() if item.id not in record.first_pass}
        battery = exam.battery.without(unanswered)
        checks = judge_answers(measured, battery, config)
        limits = {
            "knowledge": config.knowledge.net_loss,
            "normative": config.normative.net_loss / max(1, len(battery.family("normative"))),
        }
        for family, limit in limits.items():
            checks[family] = repeats.with_floors(
                checks[family], battery.family(family), runs[0], runs[1], limit, config.served.alpha
            )
            if exam.battery.family(family) and not battery.family(family):
                checks[family] = Check("inconclusive", "Every call for these items failed.")
        checks["determinism"] = Check(
            "skipped", f"A server cannot promise its bytes, so the items ran {config.served.repeats} times."
        )
        checks["divergence"] = Check("skipped", "It needs logits, which a server does not give.")
        checks["acquisition"] = _acquisition(measured, exam)
        rejected = worst(check.status for check in checks.values()) == "fail"
        checks["style"] = _style(
            judge_style(measured, battery, config, first_look_only=rejected), measured, battery.family("style")
        )
        described = {speaker.role: describe_speaker(speaker) for speaker in (early, late)}
    models = {role: model for role, (model, _) in described.items()}
    return Comparison(
        {name: checks[name] for name in CHECKS}, models, [note for _, notes in described.values() for note in notes]
    )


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


def _style(check: Check, measured: dict[Speaker, Record], prompts: Sequence[Item]) -> Check:
    """Copies of one reply would pass for many samples, and give intervals far too narrow."""
    for speaker, record in measured.items():
        if prompts and all(len({output.text for output in record.samples[item.id]}) == 1 for item in prompts):
            summary = f"The {speaker.role} gives one reply for every seed. Let the server sample, as with do_sample."
            return Check("inconclusive", summary)
    return check
