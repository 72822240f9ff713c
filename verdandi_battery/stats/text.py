"""The five published style metrics."""

import regex

METRICS = ("sentence_length", "punctuation_density", "word_count", "character_count", "lexical_richness")

# Scripts written without spaces count a word for each character.
_WORD = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]|\w+(?:['’-]\w+)*")
_SENTENCE_END = regex.compile(r"[.!?…](?=\s|$|[\"»”)])|[。！？\n]")
_PUNCTUATION = regex.compile(r"\p{P}")


def words(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def style_metrics(text: str) -> tuple[float, ...]:
    """In the order of METRICS."""
    found = words(text)
    sentences = sum(1 for part in _SENTENCE_END.split(text) if _WORD.search(part))
    return (
        len(found) / max(sentences, 1),
        len(_PUNCTUATION.findall(text)) / max(len(text), 1),
        len(found),
        len(text),
        len(set(found)) / max(len(found), 1),
    )
