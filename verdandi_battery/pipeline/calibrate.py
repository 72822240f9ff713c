"""The determinism baseline, the variance report, and what the gate can detect on one model."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..calibration import reach, trials
from ..calibration.expectation import COMPARED, compare_with_earlier
from ..calibration.proposal import propose_budgets
from ..calibration.variance import PUBLISHED_SCORES, variance_report
from ..checkpoint import find_checkpoint
from ..checks import normative
from ..checks.style_profile import Samples, profile
from ..config import Config, as_toml
from ..errors import VerdandiError
from ..items import Battery
from ..records import Record
from ..report.calibration import calibration_page
from ..report.files import as_json, prepare, write_whole
from ..report.progress import Progress
from ..verdict import FORMAT_VERSION, plain_data
from .compare import compare
from .lessons import Lessons
from .measure import embed, measure_battery, sample
from .options import Options, PathLike
from .provenance import describe_setup
from .run import output_lines, summarise, write_outputs
from .subject import Subject, measured_afresh_if_stale

FILES = ("calibration.json", "calibration.html", "proposed.toml", "outputs.jsonl")
POWER_TRIALS_SHARE = 0.1


def calibrate(
    model: PathLike,
    out: PathLike,
    *,
    expect: PathLike | None = None,
    good: Sequence[PathLike] = (),
    trials: int = 1000,
    **options: Any,
) -> dict[str, Any]:
    """Write the calibration in `out` and return it. With `expect`, its `expected.same` says if the bytes repeat."""
    earlier, chosen = _read_calibration(Path(expect), Path(out)) if expect else None, Options(**options)
    config, battery = chosen.read()
    if trials < 1:
        raise VerdandiError(f"--trials is {trials}. Make it 1 or more.")
    checkpoint = find_checkpoint(str(model))
    shipped = [find_checkpoint(str(name), checkpoint) for name in good]
    prepare(Path(out), FILES)
    with chosen.bench() as bench:
        subject = Subject("model", checkpoint, bench)
        # Stored outputs would only confirm themselves.
        record, pool = measured_afresh_if_stale(lambda: _measure(subject, battery, config, afresh=bool(earlier)))
        result = {**summarise(subject, record, battery), **describe_setup(battery, config, bench)}
        nights = [compare(checkpoint, each, battery, Lessons(), config, bench).checks for each in shipped]
    result |= {
        "published_scores": PUBLISHED_SCORES,
        "variance": variance_report(battery.family("style"), pool) if pool else None,
        **_error_rates(pool, result["scores"], config, trials, bench.progress),
        "blind_spots": reach.blind_spots(battery, record, pool, config),
        "proposed": propose_budgets(nights, config) if nights else None,
        "tokens": {
            line["id"] + ("" if line["seed"] is None else f", seed {line['seed']}"): " ".join(map(str, line["tokens"]))
            for line in output_lines(battery, record)
        },
    }
    result = plain_data(result)
    result["expected"] = compare_with_earlier(earlier, result) if earlier else None
    write_outputs(Path(out), battery, record)
    if result["proposed"]:
        write_whole(Path(out, "proposed.toml"), as_toml(asdict(config) | result["proposed"]))
    write_whole(Path(out, "calibration.html"), calibration_page(result))
    write_whole(Path(out, "calibration.json"), as_json(result))
    return result


def _measure(subject: Subject, battery: Battery, config: Config, afresh: bool) -> tuple[Record, list[Samples]]:
    record = measure_battery(subject, battery, config.generation, afresh=afresh)
    return record, style_pool(subject, battery, config)


def style_pool(subject: Subject, battery: Battery, config: Config) -> list[Samples]:
    """Twice the last look's seeds, so that two halves share none."""
    settings, prompts, pool = config.generation, battery.family("style"), Record()
    sample(subject, pool, prompts, settings.sampled(settings.style_tokens), 2 * settings.seeds[-1])
    embed(subject.bench, pool, prompts, settings)
    return profile(prompts, pool)


def _error_rates(
    pool: list[Samples], scores: dict[str, Any], config: Config, count: int, progress: Progress
) -> dict[str, Any]:
    caught: dict[str, float | None] = {}
    if known := scores.get("knowledge"):
        caught["knowledge"] = reach.smallest_knowledge_loss(known["total"], known["right"], config.knowledge)
    if norms := scores.get("normative"):
        fewest = normative.smallest_loss(norms["total"], config.normative)
        caught["normative"] = fewest if fewest <= norms["right"] else None
    if not pool:
        return {"false_alarms": None, "smallest_caught": caught}
    caught["divergence"] = config.divergence.kl
    with progress.task("resampling", 1 + len(trials.KINDS)) as advance:
        false_alarms = trials.outcome_rates(pool, config, count)
        for kind in trials.KINDS:
            advance(1)
            caught[kind] = trials.smallest_held_back(pool, config, max(1, round(POWER_TRIALS_SHARE * count)), kind)
    return {"false_alarms": false_alarms, "smallest_caught": caught}


def _read_calibration(source: Path, out: Path) -> dict[str, Any]:
    file = source / FILES[0] if source.is_dir() else source
    if file.resolve() == (out / FILES[0]).resolve():
        raise VerdandiError(f"--out would overwrite {file}, the calibration to expect. Pass another folder as --out.")
    try:
        earlier = json.loads(file.read_bytes())
        if earlier["format_version"] > FORMAT_VERSION:
            raise VerdandiError(f"{file} is from a later release. Upgrade verdandi.")
        return {part: earlier[part] for part in (*COMPARED, "config", "tokens")}
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise VerdandiError(
            f"{file} is not a calibration ({error!r}). Pass an earlier calibrate's --out folder."
        ) from error
