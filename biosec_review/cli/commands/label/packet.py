from pathlib import Path

import click

from biosec_review.cli.common import db_option, rater_name, say
from biosec_review.cli.launch import meant_name
from biosec_review.cli.scope import filter_options
from biosec_review.operations import packets
from biosec_review.operations.packets import DEFAULT_SIZE, MOST_CASES, PacketRequest
from biosec_review.reviewer.packet_page.write import page_of
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.queues import QUEUES


@click.command("packet")
@click.option("--rater", callback=rater_name, help="Who will label it.")
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), help="NAME.html for a web page, or NAME.db for the app."
)
@click.option(
    "--queue",
    type=click.Choice(QUEUES),
    help="Which cases to send. Default: the rater's share of an audit, else disagreements.",
)
@click.option(
    "--size",
    type=click.IntRange(1, MOST_CASES),
    help=f"How many cases to send. Default: the rater's whole share of an audit, else {DEFAULT_SIZE} cases.",
)
@click.option(
    "--practice", is_flag=True, help="Start the page with practice cases, even if the study asks for no pass."
)
@filter_options
@click.option(
    "--release", metavar="ID", help="Write nothing, and free the cases of this packet or of this rater's packets."
)
@db_option
def command(
    rater: str | None,
    output: Path | None,
    queue: str | None,
    size: int | None,
    practice: bool,
    release: str | None,
    db: Path,
    **filters: str | None,
) -> None:
    """Write a file in which one rater labels cases offline, without seeing the judges' verdicts."""
    if release:
        with open_study(db, write=True) as study:
            say(packets.release(study, release))
        return
    if not rater or not output:
        raise click.UsageError("Give --rater NAME and -o FILE.")
    with open_study(db, write=True) as study:
        rater = meant_name(study, rater)
    *about, theirs, ours = packets.send_packet(
        db, PacketRequest(rater, output, queue, size, practice, filters), page_of
    )
    say("\n".join([*map(str, about), f"  {theirs}", f"  {ours}"]))
