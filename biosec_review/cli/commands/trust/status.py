from dataclasses import replace
from pathlib import Path

import click

from biosec_review.analysis.next_step import agenda
from biosec_review.analysis.standing import read_standing
from biosec_review.cli.common import db_option, json_option, show, show_json
from biosec_review.operations.status import full_status
from biosec_review.output.pages.start.next_commands import next_commands
from biosec_review.output.pages.status import status_blocks
from biosec_review.output.views.json.status import status_json
from biosec_review.study.storage.opening import open_study


@click.command("status")
@json_option
@db_option
def command(as_json: bool, db: Path) -> None:
    """Show where the study stands, what to do next, and each rater's progress."""
    with open_study(db) as study:
        full = full_status(study)
        if as_json:
            show_json(status_json(full.status) | {"finding": full.finding or None})
        else:
            standing = replace(read_standing(study), pace=full.pace)
            steps = next_commands(agenda(standing, full.status.checks, full.outlook), db)
            show(status_blocks(full.status, full.finding, steps))
