"""An open study: its connection, transactions and settings."""

import json
import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple, Self

from biosec_review.errors import StudyError
from biosec_review.prompts.codebook import BUILT_IN, Codebook
from biosec_review.study import hints
from biosec_review.study.storage.connections import PATIENCE
from biosec_review.study.storage.moved_files import BRIEF_WAIT, Guard
from biosec_review.study.storage.open_files import Displaced

KEPT_BUSY = "another program has kept it busy for too long. Close that program and try again"

Parameters = Sequence[Any] | Mapping[str, Any]
SQLiteError = sqlite3.Error
"""What a query outside a transaction may raise. `explain` puts it into words."""


class Busy(StudyError):
    """Another program held the study for longer than we were willing to wait."""


class Settings(NamedTuple):
    overlap: float
    """The share of cases that two people label."""
    same_text: str
    """Whether identical texts `share` their labels, or are kept `apart`."""
    pass_mark: float
    must_pass: bool
    """Whether raters must reach the pass mark in practice before they label."""
    check_share: float
    """How many adjudicated cases are mixed in for each of a queue's own."""
    run_order: str
    """A JSON list of runs, oldest first, where the user has given their order."""
    stop_reasons: str
    """A JSON object: the ending that the user has given to each stop reason that we do not know."""


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def stored_codebook(version: int, body: str) -> Codebook:
    return Codebook.from_data(json.loads(body), version)


