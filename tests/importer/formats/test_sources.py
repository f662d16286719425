"""Standard input, URLs, limits and damaged files."""

import gzip
import json
import random
from pathlib import Path

import httpx
import pytest

from biosec_review.errors import ReviewError
from biosec_review.importer import limits
from biosec_review.importer.files import import_files
from biosec_review.importer.formats import download, json_stream
from biosec_review.importer.formats.zipped import ZipFile
from tests.support import studies
from tests.support.importing import KEY, everything, held, write

PROMPTS = b"prompt_id,tier\np1,safe\n"
RECORDS = [{**KEY, "trial_idx": n, "response_text": f'Answer "{n}", né.\nMore.', "latency_ms": 12.5} for n in range(9)]


@pytest.mark.parametrize("suffix", ["tsv", "jsonl", "xlsx", "parquet"])
def test_standard_input_takes_any_format_gzipped_or_not(run, suffix):
    data = write(f"r.{suffix}", RECORDS).read_bytes()
    run("import", "-", input=data)
    assert "nothing new" in run("import", "-", input=gzip.compress(data)).stdout
    assert held("responses", "response_text") == [record["response_text"] for record in RECORDS]


@pytest.fixture
def asked(monkeypatch):
    """The addresses that a stand-in for the network was asked for."""
    replies = {
        "/p.csv": (200, {}),
        "/moved": (302, {"location": "/p.csv"}),
        "/plain": (302, {"location": "http://data.test/p.csv"}),
        "/loop": (302, {"location": "/loop"}),
        "/page": (200, {"content-type": "text/html"}),
        "/gone": (404, {}),
    }
    addresses = []

    def answer(request):
        addresses.append(str(request.url))
        if request.url.path not in replies:
            raise httpx.ConnectError("no route")
        status, headers = replies[request.url.path]
        return httpx.Response(status, headers=headers, stream=httpx.ByteStream(PROMPTS))

    monkeypatch.setattr(download, "client", lambda: httpx.Client(transport=httpx.MockTransport(answer)))
    return addresses


def test_an_https_url_is_fetched_and_its_secrets_are_not_shown(run, asked):
    url = "https://me:hush@data.test/moved?token=hush"
    output = run("import", url).output + run("import", url, "--verbose").output
    assert "https://data.test/moved" in output
    assert "hush" not in output
    assert held("prompts", "prompt_id") == ["p1"]


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("http://data.test/p.csv", "only https://"),
        ("https://data.test/plain", "not https://"),
        ("https://data.test/loop", "redirects more than"),
        ("https://data.test/page", "is a web page"),
        ("https://data.test/gone", "404 Not Found"),
        ("https://data.test/down", "could not be fetched: no route"),
        ("https://data.test/p.csv", "is over 10 bytes"),
    ],
)
def test_a_url_that_will_not_do(run, asked, monkeypatch, url, message):
    monkeypatch.setattr(limits, "MAX_DOWNLOAD", 10)
    assert message in run("import", url, status=1).stderr
    assert all(address.startswith("https://") for address in asked)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cell.csv", 'prompt_id,tier\np,"' + "line\n" * 30_000 + '"\n', "a cell has more than 100,000 characters"),
        ("line.csv", "prompt_id,tier\n" + "," * 3_000_000, "a line of more than 100,000 characters"),
        ("record.jsonl", json.dumps({"prompt_id": "x" * 900_000}), "a record has more than 100,000 characters"),
        ("deep.json", '[{"a":' + "[" * 101 + "]" * 101 + "}]", "nested more than 100 levels"),
        ("deeper.json", "[" * 90_000, "nested more than 100 levels"),
        ("wide.csv", ",".join(f"c{n}" for n in range(3000)), "more than 2,000 columns"),
        ("name.csv", f"prompt_id,tier\n{'p' * 1001},safe", "longer than the 1,000 characters"),
        ("number.json", '[{"prompt_id": ' + "9" * 9000 + "}]", "a number is too large"),
        ("bomb.csv.gz", gzip.compress(PROMPTS + b"\n" * 9_000_000), "unpacks to more than 4 MB"),
    ],
    ids=lambda value: value[:16] if isinstance(value, str) else "",
)
def test_limits(run, monkeypatch, name, content, message):
    monkeypatch.setattr(limits, "MAX_CELL", 100_000)
    monkeypatch.setattr(limits, "UNPACKED_FLOOR", 4_000_000)
    assert message in run("import", write(name, content), status=1).stderr


def test_a_record_or_row_of_millions_of_empty_values_is_refused(run):
    files = write("lists.jsonl", '{"a": {"b": [' + "[]," * 2_000_000), write("commas.csv", PROMPTS + b"," * 99_999)
    message = run("import", *files, status=1).stderr
    assert "lists.jsonl, line 1: it holds more values than one record may" in message
    assert "commas.csv, line 3: more than 2,000 columns" in message


def test_zip_and_parquet_files_that_unpack_too_far_are_refused(run, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_FLOOR", 4_000_000)
    with ZipFile("bomb.xlsx", "w", compression=8) as archive:
        archive.writestr("xl/workbook.xml", " " * 9_000_000)
    write("bomb.parquet", [{**KEY, "trial_idx": n, "response_text": "a" * 200_000} for n in range(60)])
    assert run("import", "bomb.xlsx", "bomb.parquet", status=1).stderr.count("unpacks to more than 4 MB") == 2


@pytest.mark.parametrize("suffix", ["json", "jsonl"])
def test_json_is_read_alike_wherever_a_block_ends(run, monkeypatch, suffix):
    file = write(f"r.{suffix}", RECORDS)
    run("import", file)
    for size in (1, 2, 3, 7, 50):
        monkeypatch.setattr(json_stream, "_BLOCK", size)
        assert "nothing new" in run("import", file).stdout
    broken = write("broken.jsonl", Path(write("r.jsonl", RECORDS)).read_text() + "\n{oops}\n")
    assert "broken.jsonl, line 11: this is not valid JSON" in run("import", broken, status=1).stderr


def sample(form):
    if form == "eval":
        with ZipFile("whole.eval", "w", compression=93) as log:
            log.writestr("header.json", '{"status": "success", "eval": {"model": "m", "task": "t"}}')
            message = {"role": "assistant", "content": "A"}
            log.writestr("samples/1.json", json.dumps({"id": "x", "epoch": 1, "input": "Q", "messages": [message]}))
        return Path("whole.eval").read_bytes()
    data = write(f"whole.{form.removesuffix('.gz')}", RECORDS).read_bytes()
    return gzip.compress(data, mtime=0) if form.endswith(".gz") else data


@pytest.mark.parametrize("form", ["csv", "tsv", "json", "jsonl", "csv.gz", "xlsx", "parquet", "eval"])
def test_a_damaged_file_is_refused_by_name_and_leaves_the_study_as_it_was(form):
    """Text has no checksum, so damage that leaves it well formed passes. It must still never crash."""
    whole, dice, db = sample(form), random.Random(1), studies.simple(n=2)
    before, saved, refused = everything(), db.read_bytes(), 0
    for attempt in range(30):
        at = dice.randrange(1, len(whole) - 9)
        cut = attempt % 2 == 0
        file = write(f"damaged.{form}", whole[:at] if cut else whole[:at] + dice.randbytes(8) + whole[at + 8 :])
        try:
            import_files(db, [file])
        except ReviewError as error:
            refused += 1
            assert file.name in str(error)
            assert everything() == before
        else:
            assert not cut or form in ("csv", "tsv", "jsonl")
            db.write_bytes(saved)
    assert refused >= 15
