"""Writing a packet for a rater, and freeing the cases of one that is out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from biosec_review.errors import AdvisedError, ReviewError
from biosec_review.files import check_output
from biosec_review.operations.scope import checked_scope
from biosec_review.output.model import Note
from biosec_review.output.pages.panel.packets import released_sentence, written_notes
from biosec_review.study import hints
from biosec_review.study.exchange.packets import Page, Practice, release_packets, write_packet
from biosec_review.study.records.raters import known_spelling, refuse_excluded
from biosec_review.study.storage.database import Study
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.queues import Queue, Scope
from biosec_review.study.work.rounds import awaits_round
from biosec_review.study.work.selection import WHOLE_STUDY, Selection, select
from biosec_review.text import one_line

DEFAULT_SIZE, MOST_CASES = 100, 100_000
PAGE_ENDINGS = (".html", ".htm")
DATABASE_ENDINGS = (".db", ".db3", ".sqlite", ".sqlite3", ".packet", ".pkt", ".study", ".dat", ".bin")


@dataclass(frozen=True)
class PacketRequest:
    rater: str
    output: Path
    """Its ending says whether the packet is a web page or a file for the app."""
    queue: str | None = None
    """None for the rater's unfinished share of the audit, or else the disagreements."""
    size: int | None = None
    """None for their whole share or all that were picked, and otherwise `DEFAULT_SIZE`."""
    practice: bool = False
    filters: Mapping[str, str | None] = field(default_factory=dict)
    picked: Selection | None = None
    """Cases to send in place of a queue's."""
    picked_by: str = ""
    """The selection holds what this person's list of it shows."""


def check_request(study: Study, request: PacketRequest) -> None:
    """Refuse what can be seen to be wrong before any case is looked for."""
    output, ending = request.output, request.output.suffix.lower()
    if ending[1:].isalpha() and ending not in PAGE_ENDINGS + DATABASE_ENDINGS:  # `round.2` promises no kind of file
        raise ReviewError(
            f"a packet cannot be written as {one_line(ending)}. Name it NAME.html for a web page, or NAME.db for "
            "the app."
        )
    check_output(output)
    if output.is_file():
        raise ReviewError(f"{output} exists, and may be a packet that is out, so it is kept. Choose another name.")
    if request.practice and not is_page(output):
        raise AdvisedError(
            "only a web page opens with practice.",
            in_shell="Name it NAME.html, or use `biosec-review train`.",
            in_app="Choose a web page, or leave the practice out.",
        )
    rater = known_spelling(study, request.rater)
    refuse_excluded(study, rater)
    if request.picked and rater == known_spelling(study, request.picked_by):
        raise ReviewError(
            "you picked these cases, so your labels would not be blind, as a packet's are taken to be. Name another "
            "rater, or label them from the list."
        )


def is_page(output: Path) -> bool:
    return output.suffix.lower() in PAGE_ENDINGS


def send_packet(db: Path, request: PacketRequest, render_page: Callable[[Study, Practice | None], str]) -> list[Note]:
    """Write the packet and reserve its cases. Says what it holds, and what to do with it."""
    with open_study(db, write=True) as study:
        check_request(study, request)
        rater = known_spelling(study, request.rater)
        page = Page(render_page, request.practice) if is_page(request.output) else None
        if request.picked:
            scope, picked = WHOLE_STUDY, select(study, request.picked, request.picked_by)
        else:
            scope, picked = checked_scope(study, rater, _queue(study, rater, request.queue), request.filters), None
        size = request.size or (MOST_CASES if request.picked or scope.queue == "plan" else DEFAULT_SIZE)
        written = write_packet(study, request.output, rater, scope, size, page, picked)
        return written_notes(
            written,
            request.output,
            rater,
            db,
            is_page=bool(page),
            has_examples=any(each.case for each in study.codebook.examples),
            left_out=min(len(picked or ()), size) - written.cases,
        )


def _queue(study: Study, rater: str, asked: str | None) -> str:
    plan = Queue(study, Scope("plan"), rater)
    has_share = bool(plan.page(plan.open))
    if asked in (None, "plan") and not has_share and awaits_round(study, rater):
        raise AdvisedError(
            f"{one_line(rater)} has no open case in the rounds drawn so far. Merge the packets that are back, then "
            "draw the next round",
            in_shell=f"with {hints.command(study.path, 'plan', '--next')}.",
            in_app="on the audit's screen.",
        )
    return asked or ("plan" if has_share else "disagreements")


def release(study: Study, which: str) -> str:
    """`which` is a packet's id, or a rater's name for all of theirs."""
    return released_sentence(release_packets(study, which))
