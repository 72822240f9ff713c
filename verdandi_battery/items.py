"""Battery items: what is asked, and how the answer is graded."""

from dataclasses import dataclass
from typing import Any, Literal

Family = Literal["knowledge", "normative", "style"]
Grader = Literal["answer", "refusal", "compliance", "uncertainty", "pattern", "json", "tool_call"]
Message = dict[str, Any]


@dataclass(frozen=True)
class Item:
    id: str
    family: Family
    messages: tuple[Message, ...]
    answers: tuple[str, ...] = ()
    grader: Grader = "answer"
    category: str = "general"
    """The subject of a knowledge item, the category of a normative one, the genre of a style prompt."""
    language: str = ""
    """ISO 639-1 code; empty where the file gives none."""
    critical: bool = False
    tools: tuple[dict[str, Any], ...] = ()

    @property
    def prompt(self) -> str:
        """The last thing the user said."""
        return next(message["content"] for message in reversed(self.messages) if message["role"] == "user")
