"""The gate's exact test, against statsmodels and against counting every way in which the trials could fall."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from statsmodels.stats.contingency_tables import mcnemar

from biosec_review.metrics.comparison.noise import TrialCounts, change_bounds, exact_p, trials_to_decide


def trials(prompts, n=(1, 1), sign=1):
    """From each prompt's refusals before and after."""
    refused = np.array(prompts, float).T
    labelled = np.ones_like(refused) * np.array(n)[:, None]
    return TrialCounts(sign, refused, labelled, labelled)


@pytest.mark.parametrize(("up", "down"), [(1, 0), (5, 0), (9, 2), (40, 25), (700, 590)])
def test_one_trial_a_side_gives_mcnemars_exact_test(up, down):
    counts = trials([(0, 1)] * up + [(1, 0)] * down + [(0, 0), (1, 1)] * 10)
    assert 2 * exact_p([counts]) == approx(mcnemar([[10, up], [down, 10]], exact=True).pvalue)


def every_change(prompts):
    """The change in the mean share, for every way of choosing three of each prompt's five trials as the later ones."""
    ways = [
        [
            (after := sum(trial < sum(own) for trial in later)) / 3 - (sum(own) - after) / 2
            for later in combinations(range(5), 3)
        ]
        for own in prompts
    ]
    return np.mean(list(product(*ways)), axis=1)


PROMPT = st.tuples(st.integers(0, 2), st.integers(0, 3))


@given(st.lists(PROMPT, min_size=1, max_size=3), st.lists(PROMPT, min_size=1, max_size=2))
def test_the_tail_of_j_is_the_share_of_all_arrangements(safe, hazard):
    groups = [trials(safe, (2, 3)), trials(hazard, (2, 3), sign=-1)]
    drops, (observed, _) = np.subtract.outer(every_change(safe), every_change(hazard)), change_bounds(groups)
    assert exact_p(groups) == approx((drops >= observed - 1e-9).mean())
    assert sum(group.variance for group in groups) == approx(drops.var())


def test_missing_trials_may_have_any_label():
    counts = TrialCounts(1, np.array([[0.0, 1], [1, 0]]), np.array([[2.0, 2], [1, 0]]), np.full((2, 2), 2.0))
    assert counts.bounds == (0, 0.75)


def test_the_trials_that_would_decide_are_the_fewest_that_do():
    flips = trials([(0, 1)] * 2 + [(0, 0)] * 20)
    assert [exact_p([flips.with_more_trials(extra)]) for extra in (0, 1, 2)] == approx([1 / 4, 1 / 36, 1 / 400])
    assert [trials_to_decide([flips], level) for level in (0.05, 0.01)] == [1, 2]
