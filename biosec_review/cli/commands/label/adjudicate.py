from pathlib import Path

import click

from biosec_review.cli.common import app_options, db_option
from biosec_review.cli.launch import launch
from biosec_review.cli.scope import filter_options
from biosec_review.study.work.queues import DISPUTES


@click.command("adjudicate")
@app_options
@filter_options
@db_option
def command(rater: str | None, theme: str | None, db: Path, **filters: str | None) -> None:
    """Rule on the cases where people differ or are unsure, with every label and verdict shown."""
    launch(db, rater, theme, DISPUTES, filters)
