"""Train one real night on the bundled episodes, and gate it."""

from pathlib import Path
from typing import Any

from ..checkpoint import find_checkpoint
from ..errors import VerdandiError
from ..inputs import load_episodes
from ..report.files import clear_verdict
from ..trainer import Recipe
from ..verdict import Verdict
from .gate import gate
from .night import night_file, train_night
from .options import Options, PathLike
from .subject import Subject, measured_afresh_if_stale

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def demo(out: PathLike = "out/demo", recipe: Recipe | None = None, model: PathLike = MODEL, **options: Any) -> Verdict:
    """Leaves the episodes, the adapter and the gate's files in `out`."""
    episodes, adapter = Path(out, "demo-episodes.jsonl"), Path(out, "demo-adapter")
    clear_verdict(Path(out))
    chosen = Options(**options)
    chosen.read()
    checkpoint = find_checkpoint(str(model))
    if checkpoint.adapter:
        raise VerdandiError(f"The demo trains on a full model, and {model} is an adapter. Merge it first.")
    episodes.write_bytes(night_file(1).read_bytes())
    with chosen.bench() as bench:
        base = Subject("base", checkpoint, bench)
        measured_afresh_if_stale(lambda: train_night(base, load_episodes(episodes), adapter, recipe or Recipe()))
    return gate(model, adapter, episodes, out, **options)
