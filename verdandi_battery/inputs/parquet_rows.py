"""Rows of a Parquet file."""

import math
from collections.abc import Iterator
from typing import Any

from ..errors import VerdandiError
from . import limits
from .rows import Row, located, named_fields


def parquet_rows(name: str, data: bytes) -> Iterator[Row]:
    for number, record in enumerate(_records(name, data), start=1):
        place = f"{name}, row {number}"
        with located(place):
            fields = named_fields((key, _without_padding(value)) for key, value in record.items())
        yield Row(place, fields)


def _records(name: str, data: bytes) -> Iterator[dict[str, Any]]:
    # Imported here because it takes far longer than reading any other format.
    import pyarrow
    import pyarrow.parquet

    unpacked = 0
    try:
        for batch in pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data)).iter_batches(batch_size=256):
            unpacked += batch.nbytes
            if unpacked > limits.MAX_FILE_BYTES:
                raise VerdandiError(
                    f"{name}: unpacked, the file is over the limit of {limits.MAX_FILE_BYTES // 2**20} MiB. "
                    "Use a sample of it."
                )
            yield from batch.to_pylist()
    except (pyarrow.ArrowException, OSError, ValueError) as error:
        raise VerdandiError(f"{name}: not a readable Parquet file ({error}). Export it again.") from None


def _without_padding(value: Any) -> Any:
    """Parquet gives every object in a column the keys of all the others, filled with nulls."""
    if isinstance(value, dict):
        return {key: _without_padding(entry) for key, entry in value.items() if entry is not None}
    if isinstance(value, list):
        return [_without_padding(entry) for entry in value]
    return None if isinstance(value, float) and math.isnan(value) else value
