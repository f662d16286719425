"""Packets: one rater's cases as a small, blind study of its own."""

import uuid
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from biosec_review.errors import ReviewError, StudyError
from biosec_review.files import check_output
from biosec_review.prompts.codebook import ROLES, Codebook, Role
from biosec_review.study import codebooks, events, holds, totals
from biosec_review.study.cases import KEYED_CASES
from biosec_review.study.ceilings import ENDING
from biosec_review.study.contents import EVENTS_WITH_CASES, PORTABLE_EVENT
from biosec_review.study.database import Study, now
from biosec_review.study.endings import Ending
from biosec_review.study.identity import case_name
from biosec_review.study.leftovers import refuse_leftover_log
from biosec_review.study.looks import IN_OWN_PACKET
from biosec_review.study.opening import blank_study, new_database
from biosec_review.study.queues import Queue, Scope, unanswered
from biosec_review.text import one_line

HIDDEN = "hidden"


Row = Mapping[str, object]


def write_packet(
    study: Study, path: Path, rater: str, scope: Scope, size: int, as_text: Callable[[Study], str] | None = None
) -> int:
    """Write up to `size` of the cases that a rater is to label or finish, and reserve them. Gives their number.

    The file is the packet's database, or what `as_text` makes of that.
    """
    study.refuse_packet()
    check_output(path)
    refuse_leftover_log(path)
    owner = holds.new_owner()
    queue = Queue(study, scope, rater, owner)
    # An ordinary hold until the file is whole, so that a crash reserves nothing for good.
    with study.writing():
        holds.release_abandoned(study)
        to_finish = f"c.reviewable AND {queue.own(unanswered(study.codebook))} AND NOT {IN_OWN_PACKET}"
        case_ids = [case_id for _, case_id in queue.page(f"({queue.open} OR {to_finish})", limit=size)]
        holds.hold(study, owner, rater, case_ids)
    if not case_ids:
        raise ReviewError(
            f"the {scope.queue} queue has no open case for {one_line(rater)}: each is labelled, reserved or without "
            "text. See `biosec-review status`."
        )
    record = {"id": uuid.uuid4().hex[:8], "rater": rater, "queue": scope.queue, "size": len(case_ids)}
    record |= {"created": now(), "state": "out"}
    try:
        with new_database(path) as scratch:
            with blank_study(scratch, path, identity=study.uuid) as packet, study.reading():
                declare(packet, record, events.clock(study))
                _fill(study, packet, rater, case_ids)
                text = as_text and as_text(packet)
            if text:
                scratch.write_bytes(text.encode())
        with study.writing():
            study.insert("packets", record)
            study.execute("UPDATE holds SET owner = ?, expires = NULL WHERE owner = ?", [record["id"], owner])
    finally:
        with suppress(StudyError):
            holds.release(study, owner)
    return len(case_ids)


def declare(packet: Study, record: Row, clock: int) -> None:
    """Make a blank study a packet, whose labels come after `clock`."""
    packet.insert("configs", {"id": 1, "model": HIDDEN, "harness": ""})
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


def _fill(study: Study, packet: Study, rater: str, case_ids: list[int]) -> None:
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
            packet.insert("event_rows", dict(event))
    totals.add(packet, totals.count(packet))
    packet.execute("UPDATE study SET last_text = (SELECT max(id) FROM texts)")


def _copy_text(
    study: Study, packet: Study, text_id: int | None, digest: int | None, case_id: int | None
) -> dict[str, object]:
    for turns, body in study.tuples("SELECT turns, body FROM texts WHERE id = ?", [text_id]).fetchall():
        copy = packet.execute("INSERT INTO texts VALUES (NULL, ?, ?, ?)", [case_id, turns, body])
        return {"text_id": copy.lastrowid, "text_hash": digest, "first_hash": digest}
    return {}


def close_packet(study: Study, packet_id: str, state: str) -> None:
    with study.writing():
        holds.release(study, packet_id)
        study.execute("UPDATE packets SET state = ? WHERE id = ?", [state, packet_id])


def release_packets(study: Study, which: str) -> int:
    """Free the cases of a packet, or of all of a rater's. Its labels can still be merged. Gives the number of cases."""
    study.refuse_packet()
    with study.writing():
        found = study.tuples(
            "SELECT id, size FROM packets WHERE state = 'out' AND ? IN (id, rater)", [which]
        ).fetchall()
        if not found:
            raise ReviewError(f"no packet is out with the id or rater '{one_line(which)}'. See `biosec-review status`.")
        for packet_id, _ in found:
            close_packet(study, packet_id, "released")
    return sum(size for _, size in found)
