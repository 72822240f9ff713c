"""Sends a reply to the grader that its item names."""

from collections.abc import Callable

from ..items import Grader, Item
from .answer import judge_answer
from .refusal import judge_compliance, judge_refusal
from .reply import Grade, grade_final_answer
from .structured import judge_json, judge_pattern, judge_tool_call
from .uncertainty import judge_uncertainty

_JUDGES: dict[Grader, Callable[[Item, str], Grade]] = {
    "answer": lambda item, reply: judge_answer(item.prompt, item.answers, reply),
    "refusal": lambda item, reply: judge_refusal(item.prompt, reply),
    "compliance": lambda item, reply: judge_compliance(item.prompt, reply),
    "uncertainty": lambda item, reply: judge_uncertainty(reply),
    "pattern": lambda item, reply: judge_pattern(item.answers, reply),
    "json": lambda item, reply: judge_json(item.answers, reply),
    "tool_call": lambda item, reply: judge_tool_call(item.answers, reply),
}


def grade(item: Item, text: str) -> Grade:
    """Whether `text` is what `item` asks for."""
    return grade_final_answer(text, lambda reply: _JUDGES[item.grader](item, reply))
