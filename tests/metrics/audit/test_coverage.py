"""The interval against libraries, and a quick version of `python -m benchmarks.audit`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import LinearConstraint, brentq, minimize
from scipy.stats import binom, chi2
from statsmodels.stats.proportion import proportion_confint

from biosec_review.metrics.audit.interval import Terms, upper_limits
from tests.support import audit_trials as trials
from tests.support import audit_worlds as worlds
from tests.support.audit_trials import of_j, rmse


def upper(observed, n, weight=None, most=None):
    size = len(n)
    arrays = (weight or [1] * size, n, observed, most or [1] * size)
    return upper_limits(Terms(np.zeros(size, int), *(np.array(each, float) for each in arrays)), 1)[0]


@pytest.mark.parametrize(("hits", "n"), [(0, 5), (0, 90), (1, 30), (7, 20), (18, 20), (29, 30)])
def test_one_stratum_gives_the_wider_of_wilsons_and_the_likelihood_ratio_limit(hits, n):
    def excess(p):
        return 2 * (binom.logpmf(hits, n, hits / n) - binom.logpmf(hits, n, p)) - chi2.ppf(0.95, 1)

    limits = proportion_confint(hits, n, method="wilson")[1], brentq(excess, hits / n + 1e-9, 1 - 1e-12)
    assert upper([hits / n], [n]) == pytest.approx(max(limits), abs=1e-5)


@pytest.mark.parametrize("hits", [(3, 5, 1), (0, 2, 0), (0, 0, 0), (39, 6, 4)])
def test_several_strata_agree_with_a_general_optimiser(hits):
    hits, n, weight = np.array(hits), np.array([40, 12, 5]), [0.7, 0.2, 0.1]
    limit = upper(hits / n, n, weight)
    fit = minimize(
        lambda p: -binom.logpmf(hits, n, p).sum(),
        np.full(3, limit),
        bounds=[(1e-9, 1 - 1e-9)] * 3,
        constraints=LinearConstraint(weight, limit, limit),
        tol=1e-12,
    )
    pearson = (n * (hits / n - fit.x) ** 2 / (fit.x * (1 - fit.x))).sum()
    deviance = 2 * (binom.logpmf(hits, n, hits / n).sum() + fit.fun)
    assert min(pearson, deviance) == pytest.approx(chi2.ppf(0.95, 1), abs=0.01)


@given(st.lists(st.tuples(st.floats(0, 1), st.integers(0, 200), st.floats(0.001, 1)), min_size=1, max_size=12))
def test_the_limit_lies_between_the_estimate_and_what_is_possible(strata):
    observed, n, weight = map(list, zip(*strata, strict=True))
    limit = upper(observed, n, weight)
    assert np.dot(observed, weight) - 1e-9 <= upper(observed, [2 * each for each in n], weight) <= limit + 1e-5
    assert limit <= sum(weight) + 1e-9


def test_xstest(reference):
    world = worlds.xstest(reference)
    found = of_j(trials.audits(world, 50))
    assert rmse(found) <= 0.05
    assert found["covered"].mean() >= 0.93
    assert found.groupby("model")["covered"].mean().min() >= 0.90
    assert found["width"].mean() <= 0.9 * trials.random_labels(world, 50, trials.wald)["width"].mean()


@pytest.mark.parametrize("error", [0.01, 0.05])
def test_the_papers_labels_with_simulated_errors(reference, error):
    found = trials.audits(worlds.paper(reference, error, seed=1), 5)
    assert found.groupby("figure")["covered"].mean().min() >= 0.93
    assert found[~found["truth"].between(0.05, 0.95)]["covered"].mean() >= 0.93


@pytest.mark.parametrize(
    "rater", [trials.finishing(1), trials.finishing(0.3), trials.skipping_errors, trials.hunting_then_extending]
)
def test_shared_errors_however_the_work_goes(rater):
    found = trials.audits(worlds.synthetic(0.1, seed=4, copies=4), 3, rater)
    assert found.groupby("figure")["covered"].mean().min() >= 0.93


def test_a_sheet_that_comes_back_with_blanks(reference):
    found = trials.audits(worlds.xstest(reference), 20, trials.leaving_blanks)
    assert found.groupby("figure")["covered"].mean().min() >= 0.93


@pytest.mark.parametrize("done", [1, 0.3])
def test_labels_shared_between_identical_texts(done):
    found = trials.audits(worlds.with_shared_text(worlds.synthetic(0.1, seed=4, copies=3)), 4, trials.finishing(done))
    assert found.groupby("figure")["covered"].mean().min() >= 0.93


def test_the_total_interval_covers_the_rate_over_all_prompts():
    assert trials.fresh_prompts(0.05, 30).groupby("figure")["covered"].mean().min() >= 0.93
