import io
import sys
from pathlib import Path
from typing import TextIO

import click

from biosec_review.cli.common import db_option, say
from biosec_review.files import replacing
from biosec_review.output.exports import tables
from biosec_review.output.exports.archive import write_archive
from biosec_review.study.reading import export_tables
from biosec_review.study.records import catalog
from biosec_review.study.storage.opening import open_study
from biosec_review.text import count, visible

TABLES = {
    "final": export_tables.final,
    "labels": export_tables.labels,
    "verdicts": export_tables.verdicts,
    "plan": export_tables.plan,
}
BY_SUFFIX = {".jsonl": "jsonl", ".ndjson": "jsonl", ".parquet": "parquet"}


class _Screen(io.StringIO):
    """Standard output where it is a terminal, which must not obey what a response says."""

    def write(self, text: str) -> int:
        return sys.stdout.write(visible(text))


@click.command("export")
@click.option("--what", type=click.Choice(list(TABLES)), help="The table to write. Default: final.")
@click.option(
    "--format",
    "layout",
    type=click.Choice(["csv", "jsonl", "parquet", "refusalbench"]),
    help="Default: by the name given to -o, else csv.",
)
@click.option("-o", "--output", type=click.Path(path_type=Path), help="Write this file, not standard output.")
@click.option("--with-text", is_flag=True, help="Add prompts, responses and judges' rationales.")
@click.option(
    "--all",
    "folder",
    type=click.Path(path_type=Path),
    metavar="DIR",
    help="Write the whole study, with text and history, for `import DIR` to rebuild.",
)
@click.option("--run", metavar="NAME", help="Only the rows of this run.")
@db_option
def command(
    what: str | None,
    layout: str | None,
    output: Path | None,
    with_text: bool,
    run: str | None,
    folder: Path | None,
    db: Path,
) -> None:
    """Write labels, verdicts or the whole study. No text leaves unless you ask."""
    if folder:
        if what or output or run is not None or layout not in (None, "jsonl"):
            raise click.UsageError("--all writes everything as JSON Lines, and takes no --what, --format, --run or -o.")
        with open_study(db) as study:
            written = write_archive(study, folder)
        held = f"{count(written['responses'], 'response')} and {count(written['events'], 'label event')}"
        say(f"Wrote {held} to {folder}, text included.")
        return
    output = None if output == Path("-") else output
    suffix = output.suffix.lower() if output else ""
    if layout is None and suffix in (".xlsx", ".xls", ".json", ".tsv", ".gz"):
        raise click.UsageError(f"export does not write {suffix} files. Use .csv, .jsonl or .parquet, or give --format.")
    layout = layout or BY_SUFFIX.get(suffix, "csv")
    if layout == "parquet" and not output:
        raise click.UsageError("Parquet needs a file: add -o FILE.")
    if layout == "refusalbench" and what not in (None, "final"):
        raise click.UsageError("RefusalBench's layout holds final labels only.")
    write = tables.write_jsonl if layout == "jsonl" else tables.write_csv
    with open_study(db) as study, study.reading():
        if run is not None:
            catalog.require_run(study, run)
        table = (export_tables.refusalbench if layout == "refusalbench" else TABLES[what or "final"])(
            study, with_text, run
        )
        if not output:
            screen: TextIO = _Screen() if sys.stdout.isatty() else sys.stdout
            write(table, screen)
            sys.stdout.flush()
            return
        with replacing(output) as scratch:
            if layout == "parquet":
                rows = tables.write_parquet(table, scratch)
            else:
                # A byte-order mark makes spreadsheets read accents right, but RefusalBench's own reader trips on it.
                encoding = "utf-8-sig" if layout == "csv" else "utf-8"
                with scratch.open("w", encoding=encoding, newline="") as file:
                    rows = write(table, file)
    say(f"Wrote {count(rows, 'row')} to {output}.")
