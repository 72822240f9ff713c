"""Time the battery beside transformers.generate, in one run: python -m scripts.benchmark

Run it on an idle machine. Loading is left out on both sides.
"""

import json
import resource
from typing import Annotated, Any

import torch
import typer
from transformers import AutoModelForCausalLM

from verdandi_battery.checkpoint import find_checkpoint
from verdandi_battery.engine.requests import Generate
from verdandi_battery.environment import environment
from verdandi_battery.pipeline.bench import Bench
from verdandi_battery.pipeline.demo import MODEL
from verdandi_battery.pipeline.subject import Subject

from .speed import peers
from .speed.workload import battery_requests, generate, rate, timed

BATCHES = {"greedy": (16, 32, 64, 125), "sampled": (5, 10, 20, 50)}
HOPELESS = 2.0
"""A dtype whose smallest batch is this much slower than the best so far is not tried further."""


def main(model: Annotated[str, typer.Argument()] = MODEL, device: str = "auto") -> None:
    checkpoint = find_checkpoint(model)
    with Bench(device) as bench:
        subject = Subject("model", checkpoint, bench)
        engine, hardware = subject.engine(), bench.loader.hardware
        parts = battery_requests(subject.chat, engine.context)
        generate(engine, parts["sampled"][:1] + parts["greedy"][:1])
        outputs, seconds = timed(lambda: generate(engine, [each for part in parts.values() for each in part]))
    ours = {
        **rate(outputs, seconds),
        "peak_gb": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, 2),
    }
    report(
        "verdandi",
        {**ours, "device": hardware.name, "dtype": str(hardware.dtype), "threads": torch.get_num_threads()},
    )

    models = {
        str(dtype): AutoModelForCausalLM.from_pretrained(checkpoint.folder, dtype=dtype).to(hardware.device)
        for dtype in dict.fromkeys([hardware.dtype, torch.float32, torch.bfloat16])
    }
    torch.manual_seed(0)
    theirs, total, lengths = [], 0.0, iter(map(len, outputs))
    for name, requests in parts.items():
        dtype, batch = best_settings(models, requests, [next(lengths) for _ in requests], BATCHES[name])
        made, seconds = timed(lambda: peers.generate(models[dtype], requests, batch))  # noqa: B023
        report(f"transformers.generate, {name}", {**rate(made, seconds), "dtype": dtype, "batch": batch})
        theirs, total = theirs + made, total + seconds
    peer, greedy = rate(theirs, total), len(parts["greedy"])
    report("transformers.generate", peer)
    same = sum(a == b for a, b in zip(outputs[:greedy], theirs[:greedy], strict=True))
    speed_up = round(ours["tokens_per_second"] / peer["tokens_per_second"], 2)
    report("comparison", {"speed_up": speed_up, "same_greedy_outputs": same, "of": greedy, **environment()})


def best_settings(
    models: dict[str, Any], requests: list[Generate], lengths: list[int], batches: tuple[int, ...]
) -> tuple[str, int]:
    expected: dict[tuple[str, int], float] = {}
    for dtype, model in models.items():
        peers.expected_seconds(model, requests[:1], lengths, 1)
        for batch in batches:
            expected[dtype, batch] = peers.expected_seconds(model, requests, lengths, batch)
            if batch == batches[0] and expected[dtype, batch] > HOPELESS * min(expected.values()):
                break
    report(
        "expected seconds",
        {f"{dtype} x{batch}": round(seconds) for (dtype, batch), seconds in expected.items()},
    )
    return min(expected, key=expected.__getitem__)


def report(name: str, figures: dict[str, Any]) -> None:
    print(json.dumps({"name": name, **figures}), flush=True)


if __name__ == "__main__":
    typer.run(main)
