import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

SHARED_MEMORY = {80: 166_912, 86: 101_376, 89: 101_376, 90: 232_448}


@pytest.mark.parametrize("architecture", SHARED_MEMORY)
def test_every_kernel_and_tile_compiles_within_shared_memory(architecture):
    pytest.importorskip("triton")
    script = Path(__file__).with_name("compile_for_gpu.py")
    result = subprocess.run(
        [sys.executable, script, str(architecture)],
        env={**os.environ, "TRITON_INTERPRET": "0"},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stderr
    shared = json.loads(result.stdout)
    assert {name: size for name, size in shared.items() if size > SHARED_MEMORY[architecture]} == {}
    # A figure this large shows that the pipelined form is what was compiled.
    assert max(shared.values()) > 90_000
