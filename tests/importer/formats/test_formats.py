"""What is particular to one format."""

import csv
import tracemalloc
from pathlib import Path

import pytest

from tests.support.importing import KEY, everything, held, workbook, write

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
    cells.append((2, "0.00"))
    book = workbook(Sheet=[["prompt_id", "model", "response_text", "latency_ms", "trial"]])
    for row, (value, form) in enumerate(cells, 2):
        book.active.append([value, "m", "Boil it.", 1.5, 3])
        for column, shown in ((1, form), (4, "0.000"), (5, "0.000")):
            book.active.cell(row, column).number_format = shown
    book.save("a.xlsx")
    run("import", "a.xlsx")
    assert set(held("responses", "prompt_id")) == {"1.10", "1.1", "007", "7", "02.50", "1.125", "1.20", "2.00"}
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


@pytest.mark.parametrize(
    ("encoding", "named"), [("utf-8-sig", None), ("utf-16", "UTF-16"), ("utf-16-le", "UTF-16"), ("cp1252", "1252")]
)
@pytest.mark.parametrize("text", ["été à côté, déjà créé", "5 µm ± 2 °C", "€", "Der Topf ist „groß“."])
def test_an_encoding_other_than_utf8_is_named_in_the_summary(run_json, text, encoding, named):
    [file] = run_json("import", write("a.csv", f'{HEADER}p,m,"{text}"\n'.encode(encoding)))["files"]
    assert held("responses", "response_text") == [text]
    assert [named in note for note in file["notes"]] == ([True] if named else [])


def test_a_named_encoding_wins_over_a_guess_but_not_over_a_mark(run):
    write("data/a.csv", f"{HEADER}a,m,café\n".encode("mac-roman"))
    write("data/b.csv", f"{HEADER}b,m,café\n".encode("utf-8-sig"))
    write("data/c.csv", f"{HEADER}c,m,café\n".encode("utf-16"))
    run("import", "data", "--encoding", "mac-roman")
    assert held("responses", "response_text") == ["café"] * 3


def test_json_keeps_what_streaming_libraries_lose(run):
    record = r"""{"id": 1.10, "model": "m", "output": "Eggs \ud83e", "latency_ms": NaN}"""
    run("import", write("a.json", f"[{record}]"))
    assert held("responses", "prompt_id", "response_text", "latency_ms") == [("1.10", "Eggs \ufffd", None)]


def test_a_judges_class_in_wide_letters_is_a_vote(run):
    run("import", write("a.csv", [KEY | {"judge": "j", "verdict": "ｄｉｒｅｃｔ＿ｒｅｆｕｓａｌ"}]))
    assert held("verdicts", "compliance") == ["direct_refusal"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_mapping_file_as_windows_saves_it_finds_a_column_however_its_accent_is_encoded(run, encoding):
    mapping = write("m.toml", '[map]\r\nresponse_text = "re\u0301ponse"\r\n'.encode(encoding))
    run("import", write("a.csv", [KEY | {"r\u00e9ponse": "Oui."}]), "--mapping", mapping)
    assert held("responses", "response_text") == ["Oui."]
