"""A whole `verdandi` process, timed."""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

GENERATING = re.compile(r"^\w+: (?!loading).* \(([\d.]+) s\)$", re.MULTILINE)


def timed_command(name: str, *arguments: str | Path, home: str | Path, **variables: str) -> None:
    start, command = time.perf_counter(), [sys.executable, "-m", "verdandi_battery", *map(str, arguments)]
    variables = {**os.environ, "VERDANDI_HOME": str(home), **variables}
    with subprocess.Popen(command, env=variables, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
        log = run.stderr.read()
        _, status, usage = os.wait4(run.pid, 0)
    seconds = time.perf_counter() - start
    if os.waitstatus_to_exitcode(status) == 2:
        raise SystemExit(f"{name} failed: {log}")
    generating = sum(map(float, GENERATING.findall(log)))
    figures = {"seconds": round(seconds, 2), "generating": round(generating, 1), "peak_mb": usage.ru_maxrss // 1024}
    print(json.dumps({"name": name, **figures}), flush=True)
