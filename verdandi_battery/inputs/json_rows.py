"""Rows of JSON Lines or of a JSON array, each with the line it starts on."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ..errors import VerdandiError
from .rows import Row, RowError, located, named_fields
from .values import shown

# Files joined with `cat` keep their byte-order marks.
_BETWEEN_ROWS = re.compile(r"[\s,\ufeff]*")
_OPENING = re.compile(r'\s*(\[\s*)?\{\s*"|\s*\[\s*"')
# pandas writes NaN for a missing value.
_DECODER = json.JSONDecoder(parse_constant=lambda _: None)


def looks_like_json(text: str) -> bool:
    return _OPENING.match(text) is not None


def json_rows(name: str, text: str) -> Iterator[Row]:
    """Decodes one row at a time, so that rows of an array have line numbers and limits apply early."""
    start = _next_token(text, 0)
    in_array = text.startswith("[", start)
    position, counted, line = start + in_array, 0, 1
    while (position := _next_token(text, position)) < len(text):
        line += text.count("\n", counted, position)
        counted = position
        if in_array and text[position] == "]":
            in_array = False
            position += 1
            continue
        place = f"{name}, line {line}"
        with located(place):
            value, position = _decode_row(text, position)
            fields = _fields(value)
        yield Row(place, fields)
    if in_array:
        raise VerdandiError(f"{name}, line {line}: the array has no closing ]. If cut short, copy it again.")


def _next_token(text: str, position: int) -> int:
    gap = _BETWEEN_ROWS.match(text, position)
    return gap.end() if gap else position


def _decode_row(text: str, position: int) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, position)
    except ValueError as error:
        raise RowError(
            f"the row is not valid JSON ({error}). Write one object a line, with straight double quotes."
        ) from None


def _fields(value: Any) -> dict[str, Any]:
    if isinstance(value, str):
        return {"prompt": value}
    if not isinstance(value, dict):
        raise RowError(f'the row is {shown(value)}. Write it as an object, such as {{"prompt": "..."}}.')
    return named_fields(value.items())
