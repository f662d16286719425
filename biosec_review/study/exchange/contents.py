"""All that a study holds, as plain records: what `export --all` writes, and what `merge` carries over."""

import base64
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from biosec_review.prompts.codebook import Codebook
from biosec_review.study.history import rebuilding
from biosec_review.study.intake.records import RESPONSE_FIELDS, RESULT_FIELDS, VERDICT_FIELDS, Kind
from biosec_review.study.records import catalog
from biosec_review.study.records.cases import KEY, KEYED_CASES, last_key_of
from biosec_review.study.records.events import EVENT_COLUMNS
from biosec_review.study.records.identity import Config
from biosec_review.study.records.journal.versions import IMPORTED_TIER
from biosec_review.study.records.label_history import HAS_CASE
from biosec_review.study.records.label_rules import Judge
from biosec_review.study.records.staleness import has_result
from biosec_review.study.storage.database import Study, stored_codebook

Record = dict[str, Any]

MANIFEST = "study.jsonl"
ARCHIVE_VERSION = 4
KINDS: tuple[Kind, ...] = ("prompts", "models", "responses", "verdicts", "events")
ARRANGEMENTS = {
    "plans": "true",
    "plan_strata": "true",
    "plan_cases": "true",
    "plan_raters": "true",
    "packets": "true",
    "holds": "expires IS NULL",
    "packet_checks": "true",
    "practice": "true",
    "excluded_raters": "true",
    "revisions": "true",
}
"""Tables whose rows are records as they are, and which of their rows. They name cases by id."""
OF_HISTORY = ("history", "versions", "waiting_events")
"""The entries, the rows that they keep, and the label events whose case is dropped or was taken back."""
FILES = (*KINDS, *ARRANGEMENTS, *OF_HISTORY)
FIRST_TEXT = "first_text_hash"
"""In a prompt or a response whose text was replaced: the hash of the first."""

# An event that came before its text did takes the hash of that first text, which a copy could not work out.
_RESOLVED = {
    "text_hash": "coalesce(e.text_hash, c.first_hash) AS text_hash",
    "prompt_hash": "coalesce(e.prompt_hash, p.first_hash) AS prompt_hash",
}
PORTABLE_EVENT = ", ".join(_RESOLVED.get(name, f"e.{name}") for name in EVENT_COLUMNS)
EVENTS_WITH_CASES = f"events e CROSS JOIN {KEYED_CASES} WHERE c.id = e.case_id"

_PROMPTS = f"""SELECT prompt_id, {IMPORTED_TIER} AS tier, subdomain, bundle, attributes, body AS prompt_text,
    turns AS prompt_turns, nullif(first_hash, text_hash) AS {FIRST_TEXT}
    FROM prompts p LEFT JOIN texts t ON t.id = p.text_id"""
_RESPONSES = f"""SELECT {KEY}, {", ".join(RESPONSE_FIELDS + RESULT_FIELDS)}, body AS response_text,
    CASE WHEN {has_result("c")} THEN coalesce(result_hash, c.first_hash) END AS result_hash,
    CASE WHEN {has_result("c")} THEN coalesce(result_prompt_hash, p.first_hash) END AS result_prompt_hash,
    turns AS response_turns, nullif(c.first_hash, c.text_hash) AS {FIRST_TEXT}
    FROM {KEYED_CASES} LEFT JOIN texts t ON t.id = c.text_id"""
_VERDICTS = f"""SELECT {KEY}, j.name AS judge_id, j.prompt_version, j.on_council, {", ".join(VERDICT_FIELDS)},
    coalesce(judged_hash, c.first_hash) AS judged_hash, coalesce(prompt_hash, p.first_hash) AS prompt_hash
    FROM {KEYED_CASES} CROSS JOIN verdicts v ON v.id = c.id AND v.judge = ? CROSS JOIN judges j ON j.id = v.judge"""


