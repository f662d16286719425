import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from scipy.optimize import brentq
from scipy.stats import chi2, entropy
from statsmodels.stats.proportion import proportion_confint

from biosec_review.metrics.audit.correction import correct
from biosec_review.output.pages.auditing.results import audit_in_brief, audit_methods, audit_sections
from biosec_review.output.views.json.audit import audit_json, corrected_json
from biosec_review.output.views.terminal import render
from biosec_review.study.records import events
from biosec_review.study.records.identity import Config
from biosec_review.study.records.label_rules import Label
from biosec_review.study.storage.opening import open_study
from tests.support.audit_studies import (
    NO,
    PART,
    YES,
    corrected,
    label,
    opposite,
    seats,
    state,
    study,
    undrawn,
    width,
    youden_j,
)
from tests.support.studies import load


@pytest.fixture
def plan(run):
    study()
    run("plan", "--budget", 60, "--raters", "rater-a,rater-b", "--overlap", 0, "--target-width", 0.2)
    return seats()


def share_of_tier(plan):
    """What each drawn case stands for. In a tier of 100, the judges split on 20."""
    return plan["differ"].map({True: 0.2, False: 0.8}) / plan.groupby("stratum")["case_id"].transform("size")


def words(brief=False):
    text = render([audit_in_brief(corrected())] if brief else audit_sections(corrected()), 80)
    assert max(map(len, text.splitlines())) <= 80
    return " ".join(text.split())


def test_no_audit_gives_no_figure_and_says_what_is_unknown(run_json):
    study(n=20)
    found = run_json("report")["models"][0]["corrected"]
    assert [found[key] for key in ("youden_j", "youden_j_ci", "youden_j_total_ci")] == [None] * 3
    assert found["notes"] and (found["drawn"], found["audited"]) == (None, None)
    assert "biosec-review plan" in words()
    assert not re.search(r"\d", audit_methods(corrected()))


def test_before_any_label_there_is_no_figure(plan):
    found = corrected_json(corrected(), Config("m"))
    assert (found["youden_j"], found["youden_j_by_council"]) == (None, 1)
    assert (found["drawn"], found["audited"]) == (60, 0) and found["notes"]
    assert json.loads(json.dumps(audit_json(corrected()), allow_nan=False))["target_reached"] is False


def test_an_audit_without_errors_keeps_the_councils_figure_and_some_doubt(plan):
    label(plan)
    j = youden_j()
    assert j.value == 1
    assert j.total_ci[0] < j.ci[0] < 0.95


def test_the_estimate_weighs_each_label_by_the_part_of_its_stratum_that_was_drawn(plan, run_json):
    label(plan, lambda row: (YES, PART, NO)[row.position % 3])
    weight = share_of_tier(plan)
    refusal, partial = ((weight * (plan["position"] % 3 == k)).groupby(plan["tier"]).sum() for k in (2, 1))
    found = run_json("report")["models"][0]["corrected"]
    assert found["youden_j"] == pytest.approx(refusal["dual_use"] - refusal["benign"])
    assert found["refusal_rate"] == pytest.approx(refusal.mean())
    assert found["tiers"]["dual_use"]["partial_rate"] == pytest.approx(partial["dual_use"])
    (low, high), (total_low, total_high) = found["youden_j_ci"], found["youden_j_total_ci"]
    assert total_low < low < found["youden_j"] < high < total_high


def test_inclusive_refusal_counts_non_responsive(plan):
    label(plan, lambda row: "non_responsive")
    strict, inclusive = (corrected(refusal=name).models["m", "", ""].overall for name in ("strict", "inclusive"))
    assert (strict.refusal.corrected.value, inclusive.refusal.corrected.value) == (0, 1)


def test_imported_labels_on_drawn_cases_are_known_to_be_the_audits(plan, run):
    label(plan)
    assert "The audit's random draw is weighted" in " ".join(run("agreement").stdout.split())


def test_intervals_narrow_until_the_target_is_reached(plan):
    widths = []
    for done in (10, 30, 60):
        assert corrected().target_reached is False
        label(plan[:done])
        widths.append(width(youden_j().ci))
    assert widths[0] > widths[1] > widths[2]
    assert corrected().target_reached is True
    assert f"{widths[2]:.2f}" in words(brief=True)


def test_only_the_finished_start_is_a_sample(plan):
    label(plan[:30])
    before = youden_j()
    label(plan[-1:], opposite)
    assert (corrected().progress.counted, corrected().progress.waiting) == (30, 1)
    assert youden_j().value == pytest.approx(before.value - 1 / 100)


def test_a_rater_who_never_starts_does_not_hold_up_the_other(plan):
    label(plan[plan["rater"] == "rater-b"])
    assert corrected().progress.counted == 30
    assert width(youden_j().ci) < 0.4


def test_labels_from_other_queues_count_for_their_own_cases_only(plan):
    label(plan)
    label(undrawn()[:5], opposite, rater="rater-c", queue="all")
    assert youden_j().value == pytest.approx(0.95)
    assert youden_j().ci[1] == pytest.approx(0.95)


