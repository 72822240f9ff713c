import itertools

import numpy as np
import pytest
from scipy import stats

from verdandi_battery.stats.counts import mcnemar, share_interval, shuffled_hits


@pytest.mark.parametrize(("lost", "gained"), [(18, 9), (7, 0), (0, 4), (3, 3), (75, 10)])
def test_mcnemar_and_the_interval_agree_with_scipy(lost, gained):
    assert mcnemar(lost, gained) == pytest.approx(stats.binomtest(lost, lost + gained, alternative="greater").pvalue)
    assert share_interval(lost, lost + gained) == pytest.approx(stats.binomtest(lost, lost + gained).proportion_ci(0.9))


@pytest.mark.parametrize("seed", range(5))
def test_shuffled_hits_agree_with_enumeration(seed):
    blocks = [np.random.default_rng(seed).random((size, size)) < 0.4 for size in (1, 3, 5)]
    each = [
        [block[range(len(block)), order].sum() for order in itertools.permutations(range(len(block)))]
        for block in blocks
    ]
    counts = np.bincount([sum(hits) for hits in itertools.product(*each)], minlength=10)
    np.testing.assert_allclose(shuffled_hits(blocks), counts / counts.sum())
