"""Turning imported labels into new events. Nothing that is already in the history is touched."""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, islice
from typing import Any

from biosec_review.prompts.codebook import Codebook
from biosec_review.study.intake.names import REPLACE_HINT, Names, difference
from biosec_review.study.intake.records import LABEL_FIELDS, Summary
from biosec_review.study.records import events
from biosec_review.study.records.events import EVENT_COLUMNS
from biosec_review.study.records.label_rules import Label
from biosec_review.study.records.staleness import Fingerprint
from biosec_review.study.storage.database import Study
from biosec_review.text import one_line

Cells = Mapping[str, Any]

_CIRCUMSTANCES = ("queue", "votes_shown", "codebook_version")
"""They say how a label was given, and two labels that differ only in them are the same."""
_EXPORTED = "CREATE TABLE IF NOT EXISTS stage.exported (id INTEGER, seat, at, fields, outcome, PRIMARY KEY (id, seat))"
_OUTCOMES = ("blanks_ignored", "labels_changed_since")


def mark_exported(study: Study, rows: Iterable[tuple[int, str, str]], columns: Sequence[str]) -> None:
    """During an intake, name the labels that come from our own export, each by its case, seat and `labelled_at`.

    Such a row is the whole label, as far as its file has the columns.
    """
    fields = " ".join(name for name in columns if name.isidentifier())
    with study.reading():
        study.execute(_EXPORTED)
        sql = "INSERT OR REPLACE INTO stage.exported VALUES (?, ?, ?, ?, NULL)"
        study.connection.executemany(sql, ((*row, fields) for row in rows))


def export_outcomes(study: Study) -> dict[str, Any]:
    """Once an intake is checked, how many of those rows were not taken at their word, by cause."""
    return {name: study.value("SELECT count(*) FROM stage.exported WHERE outcome = ?", [name]) for name in _OUTCOMES}


def reconcile_labels(names: Names, summary: Summary) -> None:
    study, tally = names.study, summary.labels
    study.execute(_EXPORTED)
    tally.unchanged = study.execute("DELETE FROM new_events WHERE uuid IN (SELECT uuid FROM events)").rowcount
    tally.added = study.value("SELECT count(*) FROM new_events")
    fresh = _events(names, summary)
    while batch := list(islice(fresh, 2000)):
        names.stage.insert("new_events", {name: [e[name] for e in batch] for name in ("case_id", *EVENT_COLUMNS)})


def _events(names: Names, summary: Summary) -> Iterator[dict[str, Any]]:
    study, tally, book = names.study, summary.labels, names.codebook
    questions = [question.name for question in book.own_questions]
    fields = [*(name for name in LABEL_FIELDS if name != "answers"), *questions]
    rows = study.execute(
        """SELECT l.*, CASE WHEN adjudicated THEN '' ELSE rater END AS seat, x.at, x.fields,
        p.text_hash AS present_prompt, c.text_hash AS present_response
        FROM raw_labels l CROSS JOIN new_cases c ON c.id = l.id CROSS JOIN new_prompts p ON p.id = c.prompt
        LEFT JOIN stage.exported x ON x.id = l.id AND x.seat = CASE WHEN adjudicated THEN '' ELSE rater END
        ORDER BY l.id, seat, l.rowid"""
    )
    for (case_id, seat), group in groupby(rows, lambda row: (row["id"], row["seat"])):
        row, given = _collapse(names, [_spread(each, book) for each in group], fields)
        history = events.history(study, case_id)
        own = [_spread(event, book) for event in history if event["seat"] == seat]
        last = own[-1] if own else None
        present, named = Fingerprint(row["present_prompt"], row["present_response"]), _fingerprint(row)
        if named.contradicts(present):
            summary.labels_on_other_text += 1
            if last and not _fingerprint(last).contradicts(present):  # it must not displace a label that counts
                continue
        labelled = Fingerprint(named.prompt or present.prompt, named.response or present.response)
        own = [event for event in own if not _fingerprint(event).contradicts(named)]
        hashes = {"text_hash": labelled.response, "prompt_hash": labelled.prompt}
        whole = {name: None for name in (row["fields"] or "").split() if name in fields and name not in _CIRCUMSTANCES}
        whole |= given
        candidates = _versions(own, row["at"], names.replace)
        if last and row["fields"] and not _states(last, whole):
            if any(_states(event, whole) for event in candidates):
                _record_outcome(study, row, "labels_changed_since")
            elif not names.replace and any(last[name] for name in whole.keys() - given.keys()):
                _record_outcome(study, row, "blanks_ignored")
        given = whole if names.replace else given
        if any(_states(event, given) for event in candidates):
            tally.unchanged += 1
            continue
        kept: dict[str, Any] = {}
        if last and not _fingerprint(last).contradicts(labelled):
            clash = _clash(given, {name: last[name] or None for name in fields})
            if clash and not names.replace:
                _complain(names, row, difference(clash, given[clash], last[clash], "the study"), REPLACE_HINT)
            kept = {name: last[name] for name in (("note", "queue") if clash in ("compliance", "class") else fields)}
        values = dict.fromkeys(events.LABEL_COLUMNS) | kept | given
        values["answers"] = json.dumps({name: values[name] for name in questions if values.get(name)})
        if "codebook_version" not in kept | given:
            values["codebook_version"] = book.version
        label = events.to_label(values)
        if label == Label(codebook_version=label.codebook_version):
            continue
        if last and last["compliance"]:
            tally.changed += 1
        else:
            tally.added += 1
        # Ordered within its case only, so that a label saved in the app while this import runs still comes last.
        clock = 1 + max((event["clock"] for event in history), default=0)
        yield events.new_event(case_id, row["rater"], seat == "", "import", label, clock=clock, **hashes)


