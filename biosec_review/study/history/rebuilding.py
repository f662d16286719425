"""A study's history as plain records, and a new study that is rebuilt with it from an archive.

The rows that the study shows travel as any others do. These records add what only the history knows: the entries, the
rows that are set aside, and the batch from which each row that is shown has its values.
"""

from collections.abc import Callable, Iterable, Iterator
from itertools import count, groupby, islice
from typing import Any

from biosec_review.study.records import derived_columns
from biosec_review.study.records.journal import entries, versions
from biosec_review.study.storage.database import Study

HistoryRecord = dict[str, Any]
HistoryRecords = Callable[[str], Iterator[HistoryRecord]]
"""Gives the records of `history` or of `versions`."""

_NUMBERED = ("config_rows", "judge_rows", "runs")
"""The rows that are set aside name runs and judges by number, so these tables go in first and as they are."""
_SHOWN = {
    "prompt_rows": ("prompts", ("prompt_id",)),
    "case_rows": ("cases", ("id",)),
    "verdict_rows": ("verdicts", ("id", "judge")),
}
_NOT_YET_DERIVED = dict.fromkeys(("reviewable", "filtered", "empty", "differ", "n_verdicts"), 0) | {"votes": ""}
_KEYS_IN_A_RECORD = 5000


def entry_records(study: Study) -> Iterator[HistoryRecord]:
    for row in map(dict, study.execute("SELECT * FROM history ORDER BY id").fetchall()):
        own = [row["id"]]
        yield row | {
            "batches": study.column("SELECT batch FROM history_batches WHERE entry = ?", own),
            "keys": study.tuples("SELECT kind, key FROM history_keys WHERE entry = ?", own).fetchall(),
            "changes": study.tuples(
                "SELECT name, key, was, became FROM history_changes WHERE entry = ? ORDER BY rowid", own
            ).fetchall(),
        }


def version_records(study: Study) -> Iterator[HistoryRecord]:
    """Each names its `table`, and has a `row` of it, or the `keys` of the shown rows that have one `origin`."""
    for table in (*_NUMBERED, "catalog_values"):
        yield from ({"table": table, "row": dict(row)} for row in study.execute(f"SELECT * FROM {table} ORDER BY 1"))
    for table, (view, key) in _SHOWN.items():
        shown = f"SELECT {versions.origin('r')} AS made, {', '.join(key)} FROM {view} r"
        yield from _origins(table, study.tuples(f"{shown} WHERE made != 1 ORDER BY made, {', '.join(key)}"))
        yield from ({"table": table, "row": row} for row in _set_aside(study, table))
    yield from _origins("event_rows", study.tuples("SELECT born, uuid FROM events WHERE born != 1 ORDER BY 1, 2"))
    columns = ", ".join(name for name in versions.columns_of(study, "event_rows") if name != "seq")
    aside = study.execute(f"SELECT {columns} FROM event_rows WHERE born >= {versions.ASIDE} ORDER BY clock, uuid")
    yield from ({"table": "event_rows", "row": dict(row)} for row in aside)


def _origins(table: str, rows: Iterable[tuple[Any, ...]]) -> Iterator[HistoryRecord]:
    """A rebuilt study's rows are born in batch 1, so those of a first import need no record."""
    for origin, group in groupby(rows, lambda row: row[0]):
        keys = (row[1:] for row in group)
        while some := list(islice(keys, _KEYS_IN_A_RECORD)):
            yield {"table": table, "origin": origin, "keys": some}


