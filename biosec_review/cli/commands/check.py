from pathlib import Path

import click

from biosec_review.cli.common import ProgressLine, db_option, json_option, show_json
from biosec_review.errors import StudyError
from biosec_review.study.opening import open_study
from biosec_review.study.verify import problems
from biosec_review.text import one_line


@click.command("check")
@json_option
@db_option
def command(as_json: bool, db: Path) -> None:
    """Verify every page, text and label of the study."""
    with open_study(db, verify=False) as study, ProgressLine() as progress:
        found = problems(study, progress)
    if as_json:
        show_json({"ok": not found, "problems": found})
    elif not found:
        click.echo(one_line(f"{db} is sound."))
    if found:
        raise StudyError("\n  ".join([f"{db} is not sound. Keep this file, and restore a backup.", *found]))
