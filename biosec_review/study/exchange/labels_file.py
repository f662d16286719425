"""The file that a packet's page saves. It is read into a packet without texts, which is then merged like any other."""

import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Annotated, Any, Literal

from pydantic import AwareDatetime, BaseModel, Field, ValidationError

from biosec_review.errors import ReviewError
from biosec_review.prompts.codebook import BUILT_IN, Codebook
from biosec_review.study.exchange import packets
from biosec_review.study.records import events
from biosec_review.study.records.label_rules import Label
from biosec_review.study.records.staleness import Fingerprint
from biosec_review.study.storage.database import Study, now
from biosec_review.study.storage.opening import blank_study
from biosec_review.study.work import codebooks, practice
from biosec_review.study.work.desk import LONGEST_ON_A_CASE
from biosec_review.text import one_line

FORMAT, VERSION = "biosec-review labels", 2
"""A file of version 1 has no marks of its own, and one set of lessons."""

_COUNTED = 10**12
"""A clock below this is no time: pages that were written for studies up to format 7 count their events."""

_Id = Annotated[str, Field(pattern="^[0-9a-f]{32}$")]
_Number = Annotated[int, Field(ge=0, lt=1 << 53)]


class _LabelInFile(BaseModel):
    """A `Label` without its rung, which only the study can say."""

    choice: str | None
    reason: str | None
    answers: dict[str, str]
    unsure: bool
    skipped: bool
    reopened: bool
    note: str | None
    marks: tuple[tuple[_Number, _Number], ...]
    queue: str | None
    votes_shown: bool
    codebook_version: _Number


class _Event(BaseModel):
    uuid: _Id
    clock: _Number
    case: str = Field(pattern="^[0-7][0-9a-f]{15}$")
    fingerprint: str = Field(pattern="^text(-(none|[0-7][0-9a-f]{15})){2}$")
    at: AwareDatetime
    ms: _Number
    action: Literal["label", "code", "skip", "flag", "note", "mark", "undo"]
    undoes: _Id | None
    label: _LabelInFile


class _PracticeAnswer(BaseModel):
    uuid: _Id
    clock: _Number
    attempt: _Id
    lesson_set: _Number = 0
    position: _Number
    choice: str


class LabelsFile(BaseModel):
    study: str
    packet: str = Field(pattern="^[0-9a-f]{8}$")
    rater: str = Field(min_length=1)
    size: _Number
    events: list[_Event]
    practice: list[_PracticeAnswer]


def checksum(body: dict[str, Any]) -> int:
    """Of the values, so that a byte order mark, line endings and indents do not count. The page works it out too."""
    return zlib.crc32(json.dumps(body, separators=(",", ":")).encode())


def read_labels(path: Path) -> LabelsFile | None:
    """None where the file does not look like one, and may be a database."""
    try:
        with path.open("rb") as file:
            start = file.read(64).lstrip(b"\xef\xbb\xbf\xff\xfe\x00 \t\r\n")  # any byte order mark
            if start.startswith(b"<"):
                raise ReviewError(
                    f"{path} is a web page, which holds no labels. Ask the rater for the file that its button "
                    "Download labels saves."
                )
            if start.startswith(b"SQLite") or not (start.startswith(b"{") or path.suffix.lower() == ".json"):
                return None
        body = json.loads(path.read_bytes())
    except OSError:
        return None
    except (ValueError, RecursionError) as error:
        raise _damaged(path, "it is cut short, or is not JSON") from error
    if not isinstance(body, dict) or body.get("format") != FORMAT:
        raise ReviewError(f"{path} is not a labels file from a packet's page. Other data goes in with `import`.")
    if body.pop("checksum", None) != checksum(body):
        raise _damaged(path, "its checksum does not match")
    if body.get("version") not in range(1, VERSION + 1):
        raise ReviewError(f"{path} was saved by the page of a newer biosec-review. Upgrade to merge it.")
    try:
        return LabelsFile.model_validate(body)
    except ValidationError as error:
        place = ".".join(map(str, error.errors()[0]["loc"]))
        raise _damaged(path, f"{one_line(place, 80)} cannot be read") from error


