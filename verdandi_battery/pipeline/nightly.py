"""One night of a lineage: against the last promoted weights, against the anchor, and on earlier lessons."""

from collections.abc import Collection, Sequence
from dataclasses import asdict, replace
from typing import Any

from ..checkpoint import Checkpoint, find_checkpoint
from ..checks import anchor
from ..checks.anchor import ANCHORED
from ..checks.result import Check
from ..checks.retention import Lesson
from ..errors import VerdandiError
from ..hashing import digest
from ..store.lineage import Event, Lineage, open_lineage
from ..store.weights import Kept
from ..verdict import Verdict
from .compare import Comparison
from .delivery import Delivery, deliver
from .exam import Exam
from .lessons import Lessons
from .provenance import describe_setup, grader_digest
from .remembering import judge_retention, learned_lessons, lesson_key, recall


def judge_night(name: str, base: str | None, candidates: Sequence[str], exam: Exam, delivery: Delivery) -> Verdict:
    with open_lineage(name, create=base is not None) as lineage:
        latest = lineage.latest() or _begin(lineage, base)
        if "head" not in latest.state:
            raise VerdandiError(f"{name} is the history of a served model. Give --lineage another name.")
        exam = replace(exam, battery=exam.battery.without(latest.state["waived"]))
        if not exam.battery.items:
            raise VerdandiError(f"Every item is waived in {name}, so nothing would guard identity. Add a --battery.")
        head = lineage.vault.open(latest.state["head"])
        checkpoints = [find_checkpoint(each, head) for each in candidates]
        setup = _setup(exam)
        fingerprint = digest([setup, [each.digests for each in checkpoints], asdict(exam.lessons)])
        # After a kill or a failed delivery, the night that was begun is finished and not judged again.
        deliver(lineage, latest, delivery)
        if latest.summary.get("fingerprint") != fingerprint:
            summary = {"setup": setup, "fingerprint": fingerprint, "delivery": delivery}
            latest = _record_night(lineage, latest, head, checkpoints, exam, summary)
            deliver(lineage, latest)
        return exam.write(lineage.verdict(latest.night))


def promoted_state(
    lineage: Lineage, latest: Event, night: int, summary: dict[str, Any], kept: Kept, rebased: Collection[str] = ()
) -> dict[str, Any]:
    """Also brings in the night's lessons, to be committed with the event."""
    lineage.promote_lessons(night, summary["corrects"], summary["replaces"])
    link = Delivery(*summary["delivery"]).link
    return latest.state | {
        "head": kept,
        "anchors": {name: kept if name in rebased else old for name, old in latest.state["anchors"].items()},
        "night": night,
        "previous": latest.id,
        "delivery": summary["delivery"],
        "links": sorted({*latest.state["links"], *filter(None, [link])}),
    }


def _begin(lineage: Lineage, base: str | None) -> Event:
    if base is None:
        raise VerdandiError(f"The lineage {lineage.name} has no first weights yet. Pass BASE before CANDIDATE.")
    kept = lineage.vault.keep(find_checkpoint(base))
    state = {
        "head": kept,
        "anchors": dict.fromkeys(ANCHORED, kept),
        "night": 0,
        "previous": 0,
        "waived": [],
        "links": [],
    }
    return lineage.record("start", 0, {"reason": f"The anchor is {base}."}, state)


def _setup(exam: Exam) -> dict[str, str]:
    """What must be the same for two nights' figures to be comparable."""
    described, bench = describe_setup(exam.battery, exam.config, exam.bench), exam.bench
    parts = {
        "battery": [exam.battery.digest, asdict(bench.identity)],
        "sampler": described["config"].pop("generation"),
        "budgets": described["config"],
        "graders": grader_digest(),
        "environment": [described["environment"], bench.device, bench.dtype],
    }
    return {name: digest(part)[:12] for name, part in parts.items()}


def _record_night(
    lineage: Lineage,
    latest: Event,
    head: Checkpoint,
    checkpoints: list[Checkpoint],
    exam: Exam,
    summary: dict[str, Any],
) -> Event:
    night, state = lineage.last_night() + 1, latest.state
    lessons = recall(lineage, exam, night)
    comparisons = exam.each(head, checkpoints, lambda own, each: _compare(lineage, state, head, each, own, lessons))
    place, verdict = exam.best([exam.verdict(each) for each in comparisons])
    best = checkpoints[place]
    verdict["lineage"] = {"name": lineage.name, "night": night, "base_night": state["night"], "waived": state["waived"]}
    against = f"the weights promoted on night {state['night']}" if state["night"] else "its first weights"
    verdict["notes"].append(f"Night {night} of {lineage.name}, judged against {against}.")
    verdict["command"] += f" --lineage {lineage.name}"
    summary = summary | {
        "verdict": verdict["verdict"],
        "identity_only": verdict["identity_only"],
        "reason": verdict["reason"],
        "candidate": best.name,
        "folder": str(best.own_folder),
        "digests": best.digests,
        "checks": {name: _headline(check) for name, check in verdict["checks"].items()},
        "corrects": list(exam.lessons.corrected),
        "replaces": [lesson_key(episode) for episode in exam.lessons.episodes if episode.probes],
    }
    promoted = verdict["verdict"] == "promote" and not verdict["identity_only"]
    kept = lineage.vault.keep(best) if promoted else None
    lineage.add_night(night, verdict, learned_lessons(exam, comparisons[place]))
    state = promoted_state(lineage, latest, night, summary, kept) if kept else state
    return lineage.record("night", night, summary, state, delivered=not promoted)


def _compare(
    lineage: Lineage, state: dict[str, Any], head: Checkpoint, candidate: Checkpoint, exam: Exam, lessons: list[Lesson]
) -> Comparison:
    # Every look, because `accept` may waive the check that rejected it.
    comparison = exam.compare(head, candidate, every_look=True)
    if not comparison.measured:
        comparison.checks |= dict.fromkeys(["anchor", "retention"], Check("skipped", "The candidate is broken."))
        return comparison
    retained = judge_retention(lessons, exam, comparison)
    against = {digest(state["head"]["digests"]): comparison}
    for kept in state["anchors"].values():
        if (key := digest(kept["digests"])) not in against:
            against[key] = replace(exam, lessons=Lessons()).compare(
                lineage.vault.open(kept), candidate, every_look=True
            )
    since = {name: against[digest(kept["digests"])].checks[name] for name, kept in state["anchors"].items()}
    comparison.checks |= {"anchor": anchor.check(since), "retention": retained}
    return comparison


def _headline(check: dict[str, Any]) -> dict[str, Any]:
    """What the history charts: one measure that every night has."""
    charted = [each for name in ("kl", "word_count") for each in check["measures"] if each["name"] == name]
    charted = charted or check["measures"]
    return {"status": check["status"], "measure": charted[0] if charted else None}
