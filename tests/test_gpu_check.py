import json
import subprocess
import sys

from scripts import gpu_check


def test_the_measuring_stages_run_in_a_rehearsal(tmp_path):
    stages = ["speed", "gate", "transformers_generate"]
    done = subprocess.run(
        [sys.executable, gpu_check.__file__, *stages, "--rehearse", "--out", tmp_path], capture_output=True
    )
    results = {row["name"]: row for row in map(json.loads, (tmp_path / "results.jsonl").read_text().splitlines())}
    assert done.returncode == 0, [log.read_text() for log in tmp_path.glob("*.log")]
    assert results["invariance_of_two_runs"]["met"] and results["gate"]["met"]
    assert results["target_100x_the_host_loop"]["value"] > 0


def test_targets_are_missed_when_the_figures_miss_them():
    seconds = {"generation": 9, "generation_on_cublas": 8, "generate": 40, "generate_batch": 20, "gate": 29}
    results = [{"name": name, "seconds": value} for name, value in seconds.items()] + [{"digest": "a"}, {"digest": "b"}]
    assert {each["name"]: each["met"] for each in gpu_check.targets(results)} == {
        "invariance_across_processes": False,
        "target_gate_within_30_s": True,
        "target_generation_within_8_s": False,
        "target_3x_the_best_of_2_transformers_runs": False,
        "target_invariance_costs_15_percent": True,
    }
