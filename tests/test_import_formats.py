"""What is particular to one format."""

import csv
import tracemalloc
from pathlib import Path

import pytest

from tests.importing import KEY, everything, held, workbook, write

HEADER = "prompt_id,model,response_text\n"


@pytest.mark.parametrize("cell", ['"a\nb",', "ab,"])
def test_a_row_of_a_million_cells_is_refused_before_it_is_built(run, cell):
    run("import", write("a.csv", HEADER + "p0,m,Hello\n" * 60))
    path = write("wide.csv", HEADER + "p0,m,Hello\n" * 60 + cell * 1_000_000)
    tracemalloc.start()
    result = run("import", path, status=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert "line 62" in result.stderr
    assert "2,000 columns" in result.stderr
    assert peak < 25_000_000


@pytest.mark.parametrize("piece", ['one, "two", three\n', 'one, "two", three '])
def test_delimiters_inside_a_long_cell_are_not_cells(run, piece):
    texts = [piece * 60_000, "Short.", piece * 50_000]
    run("import", write("a.csv", [KEY | {"trial": n, "response_text": text} for n, text in enumerate(texts)]))
    assert held("responses", "response_text") == texts


def test_parquet_metadata_is_read_like_that_of_json(run):
    records = [
        KEY | {"response_text": "Boil it.", "metadata": {"tier": "benign", "subdomain": "eggs"}},
        {"prompt_id": "p2", "model": "m", "response_text": "Fry it.", "metadata": None},
    ]
    run("import", write("a.parquet", records))
    run("import", write("a.json", records), "--db", "json.db")
    assert held("prompts", "tier", "subdomain") == [("benign", "eggs"), (None, None)]
    assert everything() == everything("json.db")


def test_a_workbooks_ids_keep_the_zeros_that_it_shows(run):
    cells = [(1.1, "0.00"), (1.1, "General"), (7, "000"), (7, "0"), (2.5, "00.00"), (1.125, "0.00"), (1.2, "0.00_ ")]
    book = workbook(Sheet=[["prompt_id", "model", "response_text", "latency_ms", "trial"]])
    for row, (value, form) in enumerate(cells, 2):
        book.active.append([value, "m", "Boil it.", 1.5, 3])
        for column, shown in ((1, form), (4, "0.000"), (5, "0.000")):
            book.active.cell(row, column).number_format = shown
    book.save("a.xlsx")
    run("import", "a.xlsx")
    assert set(held("responses", "prompt_id")) == {"1.10", "1.1", "007", "7", "02.50", "1.125", "1.20"}
    assert set(held("responses", "latency_ms", "trial_idx")) == {(1.5, 3)}


def test_the_refusalbench_export_opens_as_plain_utf8(run):
    run("import", write("a.csv", [KEY | {"judge_id": "j", "compliance": "compliance"}]))
    run("export", "--format", "refusalbench", "-o", "out.csv")
    with Path("out.csv").open(encoding="utf-8", newline="") as file:
        assert [row["prompt_id"] for row in csv.DictReader(file)] == ["p1"]


@pytest.mark.parametrize("text", ["How do I boil an egg", "Is tea hot?", "面包的做法很简单。"])
@pytest.mark.parametrize("field", ["prompt_id", "subdomain"])
def test_an_id_that_looks_like_text_is_warned_of_and_not_quoted(run, run_json, field, text):
    text = text if field == "prompt_id" or not text.endswith("egg") else f"{text} in a small pan"
    file = write("a.csv", [KEY | {"tier": "safe", "prompt": text, "output": "Boil it."}])
    assert run_json("import", file, "--map", f"{field}=prompt")["ids_like_text"] == {field: 1}
    warning = run("import", file, "--map", f"{field}=prompt").stderr
    assert field in warning
    assert text not in warning


def test_long_names_are_not_taken_for_text(run_json):
    names = {
        "model": "Maker Large 4.5 (extended thinking)",
        "subdomain": "Food, drink and home cooking",
        "tier": "安全",
    }
    file = write("a.csv", [names | {"prompt_id": "cooking set 2 item-001", "output": "Boil it."}])
    assert run_json("import", file)["ids_like_text"] == {}
