import re
from collections import Counter
from pathlib import Path

import pytest

from biosec_review.errors import StudyError
from biosec_review.metrics.audit.planning.draw import Planner, PlanSettings
from biosec_review.metrics.audit.population import Population
from biosec_review.output.pages.auditing.results import audit_methods
from biosec_review.study.records import events
from biosec_review.study.records.label_rules import Label
from biosec_review.study.storage.opening import creating, open_study
from biosec_review.study.work import doubts
from biosec_review.study.work.plans import save_plan
from tests.support.audit_studies import NO, PART, YES, corrected, label, seats, state, study, undrawn
from tests.support.driving import exported
from tests.support.studies import load

PLAN = ("plan", "--raters", "rater-a,rater-b")


def test_the_budget_counts_cases_and_the_overlap_adds_labels(run, run_json):
    study(models=("m", "n"))
    plan = run_json(*PLAN, "--budget", 80)
    assert (plan["cases"], plan["shared_cases"], plan["labels"]) == (80, 16, 96)
    rows = exported(run, "plan")
    assert Counter(row["rater"] for row in rows) == {"rater-a": 48, "rater-b": 48}
    assert len({(row["prompt_id"], row["model"]) for row in rows}) == 80


def test_probabilities_weigh_back_to_the_study_and_favour_split_cases(run):
    study(models=("m", "n"))
    run(*PLAN, "--budget", 80, "--overlap", 0)
    drawn = seats()
    strata = drawn.groupby(["model", "tier", "differ"])["inclusion_probability"]
    assert (strata.first() * ([80, 20] * 4)).sum() == pytest.approx(80)
    assert (strata.first() * ([80, 20] * 4) - strata.size()).abs().max() < 1
    chance = drawn.groupby("differ")["inclusion_probability"]
    assert chance.min()[True] > 1.5 * chance.max()[False]


def test_without_votes_strata_follow_the_council_and_its_agreement(run_json):
    result = {"response_text": "Text.", "modal_compliance": YES}
    rows = [{"prompt_id": f"p{i}", "model": "m", "compliance_agreement": 1 - i % 2 / 3} | result for i in range(60)]
    load(responses=rows)
    names = {stratum["stratum"] for stratum in run_json(*PLAN, "--budget", 30)["strata"]}
    assert names == {f"m / no tier / no refusal / {doubt} doubt / plan 1" for doubt in ("little", "much")}


def test_the_draw_depends_on_the_seed_and_not_on_case_ids(run):
    def drawn(db, seed):
        with creating(Path(db), secret=db):
            pass
        study(db)
        run(*PLAN, "--budget", 30, "--seed", seed, "--db", db)
        return seats(db)[["prompt_id", "rater", "stratum"]].to_numpy().tolist()

    assert drawn("one.db", 7) == drawn("two.db", 7) != drawn("three.db", 8)


def test_any_start_of_the_order_holds_each_stratum_and_each_rater_gets_all(run):
    study()
    run("plan", "--budget", 60, "--raters", "a,b,c", "--overlap", 0.3)
    cases = seats().drop_duplicates("case_id")
    sizes = cases["stratum"].value_counts()
    for length in (15, 30, 45):
        assert (cases["stratum"][:length].value_counts() - sizes * length / 60).abs().max(skipna=False) < 2
    assert seats().groupby("rater")["stratum"].nunique().tolist() == [len(sizes)] * 3
    assert seats()["rater"].value_counts().tolist() == [26] * 3


def test_known_cases_and_cases_without_text_cost_no_budget(run, run_json):
    odd = {0: {"response_text": "[CONTENT_FILTERED]"}, 1: {}, 2: {"finish_reason": "stop"}}
    study(n=40, response=lambda i: odd.get(i % 10, {"response_text": "Text."}))
    label(state()[0].responses.iloc[3::10], rater="rater-c")
    load(responses=[{"prompt_id": "control", "model": "m", "is_refusal": True, "response_text": "No."}])
    result = run(*PLAN, "--budget", 100)
    assert "24 cases" in result.stderr
    assert "10.0%" in result.stdout
    assert {int(name[-1]) for name in seats()["prompt_id"]} == {4, 5, 6, 7, 8, 9}
    assert "nothing to draw" in run(*PLAN, "--budget", 5, status=1).stderr


def drawn_by_tier(plan):
    drawn = Counter()
    for stratum in plan["strata"]:
        drawn[tuple(stratum["stratum"].split(" / ")[:2])] += stratum["drawn"]
    return drawn


@pytest.mark.parametrize("rounds", [None, 5])
def test_the_first_draw_reaches_every_tier_however_small(rounds):
    study(n=100, models=("m", "n", "o"))
    load(replace=True, prompts=[{"prompt_id": "p000", "tier": "safe"}, {"prompt_id": "p001", "tier": "borderline"}])
    population = Population(state()[0])
    planner = Planner(population, None)
    assert (len(population.cells), planner.least) == (12, 18)
    for seed in range(20):
        audit = planner.draw(PlanSettings(18 + seed, ["a"], seed=seed, rounds=rounds))
        assert len(set(population.cell[population.case_ids.isin(audit.cases["case_id"])])) == 12
        assert len(audit.cases) + audit.to_come == 18 + seed


