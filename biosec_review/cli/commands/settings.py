from pathlib import Path

import click

from biosec_review.cli.common import ProgressLine, Share, db_option
from biosec_review.study import catalog
from biosec_review.study.intake import intake
from biosec_review.study.opening import open_study
from biosec_review.text import one_line


@click.command("settings")
@click.option("--overlap", type=Share(), help="The share of cases that two people label, such as 0.2.")
@click.option("--seat", metavar="JUDGE", multiple=True, help="Count this judge's verdicts as votes of the council.")
@click.option("--unseat", metavar="JUDGE", multiple=True, help="Keep this judge's verdicts, but not as votes.")
@db_option
def command(overlap: float | None, seat: tuple[str, ...], unseat: tuple[str, ...], db: Path) -> None:
    """Show or change the overlap and the council."""
    with open_study(db, write=bool(overlap is not None or seat or unseat)) as study:
        if seat or unseat:
            with ProgressLine() as progress, intake(study, progress=progress) as incoming:
                for judge in (*unseat, *seat):
                    incoming.seat(judge, on_council=judge in seat)
                incoming.commit()
        if overlap is not None:
            study.set_overlap(overlap)
        click.echo(f"overlap: {study.overlap:g}")
        for heading, seated in (("council", True), ("other judges", False)):
            click.echo(one_line(f"{heading}: {', '.join(catalog.judge_list(study, seated)) or 'none'}"))
