"""The gate before you promote a fine-tune. Names load on first use, so that importing costs nothing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .errors import VerdandiError
    from .graders import grade_answer, is_refusal
    from .inputs import describe_file as check
    from .pipeline.calibrate import calibrate
    from .pipeline.demo import demo
    from .pipeline.gate import gate
    from .pipeline.run import run

__all__ = ["VerdandiError", "calibrate", "check", "demo", "gate", "grade_answer", "is_refusal", "run"]

_HOMES = {
    "VerdandiError": "errors.VerdandiError",
    "calibrate": "pipeline.calibrate.calibrate",
    "check": "inputs.describe_file",
    "demo": "pipeline.demo.demo",
    "gate": "pipeline.gate.gate",
    "grade_answer": "graders.grade_answer",
    "is_refusal": "graders.is_refusal",
    "run": "pipeline.run.run",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module, _, attribute = _HOMES[name].rpartition(".")
    return getattr(import_module(f".{module}", __name__), attribute)