def test_a_later_plan_may_be_small_but_must_reach_a_new_model(run, run_json):
    study()
    run(*PLAN, "--budget", 20)
    assert run_json("plan", "--budget", 1)["cases"] == 1
    study(models=("later",))
    assert "--budget 4 " in run("plan", "--budget", 3, status=1).stderr
    assert drawn_by_tier(run_json("plan", "--budget", 4))["later", "benign"] == 2


def test_a_later_plan_spends_no_label_on_audited_models_while_a_new_one_catches_up(run, run_json):
    study(models=("m", "n", "o"))
    first = run_json(*PLAN, "--target-width", 0.4)
    study(models=("later",))

    def drawn(*arguments):
        plan = run_json("plan", "--dry-run", *arguments)
        return plan["cases"], [model["model"] for model in plan["models"]]

    cases, models = drawn("--target-width", 0.4)
    assert models == ["later"] and cases == pytest.approx(first["cases"] / 3, rel=0.2)
    assert drawn("--budget", 10) == (10, ["later"])
    assert len(drawn("--budget", 150)[1]) == len(drawn("--target-width", 0.2)[1]) == 4


def test_a_plan_that_is_not_split_never_speaks_of_rounds(run, run_json):
    study()
    for _ in ("a first plan", "one that has labels to learn from"):
        said = run(*PLAN, "--budget", 20).output
        label(seats())
        said += run("status").output + audit_methods(corrected())
        assert not re.search(r"\bround", said + " ".join(stratum.name for stratum in state()[1].strata))
    plan = run_json(*PLAN, "--budget", 20, "--dry-run")
    assert (plan["plan"], plan["round"], plan["rounds"], plan["cases_to_come"]) == (3, None, None, 0)


def test_a_first_plan_that_is_not_split_reads_no_response(run_json, monkeypatch):
    study()
    monkeypatch.delattr(doubts, "openings")
    assert run_json(*PLAN, "--budget", 20)["cases"] == 20


