"""What an entry does to the small tables of audits, packets and raters: noted row by row, and put back on request."""

import base64
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from biosec_review.errors import StudyError
from biosec_review.study.records.journal.versions import columns_of
from biosec_review.study.storage.database import Study

AUDIT_TABLES = ("plans", "plan_strata", "plan_cases", "plan_raters")
PACKET_TABLES = ("packets", "holds", "packet_checks")
_BLOBS = ("members", "predictions")

TableRow = dict[str, Any]
Snapshot = dict[tuple[str, str], TableRow]
"""Rows by their table and their key, which is in JSON."""


class RowChange(NamedTuple):
    table: str
    key: TableRow
    was: TableRow | None
    """The columns that changed, or the whole of a row that was removed. None if the row was added."""
    became: TableRow | None
    """The columns that changed. None if the row was removed, and empty if it was added."""


def snapshot(study: Study, tables: Iterable[str]) -> Snapshot:
    rows = {}
    for table in tables:
        key = study.column("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", [table])
        lasting = "expires IS NULL" if table == "holds" else "true"
        for row in map(dict, study.execute(f"SELECT * FROM {table} WHERE {lasting}")):
            rows[table, json.dumps({name: row[name] for name in key})] = row
    return rows


def differences(before: Snapshot, after: Snapshot) -> Iterator[RowChange]:
    for place in before | after:
        table, old, new = place[0], before.get(place), after.get(place)
        if old and new and old != new:
            changed = [name for name in old if old[name] != new[name]]
            was, became = ({name: row[name] for name in changed} for row in (old, new))
            yield RowChange(table, json.loads(place[1]), was, became)
        elif old != new:
            yield RowChange(table, json.loads(place[1]), old, new and {})


@contextmanager
def noting(study: Study, entry: int, tables: Iterable[str]) -> Iterator[None]:
    """What the block does to these tables becomes the entry's changes."""
    before = snapshot(study, tables)
    yield
    keep_changes(study, entry, differences(before, snapshot(study, tables)))


def keep_changes(study: Study, entry: int, found: Iterable[RowChange]) -> None:
    rows = [(entry, table, *map(_written, sides)) for table, *sides in found]
    study.execute("DELETE FROM history_changes WHERE entry = ?", [entry])
    study.connection.executemany("INSERT INTO history_changes VALUES (?, ?, ?, ?, ?)", rows)


def changes_of(study: Study, entry: int) -> list[RowChange]:
    rows = study.tuples("SELECT name, key, was, became FROM history_changes WHERE entry = ? ORDER BY rowid", [entry])
    found = [RowChange(table, json.loads(key), _read(was), _read(became)) for table, key, was, became in rows]
    known = {table: set(columns_of(study, table)) for table in {change.table for change in found}}
    named = [(each.table, [*each.key, *(each.was or ())]) for each in found]
    if not all(columns and known[table].issuperset(columns) for table, columns in named):  # they go into SQL
        raise StudyError(f"{study.path}: the file is damaged: entry {entry} of its history cannot be read.")
    return found


def rewritten(found: list[RowChange], rewrite: Callable[[str, TableRow], TableRow]) -> list[RowChange]:
    """With every row, whole or in part, passed through a function of its table and itself."""

    def side(change: RowChange, row: TableRow | None) -> TableRow | None:
        whole = rewrite(change.table, change.key | (row or {}))
        return row and {name: whole[name] for name in row}

    return [
        RowChange(each.table, rewrite(each.table, each.key), side(each, each.was), side(each, each.became))
        for each in found
    ]


def remove(study: Study, table: str, key: TableRow) -> None:
    study.execute(f"DELETE FROM {table} WHERE {_place(key)}", [*key.values()])


def _place(key: TableRow) -> str:
    return " AND ".join(f"{name} = ?" for name in key)


def put_back(study: Study, found: list[RowChange]) -> None:
    """Reverse these changes. A value that has been changed again since stays as it is."""
    for table, key, was, became in sorted(found, key=lambda change: change.was is not None):
        if was is None:
            remove(study, table, key)
        elif became is None:
            study.insert(table, was, "IGNORE")
        else:
            for name, value in was.items():
                sql = f"UPDATE {table} SET {name} = ? WHERE {name} IS ? AND {_place(key)}"
                study.execute(sql, [value, became[name], *key.values()])


def _written(row: TableRow | None) -> str | None:
    return None if row is None else json.dumps(row, default=lambda blob: base64.b64encode(blob).decode())


def _read(text: str | None) -> TableRow | None:
    if text is None:
        return None
    row: TableRow = json.loads(text)
    return row | {name: base64.b64decode(row[name]) for name in _BLOBS if row.get(name) is not None}
