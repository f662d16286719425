"""Writing files to import, and reading back what a study then holds."""

import csv
import json
from pathlib import Path

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from biosec_review.study.storage.opening import open_study
from tests.support.paths import CASES

KEY = {"prompt_id": "p1", "model": "m"}

_CASES = "cases c JOIN prompts p ON p.id = c.prompt JOIN configs f ON f.id = c.config"
_KEY = "p.prompt_id, f.model, f.harness, c.trial_idx"
_QUERIES = {
    "prompts": """SELECT prompt_id, tier, role, subdomain, bundle, attributes, body AS prompt_text, turns
        FROM prompts p LEFT JOIN texts t ON t.id = p.text_id ORDER BY 1""",
    "models": "SELECT * FROM models ORDER BY 1",
    "responses": f"""SELECT {_KEY}, body AS response_text, turns, error, finish_reason, refusal_source, latency_ms,
        filtered, empty, is_refusal, modal_compliance, modal_reason, compliance_agreement, any_parse_failed
        FROM {_CASES} LEFT JOIN texts t ON t.id = c.text_id ORDER BY 1, 2, 3, 4""",
    "verdicts": f"""SELECT {_KEY}, j.name AS judge_id, compliance, reason, reason_raw, failure, rationale
        FROM {_CASES} JOIN verdicts v ON v.id = c.id JOIN judges j ON j.id = v.judge ORDER BY 1, 2, 3, 4, 5""",
    "labels": f"""SELECT {_KEY}, rater, adjudicated, compliance, reason, note, unsure, marks, content_level
        FROM {_CASES} JOIN labels l ON l.case_id = c.id ORDER BY 1, 2, 3, 4, 5, 6""",
}


def held(kind, *names, db="review.db"):
    """A kind's rows, sorted by key: whole, as tuples of the named fields, or as the values of one."""
    with open_study(Path(db)) as study:
        rows = [dict(row) for row in study.execute(_QUERIES[kind])]
    if len(names) == 1:
        return [row[names[0]] for row in rows]
    return [tuple(row[name] for name in names) for row in rows] if names else rows


def everything(db="review.db"):
    return {kind: held(kind, db=db) for kind in _QUERIES}


def endings(run):
    """How each call ended, in the order of the keys."""
    return [json.loads(line)["ending"] for line in run("export", "--format", "jsonl").stdout.splitlines()]


def sample(name):
    """What a JSON or JSON Lines file among the cases holds."""
    path = CASES / name
    return (
        json.loads(path.read_text()) if path.suffix == ".json" else list(map(json.loads, path.read_text().splitlines()))
    )


def write(name, content):
    """Save text or bytes as they are, or a list of records in the format that the suffix names."""
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, str | bytes):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path
    columns = list(dict.fromkeys(column for record in content for column in record))
    rows = [columns, *([record.get(column) for column in columns] for record in content)]
    if path.suffix in (".csv", ".tsv"):
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter="," if path.suffix == ".csv" else "\t").writerows(rows)
    elif path.suffix == ".json":
        path.write_text(json.dumps(content, indent=1))
    elif path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(record) + "\n" for record in content))
    elif path.suffix == ".parquet":
        table = pa.Table.from_pylist([dict(zip(columns, row, strict=True)) for row in rows[1:]])
        pq.write_table(table, path, write_page_checksum=True)
    else:
        workbook(Sheet=rows).save(path)
    return path


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def words(text):
    """Output without its line breaks, which depend on the terminal's width."""
    return " ".join(text.split())
