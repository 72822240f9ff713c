"""The battery that ships in the wheel."""

import json
from importlib import resources

from . import limits
from .files import read_rows
from .item_rows import FAMILIES
from .rows import Row

BUNDLED = "default"
_PACKAGE = "verdandi_data"


def bundled_name() -> str:
    manifest = json.loads((resources.files(_PACKAGE) / "manifest.json").read_bytes())
    return f"{BUNDLED} v{manifest['version']}"


def bundled_rows() -> list[Row]:
    rows = []
    for family in FAMILIES:
        with resources.as_file(resources.files(_PACKAGE) / f"{family}.jsonl") as path:
            rows += read_rows(path, limits.MAX_ITEMS)
    return rows