def explain(error: sqlite3.Error, path: Path) -> StudyError:
    """Say what an SQLite error means for the user."""
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    cause = {
        sqlite3.SQLITE_FULL: "the disk is full. Free some space and try again",
        sqlite3.SQLITE_READONLY: "the file or its folder is read-only",
        sqlite3.SQLITE_CANTOPEN: "it cannot be opened. Check the permissions of the file and its folder",
        sqlite3.SQLITE_IOERR: "the disk failed to read or write. It may be full, over quota or disconnected",
        sqlite3.SQLITE_CORRUPT: f"the file is damaged. {hints.RESTORE}",
        sqlite3.SQLITE_NOTADB: "it is not a study, or it is damaged",
        sqlite3.SQLITE_BUSY: KEPT_BUSY,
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
        self.guard: Guard | None = None
        """There is none on a draft, a private copy or a read-only file."""
        self._writer = threading.RLock()
        """Keeps `tend`, which may come from another thread, out of a write transaction."""
        self._codebook = BUILT_IN
        connection.row_factory = sqlite3.Row

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        displaced = self.close()
        if displaced:
            raise displaced from error
        if isinstance(error, sqlite3.Error):
            raise explain(error, self.path) from error

    def close(self) -> Displaced | None:
        """If the files were taken away meanwhile, secures the labels and gives the error that says so."""
        with self._writer:
            try:
                if self.guard and self.guard.rescues:
                    self.connection.rollback()
                    with suppress(sqlite3.Error):  # the log keeps what a checkpoint could not take
                        self.checkpoint()
            except Displaced as error:
                return error
            finally:
                guard, self.guard = self.guard, None
                if guard:
                    guard.close()
                self.connection.close()
        return None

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
        try:
            with self._transaction(lambda: self.execute("BEGIN")):
                yield
        except StudyError:
            self.tend()  # if the files were taken away, that is the cause to report
            raise

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A write transaction, on disk under the study's name when the block ends. Inside another, it joins that."""
        with self._writer:
            guard = self.guard
            if not guard or self.connection.in_transaction:
                with self._transaction(self._begin_immediate):
                    yield
                return
            started = time.monotonic()
            with self._turn(guard, lambda: self.patience) as has_turn:
                if not has_turn:
                    raise Busy(f"{self.path}: {KEPT_BUSY}.")
                with self._transaction(lambda: self._begin_immediate(started)):
                    last = self.value("SELECT coalesce(max(seq), 0) FROM event_rows")
                    yield
                    given = self.execute("SELECT * FROM event_rows WHERE seq > ? AND born = 0", [last]).fetchall()
                guard.remember([dict(event) for event in given])

    @contextmanager
    def _turn(self, guard: Guard, patience: Callable[[], float]) -> Iterator[bool]:
        """Wait to be the only one who writes or checkpoints, and see that the files are in place before and after."""
        started = time.monotonic()
        while not (has_turn := guard.files.take_turn()):
            limit = BRIEF_WAIT if guard.displaced(look_inside=False) else patience()
            if time.monotonic() - started >= limit:
                break
            time.sleep(0.001)
        try:
            if guard.displaced(look_inside=has_turn):
                raise guard.secure(has_turn)
            try:
                yield has_turn
            finally:  # also after an error, of which this would be the cause
                if guard.displaced(look_inside=False):
                    raise guard.secure(has_turn)
        finally:
            guard.files.end_turn()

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
            except BaseException:
                self._codebook = BUILT_IN  # the version that was read may be among what is taken back
                raise
            finally:
                if self.connection.in_transaction:
                    self.connection.rollback()
        except sqlite3.OperationalError as error:
            raise explain(error, self.path) from error
        except sqlite3.DatabaseError as error:
            if type(error) is sqlite3.DatabaseError:  # damage, as opposed to a fault in our SQL
                raise explain(error, self.path) from error
            raise

    def _begin_immediate(self, since: float | None = None) -> None:
        # SQLite's own wait backs off to 100 ms, and so misses the short gaps that an import leaves between batches.
        started = since or time.monotonic()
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
        with self._writer:
            if guard := self.guard:
                with self._turn(guard, lambda: 0) as has_turn:
                    if has_turn and guard.files.behind:
                        guard.checkpoint()

    def tend(self) -> None:
        """From any thread: raise `Displaced`, with the labels secured, if the files have been taken away."""
        if not self._writer.acquire(blocking=False):  # the write that is under way will look
            return
        try:
            if self.guard and not self.connection.in_transaction:
                with self._turn(self.guard, lambda: 0):
                    pass
        finally:
            self._writer.release()

    def stop_queries_when(self, stopped: Callable[[], bool]) -> None:
        """A long query asks `stopped` from time to time, and fails once that says yes."""
        self.connection.set_progress_handler(stopped, 100_000)

    def version(self, looks: bool = True) -> tuple[int, int]:
        """Changes whenever data or a label is added. With `looks`, also when someone sees a case's votes."""
        last = "SELECT seq FROM event_rows WHERE ? OR action != 'reveal' ORDER BY seq DESC LIMIT 1"
        return self.value("SELECT batch FROM study"), self.value(last, [looks])

    @property
    def uuid(self) -> str:
        return str(self.value("SELECT uuid FROM study"))

    @property
    def secret(self) -> str:
        return str(self.value("SELECT secret FROM study"))

    @property
    def settings(self) -> Settings:
        stored = Settings(*self.tuples(f"SELECT {', '.join(Settings._fields)} FROM study").fetchall()[0])
        return stored._replace(must_pass=bool(stored.must_pass))

    @property
    def codebook(self) -> Codebook:
        """The latest version. Its examples may be long, so each version is read once."""
        version = self.value("SELECT max(version) FROM codebooks") or 0
        if version != self._codebook.version:
            self._codebook = stored_codebook(
                version, self.value("SELECT body FROM codebooks WHERE version = ?", [version])
            )
        return self._codebook

    def configure(self, **changes: Any) -> None:
        """Change some of the `Settings`."""
        with self.writing():
            changed = [(name,) for name, value in changes.items() if getattr(self.settings, name) != value]
            self.connection.executemany("INSERT INTO revised VALUES ('setting', ?, '')", changed)
            assignments = ", ".join(f"{name} = ?" for name in Settings._fields)
            self.execute(f"UPDATE study SET {assignments}", self.settings._replace(**changes))

    @property
    def packet(self) -> sqlite3.Row | None:
        """Where this file is a packet: its id, rater and queue."""
        rows = self.execute("SELECT * FROM packets WHERE id = (SELECT packet FROM study)").fetchall()
        return rows[0] if rows else None

    def refuse_packet(self) -> None:
        if self.packet:
            raise StudyError(
                f"{self.path} is a packet, which is for `review` only. Name its study with --db instead. To bring its "
                f"labels there, run {hints.command(Path('STUDY'), 'merge', self.path)}."
            )
