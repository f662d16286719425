import json
from pathlib import Path

import pandas as pd
import pytest

from tests.support.driving import exported, sitting
from tests.support.studies import load, simple

WHATS = ("final", "labels", "verdicts", "plan")


def test_final_has_one_row_per_response_in_key_order(run):
    keys = [("b", "m", 10), ("b", "m", 2), ("a", "n", 0), ("a", "m", 0)]
    load(responses=[{"prompt_id": p, "model": m, "trial_idx": t, "response_text": "Hi."} for p, m, t in keys])
    rows = exported(run, "final")
    assert [(row["prompt_id"], row["model"], int(row["trial_idx"])) for row in rows] == sorted(keys)
    assert list(rows[0])[:13] == [
        *("prompt_id", "model", "harness", "trial_idx", "tier", "subdomain", "compliance", "reason", "label_source"),
        *("council_compliance", "council_reason", "n_raters", "disputed"),
    ]


@pytest.mark.parametrize("options", [["--what", what] for what in WHATS] + [["--format", "refusalbench"]])
def test_text_leaves_only_when_asked_for(run, options):
    simple(n=40)
    run("plan", "--budget", 20, "--raters", "rater-a")
    with sitting() as desk:
        desk.settle("compliance", None)
    plain = run("export", *options).stdout
    assert "secret-model" in plain and not any(text in plain for text in ("Answer", "Question", "Rationale"))
    assert "Answer" in run("export", *options, "--with-text").stdout


def test_no_cell_runs_as_a_formula_and_only_files_get_a_byte_order_mark(run):
    notes = ["=1+1", "+1", "-1", "@x", "\t=1", " =1", "'=1", "é ok"]
    load(
        labels=[
            {"prompt_id": "=p", "model": "m", "rater": f"r{i}", "compliance": "compliance", "note": n}
            for i, n in enumerate(notes)
        ]
    )
    rows = exported(run)
    assert [row["note"] for row in rows] == [f"'{note}" for note in notes[:-1]] + ["é ok"]
    assert rows[0]["prompt_id"] == "'=p"
    run("export", "--what", "labels", "-o", "labels.csv")
    assert Path("labels.csv").read_bytes() == b"\xef\xbb\xbf" + run("export", "--what", "labels").stdout_bytes
    for name in ("labels.jsonl", "labels.parquet"):
        run("export", "--what", "labels", "-o", name)
    assert [json.loads(line)["note"] for line in Path("labels.jsonl").read_text().splitlines()] == notes
    assert pd.read_parquet("labels.parquet")["note"].tolist() == notes


def test_the_papers_file_comes_out_as_it_went_in(run, reference):
    source = reference / "refusalbench" / "adjudicated.csv"
    run("import", source)
    run("export", "--format", "refusalbench", "-o", "out.csv")
    key = ["prompt_id", "model", "trial_idx"]
    theirs, ours = (
        pd.read_csv(f, keep_default_na=False).sort_values(key, ignore_index=True) for f in (source, "out.csv")
    )
    pd.testing.assert_frame_equal(ours, theirs.replace({"modal_reason": {"Other": "other"}}))


@pytest.fixture
def archived(run, demo_study):
    run("settings", "--overlap", 0.5)
    run("plan", "--budget", 150, "--raters", "rater-a,rater-b")
    run("packet", "--rater", "rater-b", "-o", "packet.db")
    for rater, db in (("rater-a", "review.db"), ("rater-b", "packet.db")):
        with sitting(rater, db=db) as desk:
            desk.settle("compliance", None)
            desk.amend("note", note="Ünïcode")
            desk.settle("direct_refusal", "legality")
            desk.undo()
    run("export", "--all", "archive")
    return Path("archive")


def test_an_archive_rebuilds_the_study_whole(run, run_json, archived):
    for _ in range(2):
        run("import", archived, "--db", "new.db")
    run("export", "--all", "again", "--db", "new.db")
    for path in archived.iterdir():
        assert path.read_bytes() == Path("again", path.name).read_bytes(), path.name
    for db in ("review.db", "new.db"):
        run("merge", "packet.db", "--db", db)
    for what in WHATS:
        assert exported(run, what, "--with-text") == exported(run, what, "--with-text", "--db", "new.db")
    assert run_json("report")["models"] == run_json("report", "--db", "new.db")["models"]


def test_a_damaged_archive_builds_nothing(run, archived):
    events = archived / "events.jsonl"
    whole = events.read_bytes()
    events.write_bytes(whole.replace(b"\n", b"\r\n"))
    run("import", archived, "--db", "new.db", "--dry-run")
    for damaged, cause in ((whole[: len(whole) // 2], "records"), (whole.replace(b"legality", b"privacy"), "changed")):
        events.write_bytes(damaged)
        error = run("import", archived, "--db", "new.db", status=1).stderr
        assert "events.jsonl" in error and cause in error
    assert not Path("new.db").exists()
    assert "not an empty folder" in run("export", "--all", archived, status=1).stderr
