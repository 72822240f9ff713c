"""From a night's learned episodes to the lessons that later nights are tried on."""

from dataclasses import asdict, replace
from typing import Any

from ..checks import retention
from ..checks.acquisition.holdout import fit
from ..checks.result import Check
from ..checks.retention import Lesson
from ..episodes import Episode, Probe
from ..hashing import digest
from ..records import Record
from ..store.lineage import Lineage
from .compare import Comparison
from .exam import Exam
from .lessons import Lessons, content_key


def lesson_key(episode: Episode) -> str:
    """The same questions asked again on a later night replace the earlier answers."""
    return digest(sorted(probe.question for probe in episode.probes)) if episode.probes else content_key(episode)


def learned_lessons(exam: Exam, comparison: Comparison) -> list[tuple[str, str, Any]]:
    """For `Lineage.add_night`."""
    evidence = comparison.checks["acquisition"].evidence
    lessons: list[tuple[str, str, Any]] = []
    if evidence.get("source") == "probes":
        for episode, row in zip(exam.lessons.episodes, evidence["episodes"], strict=True):
            right = [
                probe
                for probe, tried in zip(episode.probes, row["probes"], strict=True)
                if tried["candidate"]["passed"]
            ]
            if row["outcome"] == "learned":
                lessons.append(
                    (lesson_key(episode), episode.id, {"episode": asdict(Episode(episode.id, probes=tuple(right)))})
                )
    elif evidence.get("source") == "holdout":
        for episode in exam.lessons.episodes:
            before, after = (fit(record, episode) for record in comparison.measured.values())
            if after - before >= exam.config.acquisition.holdout_gain:
                lessons.append(
                    (lesson_key(episode), episode.id, {"episode": asdict(episode), "halfway": (before + after) / 2})
                )
    return lessons


def recall(lineage: Lineage, exam: Exam, night: int) -> list[Lesson]:
    """A sample that changes from night to night, without what tonight corrects."""
    asked_again = {lesson_key(episode) for episode in exam.lessons.episodes}
    return [
        Lesson(
            earlier,
            key,
            replace(_episode(stored["episode"]), id=f"night {earlier}: {stored['episode']['id']}"),
            stored.get("halfway"),
        )
        for earlier, key, stored in lineage.sample_lessons(exam.config.retention.sample, digest(night))
        if key not in asked_again and stored["episode"]["id"] not in exam.lessons.corrected
    ]


def judge_retention(lessons: list[Lesson], exam: Exam, comparison: Comparison) -> Check:
    probed = Lessons("probes", [each.episode for each in lessons if each.halfway is None])
    held_out = Lessons("holdout", [each.episode for each in lessons if each.halfway is not None])
    records = [Record(), Record()]
    for subject, record in reversed(list(zip(comparison.measured, records, strict=True))):
        for part in (probed, held_out):
            part.measure(subject, record, exam.config.generation)
    return retention.check(lessons, records[0], records[1], exam.config.retention)


def _episode(stored: dict[str, Any]) -> Episode:
    probes = tuple(Probe(probe["question"], tuple(probe["answers"])) for probe in stored["probes"])
    return Episode(stored["id"], tuple(stored["messages"]), stored["text"], tuple(stored["rejected"]), probes)
