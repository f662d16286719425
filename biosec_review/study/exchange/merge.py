"""Merging files into a study: packets and their pages bring labels, and another copy of the study brings everything."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from biosec_review.errors import AdvisedError, ReviewError
from biosec_review.study.exchange.contents import EVENTS_WITH_CASES, PORTABLE_EVENT, Contents, Record, contents_of
from biosec_review.study.exchange.copies import Carried, carry
from biosec_review.study.exchange.copies.data import add_records
from biosec_review.study.exchange.copies.history import OtherHistory, key_of
from biosec_review.study.exchange.copies.labels import Histories, refuse_changed_text
from biosec_review.study.exchange.labels_file import as_packet, read_labels, take_practice
from biosec_review.study.exchange.packets import checks_in, close_packet, keep_unlabelled
from biosec_review.study.exchange.verify import EVENTS_WITHOUT_ROWS, unreadable_events
from biosec_review.study.intake import Intake, intake
from biosec_review.study.intake.publish import Progress
from biosec_review.study.records import cases
from biosec_review.study.records.cases import KEYED_CASES
from biosec_review.study.records.identity import Key, case_name
from biosec_review.study.records.journal.amendments import amended
from biosec_review.study.records.journal.entries import Operation
from biosec_review.study.records.label_history import join_copies
from biosec_review.study.records.staleness import Fingerprint
from biosec_review.study.storage.connections import connect_to, copy_into
from biosec_review.study.storage.database import Study
from biosec_review.study.storage.filesystem import content_lock
from biosec_review.study.storage.hashing import text_hash
from biosec_review.study.storage.opening import new_database, open_study
from biosec_review.study.work.practice import Score
from biosec_review.study.work.spot_checks import CHECK
from biosec_review.text import count, listing, one_line


@dataclass(eq=False)
class Merged:
    file: Path
    packet: str | None
    labels: int
    """How many the file has."""
    carried: Carried = field(default_factory=Carried)
    unlabelled: int = 0
    """Cases of a packet that came back without a label, and were reserved until now."""
    still_out: int = 0
    """The same of a page, whose rater may be working on, so that they stay reserved."""
    copied: bool = False
    """There was no study, so it was made as a copy of this file."""
    practice: list[Score] = field(default_factory=list)
    """Of each attempt at a page's practice, in order."""


def merge_files(
    db: Path, files: Sequence[Path], keep_stale: bool = False, progress: Progress = lambda *_: None
) -> list[Merged]:
    """Merge all the files or none. Where there is no study yet, it starts as a copy of the first that is no packet."""
    copies = [file for file in files if _is_copy(file)]
    packets = [file for file in files if file not in copies]

    def merge_into(study: Study, copies: Sequence[Path]) -> list[Merged]:
        """Copies come first, since a packet may have been written by one of them."""
        merged = [_merge_copy(study, file, keep_stale, progress) for file in copies]
        return merged + (_merge_packets(study, packets, keep_stale) if packets else [])

    if not db.exists():
        if not copies:
            raise ReviewError(
                f"no study at {db}. A packet holds no model names, so name the study that it came from with --db."
            )
        with open_study(copies[0], upgrade=False) as first, new_database(db) as scratch:
            copy_into(first.connection, scratch)
            with open_study(scratch, write=True) as study:
                return [Merged(copies[0], None, _count_labels(study), copied=True), *merge_into(study, copies[1:])]
    with open_study(db, write=True) as study:
        if not copies or len(files) == 1:
            return merge_into(study, copies)
        # Each file builds on the one before, so they meet in a private copy, which the study then takes at once.
        with content_lock(db), Study(connect_to(""), db, draft=True) as rehearsal:
            study.connection.backup(rehearsal.connection)
            results = merge_into(rehearsal, copies)
            together = replace(contents_of(rehearsal), name=listing([str(file) for file in files]))
            carry(study, together, progress=progress)
        return results


def _is_copy(file: Path) -> bool:
    if not file.is_file():
        if file.is_dir():
            raise ReviewError(
                f"{file} is a folder. Name the files in it. If it is an exported study, `import` it instead."
            )
        raise ReviewError(f"cannot merge {file}: there is no such file.")
    if read_labels(file):
        return False
    with open_study(file, upgrade=False, verify=False) as other:
        return not other.packet


def _count_labels(study: Study) -> int:
    if unreadable_events(study):
        raise ReviewError(f"{study.path}: the file is damaged: it has labels that cannot be read.")
    return int(study.value("SELECT count(compliance) FROM last_events"))


def _merge_copy(study: Study, file: Path, keep_stale: bool, progress: Progress) -> Merged:
    with open_study(file, upgrade=False) as other, other.reading():
        labels, theirs = _count_labels(other), contents_of(other)
        _refuse_stranger(study, theirs)
        _refuse_unknown_cases(study, other)
        carried, _ = carry(study, theirs, keep_stale=keep_stale, progress=progress)
    return Merged(file, None, labels, carried)


