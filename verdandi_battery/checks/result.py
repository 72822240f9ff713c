"""What a check reports, and how the checks make a verdict."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal["pass", "fail", "inconclusive", "skipped"]
Unit = Literal["percent", "points", "items", "nats", "cosine", "share"]
CHECKS = ("determinism", "knowledge", "normative", "style", "divergence", "acquisition")
VERDICTS = {"fail": "reject", "inconclusive": "inconclusive", "pass": "promote"}


@dataclass(frozen=True)
class Measure:
    """One number against its budget. Percentages, points and shares are fractions of 1."""

    name: str
    group: str
    unit: Unit
    value: float
    budget: tuple[float | None, float | None]
    """The range that passes; None is no limit."""
    status: Status
    interval: tuple[float, float] | None = None
    noise: tuple[float, float] | None = None
    """Where the value falls by chance alone."""
    p: float | None = None


@dataclass(frozen=True)
class Check:
    status: Status
    summary: str
    measures: list[Measure] = field(default_factory=list)
    evidence: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def worst(statuses: Iterable[Status]) -> Status:
    found = set(statuses)
    order: tuple[Status, ...] = ("fail", "inconclusive", "pass")
    return next((status for status in order if status in found), "skipped")


def failing_if(failed: Any) -> Status:
    return "fail" if failed else "pass"
