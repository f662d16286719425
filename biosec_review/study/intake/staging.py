"""Gathering rows in a scratch database, where they cost no memory and cannot be seen."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

from biosec_review.study.intake.records import (
    LABEL_FIELDS,
    LABEL_HASHES,
    RESPONSE_FIELDS,
    RESULT_FIELDS,
    RESULT_HASHES,
    VERDICT_FIELDS,
    VERDICT_HASHES,
    Rows,
)
from biosec_review.study.records.events import EVENT_COLUMNS
from biosec_review.study.storage.database import Study
from biosec_review.study.storage.hashing import text_hash

CASE_KEY = ("prompt", "config", "trial_idx")
CASE_FIELDS = ("text_id", "text_hash", "text_length", "shape", *RESPONSE_FIELDS, *RESULT_FIELDS, *RESULT_HASHES)
VERDICT_COLUMNS = (*VERDICT_FIELDS, *VERDICT_HASHES)
LABEL_COLUMNS = ("rater", "adjudicated", *LABEL_FIELDS, *LABEL_HASHES)

_TABLES = f"""
    texts (id INTEGER PRIMARY KEY, case_id, turns, body);
    raw_keys (id INTEGER, {", ".join(CASE_KEY)});
    raw_cases (id INTEGER, source, line, {", ".join(CASE_KEY + CASE_FIELDS)}, ending);
    new_prompts (id INTEGER PRIMARY KEY, text_hash, first_hash);
    new_cases (id INTEGER PRIMARY KEY, source, line, {", ".join(CASE_KEY + CASE_FIELDS)}, first_hash);
    raw_verdicts (id INTEGER, judge INTEGER, source, line, {", ".join(VERDICT_COLUMNS)});
    new_verdicts (id INTEGER, judge INTEGER, source, line, {", ".join(VERDICT_COLUMNS)}, PRIMARY KEY (id, judge))
        WITHOUT ROWID;
    raw_labels (id INTEGER, source, line, {", ".join(LABEL_COLUMNS)});
    new_events (case_id INTEGER, {", ".join(EVENT_COLUMNS)});
    wanted_texts (id INTEGER PRIMARY KEY);
    rewritten (id INTEGER PRIMARY KEY)
"""


class Stage:
    """The scratch database, attached to the study's connection as `stage`."""

    def __init__(self, study: Study, file: str) -> None:
        self.study = study
        self.last_text: int = study.value("SELECT last_text FROM study")
        self._sources: dict[str, int] = {}
        study.execute("ATTACH ? AS stage", [file])
        study.execute("PRAGMA stage.page_size = 32768")
        study.execute("PRAGMA stage.journal_mode = OFF")
        study.execute("PRAGMA stage.synchronous = OFF")
        study.execute("PRAGMA stage.secure_delete = OFF")
        study.execute("PRAGMA stage.cache_size = -16000")
        for table in _TABLES.split(";"):
            study.execute(f"CREATE TABLE stage.{table.strip()}")

    def source(self, rows: Rows) -> int:
        return self._sources.setdefault(f"{rows.source}, {rows.unit}", len(self._sources))

    def where(self, source: int, line: int) -> str:
        return f"{list(self._sources)[source]} {line}"

    def insert(self, table: str, columns: dict[str, Iterable[Any]]) -> None:
        sql = f"INSERT INTO stage.{table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
        with self.study.reading():  # deferred, so only the scratch file is locked
            self.study.connection.executemany(sql, zip(*columns.values(), strict=False))

    def insert_rows(self, table: str, rows: Rows, fields: Sequence[str], **columns: Iterable[Any]) -> None:
        given = {name: rows.columns[name] for name in fields if name in rows.columns}
        self.insert(table, {"source": repeat(self.source(rows)), "line": rows.lines, **given, **columns})

    def add_texts(
        self, bodies: Sequence[str | None], turns: Iterable[str | None], cases: Iterable[int | None]
    ) -> tuple[list[int | None], list[int | None]]:
        """Keep the texts that are not blank. Gives the id and the hash of each."""
        ids: list[int | None] = []
        hashes: list[int | None] = []
        kept = []
        for body, turn, case in zip(bodies, turns, cases, strict=False):
            if body and not body.isspace():
                self.last_text += 1
                ids.append(self.last_text)
                hashes.append(text_hash(body))
                kept.append((self.last_text, case, turn, body))
            else:
                ids.append(None)
                hashes.append(None)
        with self.study.reading():
            home = "main" if self.study.draft else "stage"  # a draft has nobody to hide them from
            self.study.connection.executemany(f"INSERT INTO {home}.texts VALUES (?, ?, ?, ?)", kept)
        return ids, hashes
