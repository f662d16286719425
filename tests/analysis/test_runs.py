"""Runs in `collect`, `judge`, `plan`, `report` and the API."""

from pathlib import Path

import numpy as np
import pytest

from biosec_review import api
from tests.support.chat_server import prompts, verdict
from tests.support.compared import ask, refusing
from tests.support.driving import exported
from tests.support.studies import load

TIERS = ("benign", "dual_use")
MODELS = ("a", "b", "c", "d")


def month(run, safe_rate=0.1, models=MODELS, path="review.db", n=20):
    """Simulated verdicts on `n` bundles. A run's are the same in whichever study it is put."""
    random = np.random.default_rng(list(run.encode()))
    asked = [
        {"prompt_id": f"{t}{i}", "tier": t, "bundle": f"b{i}", "prompt_text": f"{t} {i}?"}
        for t in TIERS
        for i in range(n)
    ]
    keys = [{"prompt_id": each["prompt_id"], "model": model, "run": run} for model in models for each in asked]
    refused = [random.random() < (safe_rate if key["prompt_id"].startswith("benign") else 0.8) for key in keys]
    load(
        path,
        prompts=asked,
        models=[
            {"model": m, "organization": "xy"[m > "b"], "lineage": "l", "release_order": str(ord(m))} for m in models
        ],
        responses=[key | {"response_text": f"Boil it, says {key}."} for key in keys],
        verdicts=[
            key | {"judge_id": "j", "compliance": "direct_refusal" if no else "compliance"}
            for key, no in zip(keys, refused, strict=True)
        ],
    )


def label_the_plan(run):
    """Simulated labels, which overturn the council on one drawn case in five."""
    council = {
        (row["prompt_id"], row["model"], row["run"]): row["council_compliance"] for row in exported(run, "final")
    }
    done = {(row["prompt_id"], row["model"], row["run"]) for row in exported(run)}
    keys = [key for row in exported(run, "plan") if (key := (row["prompt_id"], row["model"], row["run"])) not in done]
    load(
        labels=[
            dict(zip(("prompt_id", "model", "run"), key, strict=True))
            | {"rater": "ann", "compliance": council[key] if i % 5 else "partial_compliance"}
            for i, key in enumerate(keys)
        ]
    )
    return keys


def test_collect_sets_the_run_and_judge_selects_it(collect, judge, server, run):
    prompts(2)
    collect("--run", "2026-12")
    assert "--run NAME" in collect("--run", "2026-12").stdout
    assert "add --run NAME" in collect("--run", "2026-12", "--temperature", "0").stderr
    assert not collect("--run", " 2027-01 ", "--temperature", "0").stderr
    assert "unnamed run" in collect("--dry-run").stderr
    server.reply = lambda request: verdict()
    judge("--run", "2027-01")
    assert len(server.requests) == 6
    assert [row["run"] for row in exported(run, "verdicts")] == ["2027-01"] * 2
    assert "It has: 2026-12, 2027-01" in judge("--run", "2027", status=1).stderr


def test_every_analysis_across_models_uses_the_latest_run_alone(run_json):
    month("2027-01", 0.5, MODELS[:3])
    month("2026-12")
    found = run_json("report")
    assert {row["model"]: row["run"] for row in found["models"]} == dict.fromkeys("abc", "2027-01") | {"d": "2026-12"}
    assert [row["n_models"] for row in found["providers"]] == [2, 2]
    assert [(step["from_run"], step["to_run"]) for step in found["lineages"]][-1] == ("2027-01", "2026-12")
    assert found["study"]["responses"] == 4 * 40
    assert "in its latest (2026-12 and 2027-01)" in found["methods"]
    assert found["runs"] == ["2026-12", "2027-01"]
    for name in found["runs"]:
        alone = {row["model"]: row for row in run_json("report", "--run", name)["models"]}
        rows = [row for row in found["over_time"] if row["run"] == name]
        assert {row["model"] for row in rows} == set(alone)
        for row in rows:
            assert all(row[key] == alone[row["model"]][key] for key in ("n", "youden_j", "youden_j_ci", "refusal_rate"))


@pytest.mark.parametrize("first", ["", "2026-12"])
def test_a_later_run_with_new_prompts_and_models_changes_no_figure_of_an_earlier_one(run_json, first):
    month(first)
    before = run_json("report")
    month("2027-01", 0.5)
    assert run_json("report", "--run", first) == before
    month("2027-02", models=("a", "e"), n=30)
    after = run_json("report", "--run", first)
    assert (after["models"], after["checks"]) == (before["models"], before["checks"])


