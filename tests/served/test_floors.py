import numpy as np
import pytest
from scipy import stats

from scripts.simulate_floors import SCENARIOS, alerts
from verdandi_battery.stats.floors import move_between


def test_noise_raises_few_alerts_and_a_real_drop_is_caught():
    noisy, _, dropped = (alerts(*scenario, days=1000) for scenario in SCENARIOS.values())
    assert noisy["two floors"] <= 10 < noisy["range of three runs"] and dropped["two floors"] >= 950


def test_the_bound_is_the_t_tests():
    before, after = (np.arange(100) < np.array(scores)[:, None] for scores in ([70, 78, 65], [60, 66, 51]))
    p = stats.ttest_ind(before.mean(axis=1), after.mean(axis=1), alternative="greater").pvalue
    move = move_between(before.astype(float), after.astype(float), p)
    assert -move.change == pytest.approx(move.noise)


def test_one_item_is_no_drop_and_an_outage_is_neither_a_loss_nor_noise():
    before, after = np.ones((2, 3, 50))
    after[0, :20] = np.nan
    assert move_between(before, after, 0.01)[::2] == (0, 0)
    after[:, 30] = 0
    assert not move_between(before, after, 0.01).is_drop
    after[:, 31] = 0
    assert move_between(before, after, 0.01).is_drop