def _refuse_stranger(study: Study, theirs: Contents) -> None:
    """A slip in a name must not pour one study into another."""
    if theirs.uuid == study.uuid or not theirs.configs or not study.value("SELECT EXISTS (SELECT 1 FROM cases)"):
        return
    case_id, first_key = amended(study).case_id, OtherHistory(study, theirs).amended.first_key
    keys = (each for key in map(key_of, theirs.records("responses")) for each in (key, first_key(key)))
    if not any(cases.key_of(study, case_id(key)) for key in keys):
        raise AdvisedError(
            f"{theirs.name} is another study, and has no response in common with this one.",
            in_shell="Check --db. To join the two all the same, write it out with `export --all`, and `import` that "
            "folder.",
            in_app="To join the two all the same, open that one and export the whole study. Then import it here.",
        )


def _refuse_unknown_cases(study: Study, other: Study) -> None:
    """A rescue file may have labels and not their responses. Within one study, a case's id is enough."""
    for case_id in other.column(f"SELECT DISTINCT case_id FROM {EVENTS_WITHOUT_ROWS}"):
        if other.uuid != study.uuid or not cases.last_key_of(study, case_id):
            raise _unknown_case(other, case_id)


def _unknown_case(other: Study, case_id: int) -> ReviewError:
    return ReviewError(
        f"{other.path} has case {case_name(case_id)}, which is not in this study. Merge the copy of the study that it "
        "came from first, or import that case's response again."
    )


def _merge_packets(study: Study, files: Sequence[Path], keep_stale: bool) -> list[Merged]:
    results, pages = [], []
    with intake(study, operation=Operation("merge", [str(file) for file in files])) as incoming:
        histories = Histories(study)
        for file in files:
            labels = read_labels(file)
            with (
                as_packet(study, labels, file) if labels else open_study(file, upgrade=False) as other,
                other.reading(),
            ):
                results.append(_take_packet(study, other, incoming, keep_stale, histories))
            if labels:
                pages.append((results[-1], labels))

        def finish() -> None:
            join_copies(study)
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


def _take_packet(study: Study, other: Study, incoming: Intake, keep_stale: bool, histories: Histories) -> Merged:
    packet = other.packet
    assert packet
    if other.uuid != study.uuid:
        raise AdvisedError(
            f"{other.path} is a packet of another study ({other.uuid}, not {study.uuid}).",
            in_shell="Check --db.",
            in_app="Merge it in the study that it came from.",
        )
    owner = study.value("SELECT rater FROM packets WHERE id = ?", [packet["id"]])
    present = partial(amended(study).present, "rater")
    if owner and owner != present(packet["rater"]):
        raise ReviewError(f"{other.path} has another rater's name, but its packet was written for {one_line(owner)}.")
    result = Merged(other.path, packet["id"], _count_labels(other))
    changed: list[Key] = []
    theirs = _packet_events(study, other, checks_in(study, packet["id"]), changed)
    renamed = ((case_id, event | {"rater": present(event["rater"])}) for case_id, event in theirs)
    records = [dict(event, case_id=case_id) for case_id, event in histories.add(renamed, result.carried.labels)]
    if waiting := {each["case_id"] for each in records if not cases.key_of(study, each["case_id"])}:
        result.carried.left.append(
            f"The labels on {count(len(waiting), 'case')} are kept but do not count, because those cases are dropped "
            "or were taken back. They count once their responses return."
        )
    if not keep_stale:
        refuse_changed_text(str(other.path), changed)
    add_records(incoming, "events", str(other.path), records)
    result.carried.labels.changed_text = len(changed)
    result.unlabelled = max(packet["size"] - result.labels, 0)
    return result


def _packet_events(study: Study, other: Study, checks: set[int], changed: list[Key]) -> Iterator[tuple[int, Record]]:
    """Each with its case. The keys of the cases whose text is not the study's are added to `changed`."""
    theirs = other.execute(f"SELECT c.id, p.text_id, p.text_hash, c.text_id, c.text_hash FROM {KEYED_CASES}")
    for case_id, prompt, prompt_hash, response, response_hash in theirs:
        key = cases.last_key_of(study, case_id)
        if key is None:
            raise _unknown_case(other, case_id)
        texts = Fingerprint(_hash(other, prompt, prompt_hash), _hash(other, response, response_hash))
        if differing := _differing(study, case_id, texts):
            changed.append(key)
        for event in other.execute(f"SELECT {PORTABLE_EVENT} FROM {EVENTS_WITH_CASES} AND e.case_id = ?", [case_id]):
            marked = {"queue": CHECK} if case_id in checks and event["queue"] else {}
            yield case_id, key._asdict() | dict(event) | marked | differing


def _hash(other: Study, text_id: int | None, stored: int | None) -> int | None:
    """Worked out anew in case the file was edited. A labels file has only the hash."""
    body = cases.text(other, text_id)
    return stored if body is None else text_hash(body)


def _differing(study: Study, case_id: int, theirs: Fingerprint) -> dict[str, int]:
    """The hashes of their texts that are not ours. A case that is set aside has none to differ from."""
    found = study.execute(f"SELECT p.text_hash, c.text_hash FROM {KEYED_CASES} WHERE c.id = ?", [case_id]).fetchall()
    ours = found[0] if found else theirs
    return {
        name: digest
        for name, digest, our_digest in zip(("prompt_hash", "text_hash"), theirs, ours, strict=True)
        if digest is not None and digest != our_digest
    }
