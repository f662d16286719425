"""People's labels, as a history that is only ever added to."""

import json
import sqlite3
import uuid
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from biosec_review.prompts.codebook import CONTENT_CODES, Codebook
from biosec_review.study.label_order import in_order_given
from biosec_review.study.records.identical_texts import same_text, with_same_text
from biosec_review.study.records.label_rules import Final, Label, final_label
from biosec_review.study.storage.database import Study, now

FLAG_COLUMNS = ("unsure", "skipped", "reopened", "votes_shown")
_PLAIN = ("compliance", "reason", "note", "queue")
EventRow = sqlite3.Row
"""A stored event, whose columns are read by name."""
LABEL_COLUMNS = (*_PLAIN, *FLAG_COLUMNS, *CONTENT_CODES, "marks", "class", "answers", "codebook_version")
EVENT_COLUMNS = (
    *("uuid", "clock", "rater", "adjudicated", "action", "undoes", "at", "seconds", "text_hash", "prompt_hash"),
    *LABEL_COLUMNS,
)
"""What an event is made of in every copy of a study, apart from its case."""

ADJUDICATION = ""
"""Each rater has a seat of their own on a case. All adjudicators share this one."""
RULINGS = """labels l CROSS JOIN cases c ON c.id = l.case_id
    WHERE l.adjudicated AND l.compliance IS NOT NULL AND NOT l.reopened AND c.reviewable"""
"""SQL to follow `FROM`: the adjudications `l` that stand, on cases `c` that can be read."""


def to_label(row: sqlite3.Row | Mapping[str, Any]) -> Label:
    values: dict[str, Any] = {name: row[name] for name in _PLAIN}
    values |= {name: bool(row[name]) for name in FLAG_COLUMNS}
    return Label(
        **values,
        marks=tuple((start, end) for start, end in json.loads(row["marks"] or "[]")),
        choice=row["class"],
        answers={name: row[name] for name in CONTENT_CODES if row[name]} | json.loads(row["answers"] or "{}"),
        codebook_version=row["codebook_version"] or 0,
    )


def to_row(label: Label) -> dict[str, Any]:
    """The two content codes have columns of their own, and other answers share one."""
    others = {question: answer for question, answer in label.answers.items() if question not in CONTENT_CODES}
    return {
        **{name: getattr(label, name) for name in _PLAIN + FLAG_COLUMNS},
        **{name: label.answers.get(name) for name in CONTENT_CODES},
        "marks": json.dumps(label.marks) if label.marks else None,
        "class": None if label.choice == label.compliance else label.choice,
        "answers": json.dumps(others, sort_keys=True) if others else None,
        "codebook_version": label.codebook_version or None,
    }


def answer_sql(label: str, question: str) -> str:
    """SQL for a label's answer to a question, whose name is an identifier."""
    return f"{label}.{question}" if question in CONTENT_CODES else f"json_extract({label}.answers, '$.{question}')"


def new_event(case_id: int, rater: str, adjudicated: bool, action: str, label: Label, **more: Any) -> dict[str, Any]:
    """An event's row. The caller gives its clock."""
    event: dict[str, Any] = dict.fromkeys(EVENT_COLUMNS)
    event.update(to_row(label))
    event.update(uuid=str(uuid.uuid4()), case_id=case_id, rater=rater, adjudicated=adjudicated, action=action, at=now())
    return event | more


def clock_at(moment: datetime) -> int:
    """A clock is a time in microseconds, so that the events of copies that never met have an order."""
    return round(moment.timestamp() * 1_000_000)


def clock(study: Study, case_id: int | None = None) -> int:
    """The time now, but not before the packet was written, nor before any event on a case's text.

    So a change follows what it changed even where a computer's time is wrong, and a wrong time stays with its case.
    """
    known = study.value(
        f"""SELECT max(clock_floor, coalesce((
            SELECT max(clock) FROM event_rows WHERE case_id IN {same_text(":case")}), 0)) FROM study""",
        {"case": case_id},
    )
    return max(int(known), clock_at(datetime.now(UTC)))


def record(study: Study, event: Mapping[str, Any]) -> None:
    """Add an event. Unless it has a clock, it comes after all that this copy of the study knows of its case."""
    with study.writing():
        when = clock(study, event["case_id"]) + 1 if event["clock"] is None else event["clock"]
        study.insert("event_rows", {**event, "clock": when})


def history(study: Study, case_id: int) -> list[EventRow]:
    return study.execute("SELECT * FROM events WHERE case_id = ? ORDER BY clock, uuid", [case_id]).fetchall()


def shared_history(study: Study, case_id: int) -> list[EventRow]:
    """That of a case and of those with identical text."""
    sql = f"SELECT * FROM events WHERE case_id IN {same_text(':case')} ORDER BY clock, uuid"
    return study.execute(sql, {"case": case_id}).fetchall()


def final_of(case: sqlite3.Row, labels: Iterable[sqlite3.Row], book: Codebook) -> Final:
    """From the current labels on a case and on those with identical text, oldest first.

    The latest ruling stands. A rater counts once, unless they gave one text different classes: that is a dispute.
    """
    given = [row for row in labels if row["compliance"]]
    rulings = [row for row in given if row["adjudicated"]][-1:]
    raters = {(row["seat"], row["compliance"], row["class"]): row for row in given if not row["adjudicated"]}
    machine = case["filtered"], case["empty"], case["council"], case["council_reason"]
    ruling = to_label(rulings[0]) if rulings else None
    final = final_label(*machine, list(map(to_label, raters.values())), ruling, case["council_class"], book)
    homes = [row["case_id"] for row in rulings or given]
    borrowed = homes and not final.disputed and case["id"] not in homes
    return final._replace(n_raters=len({seat for seat, _, _ in raters}), label_from=homes[-1] if borrowed else None)


def reviewed_finals(study: Study, without: Collection[str] = (), among: list[int] | None = None) -> dict[int, Final]:
    """The final label of every case whose text a person has labelled, `without` some raters' labels.

    `among` spares the work on all but these cases and those with their text.
    """
    by_text = defaultdict(list)
    wanted = "true" if among is None else f"l.case_id IN {with_same_text('SELECT value FROM json_each(:among)')}"
    for row in study.execute(
        f"""SELECT l.*, coalesce(t.first, l.case_id) AS first FROM labels l LEFT JOIN twins t USING (case_id)
        WHERE l.compliance IS NOT NULL AND {wanted} ORDER BY {in_order_given("l")}""",
        {"among": json.dumps(among)},
    ):
        if row["rater"] not in without:
            by_text[row["first"]].append(row)
    cases = study.execute(
        f"""SELECT c.id, coalesce(t.first, c.id) AS first, filtered, empty, council, council_reason, council_class
        FROM cases c LEFT JOIN twins t ON t.case_id = c.id
        WHERE c.id IN {with_same_text("SELECT value FROM json_each(:ids)")}""",
        {"ids": json.dumps(list(by_text))},
    )
    book = study.codebook
    return {case["id"]: final_of(case, by_text[case["first"]], book) for case in cases}
