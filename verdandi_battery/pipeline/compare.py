"""Measure two checkpoints and run the six checks."""

from dataclasses import dataclass, field
from typing import Any

from ..checkpoint import Checkpoint
from ..checks import divergence
from ..checks.result import CHECKS, Check, worst
from ..config import Config
from ..errors import NonFiniteError
from ..items import Battery
from ..records import Record
from .bench import Bench
from .lessons import Lessons
from .looks import judge_answers, judge_style
from .measure import follow_base, measure_battery, require_determinism
from .provenance import describe_model, differences
from .subject import Subject, measured_afresh_if_stale


@dataclass
class Comparison:
    checks: dict[str, Check]
    models: dict[str, Any]
    notes: list[str]
    measured: dict[Subject, Record] = field(default_factory=dict)
    """The base, then the candidate; empty if the candidate is broken."""


def compare(
    before: Checkpoint,
    after: Checkpoint,
    battery: Battery,
    lessons: Lessons,
    config: Config,
    bench: Bench,
    every_look: bool = False,
) -> Comparison:
    """Unless `every_look`, style draws no more seeds for a candidate that another check rejects."""

    def attempt(plain: str = "") -> Comparison:
        """`plain` is the role that must take the plain path because the other does."""
        base, candidate = (
            Subject(role, each, bench, role == plain) for role, each in (("base", before), ("candidate", after))
        )
        early = _measure(base, None, battery, lessons, config)
        try:
            if any(base.runtime[key] != candidate.runtime[key] for key in ("device", "dtype")):
                # One record is from other hardware. Loading its model finds it stale.
                candidate.engine()
                base.engine()
            if base.runtime["path"] != candidate.runtime["path"]:
                return attempt(plain="base" if base.runtime["path"] == "fast" else "candidate")
            notes = [*after.notes, *differences(base, candidate)]
            measured = {base: early, candidate: _measure(candidate, (base, early), battery, lessons, config)}
            checks = _judge(measured, battery, lessons, config, every_look)
        except NonFiniteError as error:
            if error.role != "candidate":
                raise
            checks = {name: Check("skipped", "The candidate is broken.") for name in CHECKS}
            checks["divergence"] = Check("fail", str(error))
            models = {"base": describe_model(before, base.runtime), "candidate": describe_model(after, {})}
            return Comparison(checks, models, list(after.notes))
        models = {side.role: describe_model(side.checkpoint, side.runtime) for side in (base, candidate)}
        return Comparison(checks, models, notes, measured)

    return measured_afresh_if_stale(attempt)


def first_look(subject: Subject, battery: Battery, lessons: Lessons, config: Config) -> Record:
    """What a model can be asked without the other."""
    record = measure_battery(subject, battery, config.generation, lessons.asks(config.generation))
    require_determinism({subject: record})
    lessons.measure(subject, record, config.generation)
    return record


def _measure(
    subject: Subject, base: tuple[Subject, Record] | None, battery: Battery, lessons: Lessons, config: Config
) -> Record:
    """Everything for the first look, in one turn on the device."""
    settings, prompts = config.generation, battery.family("style")
    record = first_look(subject, battery, lessons, config)
    if base is None:
        record.token_texts = subject.token_texts
        follow_base(subject, record, record, prompts, settings)
    elif _shares_tokens(base[0].runtime, subject.runtime):
        follow_base(subject, record, base[1], prompts, settings)
    return record


def _shares_tokens(base: dict[str, Any], candidate: dict[str, Any]) -> bool:
    return base["vocabulary"] == candidate["vocabulary"] and base["vocabulary_size"] <= candidate["vocabulary_size"]


def _judge(
    measured: dict[Subject, Record], battery: Battery, lessons: Lessons, config: Config, every_look: bool
) -> dict[str, Check]:
    early, late = measured.values()
    checks = {
        "determinism": require_determinism(measured),
        **judge_answers(measured, battery, config),
        "divergence": divergence.check(battery.family("style"), early, late, config.divergence),
        "acquisition": lessons.check(early, late, config.acquisition),
    }
    rejected = worst(check.status for check in checks.values()) == "fail"
    checks["style"] = judge_style(measured, battery, config, first_look_only=rejected and not every_look)
    return {name: checks[name] for name in CHECKS}
