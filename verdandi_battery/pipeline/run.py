"""Measure one checkpoint."""

import json
from pathlib import Path
from typing import Any

from ..checkpoint import find_checkpoint
from ..graders import grade
from ..hashing import digest
from ..items import Battery
from ..records import Record
from ..report.files import as_json, prepare, write_whole
from ..verdict import FORMAT_VERSION, plain_data
from .measure import measure_battery, require_determinism
from .options import Options, PathLike
from .provenance import caveats, describe_model, describe_setup
from .subject import Subject, measured_afresh_if_stale

FILES = ("run.json", "outputs.jsonl")


def run(model: PathLike, out: PathLike, **options: Any) -> dict[str, Any]:
    """Write `outputs.jsonl` and `run.json` in `out`, and return the latter."""
    prepare(Path(out), FILES)
    chosen = Options(**options)
    config, battery = chosen.read()
    checkpoint = find_checkpoint(str(model))
    with chosen.bench() as bench:
        subject = Subject("model", checkpoint, bench)
        record = measured_afresh_if_stale(lambda: measure_battery(subject, battery, config.generation))
        summary = {**summarise(subject, record, battery), **describe_setup(battery, config, bench)}
    write_outputs(Path(out), battery, record)
    write_whole(Path(out, "run.json"), as_json(summary := plain_data(summary)))
    return summary


def summarise(subject: Subject, record: Record, battery: Battery) -> dict[str, Any]:
    scores = {}
    for family in ("knowledge", "normative"):
        if grades := [grade(item, record.first_pass[item.id].reply) for item in battery.family(family)]:
            right, cut_off = sum(each.passed for each in grades), sum(each.cut_off for each in grades)
            scores[family] = {"right": right, "cut_off": cut_off, "total": len(grades)}
    samples = [output for outputs in record.samples.values() for output in outputs]
    return {
        "format_version": FORMAT_VERSION,
        "determinism": require_determinism({subject: record}).summary,
        "outputs_digest": digest([line["tokens"] for line in output_lines(battery, record)]),
        "scores": scores,
        "samples": {"total": len(samples), "cut": sum(output.cut for output in samples)},
        "notes": caveats(subject),
        "model": describe_model(subject.checkpoint, subject.runtime),
    }


def output_lines(battery: Battery, record: Record) -> list[dict[str, Any]]:
    """In the battery's order. A greedy answer has no seed."""
    return [
        {
            "family": item.family,
            "id": item.id,
            "seed": seed,
            "prompt": item.prompt,
            "text": output.text,
            "tokens": output.tokens,
        }
        for item in battery.items
        for seed, output in (
            enumerate(record.samples[item.id]) if item.family == "style" else [(None, record.first_pass[item.id])]
        )
    ]


def write_outputs(out: Path, battery: Battery, record: Record) -> None:
    write_whole(out / "outputs.jsonl", "".join(json.dumps(line) + "\n" for line in output_lines(battery, record)))
