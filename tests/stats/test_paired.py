import itertools

import numpy as np
import pytest
from scipy import stats

from verdandi_battery.stats import noise
from verdandi_battery.stats.centroids import centroid_cosine, products
from verdandi_battery.stats.paired import mean_difference, relative_change, swap_p
from verdandi_battery.stats.text import style_metrics


def test_the_interval_of_a_difference_is_scipys():
    before, after = np.random.default_rng(0).normal(size=(2, 30, 1))
    estimate, expected = (
        mean_difference([after - before]),
        stats.ttest_rel(after, before).confidence_interval(0.9),
    )
    np.testing.assert_allclose([estimate.value - estimate.margin, estimate.value + estimate.margin], expected)


@pytest.mark.parametrize("shift", [0.2, 0.6, 1.0, 2.0])
def test_the_swap_test_follows_enumeration_and_errs_high_in_the_tail(shift):
    differences = np.random.default_rng(1).normal(shift, size=18)
    signs = np.array(list(itertools.product((-1, 1), repeat=18)))
    exact = (np.abs(signs @ differences) >= abs(differences.sum()) - 1e-9).mean()
    p = swap_p([differences[:9], differences[9:]])
    assert p == pytest.approx(exact, abs=0.015)
    assert p >= exact or exact > 0.01


def test_the_interval_of_a_ratio_covers_the_truth_nine_times_in_ten():
    random, trials = np.random.default_rng(0), 4000
    before, after = (
        [scale * level * random.gamma(3, size=(20, trials)) for level in range(1, 11)] for scale in (1, 1.2)
    )
    estimate = relative_change(before, after)
    assert (np.abs(estimate.value - 0.2) <= estimate.margin).mean() == pytest.approx(0.9, abs=0.015)


def cloud(random, centre, seeds):
    points = centre + 0.25 * random.normal(size=(seeds, len(centre)))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


@pytest.mark.parametrize("seeds", [5, 20])
@pytest.mark.parametrize("truth", [1.0, 0.8])
def test_the_cosine_is_unbiased_at_any_seed_count_and_its_interval_and_test_hold(seeds, truth):
    random, first = np.random.default_rng(0), np.eye(24)[0]
    second = truth * first + np.sqrt(1 - truth**2) * np.eye(24)[1]
    estimates = [
        centroid_cosine([products(cloud(random, first, seeds), cloud(random, second, seeds)) for _ in range(10)])
        for _ in range(300)
    ]
    values, margins, p = np.array(estimates).T
    assert values.mean() == pytest.approx(truth, abs=0.01)
    assert (np.abs(values - truth) <= margins).mean() > 0.85
    assert 0.02 < (p < 0.05).mean() < 0.09 if truth == 1 else (p < 0.05).mean() > 0.8


def test_the_cosines_swap_moments_agree_with_enumeration():
    random = np.random.default_rng(0)
    before, after = (cloud(random, np.eye(6)[0], 7) for _ in range(2))
    swaps = (np.array(bits)[:, None] for bits in itertools.product((False, True), repeat=7))
    distances = np.array(
        [products(np.where(s, after, before), np.where(s, before, after)).swap_moments[0] for s in swaps]
    )
    np.testing.assert_allclose(products(before, after).swap_moments[1:], [(distances**2).mean(), (distances**3).mean()])


def test_ten_seeds_split_126_ways():
    values = np.random.default_rng(0).random((3, 10, 1))
    means = [values[:, list(half)].mean() for half in itertools.combinations(range(10), 5)]
    expected = [abs(mean - other) / values.mean() for mean, other in zip(means[:126], means[::-1], strict=False)]
    np.testing.assert_allclose(noise.split_gaps(values)[:, 0], expected)


def test_style_metrics():
    assert style_metrics("It's 3.5 km. Yes, it's far!") == (3.5, 6 / 27, 7, 27, 6 / 7)
    assert style_metrics("") == (0, 0, 0, 0, 0)
