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
    return FileOutcome(f"{merged.file}: {_outcome(merged, db)}.", list(_details(merged, db)))


def _outcome(merged: Merged, db: Path) -> str:
    labels, held = merged.carried.labels, count(merged.labels, "label")
    if merged.copied:
        return f"{held}, copied to the new study {db}"
    if merged.practice and not merged.labels:
        return "practice only"
    kinds = (
        (labels.new, "new"),
        (labels.changed, "changed"),
        (labels.kept, "kept as the study has them, which is later"),
    )
    parts = [f"{n:,} {words}" for n, words in kinds if n]
    if not merged.carried.changes_study:
        parts.insert(0, "nothing new")
    elif not (labels.new or labels.changed):
        parts.insert(0, "none new or changed")
    return f"{held}, {', '.join(parts)}"


def _details(merged: Merged, db: Path) -> Iterator[Note]:
    labels = merged.carried.labels
    if labels.events and not (labels.new or labels.changed):
        yield f"The history gains {count(labels.events, 'entry', 'entries')}, such as notes, flags or earlier choices."
    if labels.changed_text:
        yield f"Stale, and in need of a new label: {count(labels.changed_text, 'case')} with changed text."
    if labels.older:
        yield f"Among the labels: {labels.older:,} given under an older version of the codebook."
    if labels.foreign:
        yield f"Among the labels: {labels.foreign:,} given under a codebook that is not this study's."
    yield from merged.carried.sentences()
    if merged.carried.diverged:
        command = hints.command(Path("NEW.db"), "merge", merged.file, db)
        yield f"For a new study in which that copy's side stands, run {command}."
    if merged.unlabelled:
        yield f"It has {count(merged.unlabelled, 'case')} not labelled and no longer reserved."
    if merged.still_out:
        command = hints.command(db, "packet", "--release", merged.packet)
        yield Finding(
            f"It has {count(merged.still_out, 'case')} not labelled and still reserved.",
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
    return f"Practice {'passed' if any(each.passed for each in attempts) else 'not passed'}: {', then '.join(scores)}."
