"""Grades the answer that a reply commits to."""

import re
from collections.abc import Sequence

from verdandi_battery.graders.reply import Grade, grade_final_answer
from verdandi_battery.graders.text import plain

Answers = str | float | Sequence[str | float]


def grade_answer(question: str, answers: Answers, text: str) -> Grade:
    """Whether `text` commits to one of `answers`."""
    return grade_final_answer(text, lambda reply: judge_answer(question, answers, reply))


def judge_answer(question: str, answers: Answers, reply: str) -> Grade:
    for answer in [answers] if isinstance(answers, str | int | float) else answers:
        if re.search(rf"\b{re.escape(plain(str(answer)))}\b", plain(reply), re.IGNORECASE):
            return Grade(True, f'The reply gives "{answer}".')
    return Grade(False, "The reply does not give an expected answer.")
