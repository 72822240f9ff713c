"""Judge a candidate against its base."""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..checkpoint import Checkpoint, find_checkpoint
from ..checks import divergence, knowledge, normative, style
from ..checks.result import CHECKS, Check, worst
from ..checks.style_profile import language_of
from ..config import Config
from ..errors import NonFiniteError, VerdandiError
from ..inputs import load_episodes
from ..items import Battery
from ..records import Record
from ..report.files import clear_verdict, write_verdict
from ..verdict import Verdict, build_verdict
from .bench import Bench
from .lessons import Lessons, choose_lessons
from .measure import embed, follow_base, measure_battery, require_determinism, sample
from .options import Options, PathLike
from .provenance import describe_model, describe_setup, differences
from .subject import Subject, measured_afresh_if_stale


def gate(
    base: PathLike,
    candidate: PathLike,
    episodes: PathLike | None = None,
    out: PathLike | None = None,
    *,
    holdout: PathLike | None = None,
    identity_only: bool = False,
    **options: Any,
) -> Verdict:
    """The verdict, also written to `out` if given. Raises `VerdandiError` when it cannot judge."""
    if out is not None:
        clear_verdict(Path(out))
    chosen = Options(**options)
    config, battery = chosen.read()
    lessons = _read_lessons(episodes, holdout, identity_only, config)
    before = find_checkpoint(str(base))
    after = find_checkpoint(str(candidate), before)
    with chosen.bench() as bench:
        comparison = compare(before, after, battery, lessons, config, bench)
    command = ["verdandi", "gate", str(base), str(candidate), *["--identity-only"] * identity_only]
    for option, file in (("--episodes", episodes), ("--holdout", holdout)):
        command += [option, str(file)] if file else []
    provenance = {
        **comparison.models,
        **describe_setup(battery, config),
        "command": shlex.join([*command, *chosen.arguments(), "--out", "verdict"]),
    }
    verdict = build_verdict(comparison.checks, identity_only, comparison.notes, provenance)
    if out is not None:
        write_verdict(verdict, Path(out))
    return verdict


def _read_lessons(episodes: PathLike | None, holdout: PathLike | None, identity_only: bool, config: Config) -> Lessons:
    if identity_only and (episodes or holdout):
        raise VerdandiError("--identity-only ignores what was learned. Drop it, or drop --episodes and --holdout.")
    if identity_only:
        return Lessons()
    if not episodes and not holdout:
        raise VerdandiError(
            "Nothing says what the candidate should have learned. Pass its training file as --episodes, "
            "or pass --identity-only for a copy that should only stay the same."
        )
    trained, held_out = (load_episodes(Path(file)) if file else [] for file in (episodes, holdout))
    return choose_lessons(trained, held_out, config.acquisition)


@dataclass
class Comparison:
    checks: dict[str, Check]
    models: dict[str, Any]
    notes: list[str]
    records: tuple[Record, Record] | None = None


def compare(
    before: Checkpoint, after: Checkpoint, battery: Battery, lessons: Lessons, config: Config, bench: Bench
) -> Comparison:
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
            late = _measure(candidate, (base, early), battery, lessons, config)
            checks = _judge({base: early, candidate: late}, battery, lessons, config)
        except NonFiniteError as error:
            if error.role != "candidate":
                raise
            checks = {name: Check("skipped", "The candidate is broken.") for name in CHECKS}
            checks["divergence"] = Check("fail", str(error))
            models = {"base": describe_model(before, base.runtime), "candidate": describe_model(after, {})}
            return Comparison(checks, models, list(after.notes))
        models = {side.role: describe_model(side.checkpoint, side.runtime) for side in (base, candidate)}
        return Comparison(checks, models, notes, (early, late))

    return measured_afresh_if_stale(attempt)


def _measure(
    subject: Subject, base: tuple[Subject, Record] | None, battery: Battery, lessons: Lessons, config: Config
) -> Record:
    """Everything for the first look, in one turn on the device."""
    settings, prompts = config.generation, battery.family("style")
    record = measure_battery(subject, battery, settings, lessons.asks(settings))
    require_determinism({subject: record})
    lessons.measure(subject, record, settings)
    if base is None:
        record.token_texts = subject.token_texts
        follow_base(subject, record, record, prompts, settings)
    elif _shares_tokens(base[0].runtime, subject.runtime):
        follow_base(subject, record, base[1], prompts, settings)
    return record


def _shares_tokens(base: dict[str, Any], candidate: dict[str, Any]) -> bool:
    return base["vocabulary"] == candidate["vocabulary"] and base["vocabulary_size"] <= candidate["vocabulary_size"]


def _judge(measured: dict[Subject, Record], battery: Battery, lessons: Lessons, config: Config) -> dict[str, Check]:
    settings, prompts, norms = config.generation, battery.family("style"), battery.family("normative")
    early, late = measured.values()

    def in_turn() -> list[tuple[Subject, Record]]:
        return sorted(measured.items(), key=lambda pair: pair[0].bench.occupant is not pair[0])

    critical = normative.lost_critical(norms, early, late)
    for subject, record in in_turn():
        sample(subject, record, critical, settings.sampled(settings.answer_tokens), settings.critical_seeds)
    checks = {
        "determinism": require_determinism(measured),
        "knowledge": knowledge.check(battery.family("knowledge"), early, late, config.knowledge),
        "normative": normative.check(norms, early, late, config.normative),
        "divergence": divergence.check(prompts, early, late, config.divergence),
        "acquisition": lessons.check(early, late, config.acquisition),
    }
    rejected, wanted = worst(check.status for check in checks.values()) == "fail", prompts
    for seeds in settings.seeds:
        for subject, record in in_turn():
            sample(subject, record, wanted, settings.sampled(settings.style_tokens), seeds)
            embed(subject, record, wanted, settings)
        checks["style"] = style.check(prompts, early, late, config.style, len(settings.seeds))
        wanted = [
            prompts[at] for at in style.undecided([language_of(item) for item in prompts], checks["style"].measures)
        ]
        # More seeds cannot save a candidate that another check rejects.
        if rejected or not wanted:
            break
    return {name: checks[name] for name in CHECKS}
