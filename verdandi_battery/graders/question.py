"""What the grader needs to know about a question."""

from dataclasses import dataclass
from functools import lru_cache

from verdandi_battery.graders.lexicon import ALTERNATIVES, NEGATORS
from verdandi_battery.graders.text import word_set
from verdandi_battery.graders.tokens import Token, Tokens, tokenize

_PERSON = word_set("who whom whose qui")
_PLACE = word_set("where city country town state continent ville pays")
_PLURAL = word_set("are were sont quels quelles list some")


@dataclass(frozen=True)
class Question:
    tokens: Tokens
    asking: Tokens
    """The sentences that ask, without those that give context or push back."""
    keys: frozenset[str]
    words: frozenset[str]

    def lacks(self, token: Token) -> bool:
        """Whether the token is a content word that the question did not supply."""
        return token.kind != "function" and token.key not in self.keys

    @property
    def asks_who(self) -> bool:
        return bool(self.words & _PERSON)

    @property
    def asks_where(self) -> bool:
        return bool(self.words & _PLACE) or self.tokens[0].word == "ou"

    @property
    def asks_for_several(self) -> bool:
        return bool(self.words & _PLURAL)

    @property
    def offers_a_choice(self) -> bool:
        return any(token.word in ALTERNATIVES for token in self.tokens[1:])

    @property
    def is_negative(self) -> bool:
        return any(token.word in NEGATORS for token in self.asking)


@lru_cache(maxsize=4096)
def read_question(text: str) -> Question:
    tokens = tokenize(text)
    asked = {before.sentence for before, token in zip(tokens, tokens[1:], strict=False) if "?" in token.gap}
    asking = [token for token in tokens if token.sentence in asked] or tokens
    return Question(
        tokens, asking, frozenset(token.key for token in tokens), frozenset(token.word for token in tokens)
    )
