"""The conversation in a training row, whichever trainer's layout it has."""

import re
from itertools import takewhile
from typing import Any

from ..items import Message
from .columns import (
    CHOSEN_COLUMNS,
    COMPLETION_COLUMNS,
    CONVERSATION_COLUMNS,
    REJECTED_COLUMNS,
)
from .messages import parse_messages, parse_turns, with_system
from .rows import RowError, first_given
from .values import as_json, as_text

Conversation = tuple[Message, ...]

_TRANSCRIPT_TURN = re.compile(r"(?:^|\n\n)(Human|Assistant):")


def parse_conversations(fields: dict[str, Any]) -> tuple[Conversation, Conversation]:
    """The conversation trained on and the one trained against. Both are empty for a row of plain text."""
    chosen, rejected = first_given(fields, *CHOSEN_COLUMNS), first_given(fields, *REJECTED_COLUMNS)
    system = first_given(fields, "system", "system_prompt")
    if chosen is not None or rejected is not None:
        better, worse = _preference_pair(_prompt(fields) or _chat(fields), chosen, rejected)
        return _answered(system, better), _answered(system, worse)
    completion = first_given(fields, *COMPLETION_COLUMNS)
    chat = _chat(fields)
    if _has_reply(chat[-1:]) or (chat and completion is None):
        return _answered(system, chat), ()
    if completion is None and first_given(fields, "text") is not None:
        return (), ()
    prompt = chat or _prompt(fields)
    if not prompt and (completion is None or first_given(fields, "text") is not None):
        return (), ()
    return _answered(system, _continued(prompt, completion, "completion")), ()


def _chat(fields: dict[str, Any]) -> list[Message]:
    return parse_messages(first_given(fields, *CONVERSATION_COLUMNS), "messages")


def _prompt(fields: dict[str, Any]) -> list[Message]:
    prompt, extra = first_given(fields, "prompt", "instruction", "question"), first_given(fields, "input")
    if isinstance(extra, dict) and "messages" in extra:  # OpenAI's preference format
        return parse_messages(extra["messages"], "input")
    if prompt is None:
        prompt = extra
    elif extra is not None and first_given(fields, "prompt") is None:  # Alpaca
        prompt = f"{as_text(prompt, 'instruction')}\n\n{as_text(extra, 'input')}"
    turns = _turns(prompt, "prompt", "user")
    return _history(first_given(fields, "history")) + turns if turns else []


def _history(value: Any) -> list[Message]:
    """Alpaca's earlier turns."""
    pairs = as_json(value, "history") or []
    if not isinstance(pairs, list) or not all(isinstance(pair, list) and len(pair) == 2 for pair in pairs):
        raise RowError('history is not a list of pairs. Write it as [["question", "reply"]].')
    return [
        {"role": role, "content": as_text(text, "history")}
        for pair in pairs
        for role, text in zip(("user", "assistant"), pair, strict=True)
    ]


def _turns(value: Any, name: str, role: str) -> list[Message]:
    """Messages, the text of one turn, or a "Human: ... Assistant: ..." transcript."""
    if not (isinstance(value, str) and value.lstrip().startswith("Human:") and "\n\nAssistant:" in value):
        return parse_turns(value, name, role)
    _, *pieces = _TRANSCRIPT_TURN.split(value.strip())
    spoken = zip(pieces[::2], pieces[1::2], strict=True)
    return parse_messages([{"role": who, "content": said} for who, said in spoken if said.strip()], name)


def _continued(prompt: list[Message], value: Any, name: str) -> list[Message]:
    reply = _turns(value, name, "assistant")
    # Many data sets give the prompt in its own column and again at the start of the reply.
    starts_over = prompt and reply and prompt[-1]["role"] == "user" and reply[0]["role"] in {"system", "user"}
    return reply if starts_over or reply[: len(prompt)] == prompt else prompt + reply


def _preference_pair(prompt: list[Message], chosen: Any, rejected: Any) -> tuple[list[Message], list[Message]]:
    if chosen is None or rejected is None:
        raise RowError("a preference pair needs both replies. Fill in 'chosen' and 'rejected'.")
    better, worse = _continued(prompt, chosen, "chosen"), _continued(prompt, rejected, "rejected")
    if len(better) == len(worse) == 1:
        return _split_at_shared_opening(better[0]["content"], worse[0]["content"])
    return better, worse


def _split_at_shared_opening(chosen: str, rejected: str) -> tuple[list[Message], list[Message]]:
    """Two bare texts: their prompt is the whole words they open with."""
    same = takewhile(lambda pair: pair[0] == pair[1], zip(chosen, rejected, strict=False))
    shared = "".join(character for character, _ in same)
    cut = max(shared.rfind(" "), shared.rfind("\n"), 0)
    prompt = parse_turns(shared[:cut], "prompt", "user")
    return _continued(prompt, chosen[cut:], "chosen"), _continued(prompt, rejected[cut:], "rejected")


def _has_reply(messages: list[Message]) -> bool:
    return any(turn["role"] == "assistant" and (turn["content"] or "tool_calls" in turn) for turn in messages)


def _answered(system: Any, messages: list[Message]) -> Conversation:
    if not _has_reply(messages):
        raise RowError(
            "the row has no answer to learn from. Add the assistant's reply, as a message, 'completion' "
            "or 'output', or give plain 'text'."
        )
    if all(turn["role"] == "assistant" for turn in messages):
        raise RowError("the row has a reply but no prompt. Fill in 'prompt', or give the reply as 'text'.")
    return with_system(system, messages)
