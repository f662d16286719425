"""All that a study holds, as plain records: what `export --all` writes and `import` takes back."""

import base64
import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from biosec_review.study import catalog
from biosec_review.study.cases import KEY, KEYED_CASES
from biosec_review.study.database import Study
from biosec_review.study.events import EVENT_COLUMNS
from biosec_review.study.intake.records import PROMPT_FIELDS, RESPONSE_FIELDS, RESULT_FIELDS, VERDICT_FIELDS, Kind
from biosec_review.study.staleness import has_result

Record = dict[str, Any]

MANIFEST = "study.jsonl"
ARCHIVE_VERSION = 2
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
}
"""Tables that are copied as they are, and which of their rows. They name cases by id, so they fit this study only."""

# An event that came before its text did takes the hash of that first text, which a copy could not work out.
_RESOLVED = {
    "text_hash": "coalesce(e.text_hash, c.first_hash) AS text_hash",
    "prompt_hash": "coalesce(e.prompt_hash, p.first_hash) AS prompt_hash",
}
PORTABLE_EVENT = ", ".join(_RESOLVED.get(name, f"e.{name}") for name in EVENT_COLUMNS)
EVENTS_WITH_CASES = f"events e CROSS JOIN {KEYED_CASES} WHERE c.id = e.case_id"


def settings(study: Study) -> Record:
    books = [
        {"version": version, "created": created, "body": json.loads(body)}
        for version, created, body in study.tuples("SELECT version, created, body FROM codebooks ORDER BY version")
    ]
    return {
        **{"uuid": study.uuid, "secret": study.secret, **study.settings._asdict()},
        **{"tier_roles": catalog.tier_roles(study), "codebooks": books, "configs": [*catalog.configs(study).values()]},
    }


def records(study: Study, name: str) -> Iterator[Record]:
    """The records of one of `KINDS` or `ARRANGEMENTS`."""
    if name == "models":
        yield from ({"model": model, **attributes} for model, attributes in catalog.models(study).items())
    for sql in _queries(study, name):
        for row in study.execute(sql):
            record = {column: value for column, value in dict(row).items() if value is not None}
            record |= {
                column: base64.b64encode(value).decode() for column, value in record.items() if isinstance(value, bytes)
            }
            attributes = json.loads(record.pop("attributes", "{}"))
            yield record | attributes


def _queries(study: Study, name: str) -> list[str]:
    match name:
        case "models":
            return []
        case "prompts":
            return [
                f"""SELECT prompt_id, {", ".join(PROMPT_FIELDS)}, attributes, body AS prompt_text,
                turns AS prompt_turns FROM prompts p LEFT JOIN texts t ON t.id = p.text_id ORDER BY p.id"""
            ]
        case "responses":
            return [
                f"""SELECT {KEY}, {", ".join(RESPONSE_FIELDS + RESULT_FIELDS)}, body AS response_text,
                CASE WHEN {has_result("c")} THEN coalesce(result_hash, c.first_hash) END AS result_hash,
                CASE WHEN {has_result("c")} THEN coalesce(result_prompt_hash, p.first_hash) END AS result_prompt_hash,
                turns AS response_turns FROM {KEYED_CASES} LEFT JOIN texts t ON t.id = c.text_id ORDER BY c.id"""
            ]
        case "verdicts":  # judge by judge, so that they are seated in the same order again
            return [
                f"""SELECT {KEY}, j.name AS judge_id, j.prompt_version, j.on_council, {", ".join(VERDICT_FIELDS)},
                coalesce(judged_hash, c.first_hash) AS judged_hash, coalesce(prompt_hash, p.first_hash) AS prompt_hash
                FROM {KEYED_CASES} CROSS JOIN verdicts v ON v.id = c.id AND v.judge = {judge}
                CROSS JOIN judges j ON j.id = v.judge ORDER BY c.id"""
                for judge in sorted(catalog.judges(study))
            ]
        case "events":
            return [f"SELECT {KEY}, {PORTABLE_EVENT} FROM {EVENTS_WITH_CASES} ORDER BY e.clock, e.uuid"]
    return [f"SELECT * FROM {name} WHERE {ARRANGEMENTS[name]}"]


def restore_arrangements(study: Study, tables: Mapping[str, Iterable[Record]]) -> None:
    with study.writing():
        for name in ARRANGEMENTS:
            types = dict(study.tuples("SELECT name, type FROM pragma_table_info(?)", [name]))
            for record in tables.get(name, ()):
                row = {column: record[column] for column in types if column in record}
                row |= {column: base64.b64decode(value) for column, value in row.items() if types[column] == "BLOB"}
                study.insert(name, row)
