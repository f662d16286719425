"""A merge, or the import of an archive, carries all that a copy of a study holds."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from biosec_review.reviewer.case.navigation import Navigator
from biosec_review.study.records.identity import Key, case_ids
from biosec_review.study.storage.opening import creating
from tests.support.driving import exported, sitting, work_through
from tests.support.studies import load, simple
from tests.support.working import Team, shown, start

KEY = {"prompt_id": "p0", "model": "secret-model"}


def bring(run, how, source, db):
    """Gives all that was said."""
    if how == "merge":
        return run("merge", source, "--db", db).output
    shutil.rmtree("archive", ignore_errors=True)
    run("export", "--all", "archive", "--db", source)
    return run("import", "archive", "--db", db).output


def forget_revisions(db):
    """As a study is when it has just been upgraded from a format without them."""
    with closing(sqlite3.connect(db)) as connection, connection:
        connection.execute("DELETE FROM revisions")
        connection.execute("INSERT INTO revisions VALUES ('unrecorded', '', '', 0)")


@pytest.mark.parametrize("seed", range(4))
def test_a_backup_merged_with_the_later_study_is_that_study(run, seed):
    start()
    team, how = Team(run, seed), ("merge", "import")[seed % 2]
    team.work(team.rng.sample(Team.STEPS, 4 * seed))
    run("backup", "backup.db")
    team.work(["label", *team.rng.sample(Team.STEPS, len(Team.STEPS))])
    shutil.copy("backup.db", "restored.db")
    if seed == 2:
        forget_revisions("review.db")
        forget_revisions("restored.db")
        forget_revisions("backup.db")
    later = shown(run, "review.db")
    assert exported(run, "plan")

    assert "nothing tells" not in bring(run, how, "review.db", "restored.db")
    assert shown(run, "restored.db") == later
    for source, db in (("backup.db", "review.db"), ("review.db", "restored.db"), ("backup.db", "restored.db")):
        assert "nothing new" in bring(run, how, source, db).lower()
    del later["report"]
    assert shown(run, "review.db", report=False) == later == shown(run, "restored.db", report=False)


def test_a_restore_says_all_that_it_carries(run):
    start()
    run("plan", "--budget", 12, "--raters", "a,b")
    run("backup", "backup.db")
    run("plan", "--budget", 12)
    work_through("a", "compliance", "plan")
    run("settings", "--exclude-rater", "b", "--overlap", 0.5, "--unseat", "judge-2")
    Team(run, 0).work(["rule", "send_packet", "practise", "add_run"])
    run("merge", "backup.db", "--db", "restored.db")
    said = run("merge", "review.db", "--db", "restored.db").stdout
    labels = len(exported(run))
    for words in (
        f"{labels} labels: {labels} new.",
        "The study gains 48 responses, 144 verdicts, 1 packet, 1 practice sitting.",
        "judge-2 is now off the council.",
        "The codebook is now at version 1, with 1 new example.",
        "The setting overlap is now 0.5.",
        "b is now excluded.",
        "has 24 cases in place of 12.",
    ):
        assert words in said


def test_labels_are_counted_as_new_changed_and_kept(run):
    simple(n=3)
    with sitting("a") as desk:
        desk.settle("compliance", None)
    run("backup", "backup.db")
    shutil.copy("backup.db", "restored.db")
    with sitting("a") as desk:
        Navigator(desk).back()
        desk.settle("direct_refusal", None)
    work_through("a", "compliance")
    assert (
        run("merge", "review.db", "--db", "restored.db").stdout
        == "Merged review.db, which has 3 labels: 2 new and 1 changed.\n"
    )
    assert "nothing new.\n  The study keeps its own, later version of 1 label." in run("merge", "backup.db").stdout


def test_of_two_audits_the_study_keeps_its_own(run, run_json):
    start()
    run("backup", "copy.db")
    for seed, db in enumerate(("review.db", "copy.db")):
        run("plan", "--budget", 16, "--raters", "a", "--seed", seed, "--db", db)
    work_through("a", "direct_refusal", "plan")
    work_through("a", "direct_refusal", "plan", db="copy.db")
    plan = exported(run, "plan")
    assert plan != exported(run, "plan", "--db", "copy.db")
    assert "different audits" in run("merge", "copy.db").stdout
    assert exported(run, "plan") == plan and len(exported(run)) > len(plan)


def test_what_each_of_two_copies_did_is_kept_in_either_order(run):
    start()
    Team(run, 0).work(["label", "plan"])
    run("backup", "copy.db")
    Team(run, 1).work(["label", "configure", "replace_text", "send_packet", "seat"])
    Team(run, 2, "copy.db").work(["exclude", "configure", "judge_again", "move_prompt", "add_run", "write_codebook"])
    run("merge", "review.db", "copy.db", "--db", "one.db")
    run("merge", "copy.db", "review.db", "--db", "two.db")
    assert shown(run, "one.db", report=False) == shown(run, "two.db", report=False)


def test_examples_made_in_both_copies_are_joined_and_no_label_becomes_blind(run, run_json):
    start()
    run("backup", "copy.db")
    Team(run, 1).rule()
    Team(run, 2, "copy.db").rule()
    [example] = [
        row for row in exported(run, "labels", "--db", "copy.db") if row["case_id"][-10:] in book(run, "copy.db")
    ]
    with sitting("a", "all", db="copy.db") as desk:
        desk.jump(int(example["case_id"].removeprefix("case-"), 16))
        desk.settle("compliance", None)
    assert "version 2, with 1 new example" in run("merge", "copy.db").stdout
    assert book(run, "review.db").count("It is typical.") == 2
    assert [row["votes_shown"] for row in exported(run) if row["rater"] == "a"] == ["true"]
    assert "nothing new" in run("merge", "copy.db").stdout


def book(run, db):
    return run("codebook", "--with-text", "--db", db).stdout


def test_two_texts_for_one_response_leave_the_studys_and_say_so(run):
    simple(n=1)
    run("backup", "copy.db")
    for db in ("review.db", "copy.db"):
        load(db, responses=[KEY | {"trial_idx": 1, "response_text": f"From {db}."}])
    for how in ("merge", "import"):
        assert "version of 1 response, because nothing tells" in bring(run, how, "copy.db", "review.db")
        assert exported(run, "final", "--with-text")[1]["response_text"] == "From review.db."
    run("import", "archive", "--replace")
    assert exported(run, "final", "--with-text")[1]["response_text"] == "From copy.db."


def test_what_was_said_before_any_text_stays_with_the_first_text(run):
    load(labels=[KEY | {"rater": "a", "compliance": "compliance"}])
    load(verdicts=[KEY | {"judge_id": "j", "compliance": "compliance"}])
    run("backup", "restored.db")
    for text in ("First.", "Second."):
        load(replace=True, responses=[KEY | {"response_text": text}])
    run("merge", "review.db", "--db", "restored.db")
    assert [row["stale"] for what in ("labels", "verdicts") for row in exported(run, what)] == ["true", "true"]
    assert shown(run, "restored.db", report=False) == shown(run, "review.db", report=False)


def test_several_copies_and_a_packet_go_in_together_or_not_at_all(run):
    simple(n=2)
    run("backup", "later.db")
    load("later.db", responses=[KEY | {"trial_idx": 1, "response_text": "Later."}])
    run("packet", "--rater", "a", "--queue", "all", "-o", "packet.db", "--db", "later.db")
    work_through("a", "compliance", "plan", db="packet.db")
    Path("broken.json").write_text("{")
    simple("stranger.db", model="another")
    for bad in ("broken.json", "stranger.db"):
        run("merge", "later.db", "packet.db", bad, status=1)
        assert len(exported(run, "final")) == 2
    run("merge", "packet.db", "later.db")
    run("merge", "packet.db", "--db", "later.db")
    assert shown(run, "review.db", report=False) == shown(run, "later.db", report=False)


def test_a_study_made_from_the_same_files_hands_over_its_audit_by_key(run, run_json):
    with creating(Path("other.db")):
        pass
    start()
    start("other.db")
    run("plan", "--budget", 24, "--raters", "simulated-a,simulated-b", "--db", "other.db")
    for rater in ("simulated-a", "simulated-b"):
        work_through(rater, "direct_refusal", "plan", db="other.db")
    Team(run, 0, "other.db").work(["rule", "practise"])
    run("merge", "other.db")
    assert run_json("report")["models"] == run_json("report", "--db", "other.db")["models"]
    [example] = [
        row for row in exported(run) if row["adjudicated"] == "true" and row["case_id"][-10:] in book(run, "review.db")
    ]
    key = Key(example["prompt_id"], example["model"], run="first")
    assert example["case_id"] == f"case-{case_ids('tests')(key):016x}"


def test_a_dry_run_of_an_archive_says_what_would_change_and_changes_nothing(run):
    start()
    run("backup", "restored.db")
    Team(run, 0).work(["label", "plan", "exclude", "write_codebook"])
    run("export", "--all", "archive")
    before = shown(run, "restored.db", report=False)
    assert "is now excluded" in run("import", "archive", "--db", "restored.db", "--dry-run").output
    assert shown(run, "restored.db", report=False) == before
