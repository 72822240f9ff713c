"""Test and time the GPU path, offline, from a checkout: python scripts/gpu_check.py

Takes at most 8 minutes and 20 GB of temporary disk. Results go to OUT/results.jsonl as they come.
Exits 1 if a test failed, bytes differed or a stage did not finish. A missed speed target is only reported.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
SECONDS = 470
TESTS = ["-m", "pytest", "-q", "-p", "no:cacheprovider", "tests/kernels", "tests/engine/test_invariant.py"]
TEST_FILTER = ["-k", "(gpu or triton or graph) and not compiles"]
# In order of importance, each with the seconds that it may take.
STAGES = [
    ("tests", "", 100),
    ("invariance", "1b", 70),
    ("speed", "7b", 120),
    ("sampler", "7b", 30),
    ("invariance", "1b", 40),
    ("gate", "7b", 180),
    ("transformers_generate", "7b", 80),
    ("transformers_generate_batch", "7b", 100),
    ("sampler", "1b", 30),
]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("stages", nargs="*", help=f"only these: {', '.join(dict.fromkeys(each[0] for each in STAGES))}")
    parser.add_argument("--out", type=Path, default=Path("out/gpu-check"))
    parser.add_argument("--rehearse", action="store_true", help="tiny shapes, on the CPU if there is no GPU")
    arguments = parser.parse_args()
    if unknown := set(arguments.stages) - {each[0] for each in STAGES}:
        parser.error(f"no such stage: {', '.join(unknown)}")
    deadline, results = time.monotonic() + SECONDS, list[dict[str, Any]]()
    has_gpu = [sys.executable, "-c", "import torch; exit(not torch.cuda.is_available())"]
    if not arguments.rehearse and subprocess.run(has_gpu).returncode:
        parser.error("torch sees no GPU here; --rehearse tries the script without one")
    arguments.out.mkdir(parents=True, exist_ok=True)

    with tempfile.TemporaryDirectory() as scratch, (arguments.out / "results.jsonl").open("w") as file:

        def record(result: dict[str, Any]) -> None:
            results.append(result)
            for stream in (sys.stdout, file):
                print(json.dumps(result), file=stream, flush=True)

        variables = checkout_environment(Path(scratch))
        for number, (stage, shape, limit) in enumerate(STAGES):
            if stage in (arguments.stages or [stage]):
                measuring = [
                    "-m",
                    "scripts.speed.gpu_stages",
                    stage,
                    "rehearsal" if arguments.rehearse else shape,
                ]
                command = [sys.executable, *(TESTS + TEST_FILTER if stage == "tests" else measuring)]
                log, left = arguments.out / f"{number}-{stage}.log", deadline - time.monotonic()
                for result in run_stage(stage, command, variables, log, left if arguments.stages else min(limit, left)):
                    record(result)
        for target in targets(results):
            record(target)
    return int(
        any(not each.get("met", True) for each in results if not each["name"].startswith(("target", "sampler_")))
    )


def checkout_environment(scratch: Path) -> dict[str, str]:
    """Makes the packages importable without installing them."""
    folders = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["package-dir"]
    for package, folder in folders.items():
        (scratch / package).symlink_to(ROOT / folder)
    path = os.pathsep.join(filter(None, [str(scratch), os.environ.get("PYTHONPATH")]))
    return {
        **os.environ,
        "PYTHONPATH": path,
        "HF_HUB_OFFLINE": "1",
        "TMPDIR": str(scratch),
        "VERDANDI_HOME": str(scratch / "home"),
    }


def run_stage(
    stage: str, command: list[str], variables: dict[str, str], log: Path, seconds: float
) -> list[dict[str, Any]]:
    start = time.monotonic()
    with log.open("w") as stream:
        process = subprocess.Popen(
            command, cwd=ROOT, env=variables, stdout=stream, stderr=stream, start_new_session=True
        )
        try:
            outcome = f"exit {process.wait(max(seconds, 0))}"
        except (subprocess.TimeoutExpired, KeyboardInterrupt) as stop:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            if isinstance(stop, KeyboardInterrupt):
                raise
            outcome = "out of time: run this stage alone"
    found = [json.loads(line) for line in log.read_text().splitlines() if line.startswith('{"name"')]
    return [
        *found,
        {
            "name": f"stage_{stage}",
            "met": outcome == "exit 0",
            "outcome": outcome,
            "took": round(time.monotonic() - start),
        },
    ]


def targets(results: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Those that the finished stages can speak to. The two in seconds are for an H100."""
    seconds = {each["name"]: each["seconds"] for each in results if "seconds" in each}
    digests = [each["digest"] for each in results if "digest" in each]
    found = [{"name": "invariance_across_processes", "met": len(set(digests)) == 1}] if len(digests) > 1 else []

    def target(name: str, value: float, least: float = 0.0, most: float = float("inf")) -> None:
        found.append({"name": f"target_{name}", "value": round(value, 2), "met": least <= value <= most})

    if "gate" in seconds:
        target("gate_within_30_s", seconds["gate"], most=30)
    if ours := seconds.get("generation"):
        target("generation_within_8_s", ours, most=8)
        if batched := [
            seconds[name] for name in ("generate", "generate_batch", "generate_batch_with_graphs") if name in seconds
        ]:
            target(f"3x_the_best_of_{len(batched)}_transformers_runs", min(batched) / ours, least=3)
        if "host_loop" in seconds:
            target("100x_the_host_loop", seconds["host_loop"] / ours, least=100)
        if "generation_on_cublas" in seconds:
            target("invariance_costs_15_percent", ours / seconds["generation_on_cublas"] - 1, -1, 0.15)
    return found


if __name__ == "__main__":
    sys.exit(main())
