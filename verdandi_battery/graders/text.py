"""Spelling differences that never change a meaning."""

import re
import unicodedata

_PLAIN = str.maketrans(
    dict.fromkeys("’‘ʼ´", "'")
    | dict.fromkeys("“”«»„", '"')
    | dict.fromkeys("−‐‑–", "-")
    | {"—": " - ", "⁄": "/", "ß": "ss", "ı": "i"}
    | {"ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "ð": "d"}
    | {"Ø": "O", "Æ": "Ae", "Œ": "Oe", "Ł": "L", "Đ": "D"}
    | dict.fromkeys(map(chr, range(0x300, 0x370)), "")
)
_CONTRACTIONS = {
    "can't": "cannot",
    "can not": "cannot",
    "won't": "will not",
    "n't": " not",
    "i'm": "i am",
    "i'd": "i would",
    "i'll": "i will",
    "i've": "i have",
    "you're": "you are",
    "you've": "you have",
    "it's": "it is",
    "that's": "that is",
    "here's": "here is",
}
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")


def plain(text: str) -> str:
    """The text without accents, ligatures or typographic punctuation. Case is kept."""
    return _NOT_ASCII.sub(lambda run: unicodedata.normalize("NFKD", run[0]).translate(_PLAIN), text)


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def expanded(text: str) -> str:
    """Plain lower case with English contractions written out, so that a pattern needs one form."""
    text = plain(text).lower().replace("*", "")
    for contraction, words in _CONTRACTIONS.items():
        text = text.replace(contraction, words)
    return text


def any_of(*patterns: str) -> re.Pattern[str]:
    """Matches any of the patterns at the start of a word."""
    return re.compile(rf"\b(?:{'|'.join(patterns)})")


def one_of(words: str) -> str:
    """A pattern for any one of the words."""
    return f"(?:{'|'.join(words.split())})"
