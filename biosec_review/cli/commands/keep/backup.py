from pathlib import Path

import click

from biosec_review.cli.common import ProgressLine, db_option
from biosec_review.operations.upkeep.safety import back_up
from biosec_review.text import one_line


@click.command("backup")
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option("-o", "--output", type=click.Path(path_type=Path), help="The same as FILE.")
@db_option
def command(file: Path | None, output: Path | None, db: Path) -> None:
    """Copy the study safely while people work in it.

    FILE defaults to the study's name with the date and time, and may be a folder.
    """
    with ProgressLine() as progress:
        said = back_up(db, file or output or db.parent, progress)
    click.echo(one_line(said))
