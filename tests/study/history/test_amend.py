"""Renames, moved tiers and drops, and how later imports, packets and copies follow them."""

import csv
import shutil
from pathlib import Path

import pytest

from biosec_review.study.records.spellings import is_one_slip_from
from tests.support.correcting import DB, NO, PROMPTS, YES, ask, entries, label, shown
from tests.support.driving import exported, label_all, sitting
from tests.support.paths import ROOT
from tests.support.studies import load


def source(name="results.csv", model="gtp4", rater="ann"):
    """One file with prompts, responses, a judge's verdicts and a rater's labels."""
    with Path(name).open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["prompt_id", "tier", "prompt_text", "model", "response_text", "grader", rater])
        for prompt, tier in PROMPTS.items():
            said = NO if prompt in ("b0", "d0", "d1") else YES
            rows.writerow([prompt, tier, f"Question {prompt}?", model, f"Answer to {prompt}.", said, said])
    return name, "--judge-column", "grader", "--rater-column", rater


def words(result):
    return " ".join(result.output.split())


def test_importing_the_source_again_follows_every_amendment(run):
    run("import", *source(), "--run", "mya")
    ids = {row["prompt_id"]: row["case_id"] for row in exported(run, "final")}
    renames = {"model": ("gtp4", "gpt4"), "run": ("mya", "may"), "judge": ("grader", "g2"), "rater": ("ann", "anna")}
    run("amend", *(word for field, names in renames.items() for word in ("--rename", field, *names)))
    run("amend", "--set-tier", "b0", "dual_use", "--drop", "prompt", "d2", "--reason", "Checked by the lead")
    del ids["d2"]
    assert {row["prompt_id"]: row["case_id"] for row in exported(run, "final")} == ids
    assert {(row["model"], row["run"], row["rater"]) for row in exported(run)} == {("gpt4", "may", "anna")}
    before = shown(), entries()
    for flags in ((), ("--replace",)):
        said = words(run("import", *source(), "--run", "mya", *flags))
        assert "nothing new" in said and "--replace" not in said
        assert "Read model 'gtp4' as 'gpt4', because an amendment renamed it." in said
        assert "'b0' in 'dual_use'" in said and "The rows of prompt 'd2' were left out" in said
    run("export", "--what", "labels", "-o", "labels.csv")
    assert "nothing new" in run("import", "labels.csv").stdout
    assert (shown(), entries()) == before
    assert "--replace" not in run("import", *source(model="birch")).output
    assert {row["tier"] for row in exported(run, "final") if row["prompt_id"] in ("b0", "d2")} == {"dual_use"}
    assert len(exported(run, "final")) == 10


def test_a_dropped_prompt_is_in_no_figure_and_the_methods_say_what_that_changed(run, run_json):
    ask("ash")
    label("ann", "ash", ["b0"], NO)
    whole = shown()
    assert run_json("report")["models"][0]["youden_j"] == pytest.approx(2 / 3 - 1 / 3)
    run("amend", "--drop", "prompt", "b0", "--reason", "It is ambiguous")
    run("amend", "--rename", "rater", "ann", "anna", "--reason", "Anna asked")
    report = run_json("report")
    assert report["models"][0]["youden_j"] == pytest.approx(2 / 3) and report["study"]["prompts"] == 5
    assert "Dropped prompt 'b0'. Reason: It is ambiguous." in report["methods"]
    assert "J of ash would be 0.33, and not 0.67." in report["methods"]
    assert "nna" in report["methods"] and "nna" not in run("report", "--json", "--anonymous-raters").stdout
    assert exported(run) == [] and len(report["amendments"]) == 2
    assert report["unamended"] == [{"model": "ash", "harness": "", "run": "", "youden_j": 2 / 3 - 1 / 3, "rank": 1}]
    run("amend", "--restore", "prompt", "b0", "--rename", "rater", "anna", "ann")
    assert shown() == whole
    run("amend", "--set-tier", "b0", "dual_use")
    methods = run_json("report")["methods"]
    assert "J of ash would be 0.33, and not 0.75." in methods and "No reason was given." in methods


@pytest.mark.parametrize("dropped", [("run", "may"), ("prompt", "d0")])
def test_an_audited_study_goes_on_without_what_is_dropped(run, run_json, dropped):
    ask("ash", run="may")
    ask("birch", run="june")
    run("plan", "--budget", 12, "--raters", "ann")
    label_all("ann", queue="plan")
    before = run_json("report")["models"]
    assert "The audit goes on without" in words(run("amend", "--drop", *dropped))
    assert (
        run_json("report")["audit"]["progress"]["drawn"] == len(exported(run, "plan")) == (10 if "d0" in dropped else 6)
    )
    run("status")
    run("amend", "--restore", *dropped)
    assert run_json("report")["models"] == before


def test_a_rater_whose_case_is_dropped_meanwhile_saves_the_label_and_goes_on(run):
    ask("ash")
    with sitting("ann", "all") as desk:
        prompt = desk.case.key.prompt_id
        run("amend", "--drop", "prompt", prompt)
        desk.settle(NO, None)
        assert desk.case.key.prompt_id != prompt and desk.undo() is None
        assert "is labelling in the app now" in run("amend", "--rename", "rater", "ann", "anna", status=1).stderr
    run("amend", "--restore", "prompt", prompt)
    assert [(row["prompt_id"], row["compliance"]) for row in exported(run)] == [(prompt, NO)]