def _damaged(path: Path, cause: str) -> ReviewError:
    return ReviewError(f"{path}: the file is damaged or was edited: {cause}. Ask the rater to download it again.")


@contextmanager
def as_packet(study: Study, file: LabelsFile, path: Path) -> Iterator[Study]:
    books = {book.version: book for book in (BUILT_IN, *codebooks.versions(study))}
    record = {"id": file.packet, "rater": file.rater, "queue": "", "size": file.size, "created": now(), "state": "out"}
    with NamedTemporaryFile() as scratch, blank_study(Path(scratch.name), path, identity=file.study) as packet:
        packets.declare(packet, record, clock=0)
        for position, event in enumerate({event.case: event for event in file.events}.values(), 1):
            prompt, response = ({"text_hash": digest, "first_hash": digest} for digest in _hashes(event))
            packets.add_case(packet, position, int(event.case, 16), prompt, response)
        clocks = _clocks(file, study.value("SELECT created FROM packets WHERE id = ?", [file.packet]))
        for event in file.events:
            book = books.get(event.label.codebook_version, study.codebook)
            packet.insert("event_rows", _row(event, file.rater, book) | {"clock": clocks[event.uuid]}, "IGNORE")
        yield packet


def take_practice(study: Study, file: LabelsFile) -> list[practice.Score]:
    """Each attempt becomes a sitting, with the lessons that were noted for its set. Gives their scores."""
    answers = sorted(file.practice, key=lambda answer: (answer.clock, answer.uuid))
    sittings = {answer.attempt: f"{file.packet}-{answer.attempt[:8]}" for answer in answers}
    sets = {answer.attempt: answer.lesson_set for answer in answers}
    with study.writing():
        for attempt, sitting in sittings.items():
            study.execute(
                """INSERT OR IGNORE INTO practice (sitting, position, rater, case_id, ruling, created)
                SELECT ?, position, rater, case_id, ruling, created FROM practice WHERE sitting = ?""",
                [sitting, packets.sitting_of_set(file.packet, sets[attempt])],
            )
        for answer in answers:
            practice.answer(study, sittings[answer.attempt], answer.position, answer.choice)
        return [practice.score(study, sitting) for sitting in sittings.values()]


def _clocks(file: LabelsFile, written: str | None) -> dict[str, int]:
    """Each event's clock, by its uuid. Counts from two browsers cannot be compared, so they give way to times.

    A computer's time may be wrong. So an event still comes after the packet was written, and after the event that it
    counted on from. Where two browsers both reached that count, the earlier of them is all that is certain.
    """
    start = events.clock_at(datetime.fromisoformat(written) + timedelta(seconds=1)) if written else 0
    clocks: dict[str, int] = {}
    earliest: dict[int, int] = {}
    for event in sorted(file.events, key=lambda event: event.clock):
        clock = event.clock
        if clock < _COUNTED:
            clock = max(events.clock_at(event.at), earliest.get(event.clock - 1, start) + 1)
            earliest[event.clock] = min(clock, earliest.get(event.clock, clock))
        clocks[event.uuid] = clock
    return clocks


def _hashes(event: _Event) -> Fingerprint:
    fingerprint = Fingerprint.parse(event.fingerprint)
    assert fingerprint
    return fingerprint


def _row(event: _Event, rater: str, book: Codebook) -> dict[str, Any]:
    """The rung comes from the rater's codebook. The intake refuses a class that has none, or another now."""
    choice = event.label.choice
    label = Label(choice and book.rungs.get(choice, choice), **event.label.model_dump())
    takes_marks = label.compliance == "partial_compliance" or any(
        choice in book.classes_before(question) for question in book.questions
    )
    if not takes_marks:
        label = replace(label, marks=())
    return events.new_event(int(event.case, 16), rater, False, event.action, label) | {
        "uuid": event.uuid,
        "undoes": event.undoes,
        "at": event.at.astimezone(UTC).isoformat(timespec="seconds"),
        "seconds": round(min(event.ms / 1000, LONGEST_ON_A_CASE), 2),
        "prompt_hash": _hashes(event).prompt,
        "text_hash": _hashes(event).response,
    }
