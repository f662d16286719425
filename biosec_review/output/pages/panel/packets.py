"""What is said of a packet that is written, out or released."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from biosec_review.figures import whole
from biosec_review.output.model import AppAction, Finding, Note, Table, tabulate
from biosec_review.study import hints
from biosec_review.study.exchange.packets import Written
from biosec_review.study.work.queues import PICKED
from biosec_review.text import count


def written_notes(
    written: Written, output: Path, rater: str, db: Path, *, is_page: bool, has_examples: bool, left_out: int
) -> list[Note]:
    """`left_out` counts the picked cases that the rater could not be given."""
    source = "that you picked" if written.queue == PICKED else f"of the {written.queue} queue"
    notes: list[Note] = [f"Wrote {count(written.cases, 'case')} {source} to {output}, reserved for {rater}."]
    if left_out > 0:
        notes.append(
            f"The packet leaves out {count(left_out, 'other case')} of the list. Each has no text to label, repeats "
            f"another's text, is adjudicated, belongs to an audit, or has come to {rater} already."
        )
    if written.queue == PICKED:
        notes.append("These labels will be recorded as given on picked cases, so none passes for a random sample.")
    if written.spot_checks:
        notes.append(f"It also has {count(written.spot_checks, 'spot check')}: unmarked cases with a known ruling.")
    if written.practice:
        (lessons, *later), needed, required = written.practice
        gate = f", of which {needed} must be right to go on" if required else ""
        notes.append(f"It opens with {count(len(lessons), 'practice case')}{gate}.")
        if later:
            notes.append(f"It has other practice cases for a second try. Both sets now count as seen by {rater}.")
    examples, name = " and the worked examples" * has_examples, shlex.quote(output.name)
    return [
        *notes,
        f"It holds prompts and responses{examples}, unencrypted, so send it as you would send those.",
        "They open it in a browser, and send back the file that Download labels saves."
        if is_page
        else f"They run:  biosec-review review --db {name}",
        Finding(
            "",
            f"You run:   biosec-review merge {'labels-*.json' if is_page else name}{hints.db_flag(db)}",
            action=AppAction("merge", words="Merge the file when it comes back."),
        ),
    ]


def released_sentence(cases: int) -> str:
    return f"Released {count(cases, 'case')} for other raters. The packet's labels can still be merged."


def packets_out(packets: Sequence[Mapping[str, Any]], notes: Sequence[Note] = ()) -> Table:
    return tabulate(
        "packets",
        [packet for packet in packets if packet["state"] == "out"],
        lambda packet: {
            "Packet out": packet["id"],
            "Rater": packet["rater"],
            "Queue": packet["queue"],
            "Cases": whole(packet["size"]),
            "Written": packet["created"][:10],
        },
        action=lambda packet: AppAction("packet_out", (packet["id"],)),
        notes=notes,
    )
