"""The entries of a study's history. Each is written in the transaction that makes its operation visible."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from biosec_review.study.storage.database import Parameters, Study, now


@dataclass
class Operation:
    """Something that is being done to a study. However many transactions it takes, it becomes one entry."""

    kind: str
    """`import`, `merge`, `judge`, `collect`, `plan`, `amend` or `undo`."""
    sources: list[str] = field(default_factory=list)
    """The files that it reads, or the judges or models that it calls."""
    uuid: str = field(default_factory=lambda: str(uuid4()))


@dataclass(frozen=True)
class StoredEntry:
    id: int
    uuid: str
    at: str
    kind: str
    details: dict[str, Any]
    undone: bool
    turned: int
    """When it was last undone or brought back, in milliseconds since 1970, or 0."""
    via: int | None
    """The merge that brought it from another copy."""

    @classmethod
    def of(cls, row: Mapping[str, Any]) -> "StoredEntry":
        names = row["id"], row["uuid"], row["at"], row["kind"]
        return cls(*names, json.loads(row["details"]), bool(row["undone"]), row["turned"], row.get("via"))


def stored(study: Study, which: str = "true", parameters: Parameters = ()) -> list[StoredEntry]:
    """Oldest first."""
    rows = study.execute(f"SELECT * FROM history WHERE {which} ORDER BY id", parameters)
    return [StoredEntry.of(dict(row)) for row in rows]


def stored_entry(study: Study, entry: int) -> StoredEntry:
    return stored(study, "id = ?", [entry])[0]


def entry_of(study: Study, operation: Operation) -> int:
    """The operation's entry, which is made if need be. What a run saves after it was taken back is a new entry."""
    if study.value("SELECT undone FROM history WHERE uuid = ?", [operation.uuid]):
        operation.uuid = str(uuid4())
    study.insert("history", {"uuid": operation.uuid, "at": now(), "kind": operation.kind, "details": "{}"}, "IGNORE")
    return int(study.value("SELECT id FROM history WHERE uuid = ?", [operation.uuid]))


def describe(study: Study, entry: int, **details: Any) -> None:
    details = stored_entry(study, entry).details | details
    study.execute("UPDATE history SET details = ? WHERE id = ?", [json.dumps(details), entry])


def add_batch(
    study: Study, operation: Operation, batch: int, added: Mapping[str, int], changed: Mapping[str, int]
) -> int:
    """Count a batch towards its operation, with what it added and changed by noun. Gives the entry."""
    entry = entry_of(study, operation)
    known = stored_entry(study, entry)
    study.insert("history_batches", {"batch": batch, "entry": entry})
    describe(
        study,
        entry,
        sources=list(dict.fromkeys([*known.details.get("sources", ()), *operation.sources])),
        added=Counter(known.details.get("added")) + Counter(added),
        changed=Counter(known.details.get("changed")) + Counter(changed),
    )
    return entry


def keep_keys(study: Study, entry: int, kind: str, found: Iterable[int | str]) -> None:
    rows = [(entry, kind, key) for key in found]
    study.connection.executemany("INSERT OR IGNORE INTO history_keys VALUES (?, ?, ?)", rows)


def any_undone(study: Study) -> bool:
    return bool(study.value("SELECT EXISTS (SELECT 1 FROM history WHERE undone)"))
