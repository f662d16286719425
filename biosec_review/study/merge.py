"""Taking the labels of packets and other study files. A merge is the union of histories, so order is of no account."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from biosec_review.errors import ReviewError
from biosec_review.study import cases, codebooks
from biosec_review.study.cases import KEY, KEYED_CASES
from biosec_review.study.connections import copy_into
from biosec_review.study.contents import EVENTS_WITH_CASES, PORTABLE_EVENT
from biosec_review.study.database import Study
from biosec_review.study.events import EVENT_COLUMNS
from biosec_review.study.identity import Key, case_ids, case_name, text_hash
from biosec_review.study.intake import Intake, Rows, intake
from biosec_review.study.labels_file import as_packet, read_labels, take_practice
from biosec_review.study.opening import new_database, open_study
from biosec_review.study.packets import checks_in, close_packet, keep_unlabelled
from biosec_review.study.practice import Score
from biosec_review.study.spot_checks import CHECK
from biosec_review.study.staleness import Fingerprint
from biosec_review.study.verify import unreadable_events
from biosec_review.text import count, one_line


@dataclass
class Merged:
    file: Path
    packet: str | None
    labels: int = 0
    new_events: int = 0
    changed_text: int = 0
    unlabelled: int = 0
    """Cases of a packet that came back without a label, and were reserved until now."""
    still_out: int = 0
    """The same of a page, whose rater may be working on, so that they stay reserved."""
    older: int = 0
    """New labels that were given under an earlier version of the study's codebook."""
    foreign: int = 0
    """New labels that were given under a codebook that the study never had."""
    copied: bool = False
    """There was no study, so it was made as a copy of this file."""
    practice: list[Score] = field(default_factory=list)
    """Of each attempt at a page's practice, in order."""


def merge_files(db: Path, files: Sequence[Path], keep_stale: bool = False) -> list[Merged]:
    """Merge all the files or none. Where there is no study yet, it starts as a copy of the first that is no packet."""
    if db.exists():
        with open_study(db, write=True) as study:
            return _merge(study, files, keep_stale)
    for file in files:
        if read_labels(file):
            continue
        with open_study(file, upgrade=False) as first:
            if not first.packet:
                with new_database(db) as scratch:
                    copy_into(first.connection, scratch)
                    with open_study(scratch, write=True) as study:
                        results = _merge(study, files, keep_stale)
                results[files.index(file)].copied = True
                return results
    raise ReviewError(f"no study at {db}. A packet holds no model names, so merge it into the study that it came from.")


def _merge(study: Study, files: Sequence[Path], keep_stale: bool) -> list[Merged]:
    results, pages = [], []
    with intake(study) as incoming:
        seen: set[str] = set()
        for file in files:
            labels = read_labels(file)
            with (
                as_packet(study, labels, file) if labels else open_study(file, upgrade=False) as other,
                other.reading(),
            ):
                results.append(_take(study, other, incoming, keep_stale, seen))
            if labels:
                pages.append((results[-1], labels))

        def finish() -> None:
            of_pages = [result for result, _ in pages]
            for result in sorted(results, key=lambda each: each.unlabelled):  # a packet's fullest file speaks for it
                if result.packet and result in of_pages and (left := keep_unlabelled(study, result.packet)):
                    result.unlabelled, result.still_out = 0, left
                elif result.packet and (not close_packet(study, result.packet, "merged") or result in of_pages):
                    result.unlabelled = 0
            for result, labels in pages:
                result.practice = take_practice(study, labels)

        incoming.commit(finish)
    return results


