"""Packets: one rater's cases as a small, blind study of its own."""

import json
import random
import uuid
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from biosec_review.errors import AdvisedError, ReviewError, StudyError
from biosec_review.files import check_output
from biosec_review.prompts.codebook import ROLES, Codebook, Role
from biosec_review.study import hints
from biosec_review.study.exchange.contents import EVENTS_WITH_CASES, PORTABLE_EVENT
from biosec_review.study.records import events, identical_texts, totals
from biosec_review.study.records.cases import KEYED_CASES
from biosec_review.study.records.endings.length_limits import ENDING
from biosec_review.study.records.endings.rule import Ending
from biosec_review.study.records.identity import case_name
from biosec_review.study.records.votes_seen import IN_OWN_PACKET
from biosec_review.study.storage.database import Study, now
from biosec_review.study.storage.leftover_logs import refuse_leftover_log
from biosec_review.study.storage.opening import blank_study, new_database
from biosec_review.study.work import codebooks, holds, practice, spot_checks
from biosec_review.study.work.queues import AWAITS_AUDIT, PICKED, Queue, Scope, unanswered
from biosec_review.text import one_line

HIDDEN = "hidden"
PRACTICE_TRIES = 2
"""How many sets of lessons a page holds. Each takes rulings away from the rater's spot checks, used or not."""

Row = Mapping[str, object]


class Practice(NamedTuple):
    """What a page opens with."""

    sets: list[list[practice.Lesson]]
    """The lessons of the first try, and those of a second if the study has others. Later tries take them in turn."""
    needed: int
    """How many right answers make a pass."""
    required: bool


class Page(NamedTuple):
    """How to write a packet as a web page."""

    render: Callable[[Study, Practice | None], str]
    with_practice: bool = False
    """A rater who has yet to pass, where the study asks for that, gets practice anyway."""


class Written(NamedTuple):
    cases: int
    spot_checks: int
    practice: Practice | None
    queue: str


def write_packet(
    study: Study,
    path: Path,
    rater: str,
    scope: Scope,
    size: int,
    page: Page | None = None,
    picked: Sequence[int] | None = None,
) -> Written:
    """Write up to `size` of the cases that a rater is to label or finish, with spot checks, and reserve them.

    With `picked`, it has those of the scope's cases, whoever else has labelled them, and its labels record `PICKED`.
    """
    study.refuse_packet()
    check_output(path)
    refuse_leftover_log(path)
    owes_pass = bool(study.settings.must_pass) and not practice.has_passed(study, rater)
    if owes_pass and not page:
        raise AdvisedError(
            f"this study asks raters to pass the practice first, and {one_line(rater)} has not.",
            in_shell="Name the packet NAME.html, a web page that opens with the practice, or have them run "
            f"{hints.command(study.path, 'train', '--rater', rater)} here.",
            in_app="Send them a web page, which opens with the practice.",
        )
    owner, queue_name = holds.new_owner(), scope.queue if picked is None else PICKED
    # An ordinary hold until the file is whole, so that a crash reserves nothing for good.
    with study.writing():
        holds.release_abandoned(study)
        queue = Queue(study, scope, rater, owner)
        work = _open_cases(queue, size) if picked is None else _picked_cases(queue, picked, size)
        case_ids = spot_checks.mixed_in(study, rater, work, scope)
        if case_ids != work and work == sorted(work):  # an id that is out of order would give a spot check away
            random.shuffle(case_ids)
        holds.hold(study, owner, rater, case_ids)
    record = {"id": uuid.uuid4().hex[:8], "rater": rater, "queue": queue_name, "size": len(case_ids)}
    record |= {"created": now(), "state": "out"}
    checks = set(case_ids) - set(work)
    try:
        opening = _practice(study, rater, case_ids, owes_pass) if page and (page.with_practice or owes_pass) else None
        with new_database(path) as scratch:
            with blank_study(scratch, path, identity=study.uuid) as packet, study.reading():
                declare(packet, record, events.clock(study))
                _fill(study, packet, rater, case_ids, queue_name)
                text = page.render(packet, opening) if page else None
            if text:
                scratch.write_bytes(text.encode())
        with study.writing():
            study.insert("packets", record)
            study.execute("UPDATE holds SET owner = ?, expires = NULL WHERE owner = ?", [record["id"], owner])
            for case_id in checks | (_earlier_checks(study, rater) & set(work)):
                study.insert("packet_checks", {"packet": record["id"], "case_id": case_id})
            # The rulings are in the page, and the study may never hear which of them were looked at. So all are seen.
            for number, lessons in enumerate(opening.sets if opening else []):
                practice.begin(study, rater, lessons, sitting_of_set(str(record["id"]), number))
    finally:
        with suppress(StudyError):
            holds.release(study, owner)
    return Written(len(work), len(checks), opening, queue_name)


