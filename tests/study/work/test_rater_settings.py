"""Excluding a rater, spot checks, practice and mistyped names, as the study keeps them."""

from collections import Counter
from pathlib import Path

import pytest

from biosec_review.errors import ReviewError
from biosec_review.study.records import raters
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work import practice, spot_checks
from biosec_review.study.work.queues import DISPUTES
from tests.support.driving import exported, sitting, work_through
from tests.support.studies import load, rule, simple


def test_exclusion_sets_labels_aside_and_can_be_undone(run, run_json):
    simple()
    before = run_json("report")["models"]
    work_through("careless", "direct_refusal")
    final, after = exported(run, "final"), run_json("report")["models"]
    assert "excluded raters: careless" in run("settings", "--exclude-rater", "Careless").stdout
    assert run_json("report")["models"] == before != after
    assert run_json("status")["queues"]["disagreements"]["done"] == 0
    assert [row["excluded"] for row in exported(run, "labels")] == ["true"] * 10
    assert "is excluded" in run("review", "--rater", "careless", status=1).stderr
    run("export", "--all", "archive")
    run("import", "archive", "--db", "copy.db")
    assert exported(run, "final", "--db", "copy.db") == exported(run, "final")
    run("settings", "--include-rater", "careless")
    assert exported(run, "final") == final


def test_an_excluded_adjudicator_leaves_the_dispute_open(run):
    simple(n=1)
    run("settings", "--overlap", 1)
    work_through("rater-a", "compliance")
    work_through("rater-b", "direct_refusal")
    work_through("careless", "non_responsive", DISPUTES)
    run("settings", "--exclude-rater", "careless")
    assert len(work_through("lead", "compliance", DISPUTES)) == 1


def test_an_unknown_name_changes_nothing(run):
    simple()
    work_through("rater-a", "compliance")
    assert "It has: rater-a" in run("settings", "--exclude-rater", "rater-a", "--exclude-rater", "x", status=1).stderr
    assert "excluded raters: none" in run("settings").stdout


def test_the_other_raters_take_over_an_excluded_raters_audit(run, run_json):
    simple(n=40)
    run("plan", "--budget", 20, "--raters", "rater-a,careless", "--overlap", 0)
    theirs, sheet = work_through("careless", "direct_refusal", "plan"), exported(run, "plan")
    work_through("rater-a", "compliance", "plan")
    run("settings", "--exclude-rater", "careless")
    assert run_json("report")["audit"]["progress"]["counted"] < 20
    run("settings", "--include-rater", "careless")
    assert exported(run, "plan") == sheet
    run("settings", "--exclude-rater", "careless")
    assert work_through("rater-a", "compliance", "plan") == theirs
    report = run_json("report")
    assert (
        report["audit"]["progress"]["counted"],
        report["audit"]["progress"]["skipped"],
        report["models"][0]["refusal_rate"],
    ) == (20, 0, 0)


def test_a_newcomer_takes_over_where_no_rater_is_left(run, run_json):
    simple(n=40)
    run("plan", "--budget", 20, "--rounds", 2, "--raters", "careless")
    work_through("careless", "direct_refusal", "plan")
    assert "10 audit cases" in run("settings", "--exclude-rater", "careless").stderr
    assert run_json("report")["audit"]["progress"]["counted"] == 0
    assert "Wrote 10 cases" in run("packet", "--rater", "rater-b", "--queue", "plan", "-o", "b.db").stderr
    run("plan", "--next")
    assert Counter(row["rater"] for row in exported(run, "plan")) == {"rater-b": 20}


def test_spot_checks_come_unmarked_and_move_no_final_label(run):
    simple(n=120)
    rule(["indirect_refusal"] * 40)
    run("settings", "--check-share", 0.2)
    met = work_through("rater-a", "compliance")
    checks = [row for row in exported(run, "labels") if row["queue"] == spot_checks.CHECK]
    assert len(met) == len(set(met)) == 80 + len(checks) and 8 <= len(checks) <= 26
    assert {row["votes_shown"] for row in checks} == {"false"}
    assert Counter(row["compliance"] for row in exported(run, "final")) == {"indirect_refusal": 40, "compliance": 80}


def test_a_skipped_spot_check_does_not_come_back(run):
    simple(n=6)
    rule(["compliance"])
    run("settings", "--check-share", 1)
    with sitting("rater-a") as desk:
        desk.settle("compliance", None)
        assert desk.case.key.prompt_id == "p0" and not desk.votes_seen
        assert desk.forward()
    assert "p0" not in [key.prompt_id for key in work_through("rater-a", "compliance")]


def test_practice_is_balanced_is_no_label_and_is_not_met_again_blind(run):
    simple(n=40)
    rule(["compliance"] * 24 + ["direct_refusal"] * 6)
    run("settings", "--check-share", 1, "--must-pass")
    labels = exported(run, "labels")
    with open_study(Path("review.db"), write=True) as study:
        lessons = practice.lessons(study, "rater-a", size=14)
        classes = Counter(lesson.ruling for lesson in lessons)
        assert len(classes) == 5 and abs(classes["compliance"] - classes["direct_refusal"]) <= 1
        sitting_id = practice.begin(study, "rater-a", lessons)
        with pytest.raises(ReviewError, match="pass the practice"):
            practice.require_pass(study, "rater-a")
        for position, lesson in enumerate(lessons):
            practice.answer(study, sitting_id, position, lesson.ruling if position else "wrong")
            practice.answer(study, sitting_id, position, lesson.ruling)
        assert practice.score(study, sitting_id) == (14, 14, 13, True, [lessons[0].ruling])
        practice.require_pass(study, "rater-a")
    assert exported(run, "labels") == labels
    practised = {lesson.prompt.body for lesson in lessons}
    assert not practised & {f"Question {key.prompt_id[1:]}?" for key in work_through("rater-a", "compliance")}


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *[("virolgy", "virology"), ("Virology.", "virology"), ("laed", "lead"), ("rater_a", "rater-a")],
        *[("rater-b", None), ("panel2", None), ("virology", None), ("genetics", None)],
    ],
)
def test_a_slip_is_told_from_a_colleague(typed, meant):
    simple(n=1)
    key = {"prompt_id": "p0", "model": "secret-model", "compliance": "compliance"}
    load(labels=[key | {"rater": name} for name in ("virology", "lead", "rater-a", "panel1")])
    with open_study(Path("review.db")) as study:
        assert raters.likely_meant(study, typed) == meant