def _spread(row: sqlite3.Row, book: Codebook) -> Cells:
    """With a cell for each of the team's questions, and no `class` only where the row names nothing but a rung."""
    cells = dict(row) | {question.name: None for question in book.own_questions}
    cells |= json.loads(row["answers"] or "{}")
    if not row["class"] and any(entry.name == row["compliance"] for entry in book.classes):
        cells["class"] = row["compliance"]
    return cells


def _fingerprint(row: Cells) -> Fingerprint:
    return Fingerprint(row["prompt_hash"], row["text_hash"])


def _versions(own: list[Cells], exported_at: str | None, replace: bool) -> list[Cells]:
    """The versions of a label that make a row old news, even if its rater has changed it in the app since.

    A row that was exported from the label as it now stands can match an earlier version only by an edit.
    """
    if own and replace and own[-1]["action"] == "import":
        return own[-1:]
    if own and own[-1]["at"] == exported_at:
        return [event for event in own if event["at"] == exported_at]
    return own


def _record_outcome(study: Study, row: Cells, outcome: str) -> None:
    study.execute("UPDATE stage.exported SET outcome = ? WHERE id = ? AND seat = ?", [outcome, row["id"], row["seat"]])


def _collapse(names: Names, rows: list[Cells], fields: Sequence[str]) -> tuple[Cells, dict[str, Any]]:
    """What this import says for one seat, and the last row that says it."""
    given: dict[str, Any] = {}
    for earlier, row in zip([rows[0], *rows], rows, strict=False):
        values = {name: row[name] for name in fields if row[name] is not None}
        clash = _clash(values, given)
        same_file = row["source"] == earlier["source"]
        if clash and (same_file or not names.replace):
            other = names.stage.where(earlier["source"], earlier["line"])
            hint = "Keep one of the two." if same_file else REPLACE_HINT
            _complain(names, row, difference(clash, values[clash], given[clash], other), hint)
        if clash == "compliance":
            given.pop("class", None)
        given |= values
    return rows[-1], given


def _clash(new: Mapping[str, Any], old: Mapping[str, Any]) -> str | None:
    """The first field in which they differ. A class goes before all that follows from it."""
    compared = [name for name in ("compliance", "class", *new) if name in new and name not in _CIRCUMSTANCES]
    return next((name for name in compared if old.get(name) not in (None, new[name])), None)


def _states(event: Cells, given: Mapping[str, Any]) -> bool:
    return all((event[name] or None) == (value or None) for name, value in given.items() if name not in _CIRCUMSTANCES)


def _complain(names: Names, row: Cells, change: str, hint: str) -> None:
    who = "adjudication" if row["adjudicated"] else f"rater {one_line(row['rater'], 60)}"
    where = names.stage.where(row["source"], row["line"])
    names.problems.add(f"{where}: {names.key(row['id'])}, {who}: {change}. {hint}")
