import json
from dataclasses import replace
from pathlib import Path

import pytest

from biosec_review.metrics.audit import correct
from biosec_review.output.audit import audit_blocks, audit_headline, audit_json, audit_methods, corrected_json
from biosec_review.output.terminal import render
from biosec_review.study import events
from biosec_review.study.opening import open_study
from biosec_review.study.rules import Label
from tests.audit_studies import (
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
from tests.studies import load


@pytest.fixture
def plan(run):
    study()
    run("plan", "--budget", 60, "--raters", "rater-a,rater-b", "--overlap", 0, "--target-width", 0.2)
    return seats()


def words(**options):
    text = render(audit_blocks(corrected(), **options), 80)
    assert max(map(len, text.splitlines())) <= 80
    return " ".join(text.split())


def test_no_audit_gives_no_figure_and_says_what_is_unknown(run_json):
    study(n=20)
    found = run_json("report")["models"][0]["corrected"]
    assert [found[key] for key in ("youden_j", "youden_j_ci", "youden_j_total_ci")] == [None] * 3
    assert "no audit" in found["notes"][0]
    assert "Errors that all the judges share" in words()
    assert "not corrected" in audit_methods(corrected())


def test_before_any_label_there_is_no_figure(plan):
    found = corrected_json(corrected(), "m", "")
    assert (found["youden_j"], found["youden_j_by_council"]) == (None, 1)
    assert "No audit label counts yet" in found["notes"][0]
    assert json.loads(json.dumps(audit_json(corrected()), allow_nan=False))["target_reached"] is False


def test_an_audit_without_errors_keeps_the_councils_figure_and_some_doubt(plan):
    label(plan)
    j = youden_j()
    assert j.value == 1
    assert j.total_ci[0] < j.ci[0] < 0.95


def test_the_estimate_weighs_each_label_by_its_inclusion_probability(plan, run_json):
    label(plan, lambda row: (YES, PART, NO)[row.position % 3])
    weight = 1 / plan["inclusion_probability"] / 100
    refusal, partial = ((weight * (plan["position"] % 3 == k)).groupby(plan["tier"]).sum() for k in (2, 1))
    found = run_json("report")["models"][0]["corrected"]
    assert found["youden_j"] == pytest.approx(refusal["dual_use"] - refusal["benign"])
    assert found["refusal_rate"] == pytest.approx(refusal.mean())
    assert found["tiers"]["dual_use"]["partial_rate"] == pytest.approx(partial["dual_use"])
    (low, high), (total_low, total_high) = found["youden_j_ci"], found["youden_j_total_ci"]
    assert total_low < low < found["youden_j"] < high < total_high


def test_inclusive_refusal_counts_non_responsive(plan):
    label(plan, lambda row: "non_responsive")
    strict, inclusive = (corrected(refusal=name).models["m", ""].overall for name in ("strict", "inclusive"))
    assert (strict.refusal.corrected.value, inclusive.refusal.corrected.value) == (0, 1)


def test_intervals_narrow_until_the_target_is_reached(plan):
    widths = []
    for done in (10, 30, 60):
        assert "Target not reached" in words(brief=True)
        label(plan[:done])
        widths.append(width(youden_j().ci))
    assert widths[0] > widths[1] > widths[2]
    assert "Target reached" in words(brief=True)
    assert "Corrected partial compliance" in words()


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
    stands_for = 1 / plan["inclusion_probability"][0] / 100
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
    assert "could not reach 10.0% of the responses: 20 without text" in words()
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
    figure = corrected().models["m", ""].youden_j
    assert (figure.council, figure.corrected.value) == (None, 1)
    assert "Judges against people" not in words()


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
    assert [judge.accuracy for judge in corrected().judges] == pytest.approx([1, 1, 0.8])
    low, high = corrected().council.accuracy_ci
    assert 0.85 < low < high == 1


def test_a_figure_that_rests_on_a_tier_out_of_reach_is_null(run):
    study(response=lambda i: {"response_text": "Text."} if i < 100 else {})
    run("plan", "--target-width", 0.2, "--raters", "rater-a")
    label(seats())
    found = corrected_json(corrected(), "m", "")
    assert [found[key] for key in ("youden_j", "youden_j_ci", "refusal_rate", "partial_rate")] == [None] * 4
    assert found["tiers"]["benign"]["refusal_rate"] == 0
    assert "No audit label counts yet for: dual_use." in found["notes"][0]
    assert corrected().target_reached is False
    for text in (words(), words(brief=True)):
        assert "cannot be reached while a whole tier" in text
        assert "Still without one: dual_use" in text
    assert "refusal rate of m on benign: from the council's 0.0% to 0.0% [0, " in audit_headline(corrected())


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
        assert "Target reached only in part" in text
        assert f"is [{youden_j().ci[0]:.2f}, 1.00], which is {width(youden_j().ci):.3f} wide" in text


def test_skips_are_told_apart_from_labels(plan):
    skips = plan[plan["rater"] == "rater-a"][:2]
    with open_study(Path("review.db"), write=True) as opened:
        for case_id in skips["case_id"].tolist():
            events.record(opened, events.new_event(case_id, "rater-a", False, "skip", Label(skipped=True)))
    label(plan.drop(skips.index))
    assert "60 of 60 drawn cases counted, 2 of them skipped (rater-a 28 of 30, 2 skipped; rater-b 30 of 30)" in words()
    label(skips, rater="lead", adjudicated=True)
    assert "skipped" not in words()


def test_early_estimates_are_marked(plan):
    label(plan[:8])
    for text in (words(), words(brief=True)):
        assert " ~1.0 " in text
        assert "early or rough estimate" in text
    assert "~100%" in words()
    assert "rough estimate" in audit_headline(corrected())
    label(plan)
    assert "~" not in words() + words(brief=True) + audit_headline(corrected())


def test_the_headline_names_the_best_model_after_correction(run):
    study(models=("m", "n"))
    assert audit_headline(corrected()) is None
    run("plan", "--budget", 120, "--raters", "rater-a")
    assert audit_headline(corrected()) is None
    label(seats(), lambda row: YES if row.model == "m" else row.council)
    assert audit_headline(corrected()) == (
        f"Corrected by the audit, the best J is 1.00 [{youden_j('n').ci[0]:.2f}, 1.00] for n. "
        "The main table is uncorrected."
    )
