"""Writing a table of labels or verdicts, or the whole study."""

from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from biosec_review.errors import AdvisedError, ReviewError
from biosec_review.files import replacing
from biosec_review.output.exports import tables
from biosec_review.output.exports.archive import write_archive
from biosec_review.study.reading import export_tables
from biosec_review.study.records import catalog
from biosec_review.study.storage.database import Study
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.selection import Selection, select
from biosec_review.text import count

TABLES = {
    "final": export_tables.final,
    "labels": export_tables.labels,
    "verdicts": export_tables.verdicts,
    "plan": export_tables.plan,
}
LAYOUTS = ("csv", "jsonl", "parquet", "refusalbench")
_BY_SUFFIX = {".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet"}


@dataclass(frozen=True)
class ExportRequest:
    what: str
    layout: str
    with_text: bool = False
    run: str | None = None
    cases: Selection | None = None


def checked_layout(what: str, layout: str | None, output: Path | None) -> str:
    """Where no layout is asked for, the file's name decides."""
    suffix = output.suffix.lower() if output else ""
    if layout is None and suffix in (".xlsx", ".xls", ".json", ".tsv", ".gz"):
        raise AdvisedError(
            f"export does not write {suffix} files. Use .csv, .jsonl or .parquet,",
            in_shell="or give --format.",
            in_app="or choose a format.",
        )
    layout = layout or _BY_SUFFIX.get(suffix, "csv")
    if layout == "parquet" and not output:
        raise ReviewError("Parquet needs a file: add -o FILE.")
    if layout == "refusalbench" and what != "final":
        raise ReviewError("RefusalBench's layout holds final labels only.")
    return layout


def export_to_stream(db: Path, request: ExportRequest, stream: TextIO) -> None:
    with open_study(db) as study, study.reading():
        _write_text(_table(study, request), request, stream)


def export_to_file(db: Path, request: ExportRequest, output: Path) -> list[str]:
    with open_study(db) as study, study.reading():
        table = _table(study, request)
        with replacing(output) as scratch:
            if request.layout == "parquet":
                rows = tables.write_parquet(table, scratch)
            else:
                # A byte-order mark makes spreadsheets read accents right, but RefusalBench's own reader trips on it.
                encoding = "utf-8-sig" if request.layout == "csv" else "utf-8"
                with scratch.open("w", encoding=encoding, newline="") as file:
                    rows = _write_text(table, request, file)
    return [f"Wrote {count(rows, 'row')} to {output}."]


def export_study(db: Path, folder: Path) -> list[str]:
    with open_study(db) as study:
        written = write_archive(study, folder)
    held = f"{count(written['responses'], 'response')} and {count(written['events'], 'label event')}"
    return [f"Wrote {held} to {folder}, text included."]


def _table(study: Study, request: ExportRequest) -> export_tables.ExportTable:
    if request.run is not None:
        catalog.require_run(study, request.run)
    part = export_tables.StudyPart(request.run, select(study, request.cases, None) if request.cases else None)
    make = export_tables.refusalbench if request.layout == "refusalbench" else TABLES[request.what]
    return make(study, request.with_text, part)


def _write_text(table: export_tables.ExportTable, request: ExportRequest, file: TextIO) -> int:
    return (tables.write_jsonl if request.layout == "jsonl" else tables.write_csv)(table, file)
