"""Finds the places where a reply names an expected answer, whether or not it stands by it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from verdandi_battery.graders.expected import Expected
from verdandi_battery.graders.question import Question
from verdandi_battery.graders.tokens import Token, Tokens

# How many other words may stand between two words of an answer.
_REACH = {"quantity": 4, "name": 3, "phrase": 8, "literal": 0}


@dataclass
class Mention:
    """Words of an expected answer that stand close together in a reply."""

    question: Question
    expected: Expected
    reply: Tokens
    start: int
    end: int
    """The index of the first token after it."""
    found: dict[int, int] = field(default_factory=dict)
    """For each word of the answer that is there, its index in the reply."""

    @property
    def missing(self) -> list[Token]:
        return [token for place, token in enumerate(self.expected.tokens) if place not in self.found]

    @property
    def before(self) -> Token:
        return self.reply[self.start - 1]

    @property
    def first(self) -> Token:
        return self.reply[self.start]

    @property
    def after(self) -> Token:
        return self.reply[self.end]


def candidate_mentions(question: Question, expected: Expected, reply: Tokens) -> Iterator[Mention]:
    """Every cluster of the answer's words. `matching` decides which ones are complete enough."""
    yield from _respaced(question, expected, reply)
    mention: Mention | None = None
    for index, places in _hits(expected, reply):
        free = [place for place in places if mention and place not in mention.found]
        if mention and free and _is_near(mention, index):
            mention.found[free[0]], mention.end = index, index + 1
            continue
        if mention:
            yield mention
        mention = Mention(question, expected, reply, index, index + 1, {places[0]: index})
    if mention:
        yield mention


def _is_near(mention: Mention, index: int) -> bool:
    same_sentence = mention.reply[index].sentence == mention.first.sentence
    return same_sentence and index - mention.end <= _REACH[mention.expected.form]


def _hits(expected: Expected, reply: Tokens) -> Iterator[tuple[int, list[int]]]:
    keys = {token.key for token in expected.tokens}
    has_digits = any(token.kind in ("number", "time") for token in expected.tokens)
    for index, token in enumerate(reply):
        if token.key in keys or (has_digits and token.kind in ("number", "time")):
            if places := [place for place, wanted in enumerate(expected.tokens) if _same(wanted, token)]:
                yield index, places


def _same(wanted: Token, token: Token) -> bool:
    if "time" in (wanted.kind, token.kind):
        return bool(_clock_readings(wanted) & _clock_readings(token))
    if wanted.kind == token.kind == "number":
        # "42,195" is 42.195 in French.
        return wanted.key == token.key or wanted.word.replace(",", ".") == token.word.replace(",", ".")
    # Stems would let a near miss through for a name: Marle, Marly.
    if wanted.capital and token.capital and wanted.kind == "word" and min(len(wanted.word), len(token.word)) > 3:
        return wanted.word.removesuffix("s") == token.word.removesuffix("s") or (
            wanted.key == token.key and abs(len(wanted.word) - len(token.word)) > 1
        )
    return wanted.key == token.key


def _clock_readings(token: Token) -> set[str]:
    """A bare "7:30" may be in the morning or in the evening."""
    if token.kind == "number":
        return {f"{token.key}:00"}
    hour, _, minute = token.key.partition(":")
    if token.kind == "time" and token.word[0] in "123456789" and "m" not in token.word and "h" not in token.word:
        return {token.key, f"{int(hour) + 12}:{minute}"}
    return {token.key}


def _respaced(question: Question, expected: Expected, reply: Tokens) -> Iterator[Mention]:
    """The same letters with spaces or hyphens in other places."""
    if expected.form == "literal" or not expected.spelling[:1].isalpha():
        return
    for start, token in enumerate(reply):
        if token.kind == "function" or not expected.spelling.startswith(token.word):
            continue
        letters, end = token.word, start + 1
        while len(letters) < len(expected.spelling) and reply[end].word and reply[end].gap in (" ", "-", "'"):
            letters, end = letters + reply[end].word, end + 1
        if letters == expected.spelling and end - start != len(expected.tokens):
            yield Mention(question, expected, reply, start, end, dict.fromkeys(range(len(expected.tokens)), start))
