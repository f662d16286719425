"""Joining histories of labels. The result is their union, so the order of the files is of no account."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from biosec_review.errors import AdvisedError
from biosec_review.study.exchange.copies.outcome import LabelChanges
from biosec_review.study.records import events, label_history
from biosec_review.study.records.identity import Key
from biosec_review.study.records.label_rules import Label
from biosec_review.study.storage.database import Study
from biosec_review.text import count

Event = Mapping[str, Any]


class Histories:
    """The study's history, with that of each file added so far."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._added: set[str] = set()
        self._brought: dict[tuple[int, str], list[Event]] = defaultdict(list)
        """By case and seat, the new events of the files so far."""

    def add(self, theirs: Iterable[tuple[int, Event]], changes: LabelChanges) -> Iterator[tuple[int, Event]]:
        """Of one file's events, each with its case, give the new ones. At the end, count what they do to the labels."""
        their_seats: dict[tuple[int, str], list[Event]] = defaultdict(list)
        for case_id, event in theirs:
            seat = case_id, events.ADJUDICATION if event["adjudicated"] else event["rater"]
            their_seats[seat].append(dict.fromkeys(events.EVENT_COLUMNS) | dict(event))
            uuid = event["uuid"]
            if uuid not in self._added and not self._study.value("SELECT 1 FROM events WHERE uuid = ?", [uuid]):
                self._added.add(uuid)
                changes.events += 1
                yield case_id, event
        for seat, history in their_seats.items():
            self._compare(seat, history, changes)

    def _compare(self, seat: tuple[int, str], theirs: list[Event], changes: LabelChanges) -> None:
        ours = [*label_history.of_seat(self._study, *seat), *self._brought[seat]]
        known = {event["uuid"] for event in ours}
        new = [event for event in theirs if event["uuid"] not in known]
        self._brought[seat] += new
        their_label, before, after = _label(theirs), _label(ours), _label([*ours, *new])
        if _said(after) == _said(before):
            changes.kept += bool(their_label.compliance) and _said(their_label) != _said(after)
        elif before.compliance:
            changes.changed += 1
        else:
            changes.new += bool(after.compliance)
        if after.compliance and after != before:
            changes.older += after.codebook_version < self._study.codebook.version


def _label(history: Iterable[label_history.Event]) -> Label:
    in_order = sorted(history, key=lambda event: (event["clock"], event["uuid"]))
    return label_history.outcome(label_history.standing(in_order))


def _said(label: Label) -> Label:
    """Without the circumstances in which it was said."""
    return replace(label, queue=None, votes_shown=False, codebook_version=0, skipped=False)


def refuse_changed_text(source: str, changed: list[Key]) -> None:
    if changed:
        raise AdvisedError(
            f"{source}: the text of {count(len(changed), 'case')} no longer matches the study's (the first is "
            f"{changed[0]}).",
            in_shell="With --keep-stale the other labels count, and these are kept as stale.",
            in_app="Merge again and choose to keep their labels as stale. The other labels then count.",
        )
