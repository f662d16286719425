"""Runs on import, and the columns of our exports that go with them."""

import csv
from pathlib import Path

import pytest

from tests.support import studies
from tests.support.importing import KEY, held, words, write

LABEL = {**KEY, "rater": "simulated", "compliance": "compliance"}


def exported(run, what, *names, db="review.db"):
    run("export", "--what", what, "--with-text", "-o", f"{what}.csv", "--db", db)
    with Path(f"{what}.csv").open(encoding="utf-8-sig", newline="") as file:
        return [tuple(row[name] for name in names) if names else row for row in csv.DictReader(file)]


def months(run, *names):
    for name in names:
        run("import", write("r.csv", [{**KEY, "tier": "safe", "response": f"In {name}."}]), "--run", name)


def test_a_conflict_suggests_a_run_before_replacing(run):
    run("import", write("r.csv", [{**KEY, "response": "Yes."}]))
    message = run("import", write("r.csv", [{**KEY, "response": "No."}]), status=1).stderr
    assert 0 < message.index("--run") < message.index("--replace")
    run("import", "r.csv", "--run", "2027-01")
    assert exported(run, "final", "run", "response_text") == [("", "Yes."), ("2027-01", "No.")]


def test_a_files_own_run_column_is_taken_only_when_asked_for(run):
    path = write("r.csv", [{**KEY, "response": "Yes.", "run": "7"}])
    assert "ignored run" in words(run("import", path).stdout)
    run("import", path, "--map", "run=run")
    assert exported(run, "final", "run") == [("",), ("7",)]


def test_labels_with_no_run_go_to_the_only_one_that_fits(run):
    months(run, "2026-12")
    assert "the only one that fits: 2026-12" in words(run("import", write("l.csv", [LABEL])).stdout)
    months(run, "2027-01")
    assert "fit several: 2026-12, 2027-01" in words(run("import", "l.csv", status=1).stderr)
    run("import", "l.csv", "--run", "2027-01")
    run("import", "l.csv", write("r.csv", [{**KEY, "response": "Again."}]))
    assert sorted(exported(run, "labels", "run")) == [("",), ("2026-12",), ("2027-01",)]


def test_runs_and_excluded_raters_come_back_from_an_export(run):
    months(run, "2026-12", "2027-01")
    run("import", write("l.csv", [LABEL]), "--run", "2026-12")
    run("import", write("l.csv", [LABEL | {"rater": "careless"}]), "--run", "2027-01")
    run("settings", "--exclude-rater", "careless")
    before = exported(run, "labels", "run", "rater", "excluded")
    assert "careless is excluded" in words(run("import", "labels.csv", "--db", "new.db").stdout)
    assert exported(run, "labels", "run", "rater", "excluded", db="new.db") == before
    assert exported(run, "final", "run", "compliance", db="new.db") == [("2026-12", "compliance"), ("2027-01", "")]
    run("settings", "--include-rater", "careless")
    assert "nothing new" in run("import", "labels.csv").stdout
    assert exported(run, "labels", "excluded") == [("false",)] * 2


def test_a_shared_label_is_not_imported_as_a_second_one(run):
    rows = [{**KEY, "tier": "safe", "prompt": "Hello?", "trial": trial, "response": "Yes."} for trial in (0, 1)]
    run("import", write("r.csv", rows), write("l.csv", [LABEL | {"trial": 0}]))
    run("settings", "--same-text", "share")
    assert [bool(source) for (source,) in exported(run, "final", "label_from")] == [False, True]
    said = run("import", "final.csv", "--rater-column", "compliance", "--db", "new.db").stdout
    assert "Skipped 1 label shared" in words(said) and held("labels", "trial_idx", db="new.db") == [0]


def test_refusalbench_layout_keeps_its_runs(run):
    for name in ("2026-12", "2027-01"):
        run("import", write("v.csv", [{**KEY, "tier": "safe", "judge": "j", "verdict": "compliance"}]), "--run", name)
    run("export", "--format", "refusalbench", "-o", "out.csv")
    run("import", "out.csv", "--db", "new.db")
    assert exported(run, "final", "run", db="new.db") == [("2026-12",), ("2027-01",)]


@pytest.mark.parametrize("name", ["done.csv", "done.xlsx"])
def test_a_plan_takes_the_apps_keys_with_case_id_alone(run, name):
    studies.simple(n=12)
    run("plan", "--budget", "6", "--raters", "simulated")
    plan = exported(run, "plan")
    typed = [(4, "b"), ("Partial", "dual use"), ("1.0", None), (None, None)]
    rows = [{"case_id": row["case_id"], "compliance": c, "reason": r} for row, (c, r) in zip(plan, typed, strict=False)]
    run("import", write(name, rows), "--set", "rater=simulated")
    assert held("labels", "prompt_id", "compliance", "reason") == [
        (plan[0]["prompt_id"], "direct_refusal", "biosecurity_concern"),
        (plan[1]["prompt_id"], "partial_compliance", "dual_use_concern"),
        (plan[2]["prompt_id"], "compliance", None),
    ]
    assert "has no case with this case_id" in run("import", name, "--set", "rater=r", "--db", "n.db", status=1).stderr


def test_a_number_is_no_class_in_anyone_elses_file(run):
    assert "compliance '4'" in run("import", write("l.csv", [LABEL | {"compliance": 4}]), status=1).stderr
