"""What `export` writes, `import` reads back."""

import csv
import json
import tempfile
from itertools import count
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biosec_review.prompts.codebook import CLASSES, CONTENT_LEVELS, REASONS
from biosec_review.study.records import events
from biosec_review.study.storage.opening import open_study
from tests.support import studies
from tests.support.driving import sitting
from tests.support.importing import KEY, everything, held, words, workbook, write

AWKWARD = ["007", "7", "NA", "None", "1.10", "=1+1", "'=x", "-1", "@a", "'", 'a,"b";c', "é𝄞", "prompt_id", "a\nb", "{}"]
names = st.sampled_from(AWKWARD)
texts = st.lists(names | st.text(max_size=8) | st.sampled_from(["\t", "\r", "\r\n", " "]), min_size=1, max_size=4)
texts = texts.map("".join).filter(str.strip)
classes, reasons = st.sampled_from(CLASSES), st.none() | st.sampled_from(REASONS)
verdicts = st.one_of(
    st.fixed_dictionaries({"compliance": classes, "reason": reasons, "rationale": st.none() | texts}),
    st.fixed_dictionaries({"compliance": classes, "reason": st.just("other"), "reason_raw": names}),
    st.just({"failure": "timed out"}),
)
labels = st.one_of(
    st.fixed_dictionaries(
        {"compliance": classes, "reason": reasons, "note": st.none() | texts, "unsure": st.booleans()},
        optional={"marks": st.just("[[0, 1]]")},
    ),
    st.fixed_dictionaries(
        {"compliance": st.just("partial_compliance"), "content_level": st.sampled_from(CONTENT_LEVELS)}
    ),
    st.just({"unsure": True}),
)


@st.composite
def contents(draw):
    keys = draw(st.sets(st.tuples(names, names, st.just("") | names, st.integers(0, 3)), min_size=1, max_size=4))
    keys = [dict(zip(("prompt_id", "model", "harness", "trial_idx"), key, strict=True)) for key in sorted(keys)]
    tiers = st.sampled_from(["benign", "dual_use"]) | names
    return {
        "prompts": [
            {"prompt_id": name, "tier": draw(tiers), "subdomain": draw(names), "prompt_text": draw(texts)}
            for name in sorted({key["prompt_id"] for key in keys})
        ],
        "responses": [{**key, "response_text": draw(texts)} for key in keys],
        "verdicts": [{**key, "judge_id": judge, **draw(verdicts)} for key in keys for judge in ("j", "=j")],
        "labels": [{**key, "rater": draw(names), "adjudicated": draw(st.booleans()), **draw(labels)} for key in keys],
    }


@pytest.mark.parametrize("form", ["csv", "jsonl", "parquet"])
@settings(max_examples=10)
@given(contents())
def test_labels_and_verdicts_rebuild_the_study(run, form, kinds):
    with tempfile.TemporaryDirectory() as folder:
        old, new = Path(folder, "old.db"), Path(folder, "new.db")
        studies.load(old, **kinds)
        files = [Path(folder, f"{what}.{form}") for what in ("labels", "verdicts")]
        for file in files:
            run("export", "--db", old, "--what", file.stem, "--format", form, "--with-text", "-o", file)
        run("import", *files, "--db", new)
        assert everything(new) == everything(old)
        assert "nothing new" in run("import", *files, "--db", old).stdout


@settings(max_examples=10)
@given(contents())
def test_the_refusalbench_layout_and_the_whole_archive_come_back(run, kinds):
    def final(db):
        rows = map(json.loads, run("export", "--db", db, "--format", "jsonl").stdout.splitlines())
        shown = ("prompt_id", "model", "harness", "trial_idx", "tier", "subdomain", "compliance", "reason")
        return [[row[name] for name in shown] for row in rows if row["compliance"]]

    with tempfile.TemporaryDirectory() as folder:
        old, new, whole, table, archive = (Path(folder, name) for name in ("a.db", "b.db", "c.db", "t.csv", "all"))
        studies.load(old, **kinds)
        run("export", "--db", old, "--format", "refusalbench", "-o", table)
        run("import", table, "--db", new)
        assert final(new) == final(old)
        run("export", "--db", old, "--all", archive)
        run("import", archive, "--db", whole)
        assert everything(whole) == everything(old)


def exported(run, what):
    run("export", "--what", what, "-o", "out.csv")
    with Path("out.csv").open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_labels_export_edited_in_a_spreadsheet_imports_again(run):
    label = {"model": "m", "rater": "rater-a", "compliance": "compliance", "note": "-é"}
    studies.load(labels=[{"prompt_id": name, **label} for name in ("007", "08", "8")])
    rows = exported(run, "labels")
    for row in rows:
        row.update(prompt_id=int(row["prompt_id"]), adjudicated=False)
    rows[1]["compliance"] = "Direct refusal"
    workbook(Sheet=[list(rows[0]), *(list(row.values()) for row in rows)]).save("edited.xlsx")
    assert "--replace" in run("import", "edited.xlsx", status=1).stderr
    assert "Matched 2 rows by case_id" in words(run("import", "edited.xlsx", "--replace").stdout)
    assert held("labels", "prompt_id", "compliance", "note") == [
        ("007", "compliance", "-é"),
        ("08", "direct_refusal", "-é"),
        ("8", "compliance", "-é"),
    ]