def _set_aside(study: Study, table: str) -> Iterator[HistoryRecord]:
    """With their texts, with prompts by name, and without the columns that are worked out when a row returns."""
    left_out = {"born", "origin", "text_id", "prompt"}
    more, order = ", body, turns", ", ".join(_SHOWN[table][1])
    texts, repeats = "LEFT JOIN texts t ON t.id = r.text_id", ""
    if table == "prompt_rows":
        left_out.add("id")
    elif table == "case_rows":
        left_out.update(derived_columns.Derived._fields)
        more += ", (SELECT prompt_id FROM prompt_rows WHERE id = r.prompt) AS prompt_id"
        repeats = f"AND NOT {versions.IS_REPEATED}"
    else:
        more = texts = ""
    columns = ", ".join(f"r.{name}" for name in versions.columns_of(study, table) if name not in left_out)
    rows = study.execute(
        f"""SELECT * FROM (SELECT {columns}, {versions.origin("r")} AS origin {more} FROM {table} r {texts}
        WHERE died <= (SELECT batch FROM study) {repeats}) ORDER BY {order}, origin"""
    )
    return ({name: value for name, value in dict(row).items() if value is not None} for row in rows)


def begin_rebuilding(study: Study, records: HistoryRecords) -> None:
    """Give a blank study what its rows need in order to get the ids and numbers that they had."""
    with study.writing():
        for record in records("history"):
            study.insert("history", _own_columns(study, "history", record))
            for kind, key in record["keys"]:
                entries.keep_keys(study, record["id"], kind, [key])
        for record in records("versions"):
            if record["table"] not in _NUMBERED:
                break
            study.insert(record["table"], _own_columns(study, record["table"], record["row"]))


def finish_rebuilding(study: Study, records: HistoryRecords) -> None:
    """Call it in the transaction that makes the rows visible."""
    many, batches, births = study.connection.executemany, {1}, count(-1, -1)
    for record in records("history"):
        many("INSERT INTO history_batches VALUES (?, ?)", [(batch, record["id"]) for batch in record["batches"]])
        many("INSERT INTO history_changes VALUES (?, ?, ?, ?, ?)", [(record["id"], *row) for row in record["changes"]])
        batches.update(record["batches"])
    study.execute("DELETE FROM catalog_values")
    columns = {table: set(versions.columns_of(study, table)) for table in (*_SHOWN, "catalog_values", "event_rows")}
    for record in records("versions"):
        table, row = record["table"], record.get("row", {})
        if table not in columns:
            continue
        batches.update(filter(None, (record.get("origin"), row.get("died"), row.get("batch"))))
        if table == "event_rows" and not row:
            many("UPDATE event_rows SET born = ? WHERE uuid = ?", [(record["origin"], *key) for key in record["keys"]])
        elif not row:
            place = " AND ".join(f"{name} = ?" for name in _SHOWN[table][1])
            keys = [(record["origin"], *key) for key in record["keys"]]
            many(f"UPDATE {table} SET origin = ? WHERE {place} AND died IS NULL", keys)
        else:
            if table in _SHOWN:
                row = _as_stored(study, table, row) | {"born": next(births)}
            study.insert(table, {name: value for name, value in row.items() if name in columns[table]})
    study.execute(
        "UPDATE study SET batch = ?, last_text = (SELECT coalesce(max(id), 0) FROM main.texts)", [max(batches)]
    )


def _as_stored(study: Study, table: str, row: HistoryRecord) -> HistoryRecord:
    if table == "verdict_rows":
        return row
    number = study.value(
        "SELECT coalesce((SELECT id FROM prompt_rows WHERE prompt_id = ?), (SELECT max(id) + 1 FROM prompt_rows), 1)",
        [row["prompt_id"]],
    )
    if "body" in row:
        text = [row.get("id"), row.get("turns"), row["body"]]
        row = row | {"text_id": study.execute("INSERT INTO main.texts VALUES (NULL, ?, ?, ?)", text).lastrowid}
    return row | ({"id": number} if table == "prompt_rows" else {"prompt": number} | _NOT_YET_DERIVED)


def _own_columns(study: Study, table: str, record: HistoryRecord) -> HistoryRecord:
    """The keys of a record are never trusted as names of columns."""
    return {name: record[name] for name in versions.columns_of(study, table) if name in record}
