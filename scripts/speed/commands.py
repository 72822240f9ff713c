"""A whole `verdandi` process, timed."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

STEP = re.compile(r"^(.+) \(([\d.]+) s\)$", re.MULTILINE)


def timed_command(name: str, *arguments: str | Path, home: str | Path, runs: int = 1, **variables: str) -> None:
    """Prints the median run."""
    found = sorted((_run(arguments, home, variables) for _ in range(runs)), key=lambda each: each["seconds"])
    spread = {"range": [found[0]["seconds"], found[-1]["seconds"]]} if runs > 1 else {}
    print(json.dumps({"name": name, **found[runs // 2], **spread}), flush=True)


def _run(arguments: Sequence[str | Path], home: str | Path, variables: dict[str, str]) -> dict[str, Any]:
    start, command = time.perf_counter(), [sys.executable, "-m", "verdandi_battery", *map(str, arguments)]
    # An installed package has its bytecode, so a checkout must be allowed to keep it.
    variables = {**os.environ, "VERDANDI_HOME": str(home), "PYTHONDONTWRITEBYTECODE": "", **variables}
    with subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
        log = run.stderr.read()
        _, status, usage = os.wait4(run.pid, 0)
    seconds = time.perf_counter() - start
    if (code := os.waitstatus_to_exitcode(status)) == 2:
        raise SystemExit(f"{arguments[0]} failed: {log}")
    steps = [(step, float(took)) for step, took in STEP.findall(log)]
    generating = sum(took for step, took in steps if ": " in step and not step.endswith("loading"))
    # A child's peak starts at its parent's, so it means something only where a model is loaded.
    measuring = {"generating": round(generating, 1), "peak_mb": usage.ru_maxrss // 1024, "steps": steps}
    return {"seconds": round(seconds, 2), "exit": code} | (measuring if steps else {})
