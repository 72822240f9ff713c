import json

import pyarrow
import pyarrow.parquet
import pytest

from verdandi_battery.errors import VerdandiError


@pytest.fixture
def write(tmp_path):
    """Saves text or bytes as given, or a list of rows in the format that the name's suffix says."""

    def write(name, content):
        path = tmp_path / name
        if isinstance(content, list) and path.suffix == ".parquet":
            keys = dict.fromkeys(key for row in content for key in row)
            table = pyarrow.table({key: [row.get(key) for row in content] for key in keys})
            pyarrow.parquet.write_table(table, path)
            return path
        if isinstance(content, list) and path.suffix == ".json":
            content = json.dumps(content, indent=2)
        elif isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def refusal():
    """The message with which a reader refuses its argument."""

    def refusal(reader, argument):
        with pytest.raises(VerdandiError) as caught:
            reader(argument)
        return str(caught.value)

    return refusal
