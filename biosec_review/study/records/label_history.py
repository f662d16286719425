"""What the events of one seat on one case come to, once undoing and work in several copies are allowed for.

An event states the whole label as its copy knew it. A skip or a note from a copy that never saw the rater's choice
thus states no class, and must not erase that choice. A packet's page has the same rules in `labels.js`.
"""

import sqlite3
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from biosec_review.study.records import events
from biosec_review.study.records.journal.versions import bring_back_events
from biosec_review.study.records.label_rules import Label
from biosec_review.study.storage.database import Study

Event = sqlite3.Row | Mapping[str, Any]

HAS_CASE = "EXISTS (SELECT 1 FROM cases c WHERE c.id = case_id)"
"""SQL for whether an event's case is in the study now, and not dropped or taken back."""
_OWN_STEPS = ("label", "skip", "flag", "note")
_ABOUT_THE_CLASS = {"skip": ("skipped",), "mark": ("marks",), "requeue": ("reopened", "skipped")}
"""The fields that an action sets, if the class on which it was taken still stands."""
_AMENDMENTS = ("flag", "note", "reveal", *_ABOUT_THE_CLASS)


def of_seat(study: Study, case_id: int, seat: str) -> list[Event]:
    return [event for event in events.history(study, case_id) if event["seat"] == seat]


def taken_back(past: Sequence[Event], first: str | None) -> list[Event]:
    """What goes when the event with the uuid `first` is undone: that event, and those that depend on it."""
    gone: list[Event] = []
    for event in past:
        if event["uuid"] == first:
            gone.append(event)
        elif gone and event["action"] == "label":
            break
        elif gone and event["action"] not in _OWN_STEPS and (event["action"] != "code" or gone[0]["action"] == "label"):
            gone.append(event)
    return gone


def standing(history: Sequence[Event]) -> list[Event]:
    """Without the events that were undone, those that undid them, and those that only state a label again."""
    past: list[Event] = []
    for event in history:
        if event["undoes"]:
            gone = {each["uuid"] for each in taken_back(past, event["undoes"])}
            past = [each for each in past if each["uuid"] not in gone]
        elif event["action"] != "restore":
            past.append(event)
    return past


def outcome(past: Sequence[Event]) -> Label:
    """The label that standing events leave: the last choice, with the last note and the last flag."""
    label, text = Label(), None
    notes: set[str | None] = {None}
    for event in past:
        stated, action = events.to_label(event), event["action"]
        if text != text_of(event) or action not in ("label", "code", *_AMENDMENTS):
            label = stated
        elif action in ("label", "code"):
            label = replace(stated, note=label.note, unsure=label.unsure)
        elif action == "flag":
            label = replace(label, unsure=stated.unsure)
        elif action in _ABOUT_THE_CLASS and stated.choice == label.choice:
            label = replace(label, **{name: getattr(stated, name) for name in _ABOUT_THE_CLASS[action]})
        if action == "note" or stated.note not in notes:
            label = replace(label, note=stated.note)
        text = text_of(event)
        notes.add(stated.note)
    return label


def text_of(event: Event) -> dict[str, Any]:
    """The hashes of the texts on which an event was made."""
    return {name: event[name] for name in ("text_hash", "prompt_hash")}


def join_copies(study: Study) -> None:
    """Where the events that were just merged leave a seat's last one short of its outcome, state that after them."""
    seats = study.tuples(
        """SELECT DISTINCT case_id, seat FROM events e WHERE born = (SELECT batch FROM study)
        AND EXISTS (SELECT 1 FROM events o WHERE o.case_id = e.case_id AND o.seat = e.seat AND o.seq != e.seq)"""
    ).fetchall()
    for case_id, seat in seats:
        history = of_seat(study, case_id, seat)
        past, last = standing(history), history[-1]
        label = outcome(past)
        if label == events.to_label(last):
            continue
        author = next((event for event in reversed(past) if event["action"] not in _AMENDMENTS), last)
        # Every copy that has these events makes the same one.
        identity = uuid.uuid5(uuid.NAMESPACE_OID, " ".join(event["uuid"] for event in history))
        facts = {"uuid": str(identity), "clock": last["clock"] + 1, "at": last["at"], **text_of((past or history)[-1])}
        event = events.new_event(case_id, author["rater"], bool(last["adjudicated"]), "restore", label, **facts)
        if not bring_back_events(study, [str(identity)]):  # it is part of the merge, and is taken back with that
            events.record(study, event | {"born": study.version()[0]})


def last_undone(study: Study, rater: str) -> list[Event]:
    """The events of the rater's latest undo that has not been redone. Any new action ends what can be redone.

    A redo repeats the events, and so needs no mark of its own.
    """
    latest = study.execute(
        f"""SELECT * FROM events WHERE rater = ? AND action NOT IN ('reveal', 'restore', 'requeue', 'import')
        AND {HAS_CASE} ORDER BY seq DESC LIMIT 1000""",
        [rater],
    ).fetchall()
    undone: list[list[Event]] = []
    for event in reversed(latest):
        if event["undoes"]:
            history = of_seat(study, event["case_id"], event["seat"])
            past = standing(history[: [each["uuid"] for each in history].index(event["uuid"])])
            if gone := [each for each in taken_back(past, event["undoes"]) if each["action"] != "reveal"]:
                undone.append([each for each in gone if each["action"] != "requeue"])
        elif undone and _says(event) == _says(undone[-1][0]):
            rest = undone.pop()[1:]
            undone += [rest] if rest else []
        else:
            undone = []
    return undone[-1] if undone else []


def _says(event: Event) -> tuple[int, str, str, Label]:
    return event["case_id"], event["seat"], event["action"], events.to_label(event)
