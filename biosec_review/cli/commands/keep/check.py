from pathlib import Path

import click

from biosec_review.cli.common import ProgressLine, db_option, json_option, say, show_json
from biosec_review.errors import StudyError
from biosec_review.study import hints
from biosec_review.study.exchange.verify import problems
from biosec_review.study.storage.lost_labels import log_warnings, unmerged_rescues
from biosec_review.study.storage.opening import open_study
from biosec_review.text import one_line


@click.command("check")
@json_option
@db_option
def command(as_json: bool, db: Path) -> None:
    """Verify every page, text and label of the study."""
    warnings = log_warnings(db)
    for warning in warnings:
        say(f"Warning: {warning}")
    with open_study(db, verify=False) as study, ProgressLine() as progress:
        damage = problems(study, progress)
        missing = [] if damage else unmerged_rescues(study)
    if as_json:
        show_json({"ok": not (damage or missing), "problems": damage + missing, "warnings": warnings})
    if damage:
        raise StudyError("\n  ".join([f"{db} is not sound. {hints.RESTORE}.", *damage]))
    if missing:
        raise StudyError("\n  ".join([f"{db} is undamaged, but labels are missing from it.", *missing]))
    if not as_json:
        verdict = "is undamaged, but may lack its latest labels" if warnings else "is sound"
        click.echo(one_line(f"{db} {verdict}."))
