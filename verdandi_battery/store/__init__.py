"""What is kept on disk: records, which can be measured again, and lineages, which cannot."""

import os
from pathlib import Path

from platformdirs import user_data_path


def home() -> Path:
    return Path(os.environ.get("VERDANDI_HOME") or user_data_path("verdandi")).expanduser().absolute()
