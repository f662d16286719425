"""An open study: its connection, transactions and settings."""

import sqlite3
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from biosec_review.errors import StudyError

PATIENCE = 60.0
"""Seconds to wait for another writer."""

Parameters = Sequence[Any] | Mapping[str, Any]


class Busy(StudyError):
    """Another program held the study for longer than we were willing to wait."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def explain(error: sqlite3.Error, path: Path) -> StudyError:
    """Say what an SQLite error means for the user."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    cause = {
        sqlite3.SQLITE_FULL: "the disk is full. Free some space and try again",
        sqlite3.SQLITE_READONLY: "the file or its folder is read-only",
        sqlite3.SQLITE_CANTOPEN: "it cannot be opened. Check the permissions of the file and its folder",
        sqlite3.SQLITE_IOERR: "the disk failed to read or write. It may be full, over quota or disconnected",
        sqlite3.SQLITE_CORRUPT: "the file is damaged. Restore a backup",
        sqlite3.SQLITE_NOTADB: "it is not a study, or it is damaged",
        sqlite3.SQLITE_BUSY: "another program has kept it busy for too long. Close that program and try again",
    }.get(code, f"SQLite reports: {error}")
    kind = Busy if code == sqlite3.SQLITE_BUSY else StudyError
    return kind(f"{path}: {cause}.")


class Study:
    """A connection to a study, for one thread at a time. As a context manager it closes, and explains SQLite errors."""

    def __init__(self, connection: sqlite3.Connection, path: Path, draft: bool = False) -> None:
        self.connection = connection
        self.path = path
        self.draft = draft
        """Nobody else can see the file yet, and it is thrown away if anything fails."""
        self.patience = PATIENCE
        """Seconds that `writing` waits before it raises `Busy`. Another thread may lower it to end a wait."""
        connection.row_factory = sqlite3.Row

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self.close()
        if isinstance(error, sqlite3.Error):
            raise explain(error, self.path) from error

    def close(self) -> None:
        self.connection.close()

    def execute(self, sql: str, parameters: Parameters = ()) -> sqlite3.Cursor:
        return self.connection.execute(sql, parameters)

    def tuples(self, sql: str, parameters: Parameters = ()) -> sqlite3.Cursor:
        """Like `execute`, with plain tuples for rows: faster on long scans."""
        cursor = self.connection.cursor()
        cursor.row_factory = None
        return cursor.execute(sql, parameters)

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        rows = self.execute(sql, parameters).fetchall()
        return rows[0][0] if rows else None

    def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return [row[0] for row in self.tuples(sql, parameters)]

    def insert(self, table: str, row: Mapping[str, Any], on_conflict: str = "ABORT") -> bool:
        """Insert a row whose keys are trusted column names; say whether it went in."""
        sql = f"INSERT OR {on_conflict} INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        return self.execute(sql, tuple(row.values())).rowcount > 0

    @contextmanager
    def reading(self) -> Iterator[None]:
        """See one moment of the study across several queries."""
        with self._transaction(lambda: self.execute("BEGIN")):
            yield

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A write transaction, on disk when the block ends. Inside another one, it joins that."""
        with self._transaction(self._begin_immediate):
            yield

    @contextmanager
    def _transaction(self, begin: Any) -> Iterator[None]:
        if self.connection.in_transaction:
            yield
            return
        try:
            try:
                begin()
                yield
                self.execute("COMMIT")
            finally:
                if self.connection.in_transaction:
                    self.connection.rollback()
        except sqlite3.OperationalError as error:
            raise explain(error, self.path) from error
        except sqlite3.DatabaseError as error:
            if type(error) is sqlite3.DatabaseError:  # damage, as opposed to a fault in our SQL
                raise explain(error, self.path) from error
            raise

    def _begin_immediate(self) -> None:
        # SQLite's own wait backs off to 100 ms, and so misses the short gaps that an import leaves between batches.
        started = time.monotonic()
        self.execute("PRAGMA busy_timeout = 0")
        try:
            while True:
                try:
                    self.execute("BEGIN IMMEDIATE")
                    return
                except sqlite3.OperationalError as error:
                    busy = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
                    if not busy or time.monotonic() - started >= self.patience:
                        raise
                time.sleep(0.001)
        finally:
            self.execute(f"PRAGMA busy_timeout = {int(PATIENCE * 1000)}")

    @contextmanager
    def writing_politely(self) -> Iterator[None]:
        """One of a long run of short transactions: it leaves a gap in which a waiting rater gets to save."""
        with self.writing():
            yield
        if not (self.draft or self.connection.in_transaction):
            time.sleep(0.003)

    def checkpoint(self) -> None:
        """Move what the write-ahead log holds into the file, as far as that keeps nobody waiting."""
        self.value("PRAGMA wal_checkpoint(PASSIVE)")

    def version(self) -> tuple[int, int]:
        """Changes whenever data or a label is added."""
        return self.value("SELECT batch FROM study"), self.value("SELECT max(seq) FROM event_rows")

    @property
    def uuid(self) -> str:
        return str(self.value("SELECT uuid FROM study"))

    @property
    def secret(self) -> str:
        return str(self.value("SELECT secret FROM study"))

    @property
    def overlap(self) -> float:
        """The share of cases that two people label."""
        return float(self.value("SELECT overlap FROM study"))

    def set_overlap(self, share: float) -> None:
        with self.writing():
            self.execute("UPDATE study SET overlap = ?", [share])

    @property
    def packet(self) -> sqlite3.Row | None:
        """Where this file is a packet: its id, rater and queue."""
        rows = self.execute("SELECT * FROM packets WHERE id = (SELECT packet FROM study)").fetchall()
        return rows[0] if rows else None

    def refuse_packet(self) -> None:
        if self.packet:
            raise StudyError(f"{self.path} is a packet, which is for `review` only. Merge it into its study first.")
