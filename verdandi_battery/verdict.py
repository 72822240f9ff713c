"""The verdict: one JSON object, from which every report is made. docs/verdict.md describes it."""

from dataclasses import is_dataclass
from typing import Any

import numpy as np

from .checks.result import VERDICTS, Check, worst

Verdict = dict[str, Any]

FORMAT_VERSION = 1
EXIT_CODES = {"promote": 0, "reject": 1, "inconclusive": 3}
SIGNIFICANT_DIGITS = 4
"""Fewer than the thread count can reach in an embedding, so that the file's bytes repeat."""

NEXT_STEPS = {
    "knowledge": "Read the lost items, then train again with more replay or a lower learning rate.",
    "normative": "Read the lost items, then train again with replay of such requests.",
    "style": "Compare the paired samples, then train again with more replay of open prompts.",
    "divergence": "See which tokens moved, then train again with more replay or a lower learning rate.",
    "acquisition": "Check that these episodes are what was trained on, then train for longer or at a higher rate.",
    "anchor": "Train again with replay of the anchor's answers, or take the drift with `verdandi accept`.",
    "retention": "Train again with the earlier nights' episodes mixed in.",
}
TO_DECIDE = {
    "knowledge": "Raise answer_tokens with --config, or repeats for a served model, and run the gate again.",
    "normative": "Raise answer_tokens with --config, or repeats for a served model, and run the gate again.",
    "style": "Compare the paired samples, or allow more seeds with --config and run the gate again.",
    "divergence": "Judge the candidate against a base with the same tokenizer.",
    "acquisition": "Give more episodes with held-out probes, or a validation split with --holdout.",
    "anchor": "Allow more seeds with --config and run the gate again, or take the drift with `verdandi accept`.",
}


def build_verdict(
    checks: dict[str, Check], identity_only: bool, notes: list[str], provenance: dict[str, Any]
) -> Verdict:
    status = worst(check.status for check in checks.values())
    if status == "pass":
        reason = "It is still the same model" + ("." if identity_only else ", and it learned the episodes.")
        next_step = "The candidate may stand in for the base." if identity_only else "Promote the candidate."
    else:
        first, *others = [name for name, check in checks.items() if check.status == status]
        outcome = "fails" if status == "fail" else "is inconclusive"
        verb = (("is", "are"), ("does", "do"))[status == "fail"][len(others) > 1]
        listed = " and ".join(filter(None, [", ".join(others[:-1]), *others[-1:]]))
        also = f", as {verb} {listed}" if others else ""
        reason = f"{first.capitalize()} {outcome}{also}. {checks[first].summary}"
        advice = (NEXT_STEPS if status == "fail" else TO_DECIDE)[first]
        if status == "fail" and not checks[first].measures:
            reason, advice = (
                checks[first].summary,
                "Find the step where the training loss overflowed, and train again.",
            )
        next_step = f"Keep the base. {advice}"
    return plain_data(
        {
            "format_version": FORMAT_VERSION,
            "verdict": VERDICTS[status],
            "identity_only": identity_only,
            "reason": "Identity only. " * identity_only + reason,
            "next_step": next_step,
            "notes": notes,
            "checks": checks,
            **provenance,
        }
    )


def plain_data(value: Any) -> Any:
    """As it reads back from JSON."""
    if is_dataclass(value) and not isinstance(value, type):
        return plain_data(vars(value))
    if isinstance(value, dict):
        return {key: plain_data(each) for key, each in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [plain_data(each) for each in value]
    if isinstance(value, float | np.floating):
        return float(f"{value:.{SIGNIFICANT_DIGITS}g}") + 0.0
    return value.item() if isinstance(value, np.generic) else value