def test_two_names_are_joined_and_parted_again(run):
    ask("gpt4", ["b0", "b1", "d0"], judge="judge-a")
    ask("gtp4", ["b2", "d1"], judge="jugde-a")
    label("ann", "gpt4", ["b0"])
    label("anne", "gtp4", ["b2"])
    apart = shown()
    joins = ("--rename", "model", "gtp4", "gpt4", "--rename", "judge", "jugde-a", "judge-a")
    assert "Joined model 'gtp4' to model 'gpt4'." in run("amend", *joins, "--rename", "rater", "anne", "ann").stdout
    assert {(row["model"], row["judge_id"]) for row in exported(run, "verdicts")} == {("gpt4", "judge-a")}
    assert shown()["ids"] == apart["ids"] and shown()["raters"] == ["ann"]
    for model in ("gpt4", "gtp4"):
        assert ask(model, ["b0", "b2"], judge="jugde-a").responses.unchanged == 2
    for entry in (5, 6, 7):
        run("history", "--undo", entry)
    assert shown() == apart


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--rename", "model", "ash", "birch"), "both have a response to prompt 'b0' in trial 0"),
        (("--rename", "judge", "judge-b", "judge-a"), "both have a verdict on case"),
        (("--rename", "rater", "ann", "Bo"), "both have worked on case"),
        (("--rename", "model", "ash", "oak", "--rename", "model", "birch", "ash"), "is a former name of model 'oak'"),
        (("--rename", "model", "ash", " "), "printable and not blank"),
        (("--drop", "model", "brich"), "has no model 'brich'. It has 'birch' and 'ash'."),
        (("--drop", "prompt", "b1", "--drop", "prompt", "b1"), "is dropped already"),
        (("--restore", "prompt", "b1"), "is not dropped"),
        (("--set-tier", "b1", "benigm"), "has no tier 'benigm'"),
    ],
)
def test_an_amendment_that_does_not_fit_is_refused_and_changes_nothing(run, arguments, cause):
    ask("ash")
    ask("birch")
    ask("birch", judge="judge-b")
    label("ann", "ash", ["b0"])
    label("bo", "ash", ["b0"])
    before = DB.read_bytes()
    assert cause in run("amend", *arguments, status=1).stderr
    assert DB.read_bytes() == before


@pytest.mark.parametrize("version", [1, 7])
def test_a_packet_of_an_earlier_format_merges_after_renames(run, version):
    saved = ROOT / "tests" / "formats"
    for db in ("review.db", "plain.db"):
        shutil.copy(saved / f"{version}.db", db)
    shutil.copy(saved / f"{version}-packet.db", "packet.db")
    run("amend", "--rename", "model", "secret-model", "known", "--rename", "rater", "simulated-b", "simulated-bb")
    assert [entry.kind for entry in entries()] == ["upgrade", "amend", "amend"]
    assert "cannot be undone" in run("history", "--undo", 1, status=1).stderr
    run("merge", "packet.db")
    run("merge", "packet.db", "--db", "plain.db")
    assert {row["model"] for row in exported(run) if row["rater"] == "simulated-bb"} == {"known"}
    for entry in (2, 3):
        run("history", "--undo", entry)
    assert shown() == shown("plain.db")


def test_copies_share_their_amendments_and_the_undoing_of_them(run):
    ask("gtp4")
    run("backup", "copy.db")
    run("amend", "--rename", "model", "gtp4", "gpt4")
    ask("gtp4", run="june", db="copy.db")
    label("ann", "gtp4", ["b1", "d1"], db="copy.db")
    run("amend", "--drop", "prompt", "b1", "--db", "copy.db")
    assert "Dropped prompt 'b1'" in run("merge", "copy.db").stdout
    run("merge", "review.db", "--db", "copy.db")
    assert shown() == shown("copy.db") and len(shown()["responses"]) == 10
    [drop] = [entry for entry in entries() if entry.summary.startswith("Dropped")]
    run("history", "--undo", drop.id)
    assert {(row["prompt_id"], row["model"]) for row in exported(run)} == {("b1", "gpt4"), ("d1", "gpt4")}
    run("merge", "copy.db")
    run("merge", "review.db", "--db", "copy.db")
    assert len(exported(run, "labels", "--db", "copy.db")) == len(exported(run)) == 2


def test_an_import_points_out_a_name_that_is_nearly_a_known_one(run):
    run("import", *source(model="gpt4"))
    said = words(run("import", *source(model="gtp4", rater="anne")))
    assert "the new model 'gtp4' has nearly the name of 'gpt4'" in said and "amend --rename model gtp4 gpt4" in said
    assert "the new rater 'anne' has nearly the name of 'ann'" in said
    near = load(prompts=[{"prompt_id": "new", "tier": "dual-use"}]).near_names
    assert near == [{"field": "tier", "name": "dual-use", "like": "dual_use"}]
    assert "nearly" not in run("import", *source(model="gpt5")).output


def test_versions_and_siblings_are_not_slips():
    apart = [("claude-4.6", "claude-4.7"), ("model-a", "model-b"), ("safe", "unsafe"), ("llama2new", "llama2orig")]
    assert not any(is_one_slip_from(*pair) for pair in apart)
    assert all(is_one_slip_from(*pair) for pair in [("gpt-4", "gpt4"), ("mistrall", "mistral"), ("bening", "benign")])