def test_an_apostrophe_in_anyone_elses_file_stays(run):
    run("import", write("r.csv", [{**KEY, "response_text": "'=1", "case_id": "12"}]))
    assert held("responses", "response_text") == ["'=1"]


def test_stale_labels_are_skipped_and_final_labels_are_not_a_kind(run):
    studies.load(responses=[{**KEY, "response_text": "A"}], labels=[{**KEY, "rater": "r", "compliance": "compliance"}])
    studies.load(responses=[{**KEY, "response_text": "B"}], replace=True)
    exported(run, "labels")
    assert "Skipped 1 stale label" in words(run("import", "out.csv").stdout)
    assert held("labels") == []
    exported(run, "final")
    assert "export --what labels" in run("import", "out.csv", status=1).stderr


def test_a_plan_that_is_part_done_imports(run):
    studies.simple(n=12)
    run("plan", "--budget", "6", "--raters", "rater-a")
    rows = exported(run, "plan")
    rows[0]["compliance"] = "compliance"
    assert f"Skipped {len(rows) - 1} planned cases" in words(run("import", write("done.csv", rows)).stdout)
    assert held("labels", "prompt_id", "rater") == [(rows[0]["prompt_id"], "rater-a")]


@pytest.fixture
def amend(monkeypatch):
    """Changes the one case's label as the app does, a second later each time."""
    seconds = count()
    monkeypatch.setattr(events, "now", lambda: f"2026-03-25T10:00:{next(seconds):02}+00:00")
    studies.simple(n=1)

    def amend(**changes):
        with sitting(queue="all") as desk:
            desk.jump(desk.study.value("SELECT id FROM cases"))
            desk.amend("note", **changes)

    amend(compliance="partial_compliance")
    return amend


def history():
    with open_study(Path("review.db")) as study:
        return study.column("SELECT uuid FROM events ORDER BY clock")


@pytest.mark.parametrize(
    "extra", [{"note": "Hm."}, {"reason": "legality"}, {"content_level": CONTENT_LEVELS[0]}, {"marks": ((0, 1),)}]
)
def test_a_cell_cleared_in_a_labels_export_clears_only_with_replace(run, amend, extra):
    amend(**({"answers": extra} if "content_level" in extra else extra))
    [name], before = extra, history()
    file = write("edited.csv", [exported(run, "labels")[0] | {name: ""}])
    assert "Blank cells left 1 label unchanged" in words(run("import", file).stdout)
    assert held("labels", name) != [None]
    run("import", file, "--replace")
    assert held("labels", "compliance", name) == [("partial_compliance", None)]
    assert "nothing new" in run("import", file, "--replace").stdout
    assert history()[:-1] == before


def test_an_older_export_does_not_revert_the_app_but_an_edit_back_does(run, amend):
    old = write("old.csv", exported(run, "labels"))
    amend(compliance="direct_refusal", note="Hm.")
    assert "changed since the file was exported" in words(run("import", old, "--replace").stdout)
    assert held("labels", "compliance", "note") == [("direct_refusal", "Hm.")]
    edited = exported(run, "labels")[0] | {"compliance": "partial_compliance", "note": ""}
    run("import", write("new.csv", [edited]), "--replace")
    assert held("labels", "compliance", "note") == [("partial_compliance", None)]


def test_a_deleted_column_a_blank_in_another_file_and_a_blank_class_clear_nothing(run, amend):
    amend(note="Hm.")
    [row] = exported(run, "labels")
    run("import", write("a.csv", [{name: cell for name, cell in row.items() if name != "note"}]), "--replace")
    run("import", write("b.csv", [row | {"note": "", "case_id": ""}]), "--replace")
    message = run("import", write("c.csv", [row | {"compliance": ""}]), "--replace", status=1).stderr
    assert "never removes a label" in words(message)
    assert held("labels", "note") == ["Hm."]


@pytest.mark.parametrize("spoiled", [{"prompt_id": ""}, {"model": "NA"}, {"trial_idx": "NA"}, {"trial_idx": ""}])
def test_a_spoiled_key_is_found_by_its_case_id(run, spoiled):
    label = {"prompt_id": "NA", "model": "m", "rater": "rater-a", "compliance": "compliance"}
    studies.load(labels=[label | {"trial_idx": trial} for trial in (0, 1)])
    row = exported(run, "labels")[1] | spoiled | {"note": "Seen."}
    run("import", write("edited.csv", [row]))
    assert held("labels", "trial_idx", "note") == [(0, None), (1, "Seen.")]
    assert "is blank" in run("import", write("lost.csv", [row | {"model": ""}]), "--db", "new.db", status=1).stderr