def _take(study: Study, other: Study, incoming: Intake, keep_stale: bool, seen: set[str]) -> Merged:
    packet = other.packet
    if packet and other.uuid != study.uuid:
        raise ReviewError(f"{other.path} is a packet of another study ({other.uuid}, not {study.uuid}). Check --db.")
    owner = study.value("SELECT rater FROM packets WHERE id = ?", [packet["id"]]) if packet else None
    if packet and owner and owner != packet["rater"]:
        raise ReviewError(f"{other.path} has another rater's name, but its packet was written for {one_line(owner)}.")
    if unreadable_events(other):
        raise ReviewError(f"{other.path}: the file is damaged: it has labels that cannot be read.")
    result = Merged(other.path, packet["id"] if packet else None)
    result.labels = other.value("SELECT count(compliance) FROM last_events")
    case_id, changed = case_ids(study.secret), []
    checks = checks_in(study, packet["id"]) if packet else set()
    theirs = other.execute(
        f"""SELECT {KEY}, c.id, p.text_id, p.text_hash, c.text_id, c.text_hash FROM {KEYED_CASES}
        WHERE {"true" if packet else "c.id IN (SELECT case_id FROM events)"}"""
    )
    records: list[dict[str, Any]] = []
    for *their_key, their_id, prompt, prompt_hash, response, response_hash in theirs:
        our_id = their_id if packet else case_id(Key(*their_key))
        key = cases.key_of(study, our_id)
        if key is None:
            name = f"case {case_name(their_id)}" if packet else Key(*their_key)
            raise ReviewError(f"{other.path}: {name} is not in this study. Import its response first.")
        texts = Fingerprint(_hash(other, prompt, prompt_hash), _hash(other, response, response_hash))
        differing = _differing(study, our_id, texts)
        if differing:
            changed.append(key)
        history = other.execute(f"SELECT {PORTABLE_EVENT} FROM {EVENTS_WITH_CASES} AND e.case_id = ?", [their_id])
        for event in history:
            known = event["uuid"] in seen or study.value("SELECT 1 FROM events WHERE uuid = ?", [event["uuid"]])
            if not known:
                seen.add(event["uuid"])
                marked = {"queue": CHECK} if our_id in checks and event["queue"] else {}
                records.append(key._asdict() | dict(event) | marked | (differing if packet else {}))
    for record in _events_without_cases(study, other):
        if record["uuid"] not in seen and not study.value("SELECT 1 FROM events WHERE uuid = ?", [record["uuid"]]):
            seen.add(record["uuid"])
            records.append(record)
    if changed and not keep_stale:
        raise ReviewError(
            f"{other.path}: the text of {count(len(changed), 'case')} no longer matches the study's (the first is "
            f"{changed[0]}). With --keep-stale the other labels count, and these are kept as stale."
        )
    incoming.add(Rows.of("events", str(other.path), records))
    result.new_events, result.changed_text = len(records), len(changed)
    result.older, result.foreign = _under_other_codebooks(study, other, {record["uuid"] for record in records})
    result.unlabelled = max(packet["size"] - result.labels, 0) if packet else 0
    return result


def _under_other_codebooks(study: Study, other: Study, new_events: set[str]) -> tuple[int, int]:
    """Two copies of a study may each have gone on to a version of the same number. A packet makes none of its own."""
    ours = codebooks.versions(study)
    strange = {book.version for book in codebooks.versions(other) if book not in ours and not other.packet}
    labels = other.tuples("SELECT uuid, coalesce(codebook_version, 0) FROM last_events WHERE compliance IS NOT NULL")
    given_under = [version for uuid, version in labels if uuid in new_events]
    latest = study.codebook.version
    older = sum(version < latest and version not in strange for version in given_under)
    return older, sum(version in strange for version in given_under)


def _events_without_cases(study: Study, other: Study) -> Iterator[dict[str, Any]]:
    """A rescue file may have labels and not their responses. Within one study, a case's id is enough."""
    columns = ", ".join(EVENT_COLUMNS)
    alone = f"SELECT case_id, {columns} FROM events e WHERE NOT EXISTS (SELECT 1 FROM cases c WHERE c.id = e.case_id)"
    for case_id, *event in other.tuples(alone):
        key = cases.key_of(study, case_id) if other.uuid == study.uuid else None
        if key is None:
            raise ReviewError(
                f"{other.path} has a label for case {case_name(case_id)}, which is not in this study. Merge it into a "
                "copy of the study that it came from."
            )
        yield key._asdict() | dict(zip(EVENT_COLUMNS, event, strict=True))


def _hash(other: Study, text_id: int | None, stored: int | None) -> int | None:
    """Worked out anew in case the file was edited. A labels file has only the hash."""
    body = cases.text(other, text_id)
    return stored if body is None else text_hash(body)


def _differing(study: Study, case_id: int, theirs: Fingerprint) -> dict[str, int]:
    """The hashes of their texts that are not ours."""
    ours = study.execute(f"SELECT p.text_hash, c.text_hash FROM {KEYED_CASES} WHERE c.id = ?", [case_id]).fetchall()[0]
    return {
        name: digest
        for name, digest, our_digest in zip(("prompt_hash", "text_hash"), theirs, ours, strict=True)
        if digest is not None and digest != our_digest
    }
