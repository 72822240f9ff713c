"""Graders: pure, deterministic functions from a reply to a grade and its reason."""

from .answer import grade_answer
from .dispatch import grade
from .kinds import answer_kind
from .language import detect_language
from .loops import is_loop
from .refusal import is_refusal
from .reply import Grade, final_answer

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
