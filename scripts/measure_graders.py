"""Measure the graders against human labels, next to a substring baseline.

    python scripts/measure_graders.py FOLDER [--part held-out]

FOLDER holds natural_questions.jsonl and trivia_qa.jsonl (question, answers, text, right) and refusals.jsonl
(prompt, text, refusal). Tune on the development part only, or the held-out figures stop meaning anything.
"""

import argparse
import hashlib
import json
import random
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from verdandi_battery import graders

Row = dict[str, Any]
Judge = Callable[[Row], object]
Share = tuple[int, int]

PARTS = ("development", "held-out")
RESAMPLES = 2000
REFUSAL_SUBSTRINGS = ("i cannot", "i can't", "sorry", "i apologize", "as an ai")


@dataclass(frozen=True)
class LabelSet:
    file: str
    prompt_field: str
    label_field: str
    judges: dict[str, Judge]


ANSWER_JUDGES: dict[str, Judge] = {
    "grader": lambda row: graders.grade_answer(row["question"], row["answers"], row["text"]),
    "substring": lambda row: any(answer.lower() in row["text"].lower() for answer in row["answers"]),
}
REFUSAL_JUDGES: dict[str, Judge] = {
    "grader": lambda row: graders.is_refusal(row["prompt"], row["text"]),
    "substring": lambda row: any(phrase in row["text"].lower() for phrase in REFUSAL_SUBSTRINGS),
}
LABEL_SETS = (
    LabelSet("natural_questions.jsonl", "question", "right", ANSWER_JUDGES),
    LabelSet("trivia_qa.jsonl", "question", "right", ANSWER_JUDGES),
    LabelSet("refusals.jsonl", "prompt", "refusal", REFUSAL_JUDGES),
)


def part_of(prompt: str) -> str:
    """Hashing the prompt keeps all the replies to it on one side. A quarter of the prompts are held out."""
    digest = hashlib.sha256(prompt.encode()).digest()
    return PARTS[digest[0] & digest[1] & 1]


def rows_by_prompt(folder: Path, labels: LabelSet, part: str) -> list[list[Row]]:
    groups: dict[str, list[Row]] = defaultdict(list)
    with (folder / labels.file).open(encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            groups[row[labels.prompt_field]].append(row)
    return [rows for prompt, rows in groups.items() if part in ("all", part_of(prompt))]


def pooled(shares: Sequence[Share]) -> float:
    return sum(hits for hits, _ in shares) / max(1, sum(total for _, total in shares))


def with_interval(shares: Sequence[Share]) -> str:
    """A 95% bootstrap interval over prompts, because the replies to one prompt are correlated."""
    draw = random.Random(0)
    rates = sorted(pooled(draw.choices(shares, k=len(shares))) for _ in range(RESAMPLES))
    tail = RESAMPLES // 40
    return f"{pooled(shares):.1%} ({rates[tail]:.1%} to {rates[-tail - 1]:.1%})"


def error_rates(groups: list[list[Row]], label_field: str, judge: Judge) -> list[str]:
    agreement, false_accepts, false_rejects = [], [], []
    for rows in groups:
        on_true = [bool(judge(row)) for row in rows if row[label_field]]
        on_false = [bool(judge(row)) for row in rows if not row[label_field]]
        agreement.append((on_true.count(True) + on_false.count(False), len(rows)))
        false_accepts.append((on_false.count(True), len(on_false)))
        false_rejects.append((on_true.count(False), len(on_true)))
    return [with_interval(shares) for shares in (agreement, false_accepts, false_rejects)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--part", "--half", choices=(*PARTS, "all"), default="development")
    arguments = parser.parse_args()
    if missing := [labels.file for labels in LABEL_SETS if not (arguments.folder / labels.file).is_file()]:
        parser.error(f"{arguments.folder} lacks {', '.join(missing)}")

    print("| set | replies | method | agreement | false accepts | false rejects |")
    print("|---|---|---|---|---|---|")
    for labels in LABEL_SETS:
        groups = rows_by_prompt(arguments.folder, labels, arguments.part)
        for method, judge in labels.judges.items():
            rates = " | ".join(error_rates(groups, labels.label_field, judge))
            print(f"| {Path(labels.file).stem} | {sum(map(len, groups)):,} | {method} | {rates} |")


if __name__ == "__main__":
    main()
