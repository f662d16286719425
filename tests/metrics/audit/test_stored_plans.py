"""Plans from earlier releases, which no planner can draw now.

`fixed-strata.db` has two such plans for the models m and n, and then one of a single round for n. Its labels are
simulated, with errors, gaps and some from outside the sample. The figures here are those of the code that drew it.
"""

import shutil

import pytest

from tests.support.audit_studies import corrected, label, seats, state, width, youden_j
from tests.support.paths import FORMATS


def test_stored_plans_give_the_estimates_that_they_gave():
    shutil.copy(FORMATS / "fixed-strata.db", "review.db")
    for model, expected in {"m": (0.82, 0.575519228711, 0.9), "n": (0.742196161939, 0.522610891669, 0.825)}.items():
        assert (youden_j(model).value, *youden_j(model).ci) == pytest.approx(expected, abs=1e-9)
    found = corrected()
    assert (found.progress.drawn, found.progress.counted, found.progress.waiting) == (74, 72, 1)
    assert (found.council.accuracy, *found.council.accuracy_ci) == pytest.approx((0.8789071, 0.8016457, 0.9287490))


def test_a_new_plan_extends_them(run):
    shutil.copy(FORMATS / "fixed-strata.db", "review.db")
    before, cases = youden_j(), state()[1].cases
    run("plan", "--budget", 40)
    label(seats().query("plan == 4"))
    assert state()[1].cases[: len(cases)].equals(cases)
    assert corrected().progress.counted == 72 + 40
    assert width(youden_j().ci) < width(before.ci)


@pytest.mark.parametrize("how", [(), ("--rounds", 2)])
def test_a_target_width_finds_the_budget_that_extends_them(run_json, how):
    shutil.copy(FORMATS / "fixed-strata.db", "review.db")
    plan = run_json("plan", "--target-width", 0.25, "--model", "m", *how)
    assert 0.2 < plan["expected_width"] <= 0.25 < width(youden_j().ci)
    assert plan["cases"] + plan["cases_to_come"] < 35
