"""People's labels, as a history that is only ever added to."""

import json
import sqlite3
import uuid
from collections.abc import Mapping
from dataclasses import asdict, fields
from itertools import groupby
from typing import Any

from biosec_review.study.database import Study, now
from biosec_review.study.rules import Final, Label, final_label

LABEL_COLUMNS = tuple(field.name for field in fields(Label))
EVENT_COLUMNS = (
    *("uuid", "clock", "rater", "adjudicated", "action", "undoes", "at", "seconds", "text_hash", "prompt_hash"),
    *LABEL_COLUMNS,
)
"""What an event is made of in every copy of a study, apart from its case."""

FLAG_COLUMNS = ("unsure", "skipped", "reopened", "votes_shown")
ADJUDICATION = ""
"""Each rater has a seat of their own on a case. All adjudicators share this one."""


def to_label(row: sqlite3.Row | Mapping[str, Any]) -> Label:
    values = {name: row[name] for name in LABEL_COLUMNS}
    values.update({name: bool(values[name]) for name in FLAG_COLUMNS})
    values["marks"] = tuple((start, end) for start, end in json.loads(values["marks"] or "[]"))
    return Label(**values)


def new_event(case_id: int, rater: str, adjudicated: bool, action: str, label: Label, **more: Any) -> dict[str, Any]:
    """An event's row. The caller gives its clock."""
    event: dict[str, Any] = dict.fromkeys(EVENT_COLUMNS)
    event.update(asdict(label), marks=json.dumps(label.marks) if label.marks else None)
    event.update(uuid=str(uuid.uuid4()), case_id=case_id, rater=rater, adjudicated=adjudicated, action=action, at=now())
    return event | more


def clock(study: Study) -> int:
    return int(study.value("SELECT max(clock_floor, coalesce((SELECT max(clock) FROM event_rows), 0)) FROM study"))


def record(study: Study, event: Mapping[str, Any]) -> None:
    """Add an event after all that this copy of the study knows of."""
    with study.writing():
        study.insert("event_rows", {**event, "clock": clock(study) + 1})


def history(study: Study, case_id: int) -> list[sqlite3.Row]:
    return study.execute("SELECT * FROM events WHERE case_id = ? ORDER BY clock, uuid", [case_id]).fetchall()


def reviewed_finals(study: Study) -> dict[int, Final]:
    """The final label of every case that a person has labelled."""
    rows = study.execute(
        """SELECT l.*, c.filtered, c.empty, c.council, c.council_reason
        FROM labels l CROSS JOIN cases c ON c.id = l.case_id WHERE l.compliance IS NOT NULL ORDER BY l.case_id"""
    )
    finals = {}
    for case_id, group in groupby(rows, lambda row: row["case_id"]):
        seats = {row["seat"]: row for row in group}
        case = next(iter(seats.values()))
        labels = {seat: to_label(row) for seat, row in seats.items()}
        ruling = labels.pop(ADJUDICATION, None)
        finals[case_id] = final_label(
            case["filtered"], case["empty"], case["council"], case["council_reason"], list(labels.values()), ruling
        )
    return finals
