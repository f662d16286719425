from pathlib import Path

import click

from biosec_review.cli.common import ProgressLine, db_option, json_option, say, show_json
from biosec_review.operations.upkeep.safety import check_study
from biosec_review.study.storage.lost_labels import log_warnings
from biosec_review.text import one_line


@click.command("check")
@json_option
@db_option
def command(as_json: bool, db: Path) -> None:
    """Check that the study's file, texts and labels are undamaged."""
    warnings = log_warnings(db)
    for warning in warnings:
        say(f"Warning: {warning}")
    with ProgressLine() as progress:
        found = check_study(db, warnings, progress)
    if as_json:
        problems = found.damage + found.missing
        show_json({"ok": not problems, "problems": problems, "warnings": warnings})
    verdict = found.verdict()
    if not as_json:
        click.echo(one_line(verdict))
