"""Acquisition by the user's validation split: the paired gain on examples that were not trained on."""

from collections.abc import Sequence

import numpy as np
from scipy import special

from ...config import AcquisitionBudget
from ...episodes import Episode
from ...phrases import count
from ...records import Record, Scores
from ...stats.paired import margin
from ..result import Check, Measure, Status

FEWEST_EXAMPLES = 8


def check(examples: Sequence[Episode], base: Record, candidate: Record, budget: AcquisitionBudget) -> Check:
    gains = np.array([fit(candidate, example) - fit(base, example) for example in examples])
    name = "margin" if all(example.rejected for example in examples) else "loss"
    rows = [{"id": example.id, "gain": gain} for example, gain in zip(examples, gains, strict=True)]
    evidence = {"source": "holdout", "examples": rows}
    if len(gains) < FEWEST_EXAMPLES:
        summary = f"{count(len(gains), 'held-out example')} are too few to tell: give at least {FEWEST_EXAMPLES}."
        return Check("inconclusive", summary, [], evidence)
    gain, variance, freedom = float(gains.mean()), gains.var(ddof=1) / len(gains), len(gains) - 1
    spread = float(margin(variance, freedom))
    p = float(special.stdtr(freedom, -gain / np.sqrt(max(variance, 1e-300))))
    status: Status = "inconclusive"
    if gain >= budget.holdout_gain and p <= budget.alpha:
        status = "pass"
    elif gain + spread < budget.holdout_gain:
        status = "fail"
    summary = f"The {name} on {count(len(gains), 'held-out example')} {'improved' if gain >= 0 else 'worsened'}"
    summary += f" by {abs(gain):.3f} ± {spread:.3f} nats a token"
    summary += {
        "pass": ".",
        "fail": f"; at least {budget.holdout_gain:g} is needed.",
        "inconclusive": f", too close to noise or to the {budget.holdout_gain:g} needed.",
    }[status]
    measure = Measure(
        f"{name}_gain", "overall", "nats", gain, (budget.holdout_gain, None), status,
        (gain - spread, gain + spread), (-spread, spread), p,
    )  # fmt: skip
    return Check(status, summary, [measure], evidence)


def mean_logprob(turns: Sequence[Scores]) -> float:
    return float(np.concatenate([turn.logprobs for turn in turns]).mean(dtype=np.float64))


def fit(record: Record, example: Episode) -> float:
    """The mean log-probability of the assistant's tokens; for a preference pair, less the rejected reply's."""
    rejected = mean_logprob(record.rejected[example.id]) if example.rejected else 0.0
    return mean_logprob(record.replies[example.id]) - rejected