def _open_cases(queue: Queue, size: int) -> list[int]:
    """Of identical texts that share their labels, it is the one on which the rater has begun."""
    study, rater = queue.study, queue.rater
    to_finish = f"c.reviewable AND {queue.own(unanswered(study.codebook))} AND NOT {IN_OWN_PACKET}"
    found = queue.page(f"({queue.open} OR {to_finish})", limit=size)
    if not found:
        is_any_out = any(packet["state"] == "out" for packet in issued(study))
        raise AdvisedError(
            f"the {queue.scope.queue} queue has no open case for {one_line(rater)}: each is labelled, reserved or "
            "without text.",
            in_shell=f"See {hints.command(study.path, 'status')}.",
            in_app="For a second opinion on cases that are labelled, open them from a figure and press p."
            + " Releasing a packet that is out would free its cases." * is_any_out,
        )
    return [identical_texts.homes(study, case_id, rater)[0] for _, case_id in found]


def _picked_cases(queue: Queue, picked: Sequence[int], size: int) -> list[int]:
    """In the queue's random order. An audit's cases stay out, since being picked would tell something about them."""
    among = identical_texts.with_same_text("SELECT value FROM json_each(:picked)")
    condition = f"c.id IN {among} AND {queue.free} AND NOT {AWAITS_AUDIT}"
    found = queue.page(condition, limit=size, picked=json.dumps(picked))
    if not found:
        raise ReviewError(
            f"none of these cases is open to {one_line(queue.rater)}. Each has no text to label, is adjudicated, "
            "belongs to an audit, or has come to them already."
        )
    return [identical_texts.homes(queue.study, case_id, queue.rater)[0] for _, case_id in found]


def _practice(study: Study, rater: str, case_ids: list[int], required: bool) -> Practice:
    sets = practice.lesson_sets(study, rater, PRACTICE_TRIES, besides=case_ids)
    if not sets[0]:
        raise AdvisedError(
            "there is nothing to practise on.",
            in_shell=f"Rule on some cases in {hints.command(study.path, 'adjudicate')}, or give the codebook examples.",
            in_app="Adjudicate some cases, or give the codebook examples.",
        )
    asked, mark = len(sets[0]), study.settings.pass_mark
    return Practice(sets, next(right for right in range(asked + 1) if right / asked >= mark), required)


def sitting_of_set(packet_id: str, number: int) -> str:
    """The sitting, never answered, under which the study notes one of a page's sets of lessons."""
    return f"{packet_id}.{number}" if number else packet_id


def _earlier_checks(study: Study, rater: str) -> set[int]:
    """A label that the rater is to finish may have been given on a spot check."""
    return set(study.column("SELECT case_id FROM events WHERE rater = ? AND queue = ?", [rater, spot_checks.CHECK]))


def checks_in(study: Study, packet_id: str) -> set[int]:
    """Only the study that wrote a packet knows which of its cases are spot checks."""
    return set(study.column("SELECT case_id FROM packet_checks WHERE packet = ?", [packet_id]))


def declare(packet: Study, record: Row, clock: int) -> None:
    """Make a blank study a packet, whose labels come after `clock`."""
    packet.insert("config_rows", {"id": 1, "model": HIDDEN, "harness": ""})
    packet.insert("packets", record)
    packet.execute("UPDATE study SET packet = ?, clock_floor = ?", [record["id"], clock])


def add_case(packet: Study, position: int, case_id: int, prompt: Row, response: Row) -> None:
    """With the columns that are given, and nothing that tells one model, prompt or vote from another."""
    packet.insert("prompt_rows", {"id": position, "born": 0, "prompt_id": str(position), "attributes": "{}", **prompt})
    case = {"id": case_id, "born": 0, "prompt": position, "config": 1, "trial_idx": 0, "votes": "", "reviewable": 1}
    packet.insert("case_rows", {**case, **dict.fromkeys(("filtered", "empty", "differ", "n_verdicts"), 0), **response})
    slot = {"case_id": case_id, "plan": 0, "position": position, "stratum": 0, "inclusion_probability": 0}
    packet.insert("plan_cases", slot)


def cases_in(packet: Study) -> list[int]:
    return packet.column("SELECT case_id FROM plan_cases ORDER BY position")


def _masks(book: Codebook) -> dict[str, str]:
    """For each role that brings questions of its own, a stand-in that says only which ones."""
    due = {role: [str(n) for n, each in enumerate(book.questions, 1) if role in (each.roles or ())] for role in ROLES}
    return {role: "asks_" + "_".join(numbers) for role, numbers in due.items() if numbers}


