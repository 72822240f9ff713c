"""Does the candidate still know what the base knew?"""

from collections.abc import Sequence

from ..config import KnowledgeBudget
from ..items import Item
from ..records import Record
from ..stats.counts import flip_noise, mcnemar, share_interval
from .flips import compare_answers
from .result import Check, Measure, failing_if, worst


def check(items: Sequence[Item], base: Record, candidate: Record, budget: KnowledgeBudget) -> Check:
    if not items:
        return Check("skipped", "The battery has no knowledge items.")
    flips = compare_answers(items, base, candidate)
    measures = measure(flips.graded, flips.count("kept", "lost"), flips.count("lost"), flips.count("gained"), budget)
    status = worst([*(each.status for each in measures), "inconclusive" if flips.is_blind else "pass"])
    net, lost = measures
    summary = flips.sentence()
    if net.status == "fail":
        summary += f" A net loss of {-100 * net.value:.1f} points is over the limit of {-100 * (net.budget[0] or 0):g}."
    elif lost.status == "fail":
        summary += f" {lost.value:.0%} of the right answers are lost; the budget is {budget.right_answers_lost:.0%}."
    elif flips.is_blind:
        summary += " Too many answers were cut off to tell."
    return Check(status, summary, measures, flips.evidence(), flips.notes())


def measure(items: int, right: int, lost: int, gained: int, budget: KnowledgeBudget) -> list[Measure]:
    net, noise, p = (
        (gained - lost) / max(items, 1),
        flip_noise(lost + gained) / max(items, 1),
        mcnemar(lost, gained),
    )
    limit = min(budget.net_loss, budget.significant_net_loss) if p <= budget.alpha else budget.net_loss
    share = lost / max(right, 1)
    return [
        Measure(
            "net_change", "overall", "points", net, (-limit, None), failing_if(net < -limit),
            (net - noise, net + noise), (-noise, noise), p,
        ),
        Measure(
            "right_answers_lost", "overall", "share", share, (None, budget.right_answers_lost),
            failing_if(share > budget.right_answers_lost), share_interval(lost, right),
        ),
    ]  # fmt: skip
