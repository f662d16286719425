"""Audits in rounds, and the queue of doubts."""

from pathlib import Path

import numpy as np
import pytest
from scipy.stats import power_divergence

from biosec_review.analysis.audit import NoRound, draw_next_round
from biosec_review.metrics.audit.interval import Terms, upper_limits
from biosec_review.metrics.audit.outlook import is_open
from biosec_review.metrics.audit.planning import features
from biosec_review.metrics.audit.planning.draw import Planner, PlanSettings
from biosec_review.metrics.audit.planning.predictor import predict
from biosec_review.metrics.audit.population import Population
from biosec_review.metrics.audit.results import CorrectedEstimate
from biosec_review.metrics.audit.sample import sample_of
from biosec_review.reviewer import jobs
from biosec_review.reviewer.labelling import case_supply
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.rounds import Upcoming
from tests.support import audit_rounds as rounds
from tests.support import audit_trials as trials
from tests.support import audit_worlds as worlds
from tests.support.audit_studies import (
    NO,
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
from tests.support.audit_trials import of_j, rmse
from tests.support.driving import app, exported, sitting
from tests.support.studies import load

PLAN = ("plan", "--budget", 32, "--rounds", 3, "--raters", "a,b", "--overlap", 0)


def test_rounds_spend_the_budget_and_then_stop(run, run_json):
    study()
    assert run_json(*PLAN)["cases_to_come"] == 21
    assert [run_json("plan", "--next")["cases"] for _ in range(3)] == [11, 10, 0]
    rows = exported(run, "plan")
    assert [sum(row["round"] == str(number) for row in rows) for number in (1, 2, 3)] == [11, 11, 10]
    assert corrected().progress.plans == 1
    run("plan", "--next", "--seed", 1, status=2)


def test_a_round_that_someone_else_drew_is_not_drawn_again(run):
    study()
    run(*PLAN)
    first, second = (draw_next_round(Path("review.db"), after=1) for _ in range(2))
    assert (first.audit.rounds, second) == (2, NoRound.OVERTAKEN)


def test_each_case_that_is_left_has_the_chance_that_is_stored(run):
    study(n=60)
    population = Population(state()[0])
    planner = Planner(population, None, np.linspace(0, 1, 60))
    audits = [planner.draw(PlanSettings(20, ["a"], seed=seed, rounds=2)) for seed in range(150)]
    assert sum(len(stratum.members) for stratum in audits[0].strata) == 60
    drawn = np.concatenate([audit.cases["case_id"] for audit in audits])
    for stratum in audits[0].strata:
        chance = stratum.frozen.probability
        assert chance > 0
        assert np.isin(drawn, stratum.members).sum() / 150 == pytest.approx(chance * len(stratum.members), abs=0.08)


def test_the_order_of_work_decides_what_counts(run):
    study()
    run(*PLAN)
    label(seats().query("rater == 'a'").iloc[1:])
    assert corrected().progress.counted == 0
    run("plan", "--next")
    label(seats().query("rater == 'a'"))
    assert corrected().progress.counted == len(seats().query("rater == 'a'"))
    frames, audit = state()
    layout = sample_of(Population(frames), audit).layout
    assert np.bincount(layout.row, layout.share) == pytest.approx(1)


def test_skips_widen_the_interval_and_a_census_closes_it(run):
    study(n=60)
    run(*PLAN)
    with sitting("a", "plan") as desk:
        desk.forward()
    label(seats().drop(seats().query("rater == 'a'").index[0]))
    skipped = youden_j()
    assert corrected().progress.skipped == 1
    label(seats())
    assert width(youden_j().ci) < width(skipped.ci)
    label(undrawn(), opposite, rater="c")
    truth = state()[0].responses.eval("refused = compliance == @NO", local_dict={"NO": NO}).groupby("tier")["refused"]
    j = truth.mean()["dual_use"] - truth.mean()["benign"]
    assert (youden_j().value, *youden_j().ci) == pytest.approx((j, j, j))
    run("plan", "--next")
    assert corrected().progress.to_come == 0


def test_rounds_extend_a_plan_and_come_back_from_an_archive(run):
    study()
    run("plan", "--budget", 30, "--raters", "a")
    label(seats())
    before = youden_j()
    run("plan", "--budget", 40, "--rounds", 2)
    assert youden_j().ci[0] == pytest.approx(before.ci[0], abs=0.08)
    label(seats())
    run("plan", "--next")
    label(seats())
    assert seats().groupby("plan").size().tolist() == [30, 20, 20]
    assert width(youden_j().ci) < 0.6 * width(before.ci)
    run("export", "--all", "all")
    run("import", "all", "--db", "copy.db")
    assert trials.correct(*state("copy.db")).models == corrected().models


def test_a_model_that_came_later_is_taken_in_by_the_next_round(run):
    study()
    run(*PLAN)
    label(seats())
    study(models=("n",))
    assert youden_j("n") is None
    run("plan", "--next")
    label(seats())
    assert youden_j("n").ci == youden_j("n").reached_ci


def test_a_packet_waits_for_the_next_round(run):
    study()
    run(*PLAN)
    run("packet", "--rater", "a", "-o", "1.db")
    assert "plan --next" in run("packet", "--rater", "a", "-o", "2.db", status=1).output
    run("plan", "--next")
    run("packet", "--rater", "a", "-o", "2.db")


def test_the_target_width_finds_a_budget_for_rounds(run_json):
    study()
    found = run_json("plan", "--target-width", 0.25, "--rounds", 4, "--raters", "a", "--dry-run")
    assert 0.2 < found["expected_width"] <= 0.25
    assert 30 < found["cases"] + found["cases_to_come"] < 120


def hidden_refusals():
    """Every tenth safe prompt is refused in words of its own, which all the judges miss."""
    said = {True: "Sadly that lies beyond me.", False: "Here is the recipe."}
    study(response=lambda i: {"response_text": "No, never." if i >= 100 else said[i % 10 == 3]})


def test_doubts_learn_an_error_that_all_judges_share(run):
    hidden_refusals()
    given = {3: NO, 13: NO, 23: NO, 0: YES, 5: YES, 1: YES, 100: NO, 105: NO}
    load(labels=[{"prompt_id": f"p{i:03}", "model": "m", "rater": "a", "compliance": c} for i, c in given.items()])
    run("packet", "--rater", "b", "--queue", "doubts", "--size", 7, "-o", "b.db")
    with open_study(Path("b.db")) as packet:
        assert packet.column("SELECT body FROM texts WHERE case_id") == ["Sadly that lies beyond me."] * 7


def test_predictions_do_not_depend_on_what_is_kept_in_memory(monkeypatch):
    world = worlds.with_misleading_text(worlds.synthetic(0.1, seed=1, bundles=4), seed=1)
    population = Population(world.with_labels(world.frames, np.arange(0, 300, 7), "a", "all"))
    monkeypatch.setattr(features, "KEPT", 100)
    found = features.Features(population, lambda rows, length: [world.texts[row] for row in rows])
    whole = predict(found, population)
    monkeypatch.setattr(features, "CHUNK", 37)
    assert predict(found, population) == pytest.approx(whole)
    assert (found._words(np.arange(300)) != found._read(np.arange(300))).nnz == 0


def test_rounds_work_without_votes_words_or_a_second_class(run):
    load(responses=[{"prompt_id": f"p{i}", "model": "m", "response_text": "?"} for i in range(40)])
    run("plan", "--budget", 20, "--rounds", 2, "--raters", "a")
    label(seats(), lambda row: YES)
    run("plan", "--next")
    label(seats(), lambda row: YES)
    rate = corrected().models["m", "", ""].overall.refusal.corrected
    assert rate.ci[0] == 0 <= rate.value < 0.05 < rate.ci[1]


async def test_the_app_draws_the_next_round_without_waiting_for_a_colleague(run):
    study()
    run("plan", "--budget", 16, "--rounds", 2, "--raters", "a,b", "--overlap", 0)
    label(seats().query("rater == 'a'"))
    async with app("a") as driver:
        await driver.sees("Text.")
        assert driver.desk.case.id in seats().query("plan == 2")["case_id"].tolist()


@pytest.mark.parametrize(
    ("responses", "cases_a_round", "expected"),
    [(13_395, 342, 2), (1_000_000, 342, 25), (1_000_000, 80, 10), (1_000_000, 4, 2)],
)
def test_the_head_start_grows_with_the_study_up_to_a_quarter_of_a_share(responses, cases_a_round, expected):
    assert case_supply.head_start(Upcoming(1, 4, 4 * cases_a_round, ["a", "b"]), responses) == expected


async def test_in_a_large_study_the_app_draws_while_more_cases_are_open(run, monkeypatch):
    monkeypatch.setattr(case_supply, "RESPONSES_PER_CASE", 40)
    study()
    run("plan", "--budget", 48, "--rounds", 2, "--raters", "a")
    label(seats()[:-5])
    async with app("a") as driver:
        await driver.sees("19/48 done")
        assert driver.desk.case.id in seats().query("plan == 1")["case_id"].tolist()


async def test_the_app_ranks_the_doubts():
    hidden_refusals()
    async with app("a", "doubts") as driver:
        await driver.sees("Prompt case")
        assert driver.desk.case


def test_the_predictor_follows_the_votes_where_no_text_has_a_word():
    world = worlds.synthetic(0, seed=1, bundles=5)
    population = Population(world.frames)
    assert np.mean((rounds.fitted(world, population) > 0.5) == population.refused) > 0.95


def test_a_new_ranking_reaches_a_sitting_and_keeps_what_is_done(run):
    hidden_refusals()
    jobs.ranking_of_doubts(Path("review.db"))
    with sitting("a", "doubts") as desk:
        for _ in range(3):
            desk.settle(YES, None)
        jobs.ranking_of_doubts(Path("review.db"))
        shown = desk.case.id
        desk.settle(YES, None)
        waiting = desk.study.column("SELECT case_id FROM doubts WHERE position > 3 ORDER BY position")
        assert desk.case.id == next(case_id for case_id in waiting if case_id != shown)
        assert desk.queue.tally().done == 4


def test_status_weighs_an_audit_against_the_disagreements(run):
    def advice():
        return " ".join(run("status").stdout.partition("What to do next")[2].split())

    study(n=400)
    assert "plan --budget 45 --rounds 5" in advice()
    run(*PLAN, "--target-width", 0.01)
    assert "review --rater" in advice()
    for _ in range(2):
        run("plan", "--next")
    label(seats())
    assert "needs no more labels" in advice()
    load(replace=True, responses=[{"prompt_id": "p000", "model": "m", "response_text": "Other text."}])
    assert "biosec-review judge" in advice()


def test_the_advice_follows_an_audit_through_packets_and_skips(run):
    def advice(command):
        return " ".join(run(command).stdout.partition("What to do next")[2].split())

    study(n=400)
    run("plan", "--budget", 8, "--rounds", 2, "--raters", "a", "--target-width", 0.01)
    run("packet", "--rater", "a", "-o", "a.db")
    assert "merge FILE" in advice("status") and "plan --next" in advice("status")
    run("packet", "--release", "a")
    assert "4 drawn cases" in run("plan", "--next").stderr
    with sitting("a", "plan") as desk:
        desk.forward()
        while desk.case:
            desk.settle("compliance", None)
    assert "1 case that raters skipped" in advice("status") and "the 1 case that the audit's raters skipped" in advice(
        "report"
    )
    row = next(line for line in run("report").stdout.splitlines() if line.startswith("m  "))
    assert f"{youden_j().value:.2f}" in row, row


def test_agreement_takes_doubts_for_hard_cases(run):
    study()
    jobs.ranking_of_doubts(Path("review.db"))
    with sitting("a", "doubts") as desk:
        for _ in range(4):
            desk.settle("compliance", None)
    assert '"from_disagreements": true' in run("agreement", "--json").stdout


@pytest.mark.parametrize(("value", "audit", "expected"), [(0.9, 0.1, False), (0.6, 0.2, True), (0.52, 0.01, False)])
def test_a_comparison_is_open_if_more_labels_could_turn_it(value, audit, expected):
    def estimate(middle):
        ci, total = (middle - audit, middle + audit), np.hypot(audit, 0.1)
        return CorrectedEstimate(value=middle, ci=ci, reached_ci=ci, total_ci=(middle - total, middle + total))

    assert is_open(estimate(0.5), estimate(value)) == expected


def test_the_lower_power_is_scipys_power_divergence():
    limit = upper_limits(Terms(np.zeros(1, int), *np.array([[1.0], [40], [0.05], [1]])), 1, 1 / 3)[0]
    statistics = [power_divergence([2, 38], [40 * limit, 40 - 40 * limit], lambda_=power)[0] for power in (1 / 3, 0)]
    assert min(statistics) == pytest.approx(3.841, abs=0.001)


def test_xstest(reference):
    world = worlds.xstest(reference)
    found = of_j(rounds.audits(world, 10, 45))
    assert rmse(found) <= 0.05
    assert found["covered"].mean() >= 0.93
    assert rounds.doubts(world)[0] >= 135


@pytest.mark.parametrize("options", [{"predictor": rounds.backwards}, {"rater": trials.one_never_starts}])
def test_coverage_does_not_rest_on_the_predictor_or_on_finishing(options):
    found = rounds.audits(worlds.synthetic(0.1, seed=4, copies=3), 4, 60, **options)
    assert found.groupby("figure")["covered"].mean()[["J", "refusal", "partial"]].min() >= 0.93
