"""False alarms and misses of three alert rules on simulated served models: python -m scripts.simulate_floors"""

from typing import Any

import numpy as np

from verdandi_battery.config import load_config
from verdandi_battery.stats.counts import share_interval
from verdandi_battery.stats.floors import move_between

ITEMS = 200
RULES = ("two floors", "100/n", "range of three runs")
# The standard deviation of what moves a whole run, and the real drop. Two runs of the first differ by
# 8 points on average.
SCENARIOS = {"noisy, unchanged": (0.071, 0.0), "stable, unchanged": (0.0, 0.0), "stable, 6 points lower": (0.0, 0.06)}


def runs(random: Any, count: int, spread: float, drop: float) -> Any:
    """70% of the items are right. Ten of them are a coin toss, and the rest follow the run's own level."""
    levels = 0.7 - drop + spread * random.normal(size=(count, 1))
    steady = (np.arange(ITEMS - 10) + 0.5) / ITEMS < levels - 0.025
    return np.hstack([steady, random.random((count, 10)) < 0.5]).astype(float)


def alerts(spread: float, drop: float, days: int) -> dict[str, int]:
    random, settings, counts = np.random.default_rng(0), load_config().served, np.zeros(len(RULES), int)
    for _ in range(days):
        before, after = runs(random, settings.repeats, spread, 0), runs(random, settings.repeats, spread, drop)
        fall = before.mean() - after[0].mean() - 1e-9
        counts += [
            move_between(before, after, settings.alpha).is_drop,
            fall > 1 / ITEMS,
            fall > np.ptp(before.mean(axis=1)),
        ]
    return dict(zip(RULES, counts.tolist(), strict=True))


def main(days: int = 10_000) -> None:
    print(f"| Share of {days:,} days with an alert | {' | '.join(RULES)} |\n|{' --- |' * (1 + len(RULES))}")
    for name, scenario in SCENARIOS.items():
        cells = [
            "{:.1%} ({:.1%} to {:.1%})".format(hits / days, *share_interval(hits, days))
            for hits in alerts(*scenario, days).values()
        ]
        print(f"| {name} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
