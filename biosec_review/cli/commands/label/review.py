from pathlib import Path

import click

from biosec_review.cli.common import app_options, db_option
from biosec_review.cli.launch import launch
from biosec_review.cli.scope import filter_options
from biosec_review.study.work.queues import QUEUES


@click.command("review")
@app_options
@click.option(
    "--queue",
    type=click.Choice(QUEUES),
    help="Default: your share of an audit or your packet, else where you stopped, else disagreements.",
)
@filter_options
@db_option
def command(rater: str | None, theme: str | None, queue: str | None, db: Path, **filters: str | None) -> None:
    """Label cases in the terminal, without seeing the judges' verdicts."""
    launch(db, rater, theme, queue, filters)
