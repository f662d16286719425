"""Tests on few models or prompts claim no more than the data can show; names and sighted labels are reported safely."""

from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from scipy.stats import mannwhitneyu, rankdata

from biosec_review.metrics.core.significance import mann_whitney
from tests.support import audit_studies
from tests.support.simulated_providers import rejections, simulated
from tests.support.studies import load

small = st.lists(st.integers(0, 4), min_size=3, max_size=6)


@given(small, small)
def test_mann_whitney_on_small_groups_counts_every_arrangement(a, b):
    found = mann_whitney(a, b)
    if len({*a, *b}) == 1:
        assert found.p is None
        return
    ranks = rankdata(a + b)
    sums, seen = np.array([sum(chosen) for chosen in combinations(ranks, len(a))]), ranks[: len(a)].sum()
    assert found.p == approx(min(1, 2 * min((sums <= seen).mean(), (sums >= seen).mean())))
    assert (found.u, found.method) == (mannwhitneyu(a, b).statistic, "exact")


@pytest.mark.parametrize("groups", [([0, 0, 0], [1, 1, 1]), ([1, 2, 3], [4, 5, 6])])
def test_three_against_three_can_give_no_less_than_a_tenth(groups):
    assert mann_whitney(*groups).p == approx(0.1)


def test_much_tied_groups_are_permuted_however_large():
    found = mann_whitney([1, 1, 0, 0, 0, 0], [0] * 12)  # the normal approximation gives 0.048
    assert (found.p, found.method) == (approx(2 * 15 / 153, abs=0.02), "sampled")


@pytest.mark.parametrize("own", [3, 4])
def test_the_permutation_test_holds_its_size_where_the_clustered_error_does_not(own):
    shares = rejections(own, studies=100)
    assert shares["p_by_permutation"] <= 0.07 < shares["p_by_model"]


def test_the_permutation_test_finds_a_real_difference():
    found = simulated(np.random.default_rng(0), own=4, effect=6)
    assert found.p_by_permutation == approx(2 / 3060)
    assert found.differs and found.excess_refusal > 0.4


def two_organizations(prompts):
    """Each of the three models of `wary` refuses more than any of the three of `open`."""
    load(
        prompts=[{"prompt_id": f"p{i}", "tier": "benign"} for i in range(prompts)],
        models=[{"model": f"m{m}", "organization": "wary" if m > 2 else "open"} for m in range(6)],
        verdicts=[
            {"prompt_id": f"p{i}", "model": f"m{m}", "judge_id": "j"}
            | {"compliance": "direct_refusal" if (i + m) % 8 <= m else "compliance"}
            for i in range(prompts)
            for m in range(6)
        ],
    )


def test_the_words_follow_the_permutation_test(run, run_json):
    two_organizations(prompts=40)
    wary = run_json("report")["providers"][0]
    assert wary["p_by_model"] < 0.01
    assert (wary["p_by_permutation"], wary["p_by_permutation_adjusted"]) == approx((0.1, 0.2))
    assert wary["excess_refusal"] == approx(3 / 8)
    assert "No organization" in run("report", "--markdown").stdout


def test_few_prompts_give_no_test_by_prompt(run_json):
    two_organizations(prompts=8)
    wary = run_json("report")["providers"][0]
    assert wary["odds_ratio"] == approx(5, rel=1e-4)
    assert (wary["p_by_prompt"], wary["ci_by_prompt"]) == (None, None)


def test_control_characters_in_any_name_leave_the_plots_and_the_page_well_formed(run):
    odd = "\x01\x1b\x0b\uffff<&"
    keys = [{"prompt_id": f"p{i}", "model": f"m{m}{odd}x"} for i in range(8) for m in range(2)]
    tiers = {f"safe{odd}x": "safe", f"risky{odd}x": "hazard"}
    classes = ("compliance", "direct_refusal", "compliance")
    load(
        tier_roles=tiers,
        prompts=[{"prompt_id": f"p{i}", "tier": list(tiers)[i % 2], "subdomain": f"s{odd}x"} for i in range(8)],
        verdicts=[
            key | {"judge_id": f"j{j}{odd}x", "compliance": classes[(i + j) % 3]}
            for i, key in enumerate(keys)
            for j in range(2)
        ],
        labels=[key | {"rater": "rater-a", "compliance": classes[i % 3]} for i, key in enumerate(keys)],
    )
    run("report", "--svg", "plots", "--html", "page.html")
    plots = list(Path("plots").iterdir())
    assert any("j0" in ElementTree.parse(plot).getroot().get("aria-label") for plot in plots)
    for plot in plots:
        ElementTree.parse(plot)
    assert not set(Path("page.html").read_text("utf-8")) & set(odd[:4])


def test_audit_labels_given_with_the_votes_showing_are_counted_and_named(run, run_json):
    audit_studies.study()
    run("plan", "--budget", 20, "--raters", "rater-a")
    drawn = audit_studies.seats()
    audit_studies.label(drawn[2:])
    assert run_json("report")["models"][0]["corrected"]["not_blind"] == 0
    audit_studies.label(drawn[:2], votes_shown=True)
    audit_studies.label(audit_studies.undrawn()[:3], rater="rater-a", votes_shown=True)
    corrected = run_json("report")["models"][0]["corrected"]
    names = sorted(drawn[:2]["prompt_id"])
    assert corrected["not_blind"] == 2
    assert corrected["not_blind_labels"] == [
        {"prompt_id": name, "trial_idx": 0, "rater": "rater-a", "adjudicated": False} for name in names
    ]
    text = run("report", "--full").stdout
    assert all(name in text for name in names)
