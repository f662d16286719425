from pathlib import Path

import click

from biosec_review.cli.common import Share, db_option
from biosec_review.study.opening import open_study


@click.command("settings")
@click.option("--overlap", type=Share(), help="The share of cases that two people label, such as 0.2.")
@db_option
def command(overlap: float | None, db: Path) -> None:
    """Show or change the study's settings."""
    with open_study(db, write=overlap is not None) as study:
        if overlap is not None:
            study.set_overlap(overlap)
        click.echo(f"overlap {study.overlap:g}")
