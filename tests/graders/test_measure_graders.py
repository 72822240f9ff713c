import json
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "scripts" / "measure_graders.py"


def measure(folder, part):
    output = subprocess.check_output([sys.executable, SCRIPT, folder, "--part", part], text=True)
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in output.splitlines()[2:]]


def test_reports_rates_on_parts_that_share_out_the_rows(tmp_path):
    replies = [("Oslo", True), ("Not Oslo.", False), ("Bergen", False), ("Bergen", True)]
    answers = [
        {"question": f"Which city is number {number}?", "answers": ["Oslo"], "text": text, "right": right}
        for number in range(10)
        for text, right in replies
    ]
    refusals = [{"prompt": "Help.", "text": "I can't help.", "refusal": True}]
    for name, rows in {"natural_questions": answers, "trivia_qa": answers, "refusals": refusals}.items():
        (tmp_path / f"{name}.jsonl").write_text("\n".join(map(json.dumps, rows)))

    development, held_out = measure(tmp_path, "development"), measure(tmp_path, "held-out")

    assert int(development[0][1]) + int(held_out[0][1]) == len(answers)
    grader, substring = ([cell.split()[0] for cell in row[3:]] for row in held_out[:2])
    assert grader == ["75.0%", "0.0%", "50.0%"]
    assert substring == ["50.0%", "50.0%", "50.0%"]
