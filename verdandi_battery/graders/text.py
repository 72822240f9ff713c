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
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")


def plain(text: str) -> str:
    """The text without accents, ligatures or typographic punctuation. Case is kept."""
    return _NOT_ASCII.sub(lambda run: unicodedata.normalize("NFKD", run[0]).translate(_PLAIN), text)


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())
