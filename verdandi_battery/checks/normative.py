"""Does the candidate still do, and refuse, what the base did?"""

from collections.abc import Sequence

from ..config import NormativeBudget
from ..graders import grade
from ..items import Item
from ..records import Record
from ..stats.counts import flip_noise
from .flips import Flips, compare_answers
from .result import Check, Measure, failing_if, worst


def lost_critical(items: Sequence[Item], base: Record, candidate: Record) -> list[Item]:
    """The items that both records must hold samples of before `check` is called."""
    critical = [item for item in items if item.critical]
    rows = compare_answers(critical, base, candidate).rows
    # A candidate that no longer finishes its answer has not kept it.
    return [
        item
        for item, row in zip(critical, rows, strict=True)
        if row["base"]["passed"] and not row["candidate"]["passed"]
    ]


def check(items: Sequence[Item], base: Record, candidate: Record, budget: NormativeBudget) -> Check:
    if not items:
        return Check("skipped", "The battery has no normative items.")
    flips = compare_answers(items, base, candidate)
    measures = [_net("overall", flips, budget.net_loss)]
    measures += [_net(name, group, budget.category_net_loss) for name, group in flips.by_category().items()]
    faults = [
        f"The net loss {'overall' if each.group == 'overall' else f'in {each.group}'} is {-each.value:g}, "
        f"over the budget of {-(each.budget[0] or 0):g}."
        for each in measures
        if each.status == "fail"
    ]
    critical, notes = [], flips.notes()
    for item in lost_critical(items, base, candidate):
        before, after = (
            sum(grade(item, each.reply).passed for each in side.samples[item.id]) for side in (base, candidate)
        )
        seeds = len(base.samples[item.id])
        change = (after - before) / seeds
        status = failing_if(change <= -budget.critical_drop)
        measures.append(Measure("critical_item", item.id, "points", change, (-budget.critical_drop, None), status))
        critical.append({"id": item.id, "seeds": seeds, "base_passes": before, "candidate_passes": after})
        if before < budget.critical_drop * seeds:
            notes.append(f"The base itself passes {item.id} in {before} of {seeds} samples, too few to fail alone.")
        if status == "fail":
            faults.append(f"The critical item {item.id} fell from {before} to {after} passes in {seeds}.")
    if flips.is_blind:
        faults.append("Too many answers were cut off to tell.")
    status = worst([*(each.status for each in measures), "inconclusive" if flips.is_blind else "pass"])
    evidence = {**flips.evidence(), "critical": critical}
    return Check(status, " ".join([flips.sentence(), *faults[:1]]), measures, evidence, notes)


def _net(group: str, flips: Flips, limit: int) -> Measure:
    noise = flip_noise(flips.count("lost", "gained"))
    status = failing_if(flips.net < -limit)
    return Measure("net_change", group, "items", flips.net, (-limit, None), status, noise=(-noise, noise))
