import shlex
from pathlib import Path

import click

from biosec_review.cli.common import db_option, rater_name, say
from biosec_review.cli.launch import meant_name
from biosec_review.cli.scope import checked_scope, filter_options
from biosec_review.errors import ReviewError
from biosec_review.reviewer.packet_page.write import page_of
from biosec_review.study import hints
from biosec_review.study.exchange.packets import Page, Written, release_packets, write_packet
from biosec_review.study.records.raters import refuse_excluded
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.queues import QUEUES, Queue, Scope
from biosec_review.study.work.rounds import awaits_round
from biosec_review.text import count, one_line

DEFAULT_SIZE = 100
PAGE_ENDINGS = (".html", ".htm")
DATABASE_ENDINGS = (".db", ".db3", ".sqlite", ".sqlite3", ".packet", ".pkt", ".study", ".dat", ".bin")


@click.command("packet")
@click.option("--rater", callback=rater_name, help="Who will label it.")
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), help="NAME.html for a web page, or NAME.db for the app."
)
@click.option("--queue", type=click.Choice(QUEUES), help="Default: the rater's unfinished plan, else disagreements.")
@click.option("--size", type=click.IntRange(1, 100_000), help=f"Default: the whole plan, else {DEFAULT_SIZE} cases.")
@click.option("--practice", is_flag=True, help="Open the page with practice, as a study that asks for a pass does.")
@filter_options
@click.option("--release", metavar="ID", help="Free the cases of this packet, or of this rater's packets, instead.")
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
    """Write one rater's cases to a blind file for work offline."""
    if release:
        with open_study(db, write=True) as study:
            say(f"Released {count(release_packets(study, release), 'case')}. The labels can still be merged.")
        return
    if not rater or not output:
        raise click.UsageError("Give --rater NAME and -o FILE.")
    page = Page(page_of, practice) if _is_page(output) else None
    if practice and not page:
        raise ReviewError("only a web page opens with practice. Name it NAME.html, or use `biosec-review train`.")
    with open_study(db, write=True) as study:
        rater = meant_name(study, rater)
        refuse_excluded(study, rater)
        plan = Queue(study, Scope("plan"), rater)
        has_share = bool(plan.page(plan.open))
        if queue in (None, "plan") and not has_share and awaits_round(study, rater):
            raise ReviewError(
                f"{one_line(rater)} has no open case in the rounds drawn so far. Merge the packets that are back, then "
                f"draw the next round with {hints.command(db, 'plan', '--next')}."
            )
        queue = queue or ("plan" if has_share else "disagreements")
        scope = checked_scope(study, rater, queue, filters)
        size = size or (100_000 if queue == "plan" else DEFAULT_SIZE)
        written = write_packet(study, output, rater, scope, size, page)
        examples = " and the worked examples" if any(each.case for each in study.codebook.examples) else ""
    name = shlex.quote(output.name)
    theirs, ours = f"They run:  biosec-review review --db {name}", f"You run:   biosec-review merge {name}"
    if page:
        theirs = "They open it in a browser, and send back the file that Download labels saves."
        ours = "You run:   biosec-review merge labels-*.json"
    say(
        f"Wrote {count(written.cases, 'case')} of the {queue} queue to {output}, reserved for {rater}.\n"
        f"{_additions(written)}"
        f"It holds prompts and responses{examples}, unencrypted, so send it as you would send those.\n"
        f"  {theirs}\n  {ours}{hints.db_flag(db)}"
    )


def _additions(written: Written) -> str:
    lines = ""
    if written.spot_checks:
        lines += f"It also has {count(written.spot_checks, 'spot check')}, unmarked.\n"
    if written.practice:
        lessons, needed, required = written.practice
        gate = f", of which {needed} must be right to go on" if required else ""
        lines += f"It opens with {count(len(lessons), 'practice case')}{gate}.\n"
    return lines


def _is_page(output: Path) -> bool:
    """Refuse a name that promises another kind of file. One such as `round.2` promises none."""
    ending = output.suffix.lower()
    if ending[1:].isalpha() and ending not in PAGE_ENDINGS + DATABASE_ENDINGS:
        raise ReviewError(
            f"a packet cannot be written as {one_line(ending)}. Name it NAME.html for a web page, or NAME.db for "
            "the app."
        )
    if ending in PAGE_ENDINGS and output.is_file():
        raise ReviewError(f"{output} exists, and may be a packet that is out, so it is kept. Choose another name.")
    return ending in PAGE_ENDINGS
