"""What every candidate of one gate is put through, and how their verdicts are ranked."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..checkpoint import Checkpoint
from ..config import Config
from ..items import Battery
from ..report.files import VERDICT_FILES, prepare, write_verdict
from ..verdict import Verdict, build_verdict
from .bench import Bench
from .compare import Comparison, compare
from .lessons import Lessons
from .provenance import describe_setup

ORDER = ("promote", "inconclusive", "reject")
Judge = Callable[["Exam", Checkpoint], Comparison]


@dataclass(frozen=True)
class Exam:
    battery: Battery
    lessons: Lessons
    config: Config
    bench: Bench
    arguments: Sequence[str]
    """What follows the two models in the command that repeats it."""
    out: Path | None

    def compare(self, before: Checkpoint, after: Checkpoint, every_look: bool = False) -> Comparison:
        return compare(before, after, self.battery, self.lessons, self.config, self.bench, every_look)

    def each(self, base: Checkpoint, candidates: Sequence[Checkpoint], judge: Judge) -> list[Comparison]:
        return [judge(self, candidate) for candidate in candidates]

    def verdict(self, comparison: Comparison) -> Verdict:
        models = [model["name"] for model in comparison.models.values()]
        command = shlex.join(["verdandi", "gate", *models, *self.arguments, "--out", "verdict"])
        setup = describe_setup(self.battery, self.config, self.bench)
        provenance = {**comparison.models, **setup, "command": command}
        return build_verdict(comparison.checks, not self.lessons.source, comparison.notes, provenance)

    def best(self, verdicts: Sequence[Verdict]) -> tuple[int, Verdict]:
        """Its place among the candidates, and its verdict. Several are each written out, by rank."""
        first, *others = ranked = sorted(range(len(verdicts)), key=lambda place: _rank(verdicts[place]))
        if not others:
            return first, verdicts[first]
        for rank, place in enumerate(ranked if self.out else (), 1):
            prepare(folder := Path(self.out or "", "candidates", str(rank)), VERDICT_FILES)
            write_verdict(verdicts[place], folder)
        ranking = [
            {"name": each["candidate"]["name"], "verdict": each["verdict"], "reason": each["reason"]}
            for each in map(verdicts.__getitem__, ranked)
        ]
        note = (
            "Ranked: " + ", ".join(f"{each['name']} ({each['verdict']})" for each in ranking) + ". This is the first."
        )
        return first, {**verdicts[first], "notes": [note, *verdicts[first]["notes"]], "candidates": ranking}

    def write(self, verdict: Verdict) -> Verdict:
        if self.out:
            write_verdict(verdict, self.out)
        return verdict


def _rank(verdict: Verdict) -> tuple[float, ...]:
    learned, moved = (
        sum(each["value"] for each in verdict["checks"][name]["measures"][:1]) for name in ("acquisition", "divergence")
    )
    failed = sum(check["status"] == "fail" for check in verdict["checks"].values())
    return ORDER.index(verdict["verdict"]), failed, -learned, moved
