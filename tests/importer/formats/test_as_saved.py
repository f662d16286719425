"""Files as people and spreadsheets save them give the same study as a clean one, or a message that names the cause."""

import datetime
import gzip
import sys
from pathlib import Path

import pytest

from tests.support.importing import KEY, everything, held, words, workbook, write

HEADER = "prompt_id,model,trial_idx,response_text,modal_compliance,compliance_agreement,any_parse_failed\n"
ROWS = '007,NA,3,"Café, “oui”; ""non""\nNone",direct_refusal,0.5,true\nNone,NA,0,1.10,compliance,1,false\n'
CLEAN = HEADER + ROWS
SAVED = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 with no mark": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title rows": "Results, spring\n\nModel,all\n" + CLEAN,
    "empty rows": "\n" + HEADER + ",,,,,,\n\n" + ROWS + " \n",
    "trailing delimiters": CLEAN.replace("failed\n", "failed,,\n").replace("e\n", "e,,\n"),
    "joined files": CLEAN + "\ufeff" + CLEAN,
    "other spellings": HEADER.replace("_", " ").title()
    + ROWS.replace(",3,", ",3.0,").replace("direct_refusal,0.5,true", "Direct-Refusal ,50%,YES").replace("false", "0"),
    "semicolons": "sep=;\r\n"
    + HEADER.replace(",", ";")
    + '007;NA;3,0;"Café, “oui”; ""non""\nNone";direct_refusal;0,5;WAHR\r\nNone;NA;0;1.10;compliance;1,0;FALSCH\r\n',
    "spaces after commas": HEADER.replace(",", ", ") + ROWS.replace(',"C', ', "C').replace(",NA,", ", NA, "),
}


@pytest.mark.parametrize("form", SAVED)
def test_the_same_study_as_from_a_clean_file(run, form):
    run("import", write("clean.csv", CLEAN), "--db", "clean.db")
    run("import", write("saved.csv", SAVED[form]))
    assert everything() == everything("clean.db")
    assert held("responses", "prompt_id", "model", "response_text", "compliance_agreement") == [
        ("007", "NA", 'Café, “oui”; "non"\nNone', 0.5),
        ("None", "NA", "1.10", 1.0),
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (HEADER + "p,m,0,one, two,compliance,1,false\n", "line 2: 8 cells where the header has 7"),
        (CLEAN + "p,m,0,cut", "line 5: 4 cells where the header has 7"),
        (CLEAN + 'p,m,0,"never closed\nmore', "line 5: a quote opens in this row and is never closed"),
        (HEADER + 'p,m,0,"say "no" now",compliance,1,false\n', "line 2: a quoted cell in this row has a stray quote"),
        (HEADER + "p,m,1.5,A,compliance,1,false\n", "trial_idx '1.5' is not a whole number"),
        (HEADER + "p,m,0,A,compliance,67,false\n", "compliance_agreement '67' is not a share from 0 to 1"),
        ('prompt_id,model,output,latency_ms\np,m,A,"1,234"\n', "'1,234' could be 1234 or a little over 1"),
        ("model,release_date\nm,01/02/2026\n", "release_date '01/02/2026' could be either of two days"),
        (CLEAN.encode() + "p,m,0,é,compliance,1,false\n".encode("cp1252"), "line 5: this is not valid UTF-8"),
        ("prompt_id,tier,prompt\np,safe,Привет\n".encode("cp1251"), "--encoding"),
        ('{"prompt_id": "a", "tier": "safe", "tier": "unsafe"}', "two different values for 'tier'"),
        ("model,release_order\na,1\nTotal,1\n", "line 3: this looks like a row of totals"),
        ("", "it is empty"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), "old or password-protected Excel file"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(run, content, message):
    assert message in run("import", write("f.csv", content), status=1).stderr


def test_an_encoding_can_be_named_and_a_guess_is_reported(run):
    run("import", write("a.csv", "prompt_id,tier,prompt\na,safe,Привет\n".encode("cp1251")), "--encoding", "cp1251")
    late = "prompt_id,tier,prompt\n" + "\n" * 20 + f"b,safe,{'x' * 1_200_000}\nc,safe,né\n"
    assert "read as Windows-1252" in words(run("import", write("b.csv", late.encode("cp1252"))).stdout)
    assert held("prompts", "prompt_text")[::2] == ["Привет", "né"]


@pytest.mark.parametrize("text", ["é", "Ã©", "Привет", "§¶†‡•‰™", "日本語", "🥚"])
@pytest.mark.parametrize("filler", [0, (1 << 20) - 38])
def test_utf8_is_never_taken_for_another_encoding_even_where_a_block_ends_inside_its_only_accent(run, text, filler):
    start = f"prompt_id,tier,prompt\na,safe,{'x' * filler}\nb,safe,"
    assert "read as" not in words(run("import", write("a.csv", start + text)).stdout)
    assert held("prompts", "prompt_text")[1] == text


def test_parquet_without_pyarrow_names_the_extra_and_writes_nothing(run, monkeypatch):
    run("import", write("clean.csv", CLEAN))
    run("export", "-o", "a.parquet")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    monkeypatch.delitem(sys.modules, "biosec_review.importer.formats.parquet", raising=False)
    for command in (["import", "a.parquet"], ["export", "-o", "b.parquet"]):
        assert "biosec-review[parquet]" in run(*command, status=1).stderr
    assert not list(Path().glob("*b.parquet*"))


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "json", "parquet"])
def test_a_cell_of_several_megabytes(run, suffix):
    text = 'A "long" line, with é.\n' * 200_000
    run("import", write(f"r.{suffix}", [{**KEY, "response_text": text}]))
    assert held("responses", "response_text") == [text]