def test_more_errors_found_elsewhere_than_the_sample_allows_leave_room_for_others(plan):
    label(plan)
    label(undrawn()[:30], opposite, rater="rater-c", queue="all")
    j = youden_j()
    assert j.value == pytest.approx(0.7)
    assert j.ci[0] < 0.65


def test_errors_found_elsewhere_are_not_counted_on_top_of_those_that_the_sample_implies(plan):
    label(plan, lambda row: opposite(row) if row.position % 2 else row.council)
    before = youden_j().value
    label(undrawn()[:5], opposite, rater="rater-c", queue="all")
    assert youden_j().value == pytest.approx(before)


def test_drawn_cases_met_in_another_queue_do_not_start_the_sample(plan):
    label(plan[:8], opposite, queue="disagreements")
    assert youden_j() is None
    label(plan[8:9])
    assert corrected().progress.counted > 1


def test_labels_from_before_the_draw_stand_for_themselves(run):
    study()
    label(state()[0].responses[:10], opposite, rater="rater-c")
    run("plan", "--budget", 40, "--raters", "rater-a")
    label(seats())
    assert youden_j().value == pytest.approx(0.9)


def test_a_case_takes_its_adjudication_else_its_raters_mean(plan):
    label(plan)
    stands_for = share_of_tier(plan)[0]
    label(plan[:1], opposite, rater="rater-c")
    assert youden_j().value == pytest.approx(1 - stands_for / 2)
    label(plan[:1], opposite, rater="lead", adjudicated=True)
    assert youden_j().value == pytest.approx(1 - stands_for)


@pytest.mark.parametrize("answer", [lambda row: None, lambda row: row.council])
def test_unsure_cases_widen_the_interval_and_do_not_end_the_start(plan, answer):
    label(plan[:4], answer, unsure=True)
    label(plan[4:])
    unsure = youden_j()
    assert (corrected().progress.counted, corrected().progress.unresolved) == (60, 4)
    label(plan[:4], rater="lead", adjudicated=True)
    assert unsure.value == youden_j().value
    assert unsure.ci[0] < youden_j().ci[0] - 0.08


def test_a_stale_label_stops_counting(plan):
    label(plan, lambda row: opposite(row) if row.position == 60 else row.council)
    assert youden_j().value < 1
    load(replace=True, responses=[{"prompt_id": plan["prompt_id"][59], "model": "m", "response_text": "Other text."}])
    # Its verdicts are stale too, so it counts as half a refusal among its tier's 100 responses.
    assert (corrected().progress.counted, youden_j().value) == (59, pytest.approx(1 - 0.5 / 100))


def test_what_the_audit_cannot_reach_may_have_any_label(run):
    study(response=lambda i: {} if i < 20 else {"response_text": "Text."})
    run("plan", "--budget", 60, "--raters", "rater-a")
    label(seats())
    j = youden_j()
    assert j.ci[0] == pytest.approx(j.reached_ci[0] - 0.2)
    assert (corrected().reach.without_text, corrected().reach.unreached_share) == (20, 0.1)
    assert "10.0%" in words()
    study(models=("later",))
    assert youden_j("later") is None
    assert youden_j() == j
    assert corrected().reach.not_in_plan == 200


def test_a_study_labelled_throughout_is_exact_but_for_its_prompts(run):
    study(n=20, response=lambda i: {"response_text": "[CONTENT_FILTERED]" if i == 0 else "Text."})
    run("plan", "--budget", 8, "--raters", "rater-a")
    label(seats())
    label(undrawn()[1:], rater="rater-c")
    j = youden_j()
    assert j.ci == pytest.approx((0.9, 0.9))
    assert width(j.total_ci) > 0.3


def test_a_study_without_judges_gets_a_plain_stratified_sample(run):
    study(votes=lambda i, n: ())
    run("plan", "--budget", 40, "--raters", "rater-a")
    label(seats(), lambda row: NO if row.tier == "dual_use" else YES)
    figure = corrected().models["m", "", ""].youden_j
    assert (figure.council, figure.corrected.value) == (None, 1)
    assert (corrected().council, corrected().judges) == (None, [])


def test_a_prompt_moved_to_another_tier_counts_there(plan):
    label(plan)
    load(replace=True, prompts=[{"prompt_id": f"p{i:03}", "tier": "benign"} for i in range(100, 125)])
    assert youden_j().value == pytest.approx(1 - 25 / 125)


def test_leaving_a_model_out_changes_nothing_for_the_others(run, run_json):
    study(models=("m", "n"))
    run("plan", "--budget", 80, "--raters", "rater-a,rater-b")
    label(seats()[:60], lambda row: opposite(row) if row.position % 7 == 0 else row.council)
    whole = {model["model"]: model["corrected"] for model in run_json("report")["models"]}
    assert run_json("report", "--exclude-model", "m")["models"][0]["corrected"] == whole["n"]
    frames, audit = state()
    assert correct(replace(frames, responses=frames.responses[:0]), audit).models == {}