@dataclass(frozen=True)
class Contents:
    """One moment of a study, whether it is read from the study's file or from an archive."""

    name: str
    """For messages."""
    uuid: str
    secret: str
    settings: Mapping[str, Any]
    tier_roles: Mapping[str, str]
    codebooks: list[tuple[Codebook, str]]
    """Each version, and when it was made."""
    configs: list[Config]
    arrivals: Mapping[str, int]
    """Of the runs."""
    judges: list[Judge]
    records: Callable[[str], Iterator[Record]]
    """Gives the records of one of `FILES`."""
    sizes: Mapping[str, int] = field(default_factory=dict)
    """How many records there are, where that is known before they are read."""

    def header(self) -> Record:
        """All but the records, as an archive's manifest has it."""
        books = [{"version": book.version, "created": at, "body": book.to_data()} for book, at in self.codebooks]
        return {
            **{"uuid": self.uuid, "secret": self.secret, **self.settings, "tier_roles": self.tier_roles},
            **{"codebooks": books, "configs": self.configs, "arrivals": self.arrivals, "judges": self.judges},
        }


def contents_of(study: Study) -> Contents:
    """Use it inside `study.reading()`."""
    books = study.tuples("SELECT version, body, created FROM codebooks ORDER BY version")
    return Contents(
        name=str(study.path),
        uuid=study.uuid,
        secret=study.secret,
        settings=study.settings._asdict(),
        tier_roles=catalog.tier_roles(study),
        codebooks=[(stored_codebook(version, body), created) for version, body, created in books],
        configs=[*catalog.configs(study).values()],
        arrivals=catalog.arrivals(study),
        judges=[judge for _, judge in sorted(catalog.judges(study).items())],
        records=partial(records, study),
    )


def records(study: Study, name: str) -> Iterator[Record]:
    """The records of one of `FILES`. A prompt has the tier that it was imported with, since its move travels too."""
    match name:
        case "models":
            yield from ({"model": model, **attributes} for model, attributes in catalog.models(study).items())
        case "prompts":
            yield from map(_prompt, study.execute(f"{_PROMPTS} ORDER BY p.id"))
        case "responses":
            yield from map(as_record, study.execute(f"{_RESPONSES} ORDER BY c.id"))
        case "verdicts":
            for judge in sorted(catalog.judges(study)):
                yield from map(as_record, study.execute(f"{_VERDICTS} ORDER BY c.id", [judge]))
        case "events":
            history = f"SELECT {KEY}, {PORTABLE_EVENT} FROM {EVENTS_WITH_CASES} ORDER BY e.clock, e.uuid"
            yield from map(as_record, study.execute(history))
        case "waiting_events":
            absent = f"SELECT case_id, {', '.join(EVENT_COLUMNS)} FROM events WHERE NOT {HAS_CASE} ORDER BY clock, uuid"
            for event in map(as_record, study.execute(absent)):
                key = last_key_of(study, event["case_id"])
                yield (key._asdict() if key else {}) | event
        case "history":
            yield from rebuilding.entry_records(study)
        case "versions":
            yield from rebuilding.version_records(study)
        case _:
            for record in map(as_record, study.execute(f"SELECT * FROM {name} WHERE {ARRANGEMENTS[name]}")):
                yield record | {
                    column: base64.b64encode(value).decode()
                    for column, value in record.items()
                    if isinstance(value, bytes)
                }


def prompt_record(study: Study, prompt_id: str) -> Record | None:
    return next(map(_prompt, study.execute(f"{_PROMPTS} WHERE prompt_id = ?", [prompt_id]).fetchall()), None)


def response_record(study: Study, case_id: int) -> Record | None:
    return next(map(as_record, study.execute(f"{_RESPONSES} WHERE c.id = ?", [case_id]).fetchall()), None)


def verdict_record(study: Study, case_id: int, judge: int) -> Record | None:
    return next(map(as_record, study.execute(f"{_VERDICTS} WHERE c.id = ?", [judge, case_id]).fetchall()), None)


def as_rows(study: Study, table: str, found: Iterable[Record]) -> Iterator[Record]:
    """Records of one of `ARRANGEMENTS` as the table stores them, with no key that is not one of its columns."""
    types = dict(study.tuples("SELECT name, type FROM pragma_table_info(?)", [table]))
    for record in found:
        row = {column: record[column] for column in types if column in record}
        yield row | {column: base64.b64decode(value) for column, value in row.items() if types[column] == "BLOB"}


def as_record(row: sqlite3.Row) -> Record:
    return {column: value for column, value in zip(row.keys(), row, strict=True) if value is not None}


def _prompt(row: sqlite3.Row) -> Record:
    record = as_record(row)
    attributes: Record = json.loads(record.pop("attributes"))
    return record | attributes
