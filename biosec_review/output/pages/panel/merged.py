"""What a merge says of each file."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from biosec_review.output.model import AppAction, Finding, Note
from biosec_review.study import hints
from biosec_review.study.exchange.merge import Merged
from biosec_review.study.work.practice import Score
from biosec_review.text import count


class FileOutcome(NamedTuple):
    headline: str
    details: list[Note]


def file_outcome(merged: Merged, db: Path) -> FileOutcome:
    return FileOutcome(f"Merged {merged.file}, which {_outcome(merged, db)}.", list(_details(merged, db)))


def _outcome(merged: Merged, db: Path) -> str:
    labels, held = merged.carried.labels, f"has {count(merged.labels, 'label')}"
    if merged.copied:
        return f"{held}, into the new study {db}"
    if merged.practice and not merged.labels:
        return "holds practice only"
    kinds = ((labels.new, "new"), (labels.changed, "changed"))
    if parts := [f"{n:,} {words}" for n, words in kinds if n]:
        return f"{held}: {' and '.join(parts)}"
    return f"{held}{', none of them new or changed' if merged.carried.changes_study else ' and brings nothing new'}"


def _details(merged: Merged, db: Path) -> Iterator[Note]:
    labels = merged.carried.labels
    if labels.kept:
        yield f"The study keeps its own, later version of {count(labels.kept, 'label')}."
    if labels.events and not (labels.new or labels.changed):
        yield f"The history gains {count(labels.events, 'entry', 'entries')}, such as notes, flags or earlier choices."
    if labels.changed_text:
        yield f"The text of {count(labels.changed_text, 'case')} has changed. Label such a case again, as it is stale."
    if labels.older:
        yield f"The file has {count(labels.older, 'label')} given under an older version of the codebook."
    if labels.foreign:
        yield f"The file has {count(labels.foreign, 'label')} given under a codebook that is not this study's."
    yield from merged.carried.sentences()
    if merged.carried.diverged:
        command = hints.command(Path("NEW.db"), "merge", merged.file, db)
        yield f"To make a new study that keeps that copy's values instead, run {command}."
    if merged.unlabelled:
        yield f"It has {count(merged.unlabelled, 'case')} with no label, which other raters can now take."
    if merged.still_out:
        command = hints.command(db, "packet", "--release", merged.packet)
        yield Finding(
            f"It has {count(merged.still_out, 'case')} with no label, still reserved for its rater.",
            f"{command} frees them.",
            action=AppAction("packet_out", (merged.packet,), "Free them."),
        )
    if merged.practice:
        yield _practice(merged.practice)


def _practice(attempts: list[Score]) -> str:
    if not attempts[0].asked:
        return "Its practice cannot be scored: this copy of the study is older than the page."
    scores = [
        f"{each.right} of {each.asked} right" if each.answered == each.asked else f"stopped after {each.answered}"
        for each in attempts
    ]
    result = "passed" if any(each.passed for each in attempts) else "did not pass"
    return f"The rater {result} the practice: {', then '.join(scores)}."
