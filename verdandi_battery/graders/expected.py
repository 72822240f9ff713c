"""An expected answer, read into the words that a reply should hold."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from verdandi_battery.graders.tokens import Token, tokenize

_PARENTHESES = re.compile(r" \([^()]*\)")
ANCHOR_KINDS = ("number", "time", "month", "weekday")
"""Kinds of word that have no near match: the reply holds the same one or is wrong."""


@dataclass(frozen=True)
class Expected:
    text: str
    tokens: tuple[Token, ...]
    """Its content words; all of its words where it has none, as in "The Who"."""
    form: Literal["quantity", "name", "phrase", "literal"]
    spelling: str
    """Its letters and digits run together, so that "B-24" equals "B24"."""


@lru_cache(maxsize=1 << 14)
def read_expected(text: str) -> Expected:
    words = tokenize(_PARENTHESES.sub("", text))[:-1]
    if len(words) > 1 and words[0].word in ("un", "une") and words[1].kind != "number":
        words = words[1:]
    content = tuple(token for token in words if token.kind != "function" or _is_a_letter(token, words))
    spelling = "".join(token.word for token in content)
    if not content or (len(content) == 1 and content[0].kind == "word" and len(spelling) <= 2):
        return Expected(text, tuple(words), "literal", spelling)
    capitals = sum(token.capital for token in content if token.kind not in ANCHOR_KINDS)
    if any(token.kind in ANCHOR_KINDS for token in content) and len(content) - capitals <= 6 and capitals < 2:
        return Expected(text, content, "quantity", spelling)
    is_name = capitals > len(content) / 2 or (content[-1].capital and capitals > 1)
    return Expected(text, content, "name" if is_name else "phrase", spelling)


def _is_a_letter(token: Token, words: list[Token]) -> bool:
    """The last word of "vitamin A" or "Elizabeth I" is no article or pronoun."""
    return len(words) > 1 and token is words[-1] and token.capital and len(token.word) == 1
