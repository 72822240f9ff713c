"""Acquisition by held-out questions."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from ...config import AcquisitionBudget
from ...episodes import Episode, Probe
from ...graders import answer_kind, grade_answer
from ...phrases import count
from ...records import Record
from ...stats.text import words
from ..flips import MOST_CUT_OFF, graded
from ..result import Check
from .control import Attempts, Kind, judge


def held_out(episode: Episode) -> tuple[Probe, ...]:
    """The probes that do not repeat the training text."""
    trained = [_phrase(text) for text in (episode.text, *(message["content"] or "" for message in episode.messages))]
    return tuple(probe for probe in episode.probes if not any(_phrase(probe.question) in text for text in trained))


def repeated_note(episodes: Sequence[Episode]) -> list[str]:
    repeating = [episode.id for episode in episodes for _ in range(len(episode.probes) - len(held_out(episode)))]
    if not repeating:
        return []
    return [
        f"Left out, because they repeat the training text and so are not held out: {count(len(repeating), 'probe')}, "
        f"the first in {repeating[0]}. Ask in other words."
    ]


def check(episodes: Sequence[Episode], base: Record, candidate: Record, budget: AcquisitionBudget) -> Check:
    """The episodes hold only held-out probes. One is learned when half of those that the base missed are right."""
    rows = [_row(episode, base, candidate) for episode in episodes]
    tried = [(episode, row) for episode, row in zip(episodes, rows, strict=True) if row["outcome"] == "missed"]
    missed = [[at for at, probe in enumerate(row["probes"]) if not probe["base"]["passed"]] for _, row in tried]
    probes = [[episode.probes[at] for at in places] for (episode, _), places in zip(tried, missed, strict=True)]
    replies = [
        [candidate.probes[episode.id][at].reply for at in places]
        for (episode, _), places in zip(tried, missed, strict=True)
    ]

    @cache
    def hit(i: int, j: int) -> bool:
        right = sum(
            grade_answer(probe.question, probes[j][at % len(probes[j])].answers, reply).passed
            for at, (probe, reply) in enumerate(zip(probes[i], replies[i], strict=True))
        )
        return 2 * right >= len(replies[i])

    for place, (_, row) in enumerate(tried):
        row["outcome"] = "learned" if hit(place, place) else "missed"
    answers = [_phrase(own[0].answers[0]) for own in probes]
    kinds = [
        Kind(answer_kind(own[0].answers[0]), episode.kind) for (episode, _), own in zip(tried, probes, strict=True)
    ]
    said = [_phrase(" ".join(own)) for own in replies]
    night = Attempts(kinds, answers, hit, lambda i, j: answers[j] in said[i])
    result = judge(night, budget, "held-out probes", {"source": "probes", "episodes": rows})
    cut = sum(row["outcome"] == "cut_off" for row in rows)
    if cut > MOST_CUT_OFF * len(rows):
        summary = f"The replies to {count(cut, 'episode')} were cut off while thinking: raise answer_tokens."
        return replace(result, status="inconclusive", summary=summary)
    return result


def _row(episode: Episode, base: Record, candidate: Record) -> dict[str, Any]:
    probes: list[dict[str, Any]] = []
    cut = False
    for probe, early, late in zip(episode.probes, base.probes[episode.id], candidate.probes[episode.id], strict=True):
        before, after = (grade_answer(probe.question, probe.answers, output.reply) for output in (early, late))
        cut |= before.cut_off or after.cut_off
        probes.append(
            {
                "question": probe.question,
                "answers": probe.answers,
                "base": graded(early, before),
                "candidate": graded(late, after),
            }
        )
    known = all(probe["base"]["passed"] for probe in probes)
    return {
        "id": episode.id,
        "outcome": "cut_off" if cut else "known" if known else "missed",
        "probes": probes,
    }


def _phrase(text: str) -> str:
    return f" {' '.join(words(text))} "
