import io
import sys
from pathlib import Path

import click

from biosec_review.cli.common import db_option, say
from biosec_review.errors import ReviewError
from biosec_review.operations.export import (
    LAYOUTS,
    TABLES,
    ExportRequest,
    checked_layout,
    export_study,
    export_to_file,
    export_to_stream,
)
from biosec_review.text import visible


class _Screen(io.StringIO):
    """Standard output where it is a terminal, which must not obey what a response says."""

    def write(self, text: str) -> int:
        return sys.stdout.write(visible(text))


@click.command("export")
@click.option("--what", type=click.Choice(list(TABLES)), help="The table to write. Default: final.")
@click.option(
    "--format",
    "layout",
    type=click.Choice(LAYOUTS),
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
        say(*export_study(db, folder))
        return
    what, output = what or "final", None if output == Path("-") else output
    try:
        request = ExportRequest(what, checked_layout(what, layout, output), with_text, run)
    except ReviewError as error:
        raise click.UsageError(str(error)) from error
    if output:
        say(*export_to_file(db, request, output))
    else:
        export_to_stream(db, request, _Screen() if sys.stdout.isatty() else sys.stdout)
        sys.stdout.flush()