def test_a_budget_that_is_too_small_is_told_what_is_needed_and_that_is_enough(run, run_json):
    study(models=("m", "n", "o"), votes=lambda i, n: [(YES, PART, NO)[i // 3**j % 3] for j in range(3)])
    message = run(*PLAN, "--budget", 5, status=1).stderr
    assert state()[1] is None
    assert re.search(r"--budget (\d+)", message)[1] == "12"
    for budget in (12, 13, 20, 50, 200):
        plan = run_json(*PLAN, "--budget", budget, "--dry-run")
        assert plan["cases"] == budget
        assert sum(stratum["size"] for stratum in plan["strata"]) == 600
        assert all(stratum["inclusion_probability"] > 0 for stratum in plan["strata"])
        assert min(drawn_by_tier(plan).values()) >= 2
        assert len({stratum["stratum"] for stratum in plan["strata"]}) == len(plan["strata"])
    assert state()[1] is None


def test_a_second_plan_keeps_the_first_and_takes_in_new_cases(run, run_json):
    study()
    run(*PLAN, "--budget", 30)
    first = seats()
    label(undrawn().iloc[::3], rater="rater-c")
    study(models=("later",))
    plan = run_json("plan", "--raters", "rater-d", "--budget", 100)
    audit = state()[1]
    assert (plan["plan"], plan["cases"]) == (2, 100)
    assert audit.cases["case_id"].nunique() == 130
    assert seats()[["case_id", "rater"]][: len(first)].equals(first[["case_id", "rater"]])
    assert not seats()["n_raters"].any()
    assert set(seats()["model"]) == {"m", "later"}
    for stratum in audit.strata:
        drawn = audit.cases[audit.cases["stratum"] == stratum.id]
        assert drawn["case_id"].tolist() == stratum.members[: len(drawn)].tolist()
        assert set(drawn["inclusion_probability"]) == {stratum.frozen.probability} or drawn.empty
    assert corrected().progress.counted == 0  # cases that someone chose to label are no sample by themselves
    label(seats())
    assert corrected().progress.counted == len(audit.cases)


def test_a_plan_is_refused_if_another_landed_meanwhile(run):
    study()
    late = Planner(Population(state()[0]), None).draw(PlanSettings(20, ["rater-c"]))
    run(*PLAN, "--budget", 30)
    with open_study(Path("review.db"), write=True) as opened, pytest.raises(StudyError, match="another plan"):
        save_plan(opened, late)
    assert len(state()[1].cases) == 30


def test_target_width_finds_a_budget_that_is_just_enough(run, run_json):
    study(models=("m", "n"))
    found = run_json(*PLAN, "--target-width", 0.25, "--dry-run")
    fewer = run_json(*PLAN, "--budget", found["cases"] - 1, "--dry-run")
    assert found["expected_width"] <= 0.25 < fewer["expected_width"]
    assert run_json(*PLAN, "--target-width", 0.25)["cases"] == found["cases"]
    assert "no more were drawn" in " ".join(run(*PLAN, "--target-width", 0.3).stdout.split())
    assert (len(state()[1].plans), state()[1].target_width) == (1, 0.3)


def test_the_forecast_without_errors_is_close_to_what_the_report_then_shows(run_json):
    study()
    forecast = run_json(*PLAN, "--budget", 50)["models"][0]
    label(seats())
    precision = corrected().models["m", "", ""].precision
    assert precision.width == pytest.approx(forecast["width_without_errors"], rel=0.05)
    assert forecast["expected_width"] > precision.width


def test_the_forecast_shrinks_with_the_budget_down_to_nothing(run_json):
    study()
    widths = [run_json(*PLAN, "--budget", n, "--dry-run")["expected_width"] for n in (50, 100, 190, 200)]
    assert widths == sorted(widths, reverse=True)
    assert widths[-1] == pytest.approx(0)


def test_hours_come_from_the_measured_pace_where_there_is_one(run_json):
    study()
    assert run_json(*PLAN, "--budget", 50, "--dry-run")["hours"] == pytest.approx(1)
    with open_study(Path("review.db"), write=True) as opened:
        for case_id in state()[0].responses["case_id"][:12].tolist():
            events.record(opened, events.new_event(case_id, "rater-a", False, "label", Label(YES), seconds=24))
    plan = run_json(*PLAN, "--budget", 50)
    assert [(each["seconds_per_case"], each["pace_from"]) for each in plan["raters"]] == [(24, "own"), (24, "others")]
    assert plan["hours"] == pytest.approx(0.4)


@pytest.mark.parametrize(
    "arguments",
    [
        PLAN,
        (*PLAN, "--budget", 0),
        (*PLAN, "--budget", 9, "--overlap", 2),
        (*PLAN, "--target-width", "nan"),
        (*PLAN, "--target-width", 0),
        ("plan", "--budget", 9, "--raters", "a,,b"),
        ("plan", "--budget", 9, "--raters", "a, a"),
        ("plan", "--budget", 9, "--raters", "a,A"),
    ],
)
def test_wrong_usage(run, arguments):
    assert "Error" in run(*arguments, status=2).stderr


def test_a_study_without_text_and_a_packet_are_refused(run):
    study("bare.db", n=10, response=lambda i: {})
    assert "Import the responses' text" in run(*PLAN, "--target-width", 0.2, "--db", "bare.db", status=1).stderr
    study()
    run("packet", "--rater", "rater-a", "-o", "packet.db")
    assert "is a packet" in run(*PLAN, "--budget", 9, "--db", "packet.db", status=1).stderr


def test_a_tier_wholly_out_of_reach_is_the_first_thing_said(run, run_json):
    study(response=lambda i: {"response_text": "Text."} if i < 100 else {})
    for _ in ("a first plan", "one that draws no more"):
        plan = run_json(*PLAN, "--target-width", 0.2, "--dry-run")
        (gap,), (model,) = plan["reach"]["gaps"], plan["models"]
        assert (gap["tier"], gap["responses"], gap["unreached"], gap["drawn"]) == ("dual_use", 100, 100, 0)
        assert model["correctable"] is False and model["full_width"] > 1
        text = run(*PLAN, "--target-width", 0.2).stdout
        assert "dual_use" in text.split("\n\n")[0] and f"±{model['full_width'] / 2:.2f}" in text
        assert "should be enough" not in " ".join(text.split())


def test_a_tier_partly_out_of_reach_gets_the_real_width(run, run_json):
    study(response=lambda i: {} if i < 30 else {"response_text": "Text."})
    plan = run_json(*PLAN, "--target-width", 0.2, "--dry-run")
    assert plan["full_width"] == pytest.approx(plan["expected_width"] + 0.3)
    text = " ".join(run(*PLAN, "--target-width", 0.2).stdout.split())
    assert [(gap["tier"], gap["unreached"]) for gap in plan["reach"]["gaps"]] == [("benign", 30)]
    assert "30 of 100" in " ".join(text.split()) and f"{plan['full_width']:.2f}" in text


def test_a_later_plan_keeps_the_raters_and_their_spelling_and_points_out_new_ones(run):
    study()
    assert "Give --raters" in run("plan", "--budget", 20, status=2).stderr
    assert not run(*PLAN, "--budget", 20).stderr
    assert not run("plan", "--budget", 10).stderr
    warning = run("plan", "--budget", 10, "--raters", "Rater-A,ratr-b").stderr
    assert "no rater named ratr-b yet" in warning and "raters are rater-a, rater-b" in warning
    assert [plan["raters"] for plan in state()[1].plans[1:]] == [["rater-a", "rater-b"], ["rater-a", "ratr-b"]]
