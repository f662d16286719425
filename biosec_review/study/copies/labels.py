"""Joining histories of labels. The result is their union, so the order of the files is of no account."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from biosec_review.errors import ReviewError
from biosec_review.study import events
from biosec_review.study.copies.outcome import LabelChanges
from biosec_review.study.database import Study
from biosec_review.study.identity import Key
from biosec_review.study.rules import Label
from biosec_review.text import count

Event = Mapping[str, Any]


class Histories:
    """The study's history, with that of each file added so far."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._added: set[str] = set()
        self._last: dict[tuple[int, str], Event] = {}
        """By case and seat, where a file has brought the last event."""

    def add(self, theirs: Iterable[tuple[int, Event]], changes: LabelChanges) -> Iterator[tuple[int, Event]]:
        """Of one file's events, each with its case, give the new ones. At the end, count what they do to the labels."""
        their_last: dict[tuple[int, str], Event] = {}
        for case_id, event in theirs:
            seat = case_id, events.ADJUDICATION if event["adjudicated"] else event["rater"]
            their_last[seat] = max(event, their_last.get(seat, event), key=_place)
            uuid = event["uuid"]
            if uuid not in self._added and not self._study.value("SELECT 1 FROM events WHERE uuid = ?", [uuid]):
                self._added.add(uuid)
                changes.events += 1
                yield case_id, event
        for seat, event in their_last.items():
            self._compare(seat, event, changes)

    def _compare(self, seat: tuple[int, str], theirs: Event, changes: LabelChanges) -> None:
        last = "SELECT * FROM events WHERE case_id = ? AND seat = ? ORDER BY clock DESC, uuid DESC LIMIT 1"
        ours = self._last.get(seat) or next(map(dict, self._study.execute(last, seat).fetchall()), None)
        their_label, our_label = _said(theirs), _said(ours or {})
        if ours and (ours["uuid"] == theirs["uuid"] or _place(ours) > _place(theirs)):
            changes.kept += bool(their_label.compliance) and their_label != our_label
            return
        self._last[seat] = theirs
        if our_label.compliance:
            changes.changed += their_label != our_label
        else:
            changes.new += bool(their_label.compliance)
        if their_label.compliance:
            changes.older += (theirs.get("codebook_version") or 0) < self._study.codebook.version


def _place(event: Event) -> tuple[int, str]:
    return event["clock"], event["uuid"]


def _said(event: Event) -> Label:
    """Without the circumstances in which it was said."""
    label = events.to_label(dict.fromkeys(events.LABEL_COLUMNS) | dict(event))
    return replace(label, queue=None, votes_shown=False, codebook_version=0, skipped=False)


def refuse_changed_text(source: str, changed: list[Key]) -> None:
    if changed:
        raise ReviewError(
            f"{source}: the text of {count(len(changed), 'case')} no longer matches the study's (the first is "
            f"{changed[0]}). With --keep-stale the other labels count, and these are kept as stale."
        )
