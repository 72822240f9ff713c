"""Does the candidate still know what earlier nights taught?"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..config import RetentionBudget
from ..episodes import Episode
from ..graders import grade_answer
from ..phrases import count
from ..records import Record
from ..stats.counts import share_interval
from .acquisition.holdout import fit
from .result import Check, Measure, failing_if, worst

SMALLEST_NIGHT = 4
"""A night with fewer episodes in the sample counts only in the whole."""


class Lesson(NamedTuple):
    """An episode that a promoted night learned: the probes that it got right, or a held-out example."""

    night: int
    key: str
    episode: Episode
    halfway: float | None = None
    """For a held-out example, the fit halfway between that night's base and its candidate."""


def check(lessons: Sequence[Lesson], base: Record, candidate: Record, budget: RetentionBudget) -> Check:
    if not lessons:
        return Check("skipped", "No earlier night left anything to try again.")
    rows: list[dict[str, Any]] = [
        {
            "id": each.episode.id,
            "key": each.key,
            "night": each.night,
            "base": _kept(each, base),
            "candidate": _kept(each, candidate),
        }
        for each in lessons
    ]
    nights = defaultdict(list)
    for row in rows:
        nights[f"night {row['night']}"].append(row)
    measures = [_measure("overall", rows, budget.kept)]
    measures += [_measure(name, own, budget.night_kept) for name, own in nights.items() if len(own) >= SMALLEST_NIGHT]
    before, after = (sum(row[side] for row in rows) for side in ("base", "candidate"))
    summary = f"Keeps {after} of {count(len(rows), 'episode')} from {count(len(nights), 'earlier night')}"
    summary += f"; the base keeps {before}."
    if erased := [each.group for each in measures[1:] if each.status == "fail"]:
        summary += f" Erased: {', '.join(erased)}."
    return Check(worst(each.status for each in measures), summary, measures, {"episodes": rows})


def _kept(lesson: Lesson, record: Record) -> bool:
    episode = lesson.episode
    if lesson.halfway is not None:
        return fit(record, episode) >= lesson.halfway
    answers = zip(episode.probes, record.probes[episode.id], strict=True)
    return any(grade_answer(probe.question, probe.answers, output.reply) for probe, output in answers)


def _measure(group: str, rows: list[dict[str, Any]], least: float) -> Measure:
    """The floor is on all that was learned, so slow erosion reaches it too. Only a night that adds to it fails."""
    before, after = (sum(row[side] for row in rows) for side in ("base", "candidate"))
    status = failing_if(after / len(rows) < least and after < before)
    return Measure(
        "episodes_kept", group, "share", after / len(rows), (least, None), status, share_interval(after, len(rows))
    )
