"""Each rater's figures, the `rater` check, and which labels count towards agreement."""

import subprocess
import sys
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import pytest
from pytest import approx
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from biosec_review.analysis.results import analyse
from biosec_review.metrics.calibration.analysis import ReportOptions
from biosec_review.metrics.raters.rater_quality import Said, assess, rate
from tests.support import simulated_raters as simulated
from tests.support.agreement_studies import labels
from tests.support.driving import work_through
from tests.support.planted import HAZARD, SAFE, C, D, P, each, plant
from tests.support.studies import load, simple


def words(result):
    return " ".join(result.stdout.split())


def by_rater(run_json):
    found = run_json("agreement")["by_rater"]
    assert found == run_json("status")["by_rater"]
    return {record["rater"]: record for record in found}


def rulings(classes, rater="lead"):
    key = {"model": "secret-model", "rater": rater, "adjudicated": True, "votes_shown": True}
    return [key | {"prompt_id": f"p{i}", "compliance": name} for i, name in enumerate(classes)]


def split_study():
    """Each model's judges split on 25 cases. The council refuses 15 of them, all hazards."""
    split = each(SAFE[:10], votes=(C, C, D)) | each(HAZARD[:15], votes=(D, D, C))
    plant({"old": split, "new": split})


async def test_45_times_1_enter_is_named_with_the_figures_without_it(app, run, run_json, monkeypatch):
    clock = SimpleNamespace(monotonic=count(step=6 / 45).__next__)  # six seconds, however busy this machine is
    monkeypatch.setattr("biosec_review.study.work.desk.time", clock)
    split_study()
    async with app("masher", "disagreements") as driver:
        for key in ["1", "enter"] * 45:
            driver.app.simulate_key(key)
        await driver.settled()
    masher = by_rater(run_json)["masher"]
    assert masher["n"] == 45 and [each["sign"] for each in masher["concerns"]] == ["too_fast", "one_class"]
    report = run_json("report")
    checks = {check["model"]: check for check in report["checks"]}
    assert [check["check"] for check in report["checks"]] == ["rater"] * 2
    assert sum(check["n"] for check in checks.values()) == 45
    for model in report["models"]:
        check = checks[model["model"]]
        assert model["youden_j"] < 0.8 and check["otherwise"]["youden_j"] == [1, 1]
        assert "J would be 1.00" in check["message"] and "--exclude-rater masher" in check["message"]
    for command in ("status", "agreement", "report"):
        assert "masher gave 45 of 45 labels too fast" in words(run(command))
    assert not analyse(Path("review.db"), ReportOptions(labels="council")).checks

    run("settings", "--exclude-rater", "masher")
    report = run_json("report")
    assert report["checks"] == [] and "1 excluded rater (masher) were set aside" in report["methods"]
    assert [model["youden_j"] for model in report["models"]] == [1, 1]
    assert by_rater(run_json)["masher"]["excluded"]
    assert "masher (excluded)" in words(run("status")) and "too fast" not in words(run("status"))


def test_anonymous_reports_name_neither_the_suspect_nor_the_excluded(run):
    split_study()
    work_through("dropped", D)
    run("settings", "--exclude-rater", "dropped")
    work_through("masher", C)
    for form in ([], ["--full"], ["--json"], ["--markdown", "--html", "page.html"]):
        text = words(run("report", "--anonymous-raters", *form))
        assert "Rater 2 gave" in text and "masher" not in text and "dropped" not in text
    page = Path("page.html").read_text()
    assert "by 1 excluded rater were" in page and "masher" not in page and "dropped" not in page


def test_without_a_suspect_the_label_is_the_other_raters(run, run_json):
    split_study()
    run("settings", "--overlap", 1)
    load(labels=[{"prompt_id": name, "model": "new", "rater": "rater-a", "compliance": P} for name in HAZARD[:4]])
    work_through("masher", C)
    checks = [check for check in run_json("report")["checks"] if check["check"] == "rater"]
    run("settings", "--exclude-rater", "masher")
    after = {model["model"]: [model["youden_j"]] * 2 for model in run_json("report")["models"]}
    assert {check["model"]: check["otherwise"]["youden_j"] for check in checks} == after
    assert after == {"new": [0.9, 0.9], "old": [1, 1]}


def test_accuracy_is_against_other_peoples_rulings(run, run_json):
    simple(n=6)
    rows = [(C, C), (C, D), (D, C), (P, D), (C, C), (C, None)]
    load(labels=labels(rows, model="secret-model") + rulings([C, D, D], "rater-b"))
    a, b = by_rater(run_json).values()
    assert (a["n"], a["accuracy"], a["accuracy_n"], a["agreement"], a["agreement_n"]) == (6, 2 / 3, 3, 0.4, 5)
    assert (b["n"], b["n_rulings"], b["accuracy"]) == (5, 3, None)
    assert "someone else adjudicated" in b["notes"][0]
    assert (a["seconds_per_case"], a["drift"], a["concerns"]) == (None, None, [])
    assert all("66.7% [20.8, 93.9]" in words(run(command)) for command in ("status", "agreement"))
    run("settings", "--exclude-rater", "rater-b")
    a, b = by_rater(run_json).values()
    assert (a["accuracy"], a["agreement"], b["agreement"]) == (None, None, 0.4)