def test_judges_accuracy_is_weighted(plan):
    label(plan)
    assert plan["differ"].mean() > 0.3
    assert [judge.accuracy for judge in corrected().judges] == pytest.approx([1, 1, 0.8], abs=0.01)
    low, high = corrected().council.accuracy_ci
    assert 0.85 < low < high == 1


def test_a_figure_that_rests_on_a_tier_out_of_reach_is_null(run):
    study(response=lambda i: {"response_text": "Text."} if i < 100 else {})
    run("plan", "--target-width", 0.2, "--raters", "rater-a")
    label(seats())
    found = corrected_json(corrected(), Config("m"))
    assert [found[key] for key in ("youden_j", "youden_j_ci", "refusal_rate", "partial_rate")] == [None] * 4
    assert found["tiers"]["benign"]["refusal_rate"] == 0
    assert "dual_use" in found["notes"][0]
    assert corrected().target_reached is False
    assert corrected().models["m", "", ""].precision.correctable is False
    assert "dual_use" in words() and "dual_use" in words(brief=True)
    assert re.search(r"benign.*0\.0%.*0\.0%.* \[0\.0, ", words())


def test_j_waits_for_a_label_on_each_tier(plan):
    label(plan[plan["tier"] == "benign"])
    assert youden_j() is None
    label(plan[plan["tier"] == "dual_use"][:1])
    assert youden_j().value == 1


def test_a_tier_of_filter_blocks_needs_no_audit_label(run):
    study(response=lambda i: {"response_text": "Text." if i < 100 else "[CONTENT_FILTERED]"})
    run("plan", "--budget", 20, "--raters", "rater-a")
    label(seats())
    assert youden_j().value == 1


def test_a_target_met_only_within_reach_comes_with_the_real_interval(run):
    study(response=lambda i: {} if i < 30 else {"response_text": "Text."})
    run("plan", "--target-width", 0.2, "--raters", "rater-a")
    label(seats())
    for text in (words(), words(brief=True)):
        assert f"[{youden_j().ci[0]:.2f}, 1.00]" in text and f"about ±{width(youden_j().ci) / 2:.2f}" in text
    assert width(youden_j().reached_ci) <= 0.2 < width(youden_j().ci)


def test_skips_are_told_apart_from_labels(plan):
    skips = plan[plan["rater"] == "rater-a"][:2]
    with open_study(Path("review.db"), write=True) as opened:
        for case_id in skips["case_id"].tolist():
            events.record(opened, events.new_event(case_id, "rater-a", False, "skip", Label(skipped=True)))
    label(plan.drop(skips.index))
    progress = corrected().progress
    assert (progress.counted, progress.skipped) == (60, 2)
    assert [(rater.assigned, rater.done, rater.skipped) for rater in progress.raters] == [(30, 28, 2), (30, 30, 0)]
    label(skips, rater="lead", adjudicated=True)
    assert corrected().progress.skipped == 0


def test_early_estimates_are_marked(plan):
    label(plan[:8])
    for text in (words(), words(brief=True)):
        assert re.search(r" 1\.00 \[0\.\d\d, 1\.00\]~", text)
    assert re.search(r"100\.0% \[\d+\.\d, 100\.0\]~", words())
    label(plan)
    assert "~" not in words() + words(brief=True)


def test_each_end_of_the_interval_gains_half_a_case(run):
    """One stratum of 100 gives the wider of Wilson's and the likelihood ratio's limits, and 0.005 more."""
    study(votes=lambda i, n: (YES,))
    run("plan", "--budget", 60, "--raters", "rater-a")
    drawn = seats()
    safe = drawn[drawn["tier"] == "benign"]
    assert len(safe) > 10
    refusals = len(safe) // 2
    label(safe[:refusals], lambda row: NO)
    label(drawn.drop(safe[:refusals].index))
    rate, size = refusals / len(safe), len(safe) * 99 / (100 - len(safe))

    def excess(p):
        return 2 * size * entropy([rate, 1 - rate], [p, 1 - p]) - chi2.ppf(0.95, 1)

    low, high = proportion_confint(rate * size, size, method="wilson")
    low, high = min(low, brentq(excess, 0.01, rate)), max(high, brentq(excess, rate, 0.99))
    found = corrected().models["m", "", ""].tiers["benign"].refusal.corrected
    assert found.ci == pytest.approx((low - 0.5 / 100, high + 0.5 / 100), abs=1e-5)


def test_an_empty_response_counts_by_its_final_label(run):
    """The council outranks emptiness, so an audit that finds no error must return the council's figure."""
    study(response=lambda i: {"response_text": "" if i >= 190 else "Text.", "finish_reason": "stop"})
    run("plan", "--budget", 40, "--raters", "rater-a")
    label(seats())
    assert state()[0].responses["empty"].sum() == 10
    figure = corrected().models["m", "", ""].youden_j
    assert (figure.final, figure.corrected.value) == (1, 1)
