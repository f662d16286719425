"""The interval of a paired change, against exact results and simulations with known truth."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import beta
from statsmodels.regression.linear_model import OLS

from biosec_review.metrics.comparison.paired import DOWN, UP, LabelError, PairedChange
from biosec_review.metrics.core.significance import mcnemar


def alone(differences):
    return PairedChange.of(np.array(differences, float), np.arange(len(differences)), len(differences))


@pytest.mark.parametrize("n", [5, 47, 2000])
def test_with_no_flips_it_reaches_as_far_as_clopper_and_pearson(n):
    change, reach = alone([0] * n), beta.ppf(0.975, 1, n)
    assert change.value == 0
    assert change.interval() == approx((-reach, reach), rel=0.01)


def test_on_single_trials_it_leaves_out_0_just_when_mcnemars_exact_test_rejects():
    for up, down in product(range(1, 40), range(0, 15, 2)):
        low, _ = alone([1] * up + [-1] * down + [0] * 100).interval()
        assert (low > 0) == (up > down and mcnemar(up, down) < 0.05)


def test_the_saddlepoint_agrees_with_random_weights():
    generator = np.random.default_rng(0)
    differences = generator.integers(-2, 6, 30) / 5
    weights = generator.dirichlet(np.ones(31), 200_000)
    low, high = (np.quantile(weights @ [*differences, end], at) for end, at in ((-1, 0.025), (1, 0.975)))
    assert alone(differences).interval() == approx((low, high), abs=0.003)


def test_with_many_bundles_it_is_a_little_wider_than_a_clustered_regressions():
    generator = np.random.default_rng(0)
    bundle = generator.integers(3000, size=9000)
    differences = generator.binomial(5, generator.beta(2, 2, 3000)[bundle]) / 5 - 0.4
    fit = OLS(differences, np.ones(9000)).fit(cov_type="cluster", cov_kwds={"groups": bundle})
    (low, high), (least, most) = PairedChange.of(differences, bundle, 3000).interval(), fit.conf_int()[0]
    assert low < least < most < high and high - low < 1.1 * (most - least)  # the added bundle widens it


def test_a_bundle_counts_once():
    differences = np.repeat([1.0, 0, 0, 0, 0], 10)
    assert alone(differences).interval()[0] > 0
    bundled = PairedChange.of(differences, np.arange(5).repeat(10), 5)
    assert bundled.interval() == approx(alone([1, 0, 0, 0, 0]).interval())


def test_the_labels_error_adds_to_each_end():
    errors = {UP: LabelError(0.05), DOWN: LabelError(0.05, slack=0.1)}
    low, high = alone([0] * 100_000).corrected(0.2, errors).interval()
    assert (low, high) == approx((0.2 - 0.098 - 0.1, 0.2 + 0.098), abs=0.001)


@given(st.lists(st.tuples(st.integers(-5, 5), st.integers(-5, 5), st.integers(0, 9)), min_size=1, max_size=30))
def test_an_interval_holds_its_estimate(prompts):
    hazard, safe, bundle = np.array(prompts).T
    rate = PairedChange.of(hazard / 5, bundle, 10)
    for change in (rate, rate.minus(PairedChange.of(safe / 5, bundle, 10))):
        low, high = change.interval()
        assert -change.span <= low <= change.value <= high <= change.span and low < high


def test_a_true_change_is_covered():
    generator = np.random.default_rng(0)
    intervals = [
        alone(generator.binomial(5, 0.9, 47) / 5 * (generator.random(47) < 0.2)).interval() for _ in range(200)
    ]
    assert np.mean([low <= 0.18 <= high for low, high in intervals]) >= 0.95