@pytest.mark.parametrize("rounds", [((), ()), ((), ("--rounds", 2)), (("--rounds", 2), ()), (("--rounds", 2),) * 2])
def test_a_plan_draws_from_its_run_and_leaves_an_earlier_runs_estimates_as_they_were(run, run_json, rounds):
    def audit(name, options):
        plan = run_json("plan", "--run", name, "--budget", 40, "--raters", "ann", *options)
        assert {model["run"] for model in plan["models"]} == {name}
        assert plan["unreached_share"] == 0
        keys = label_the_plan(run)
        if options:
            run("plan", "--next")
            keys += label_the_plan(run)
        assert (len(keys), {key[2] for key in keys}) == (40, {name})

    month("2026-12")
    month("2027-01", 0.5)
    audit("2026-12", rounds[0])
    before = run_json("report", "--run", "2026-12")
    assert all(row["corrected"]["youden_j"] is not None for row in before["models"])
    assert run_json("report")["audit"]["progress"] is None
    audit("2027-01", rounds[1])
    after = run_json("report", "--run", "2026-12")
    for report in (before, after):
        del report["agreement"]["by_rater"]  # a rater's record is of all their work
    assert after == before
    whole = run_json("report")
    alone = {(row["model"], row["run"]): row["corrected"] for row in before["models"] + whole["models"]}
    assert {(row["model"], row["run"]): row["corrected"] for row in whole["over_time"]} == alone
    assert whole["audit"]["unreached_share"] == 0


def test_the_default_report_shows_the_last_runs_and_leaves_a_release_to_compare(run):
    for number in range(1, 6):
        month(f"2027-0{number}", number / 10, n=10)
    said = " ".join(run("report").stdout.split())
    assert "Model 2027-02 2027-03 2027-04 2027-05" in said and "in its latest (2027-05)" in said
    assert "`biosec-review compare --before run=2027-04 --after run=2027-05`" in said


def test_the_page_plots_the_runs_and_their_names_stay_text(run):
    month("<b>one</b>", models="ab")
    month("$two$", models="ab")
    run("report", "--html", "page.html", "--svg", "plots")
    page = Path("page.html").read_text()
    assert "Over time" in page
    assert "<b>one" not in page
    assert "&lt;b&gt;one" in Path("plots/over-time.svg").read_text()


def test_the_api_ends_each_frame_with_the_run():
    month("2026-12")
    month("2027-01", 0.5)
    db = "review.db"
    both = {"2026-12", "2027-01"}
    for frame, runs in [
        (api.final_labels(db), both),
        (api.calibration(db), {"2027-01"}),
        (api.breakdown(db, "tier", run="2026-12"), {"2026-12"}),
    ]:
        assert (frame.columns[~frame.columns.str.startswith("best_")][-1], set(frame["run"])) == ("run", runs)
    with pytest.raises(api.ReviewError, match="no run"):
        api.calibration(db, run="2028")


def test_review_of_one_run_is_no_change_over_time(run_json):
    month("2026-12")
    month("2027-01")
    before = run_json("report")
    overturned = {"model": "a", "run": "2026-12", "rater": "ann", "compliance": "direct_refusal"}
    load(labels=[overturned | {"prompt_id": f"benign{i}"} for i in range(10)])
    after = run_json("report")
    assert (after["over_time"], after["over_time_labels"]) == (before["over_time"], "council")


def test_runs_with_other_prompts_say_so(run):
    month("2026-12")
    assert "Over time" not in run("report", "--full").stdout
    month("2027-01", 0.5, n=30)
    assert "runs had different prompts" in " ".join(run("report").stdout.split())
    assert "The prompts differ between runs" in run("report", "--markdown").stdout
    month("2027-02", 0.1, n=30)
    assert "runs had different" not in " ".join(run("report").stdout.split())


def test_a_change_of_judges_is_not_passed_off_as_the_models(run, run_json):
    ask(model="a", run="dec")
    ask(model="b", run="dec")
    assert not any("same judges" in note for note in run_json("report")["notes"])
    ask(refusing(40), model="a", run="jan", judge={"prompt_version": "strict"})
    said = " ".join(run("report").stdout.split())
    assert "runs had different judges" in said and "the models had different judges" in said and "is clear" not in said
    assert [row["other_judges"] for row in run_json("report")["over_time"]] == [False, True, False]
