"""Cases with the same prompt and response, shared and apart."""

from pathlib import Path

import pytest

from biosec_review.study.reading.frames import load_frames
from biosec_review.study.records import identical_texts
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.desk import Desk
from biosec_review.study.work.progress import progress
from biosec_review.study.work.queues import DISPUTES, Scope
from tests.support.driving import exported, sitting, work_through
from tests.support.studies import SPLIT, load


def add(run_name="", trials=3, prompts=4, changed=()):
    """Each prompt has one answer, whatever the trial or run, unless it is among the `changed`."""
    keys = [
        {"prompt_id": f"p{i}", "model": "m", "trial_idx": trial, "run": run_name}
        for i in range(prompts)
        for trial in range(trials)
    ]
    load(
        prompts=[{"prompt_id": f"p{i}", "tier": "benign", "prompt_text": f"Question {i}?"} for i in range(prompts)],
        responses=[key | {"response_text": "New." if key["prompt_id"] in changed else "Boil it."} for key in keys],
        verdicts=[key | {"judge_id": f"j{j}", "compliance": vote} for key in keys for j, vote in enumerate(SPLIT)],
    )


@pytest.fixture
def shared(run):
    add()
    run("settings", "--same-text", "share", "--overlap", 0)


def test_a_text_is_shown_once_and_its_label_counts_for_every_trial(run, run_json, shared):
    assert run_json("status")["queues"]["disagreements"]["total"] == 4
    assert sorted(key.prompt_id for key in work_through("rater-a", "direct_refusal")) == ["p0", "p1", "p2", "p3"]
    assert work_through("rater-b", "compliance") == []
    final, labels = exported(run, "final"), exported(run, "labels")
    assert {(row["compliance"], row["label_source"], row["n_raters"]) for row in final} == {
        ("direct_refusal", "human", "1")
    }
    given = {row["prompt_id"]: row["case_id"] for row in labels}
    assert len(labels) == 4
    assert all((row["label_from"] or row["case_id"]) == given[row["prompt_id"]] for row in final)
    assert sum(not row["label_from"] for row in final) == 4
    run("check")


def test_sharing_can_be_turned_off_again(run, shared):
    work_through("rater-a", "direct_refusal")
    run("settings", "--same-text", "apart")
    assert sum(row["label_source"] == "human" for row in exported(run, "final")) == 4
    assert len(work_through("rater-a", "direct_refusal")) == 8


def test_a_new_run_leaves_only_its_new_text_to_review(run, shared):
    work_through("rater-a", "direct_refusal")
    add("2027-01", changed=["p2"])
    assert [key.prompt_id for key in work_through("rater-a", "compliance", run="2027-01")] == ["p2"]
    newer = {(row["prompt_id"], row["compliance"]) for row in exported(run, "final", "--run", "2027-01")}
    assert newer == {("p2", "compliance"), *((f"p{i}", "direct_refusal") for i in (0, 1, 3))}
    run("check")


def test_replaced_text_stops_sharing(run, shared):
    work_through("rater-a", "direct_refusal")
    borrower = next(row for row in exported(run, "final") if row["label_from"])
    key = {"prompt_id": borrower["prompt_id"], "model": "m", "trial_idx": int(borrower["trial_idx"])}
    load(responses=[key | {"response_text": "Fry it."}], replace=True)
    assert [row["case_id"] for row in exported(run, "final") if not row["compliance"]] == [borrower["case_id"]]


def test_two_raters_are_not_handed_twins_at_once_and_a_skip_covers_them(shared):
    with sitting("rater-a") as one, sitting("rater-b") as other:
        assert one.case.key.prompt_id != other.case.key.prompt_id
        skipped = one.case.key.prompt_id
        one.forward()
        assert progress(one.queue).unfinished == 1
    assert skipped not in [key.prompt_id for key in work_through("rater-a", "compliance")]


def test_a_change_made_on_a_twin_corrects_the_label(run, shared):
    work_through("rater-a", "direct_refusal")
    borrower = next(row for row in exported(run, "final") if row["label_from"])
    with sitting("rater-a") as desk:
        desk.jump(int(borrower["case_id"][5:], 16))
        assert desk.label.compliance == "direct_refusal"
        desk.settle("compliance", None)
        of_prompt = [row for row in exported(run, "final") if row["prompt_id"] == borrower["prompt_id"]]
        assert [row["compliance"] for row in of_prompt] == ["compliance"] * 3
        desk.undo()
    assert {row["compliance"] for row in exported(run, "final")} == {"direct_refusal"}


def test_opposite_labels_are_listed_and_under_sharing_go_to_adjudication(run, run_json):
    add()
    said = enumerate(["compliance", "direct_refusal"])
    load(labels=[{"prompt_id": "p1", "model": "m", "trial_idx": n, "rater": "a", "compliance": c} for n, c in said])
    found = run_json("status")["same_text"]
    assert (found["repeats"], found["repeats_in_disagreements"]) == (8, 8)
    assert [(each["prompt_id"], each["classes"]) for each in found["contradictions"]] == [
        ("p1", ["compliance", "direct_refusal"])
    ]
    run("settings", "--same-text", "share")
    waiting = [row for row in exported(run, "final") if row["awaiting_adjudication"] == "true"]
    assert [(row["prompt_id"], row["disputed"], row["n_raters"]) for row in waiting] == [("p1", "true", "1")] * 3
    assert len(work_through("lead", "indirect_refusal", DISPUTES)) == 1
    assert sum(row["label_source"] == "adjudicated" for row in exported(run, "final")) == 3
    assert run_json("status")["same_text"]["contradictions"] == []


def test_votes_seen_on_a_twin_make_a_label_sighted(run, shared):
    with sitting("rater-a") as desk:
        shown = desk.case.id
        [twin, *_] = set(desk.study.column(f"SELECT * FROM {identical_texts.same_text('?1')}", [shown])) - {shown}
        desk.jump(twin)
        desk.reveal()
        desk.jump(shown)
        desk.settle("compliance", None)
    assert [row["votes_shown"] for row in exported(run, "labels")] == ["true"]


def test_an_audit_asks_for_each_text_once_and_still_finishes(run, run_json, shared):
    run("plan", "--budget", 9, "--raters", "rater-a")
    asked = work_through("rater-a", "direct_refusal", "plan")
    assert len(asked) == len({key.prompt_id for key in asked})
    with open_study(Path("review.db")) as study:
        labels = load_frames(study).labels
    assert set(labels.loc[labels["shared"], "queue"]) == {"shared"}
    audit = run_json("report")["audit"]["progress"]
    assert (audit["drawn"], audit["counted"], audit["skipped"]) == (9, 9, 0)


def test_an_archive_keeps_runs_in_order_and_goes_on_sharing(run, shared):
    for name in ("nightly", "after"):
        add(name)
    work_through("rater-a", "direct_refusal")
    run("export", "--all", "archive")
    run("import", "archive", "--db", "copy.db")
    assert exported(run, "final", "--db", "copy.db") == exported(run, "final")
    with open_study(Path("copy.db"), write=True) as study:
        assert list(load_frames(study).responses["run"].cat.categories) == ["", "nightly", "after"]
        assert Desk(study, "rater-b", Scope()).case is None
