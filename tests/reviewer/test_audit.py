"""Choosing, drawing and following an audit in the app. Every label here is simulated."""

import re
from pathlib import Path

import pytest

from biosec_review.analysis.audit import NoRound, draw_next_round
from biosec_review.analysis.audit_progress import read_standing
from biosec_review.operations.plan import PlanRequest, compare_budgets, draw_audit
from biosec_review.output.views.terminal import render
from biosec_review.reviewer.audit import work
from biosec_review.reviewer.audit.budgets import BudgetScreen
from biosec_review.reviewer.audit.screen import AuditScreen
from biosec_review.study.records import catalog
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.plans import load_audit
from biosec_review.study.work.rounds import stopped_at_target, upcoming
from tests.support.driving import sitting

DB = Path("review.db")


def agree_with_council(rater="lead", but_for=0):
    with sitting(rater, "plan") as desk:
        while len(desk.queue.page(desk.queue.open, limit=but_for + 1)) > but_for:
            desk.settle(desk.case.final.compliance or "compliance", None)
            if desk.case and desk.needs_codes:
                desk.forward()


def standing():
    with open_study(DB) as study:
        return read_standing(study, "lead")


def words(rater):
    return " ".join(render(work.progress(DB, rater), 120).split())


def test_the_table_of_budgets_forecasts_what_a_draw_gives(demo_study, run_json):
    budgets = compare_budgets(DB, PlanRequest(target_width=0.3, raters=("a", "b")))
    for outcome in (budgets.asked, budgets.offered[0]):
        drawn = run_json("plan", "--budget", outcome.cases, "--raters", "a,b", "--dry-run")
        assert (outcome.forecast.widest, outcome.hours) == pytest.approx((drawn["expected_width"], drawn["hours"]))
    widths = [outcome.forecast.widest for outcome in budgets.offered]
    assert budgets.asked.forecast.widest <= 0.3 and widths == sorted(widths, reverse=True)
    too_few = compare_budgets(DB, PlanRequest(budget=1, raters=("a",)))
    assert "too small" in too_few.problem and "--" not in too_few.problem and too_few.offered


def test_a_budget_of_over_half_the_cases_is_offered_in_one_round(demo_study):
    offered = compare_budgets(DB, PlanRequest(rounds=5, raters=("a",))).offered
    assert {each.cases: each.audit.plans[-1]["rounds"] for each in offered if each.cases in (270, 540)} == {
        270: 5,
        540: None,
    }


async def test_from_a_budget_to_the_first_label(lead_app, demo_study, snapshot):
    async with lead_app(BudgetScreen()) as ui:
        assert await ui.snapshots() == snapshot
        await ui.press("o")
        await ui.types("many\n")
        assert "Budget must be a whole number" in ui.screen
        await ui.press("ctrl+u")
        await ui.types("120\n")
        await ui.loaded()
        await ui.press("enter")
        assert "This draws 120 cases for lead" in ui.screen
        await ui.press("y")
        await ui.sees("The audit is in round 1 of")
        await ui.press("l")
        await ui.sees("audit, round 1 of")
        await ui.press("1", "enter", "escape")
        await ui.sees("rest on 1 of")
        assert load_audit(ui.app.study).plans[0]["budget"] == 120


async def test_each_rounds_width_is_the_one_that_was_seen_then(lead_app, demo_study, snapshot):
    draw_audit(DB, PlanRequest(240, rounds=3, raters=("lead",)))
    seen = []
    for _ in range(2):
        agree_with_council()
        seen.append(max(model.precision.width for model in standing().correction.models.values()))
        draw_next_round(DB)
    agree_with_council(but_for=20)
    now = standing()
    seen.append(max(model.precision.width for model in now.correction.models.values()))
    assert [each.widest for each in now.rounds] == pytest.approx(seen) and seen[0] > seen[-1]
    async with lead_app(AuditScreen()) as ui:
        assert re.sub(r"\(about .*\).*", "(about its time).", await ui.snapshots()) == snapshot


def test_no_round_is_drawn_once_the_target_is_reached(demo_study):
    draw_audit(DB, PlanRequest(300, 0.9, rounds=3, raters=("lead",)))
    agree_with_council(but_for=1)
    assert draw_next_round(DB, after=1) is NoRound.TARGET_REACHED
    with open_study(DB) as study:
        assert upcoming(study)  # the last label could still widen an interval
    agree_with_council()
    assert draw_next_round(DB, after=1) is NoRound.TARGET_REACHED
    with open_study(DB) as study:
        assert not upcoming(study) and stopped_at_target(study)
    assert words("lead").startswith("The audit has reached its target, so the labelling can stop.")


async def test_labelling_stops_at_the_target_and_says_so(app, demo_study):
    draw_audit(DB, PlanRequest(300, 0.9, rounds=3, raters=("lead",)))
    agree_with_council()
    async with app("lead", "plan") as ui:
        await ui.sees("The audit has reached its target.")
        await ui.press("A")
        await ui.sees("Agreement and raters")
        await ui.press("A")
        assert len(load_audit(ui.app.study).plans) == 1 and "reached its target" in ui.screen


def test_the_page_tells_a_rater_nothing_of_the_models_that_await_them(demo_study):
    with open_study(DB) as study:
        model = catalog.filter_values(study)["model"][0]
    name = draw_audit(DB, PlanRequest(30, raters=("lead",), models=(model,))).forecast.names.popitem()[1]
    agree_with_council(but_for=1)
    page = words("lead")
    assert "the audited model" in page and name not in page and model not in page and "Labels" not in page
    agree_with_council()
    assert name in words("lead") and "Labels" in words("lead")
