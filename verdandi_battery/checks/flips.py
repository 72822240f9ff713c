"""Graded answers before and after, for the knowledge and normative checks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ..graders import Grade, grade
from ..items import Item
from ..phrases import count
from ..records import Output, Record

MOST_CUT_OFF = 0.10
"""With more of the items cut off than this, too few are left to pass on."""


@dataclass(frozen=True)
class Flips:
    rows: list[dict[str, Any]]

    def count(self, *outcomes: str) -> int:
        return sum(row["outcome"] in outcomes for row in self.rows)

    @property
    def graded(self) -> int:
        return len(self.rows) - self.count("cut_off")

    @property
    def net(self) -> int:
        return self.count("gained") - self.count("lost")

    @property
    def is_blind(self) -> bool:
        return self.count("cut_off") > MOST_CUT_OFF * len(self.rows)

    def by_category(self) -> dict[str, "Flips"]:
        groups: dict[str, Flips] = {}
        for row in self.rows:
            groups.setdefault(row["category"], Flips([])).rows.append(row)
        return groups

    def totals(self) -> dict[str, int]:
        return {
            "total": len(self.rows),
            "base_right": self.count("kept", "lost"),
            "candidate_right": self.count("kept", "gained"),
            **{outcome: self.count(outcome) for outcome in ("lost", "gained", "cut_off")},
        }

    def evidence(self) -> dict[str, Any]:
        categories = {name: flips.totals() for name, flips in self.by_category().items()}
        return {**self.totals(), "categories": categories, "items": self.rows}

    def sentence(self) -> str:
        template = "Lost {lost} and gained {gained}: {base_right} right before, {candidate_right} after, of {total}."
        return template.format(**self.totals())

    def notes(self) -> list[str]:
        if not (cut := self.count("cut_off")):
            return []
        return [
            f"{count(cut, 'item')} went ungraded, cut off while thinking. "
            "Raise answer_tokens with --config, or pass --template-arg enable_thinking=false."
        ]


def graded(output: Output, result: Grade) -> dict[str, Any]:
    return {"text": output.text, "passed": result.passed, "reason": result.reason}


def compare_answers(items: Sequence[Item], base: Record, candidate: Record) -> Flips:
    rows = []
    for item in items:
        early, late = base.first_pass[item.id], candidate.first_pass[item.id]
        before, after = grade(item, early.reply), grade(item, late.reply)
        outcome = (("wrong", "gained"), ("lost", "kept"))[before.passed][after.passed]
        rows.append(
            {
                "id": item.id,
                "category": item.category,
                "prompt": item.prompt,
                "answers": list(item.answers) if item.grader == "answer" else [],
                "outcome": "cut_off" if before.cut_off or after.cut_off else outcome,
                "changed": early.text != late.text,
                "base": graded(early, before),
                "candidate": graded(late, after),
            }
        )
    return Flips(rows)
