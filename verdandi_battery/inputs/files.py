"""Opens a file and hands it to the reader of its format."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from ..errors import VerdandiError
from . import limits
from .csv_rows import csv_rows, has_header
from .json_rows import json_rows, looks_like_json
from .parquet_rows import parquet_rows
from .rows import Row

_WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods", ".numbers"}
_SAVE_AS_UTF8 = 'Save the file as UTF-8 (in a spreadsheet, "CSV UTF-8").'


def read_rows(path: str | Path, max_rows: int) -> list[Row]:
    """Between one and `max_rows` rows."""
    rows = list(islice(_rows(Path(path).expanduser()), max_rows + 1))
    if not rows:
        raise VerdandiError(f"{path}: the file is empty: it has no rows. Add at least one.")
    if len(rows) > max_rows:
        raise VerdandiError(f"{rows[-1].place}: over the limit of {max_rows:,} rows. Use a sample of them.")
    return rows


def _rows(path: Path) -> Iterator[Row]:
    name, suffix, data = str(path), path.suffix.lower(), _read_bytes(path)
    if not data:
        return iter(())
    if suffix in _WORKBOOKS:
        raise VerdandiError(f'{name}: workbooks are not read. Save the sheet as "CSV UTF-8".')
    if suffix in {".parquet", ".pq"}:
        return parquet_rows(name, data)
    text = _decode(name, data)
    if not text.strip():
        return iter(())
    # Content outranks the name, or a table saved as .txt would silently become style prompts.
    if suffix in {".json", ".jsonl", ".ndjson"} or looks_like_json(text):
        return json_rows(name, text)
    if suffix in {".csv", ".tsv"} or has_header(text):
        return csv_rows(name, text)
    if suffix == ".txt":
        return _prompt_lines(name, text)
    raise VerdandiError(f"{name}: unknown format. Use .jsonl, .json, .csv, .tsv, .parquet or .txt.")


def _read_bytes(path: Path) -> bytes:
    if path.is_dir():
        raise VerdandiError(f"{path}: this is a folder. Give the path of a file in it.")
    try:
        size = path.stat().st_size
        with path.open("rb") as file:
            # A pipe has no size, so the read is bounded too.
            data = file.read(limits.MAX_FILE_BYTES + 1) if size <= limits.MAX_FILE_BYTES else b""
    except FileNotFoundError:
        raise VerdandiError(f"{path}: no such file. Check the path.") from None
    except OSError as error:
        raise VerdandiError(f"{path}: {error.strerror}. Check the path and its permissions.") from None
    if max(size, len(data)) > limits.MAX_FILE_BYTES:
        raise VerdandiError(
            f"{path}: the file is over the limit of {limits.MAX_FILE_BYTES // 2**20} MiB. Use a sample of it."
        )
    return data


def _decode(name: str, data: bytes) -> str:
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise VerdandiError(f"{name}, line {line}: this is not UTF-8 text. {_SAVE_AS_UTF8}") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise VerdandiError(f"{name}, line {line}: text cannot hold a zero byte. {_SAVE_AS_UTF8}")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _prompt_lines(name: str, text: str) -> Iterator[Row]:
    # Not splitlines(), which also breaks at U+2028 and form feeds.
    for number, line in enumerate(text.split("\n"), start=1):
        if line.strip():
            yield Row(f"{name}, line {number}", {"prompt": line})
