"""Nights that each pass can still end in another model: the same budgets hold against the first weights."""

from dataclasses import replace

from .result import Check, worst

ANCHORED = ("knowledge", "normative", "style", "divergence")


def check(since_anchor: dict[str, Check]) -> Check:
    """From each anchored check, run against its anchor."""
    status = worst(each.status for each in since_anchor.values())
    found = [
        f"{name} {'fails' if status == 'fail' else 'is inconclusive'}. {each.summary}"
        for name, each in since_anchor.items()
        if each.status == status
    ]
    summary = (
        "The drift since the anchor is inside every budget." if status == "pass" else f"Since the anchor, {found[0]}"
    )
    measures = [
        replace(measure, name=f"{name}_{measure.name}" if measure.name == "net_change" else measure.name)
        for name, each in since_anchor.items()
        for measure in each.measures
    ]
    checks = {name: {"status": each.status, "summary": each.summary} for name, each in since_anchor.items()}
    return Check(status, summary, measures, {"checks": checks})
