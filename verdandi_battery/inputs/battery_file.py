"""Battery files, alone or combined."""

from collections.abc import Sequence
from pathlib import Path

from ..errors import VerdandiError
from ..items import Battery, Family, Item
from . import limits
from .bundled import BUNDLED, bundled_name, bundled_rows
from .columns import ITEM_COLUMNS
from .files import read_rows
from .ids import IdMaker, check_unique
from .item_rows import parse_item
from .rows import Row, first_given, located


def load_battery(sources: Sequence[str | Path] = (BUNDLED,)) -> Battery:
    """The items of all `sources` in order. Each is a file, or "default" for the bundled battery."""
    if not sources:
        raise VerdandiError(f"No battery was given. Name a file, or {BUNDLED!r} for the bundled one.")
    names = [bundled_name() if source == BUNDLED else Path(source).name for source in sources]
    files = [bundled_rows() if source == BUNDLED else read_rows(source, limits.MAX_ITEMS) for source in sources]
    return parse_battery(files, " + ".join(names))


def parse_battery(files: list[list[Row]], name: str) -> Battery:
    places = [row.place for rows in files for row in rows]
    if len(places) > limits.MAX_ITEMS:
        raise VerdandiError(
            f"{places[limits.MAX_ITEMS]}: over the limit of {limits.MAX_ITEMS:,} items. Use a sample of them."
        )
    items = tuple(item for rows in files for item in _items(rows))
    check_unique(zip((item.id for item in items), places, strict=True))
    return Battery(items, name)


def _items(rows: list[Row]) -> list[Item]:
    implied_family, ids, items = _implied_family(rows), IdMaker(), []
    for row in rows:
        with located(row.place):
            items.append(parse_item(row.fields, implied_family, ids))
    return items


def _implied_family(rows: list[Row]) -> Family | None:
    """The family of a file that names none.

    The whole file decides, or a question whose answer was forgotten would become a style prompt.
    """
    if any(first_given(row.fields, "family", "grader", "critical") is not None for row in rows):
        return None
    has_answers = any(column in row.fields for row in rows for column in ITEM_COLUMNS["answers"])
    return "knowledge" if has_answers else "style"
