from datetime import datetime
from pathlib import Path

import click

from biosec_review.cli.common import ProgressLine, db_option
from biosec_review.errors import StudyError
from biosec_review.study.exchange.backups import checked_backup
from biosec_review.study.storage.opening import open_study
from biosec_review.text import one_line


@click.command("backup")
@click.argument("file", required=False, type=click.Path(path_type=Path))
@click.option("-o", "--output", type=click.Path(path_type=Path), help="The same as FILE.")
@db_option
def command(file: Path | None, output: Path | None, db: Path) -> None:
    """Copy the study safely while people work in it.

    FILE defaults to the study's name with the date and time, and may be a folder.
    """
    target = file or output or db.parent
    if target.is_dir():
        target /= f"{db.stem}-{datetime.now():%Y%m%d-%H%M%S}{db.suffix}"
    with open_study(db) as study, ProgressLine() as progress:
        found = checked_backup(study, target, progress)
    if found:
        warning = f"{db} is not sound, so neither is its copy, {target}. Keep your earlier backups."
        raise StudyError("\n  ".join([warning, *found]))
    click.echo(one_line(f"Copied {db} to {target}, and checked the copy."))
