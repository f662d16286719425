from pathlib import Path

import click

from biosec_review.cli.common import ProgressLine, db_option, say
from biosec_review.operations.merge import merge
from biosec_review.text import one_line


@click.command("merge")
@click.argument("files", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--keep-stale", is_flag=True, help="Go on where a text has changed. Its labels are kept, but do not count."
)
@db_option
def command(files: tuple[Path, ...], keep_stale: bool, db: Path) -> None:
    """Bring in the labels that raters send back, or all that another copy of the study holds."""
    with ProgressLine() as progress:
        outcome = merge(db, files, keep_stale, progress)
    for headline, details in outcome.files:
        click.echo(one_line(headline))
        for detail in details:
            click.echo(f"  {one_line(str(detail))}")
    if outcome.warning:
        say(f"Warning: {one_line(str(outcome.warning))}")
