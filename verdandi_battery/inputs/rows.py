"""A row of any file format, and faults that name where it came from."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from ..errors import VerdandiError


class RowError(Exception):
    """A fault and its fix. `located` adds the file and line, so that parsers need not carry them."""


@dataclass(frozen=True)
class Row:
    place: str
    """Such as "items.csv, line 3"."""
    fields: dict[str, Any]


class Cell(str):
    """Text from a CSV cell. It has no type, so unlike a JSON string it may stand for a list."""


@contextmanager
def located(place: str) -> Iterator[None]:
    try:
        yield
    except RowError as error:
        raise VerdandiError(f"{place}: {error}") from None
    except RecursionError:
        raise VerdandiError(f"{place}: the row is nested too deeply. Flatten it.") from None


def plain_name(name: str) -> str:
    """A column, role or grader name without the case, spaces and hyphens that people vary."""
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


def named_fields(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        name = plain_name(key)
        if is_blank(fields.get(name)):
            fields[name] = value
        elif not is_blank(value) and value != fields[name]:
            raise RowError(f"{name!r} is given twice. Keep one.")
    return fields


def is_blank(value: Any) -> bool:
    """Null, an empty cell and an empty list all mean "not given"; 0 and false do not."""
    return value is None or value == [] or (isinstance(value, str) and not value.strip())


def filled_names(fields: Mapping[str, Any]) -> list[str]:
    return [name for name, value in fields.items() if not is_blank(value)]


def first_given(fields: Mapping[str, Any], *names: str) -> Any:
    return next((fields[name] for name in names if not is_blank(fields.get(name))), None)