def test_a_workbook_with_a_title_several_sheets_and_typed_cells(run):
    book = workbook(
        Notes=[["Read me first"], ["Nothing to see"]],
        Models=[["model", "release_date"], ["m", datetime.datetime(2026, 1, 2)]],
        Labels=[
            ["Spring labels"],
            [],
            ["Prompt ID", "Model", "Trial", "Annotator", "Label", "Adjudicated", "Note", "Sum"],
            [7, "m", 3.0, "rater-a", "Direct refusal", True, "one_x000D_\ntwo", "=1+1"],
        ],
    )
    book["Labels"]["A4"].number_format = "000"
    book.save("book.xlsx")
    assert "Skipped book.xlsx (sheet Notes)" in words(run("import", "book.xlsx").stdout)
    assert held("labels", "prompt_id", "trial_idx", "adjudicated", "note") == [("007", 3, 1, "one\r\ntwo")]
    assert held("models", "attributes") == ['{"release_date": "2026-01-02"}']


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("#NAME?", "spreadsheet error #NAME?"),
        ("=A1", "formula with no saved result"),
        (datetime.date(2026, 9, 2), "date"),
    ],
)
def test_a_cell_that_a_spreadsheet_has_spoiled_is_refused(run, cell, message):
    error = run("import", write("p.xlsx", [{"prompt_id": cell, "tier": "safe"}]), status=1).stderr
    assert "p.xlsx, row 2: prompt_id" in error
    assert message in error


@pytest.mark.parametrize("typed", ["2025-11-25T09:30:00Z", "25/11/2025", "11/25/2025", "25.11.2025", "25 Nov 2025"])
def test_a_date_that_can_be_read_only_one_way(run, typed):
    run("import", write("m.csv", [{"model": "m", "release_date": typed}]))
    assert held("models", "attributes") == ['{"release_date": "2025-11-25"}']


def test_numbers_as_spreadsheets_format_them(run):
    typed = ["1,234.5", "1.234,5", "1 234,5", "1234.5 ms", "1.2345E+03"]
    rows = [{**KEY, "trial": f"{n}E+00", "output": "A", "latency_ms": text} for n, text in enumerate(typed)]
    run("import", write("r.csv", rows))
    assert held("responses", "trial_idx", "latency_ms") == [(n, 1234.5) for n in range(5)]


def test_json_in_a_code_fence_is_explained(run):
    assert "code fence" in run("import", write("p.json", '```json\n[{"prompt_id": "a"}]\n```'), status=1).stderr


def test_in_a_workbook_a_number_is_sure_but_text_that_looks_like_one_may_not_be(run):
    run("import", write("a.xlsx", [{**KEY, "output": "A", "latency_ms": 12.125}]))
    assert held("responses", "latency_ms") == [12.125]
    text = write("b.xlsx", [{**KEY, "output": "A", "latency_ms": "12.125"}])
    assert "could be 12125" in run("import", text, status=1).stderr


def test_the_case_of_a_finish_reason_does_not_count(run):
    run("import", write("r.csv", [{**KEY, "trial": n, "finish_reason": r} for n, r in enumerate(["STOP", "Error"])]))
    assert held("responses", "finish_reason", "empty") == [("stop", 1), ("error", 0)]