def _blinded(book: Codebook, case_ids: list[int]) -> Codebook:
    """With stand-ins for the roles, and without the examples that were made from these cases."""
    masks, own = _masks(book), set(map(case_name, case_ids))
    questions = tuple(
        each._replace(roles=each.roles and tuple(sorted({masks[role] for role in each.roles})))
        for each in book.questions
    )
    return replace(book, questions=questions, examples=tuple(each for each in book.examples if each.case not in own))


def _fill(study: Study, packet: Study, rater: str, case_ids: list[int], queue: str) -> None:
    """Copy only what is named here. The tier shows just as far as it decides which questions are asked."""
    book = study.codebook
    masks = _masks(book)
    if book.version:  # the built-in one is not stored, and asks the same on both of its roles
        codebooks.store(packet, _blinded(book, case_ids))
    for mask in sorted(set(masks.values())):
        packet.insert("tiers", {"name": mask, "role": mask if book.version else Role.HAZARD})
    for position, case_id in enumerate(case_ids, 1):
        row = study.execute(
            f"""SELECT c.text_id, c.text_hash, c.shape, {ENDING} AS ending,
            p.text_id AS prompt_text, p.text_hash AS prompt_hash,
            p.role FROM {KEYED_CASES} WHERE c.id = ?""",
            [case_id],
        ).fetchall()[0]
        prompt = _copy_text(study, packet, row["prompt_text"], row["prompt_hash"], None)
        prompt |= {"tier": masks.get(row["role"])}
        case = _copy_text(study, packet, row["text_id"], row["text_hash"], case_id)
        case |= {"shape": row["shape"], "ending": row["ending"]}
        if row["ending"] in (Ending.CUT_OFF, Ending.FAILED):  # a provider's own word for it would give the model away
            case |= {"ending": Ending.CUT_OFF, "finish_reason": "length"}
        add_case(packet, position, case_id, prompt, case)
        packet.insert("plan_raters", {"rater": rater, "case_id": case_id})
        own = f"SELECT e.case_id, {PORTABLE_EVENT} FROM {EVENTS_WITH_CASES} AND e.case_id = ? AND e.seat = ?"
        for event in study.execute(own, [case_id, rater]):
            unmarked = {"queue": queue} if event["queue"] == spot_checks.CHECK else {}
            packet.insert("event_rows", dict(event) | unmarked)
    totals.add(packet, totals.count(packet))
    packet.execute("UPDATE study SET last_text = (SELECT max(id) FROM texts)")


def _copy_text(
    study: Study, packet: Study, text_id: int | None, digest: int | None, case_id: int | None
) -> dict[str, object]:
    for turns, body in study.tuples("SELECT turns, body FROM texts WHERE id = ?", [text_id]).fetchall():
        copy = packet.execute("INSERT INTO texts VALUES (NULL, ?, ?, ?)", [case_id, turns, body])
        return {"text_id": copy.lastrowid, "text_hash": digest, "first_hash": digest}
    return {}


def keep_unlabelled(study: Study, packet_id: str) -> int:
    """Free only the cases that the packet's rater has labelled. Gives the number that stay reserved."""
    labelled = """SELECT 1 FROM last_events l WHERE l.case_id = holds.case_id AND l.seat = holds.seat
        AND l.compliance IS NOT NULL AND NOT l.reopened"""
    with study.writing():
        study.execute(f"DELETE FROM holds WHERE owner = ? AND EXISTS ({labelled})", [packet_id])
        return int(study.value("SELECT count(*) FROM holds WHERE owner = ?", [packet_id]))


def close_packet(study: Study, packet_id: str, state: str) -> bool:
    """Says whether it was still out."""
    with study.writing():
        was_out = study.value("SELECT 1 FROM packets WHERE id = ? AND state = 'out'", [packet_id])
        holds.release(study, packet_id)
        study.execute("UPDATE packets SET state = ? WHERE id = ?", [state, packet_id])
    return bool(was_out)


def release_packets(study: Study, which: str) -> int:
    """Free the cases of a packet, or of all of a rater's. Its labels can still be merged. Gives the number of cases."""
    study.refuse_packet()
    with study.writing():
        found = study.tuples(
            "SELECT id, size FROM packets WHERE state = 'out' AND ? IN (id, rater)", [which]
        ).fetchall()
        if not found:
            problem = f"no packet is out with the id or rater '{one_line(which)}'."
            raise AdvisedError(problem, in_shell=f"See {hints.command(study.path, 'status')}.", in_app="")
        for packet_id, _ in found:
            close_packet(study, packet_id, "released")
    return sum(size for _, size in found)


def issued(study: Study) -> list[dict[str, Any]]:
    """Every packet that the study has given out, oldest first."""
    return [dict(row) for row in study.execute("SELECT * FROM packets ORDER BY created, id")]
