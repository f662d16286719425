"""What `export` writes, `import` reads back."""

import csv
import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from biosec_review.prompts.codebook import CLASSES, CONTENT_LEVELS, REASONS
from tests import studies
from tests.importing import KEY, everything, held, words, workbook, write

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
        optional={"marks": st.just("[[0, 1]]"), "content_level": st.sampled_from(CONTENT_LEVELS)},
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
        assert "Nothing new" in run("import", *files, "--db", old).stdout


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
