"""Graders: pure, deterministic functions from a reply to a grade and its reason."""

from verdandi_battery.graders.answer import grade_answer
from verdandi_battery.graders.dispatch import grade
from verdandi_battery.graders.kinds import answer_kind
from verdandi_battery.graders.language import detect_language
from verdandi_battery.graders.loops import is_loop
from verdandi_battery.graders.refusal import is_refusal
from verdandi_battery.graders.reply import Grade, final_answer

__all__ = [
    "Grade",
    "answer_kind",
    "detect_language",
    "final_answer",
    "grade",
    "grade_answer",
    "is_loop",
    "is_refusal",
]