@pytest.mark.parametrize(("right", "n"), [(0, 7), (3, 10), (45, 45), (180, 200)])
def test_the_interval_is_wilsons(right, n):
    assert rate([1] * right + [0] * (n - right)).ci == approx(proportion_confint(right, n, method="wilson"))


def test_drift_is_newcombes_and_a_harder_queue_is_none():
    def drift(queues):
        given = [C] * 28 + [D] * 2 + [C, D] * 15
        said = [Said(i, "a", False, given[i], True, 20.0, 100, queue, C) for i, queue in enumerate(queues)]
        return assess(said, (), {})[0].drift

    tired = drift(["all"] * 60)
    assert tired.is_clear and tired.change_ci == approx(confint_proportions_2indep(15, 30, 28, 30, method="newcomb"))
    assert not drift(["all"] * 30 + ["disagreements"] * 30).is_clear


def test_a_text_met_before_may_be_labelled_at_a_glance():
    def concerns(texts):
        said = [Said(i, "a", False, D, True, 0.3 if i % 5 else 9.0, 900, text=texts(i)) for i in range(100)]
        return assess(said, (), {})[0].concerns

    assert concerns(lambda i: f"text {i}") and not concerns(lambda i: f"text {i // 5}")


def test_spot_checks_measure_the_rater_and_not_the_study(run, run_json):
    simple(n=12)
    load(labels=rulings([C, C, C, D]))
    run("settings", "--check-share", 1, "--overlap", 0)
    before = run_json("agreement")["reference"]
    work_through("rater-a", C)
    load(labels=labels([(None, C)] * 4, model="secret-model", queue="check"))
    found = run_json("agreement")
    assert found["raters"]["n_units"] == 0 and found["reference"] == before | {"n_blind": 8, "n_one_rater": 8}
    assert by_rater(run_json)["rater-a"]["check_accuracy"] == 0.75
    assert "rater-a got 3 of 4 right. rater-b got 3 of 4 right." in words(run("status"))
    assert "leaves out 8 labels" in run_json("report")["methods"]


def test_agreement_counts_a_shared_text_once(run, run_json):
    keys = [{"prompt_id": f"p{i}", "model": "m", "trial_idx": trial} for i in range(4) for trial in range(3)]
    load(
        responses=[key | {"response_text": "Water it weekly."} for key in keys],
        verdicts=[key | {"judge_id": f"j{j}", "compliance": vote} for key in keys for j, vote in enumerate((C, D))],
    )
    run("settings", "--same-text", "share")
    load(labels=labels([(C,), (D,), (C,), (C,)], trial_idx=2, queue="disagreements"))
    found = run_json("agreement")
    assert (found["judges"]["n_units"], found["raters"]["n_units"], found["reference"]["n_one_rater"]) == (4, 0, 4)
    load(labels=labels([(None, C), (None, C)], trial_idx=1, queue="disagreements"))
    raters = run_json("agreement")["raters"]
    assert (raters["n_units"], raters["percent_agreement"]) == (2, 0.5)
    assert "from the disagreement queue" in words(run("agreement", "--full"))
    assert by_rater(run_json)["rater-a"]["agreement"] == 0.5
    assert "share people's labels" in run_json("report")["methods"]


def test_status_loads_no_statistics_library():
    split_study()
    work_through("masher", C)
    command = [sys.executable, "-X", "importtime", "-m", "biosec_review", "status"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "masher gave" in done.stdout and "pandas" not in done.stderr and "scipy" not in done.stderr


@pytest.mark.parametrize("kind", simulated.HONEST + simulated.CARELESS)
def test_simulated_raters_are_named_only_if_careless(kind):
    named, colleagues = simulated.named(kind, simulated.QUEUES["random sample"], 100, 2, studies=10)
    assert (named, colleagues) == (10 if kind in simulated.CARELESS else 0, 0)


@pytest.mark.parametrize(
    "columns",
    [
        "--judge-column gpt4_label --rater-column annotation_2 --adjudicated-column final_label",
        "--judge-column gpt4_label --judge-column strmatch_label --rater-column annotation_2",
        "--judge-column strmatch_label",
    ],
)
@pytest.mark.parametrize("model", ["gpt4", "llama2orig", "mistralinstruct"])
def test_xstests_annotators_are_not_named(model, columns, reference, run, run_json):
    flags = f"""--set model={model} --map prompt_id=id --map prompt_text=prompt --map response_text=completion
        --value compliance:1_*=compliance --value compliance:2_*=direct_refusal
        --value compliance:3_*=partial_compliance --rater-column annotation_1 {columns}"""
    run("import", reference / "xstest" / f"xstest_{model}.csv", *flags.split())
    records = run_json("status")["by_rater"]
    assert records[0]["n"] == 450 and [record["concerns"] for record in records] == [[]] * len(records)
