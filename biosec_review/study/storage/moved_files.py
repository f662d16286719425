"""Noticing that an open study's files were taken away, and getting its labels to safety."""

import shlex
import sqlite3
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from biosec_review.study.storage.connections import PATIENCE, VERIFIED_ON_OPEN, connect, looks_sound
from biosec_review.study.storage.filesystem import on_network
from biosec_review.study.storage.open_files import INDEX, LOG, MAIN, Displaced, OpenFiles
from biosec_review.study.storage.rescue import Memory, Rescue, write_rescue

OVERWRITTEN = "was overwritten or damaged"
BRIEF_WAIT = 3.0
"""Seconds that securing the labels waits for others, before it settles for a rescue file."""


class Guard:
    """Watches over one connection. Its methods are for whoever has the turn to write, outside any transaction."""

    def __init__(self, connection: sqlite3.Connection, files: OpenFiles, shown_as: Path, rescues: bool) -> None:
        self.files = files
        self.cause: str | None = None
        """Once set it stays: the connection never writes again."""
        self._connection, self._shown_as, self.rescues = connection, shown_as, rescues
        uuid, secret, self._packet = connection.execute("SELECT uuid, secret, packet FROM study").fetchall()[0]
        self._memory = Memory(uuid, secret)
        latest = connection.execute("SELECT uuid FROM events ORDER BY seq DESC LIMIT 1").fetchall()
        self._latest: str | None = latest[0][0] if latest else None
        self._in_file: bool | None = None
        """Whether a checkpoint got the whole log into the main file. It is tried once."""
        self._rescue: Rescue | None = None
        self.note_writes()

    def note_writes(self) -> None:
        self._main, self._log = self.files.stamp(MAIN), self.files.stamp(LOG)

    def remember(self, events: list[dict[str, Any]]) -> None:
        self._memory.events += events
        if events:
            self._latest = events[-1]["uuid"]
        self.note_writes()

    def displaced(self, look_inside: bool = True) -> bool:
        self.cause = self.cause or self.files.change()
        if not self.cause and look_inside and self._overwritten():
            self.cause = OVERWRITTEN
        return self.cause is not None

    def _overwritten(self) -> bool:
        """`cp` onto a file keeps its identity, so after anyone else's write we look for what we know to be there."""
        if not self.files.holds(LOG):  # with a rollback journal, reading could wait for another machine's writer
            return False
        main, log = self.files.stamp(MAIN), self.files.stamp(LOG)
        if (main, log) == (self._main, self._log):
            return False
        past_the_log = log == self._log and self.files.behind  # whose pages would hide the change from a quick look
        if not self._intact(thorough=past_the_log and main is not None and main.size < VERIFIED_ON_OPEN):
            return True
        self._main, self._log = main, log
        return False

    def _intact(self, thorough: bool) -> bool:
        try:
            self._connection.execute("PRAGMA shrink_memory")  # read the files, not the cache
            known = self._connection.execute(
                "SELECT 1 FROM study WHERE uuid = :study "
                "AND (:event IS NULL OR EXISTS (SELECT 1 FROM event_rows WHERE uuid = :event))",
                {"study": self._memory.uuid, "event": self._latest},
            ).fetchall()
            return bool(known) and (not thorough or looks_sound(self._connection))
        except sqlite3.DatabaseError as error:
            damage = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_IOERR_SHORT_READ)
            if error.sqlite_errorcode in damage:
                return False
            raise

    def checkpoint(self, wait: float = 0) -> bool:
        """Move the log into the main file and empty it. Says whether readers let all of that happen."""
        self._connection.execute(f"PRAGMA busy_timeout = {int(wait * 1000)}")
        try:
            blocked = self._connection.execute("PRAGMA main.wal_checkpoint(TRUNCATE)").fetchall()[0][0]
        finally:
            self._connection.execute(f"PRAGMA busy_timeout = {int(PATIENCE * 1000)}")
            self.files.touch_log()
            self.note_writes()
        return not blocked

    def secure(self, has_turn: bool) -> Displaced:
        """Put the labels where they will outlast the connection. Gives the error that says where that is."""
        happened = f"{self._shown_as} {self.cause} while it was open."
        if not self.rescues:
            return Displaced(happened)
        files = self.files
        if self._in_file is None:
            self._in_file = has_turn and self._bring_file_up_to_date()
        # A file server gives a deleted file a hidden name for as long as it is open.
        lasting = files.has_a_name() and not on_network(files.path)
        if not (self._in_file and lasting) and not self._rescue:
            self._rescue = write_rescue(self._connection, files.path, self._memory)
        foreign = self.cause == OVERWRITTEN or files.replaced(MAIN)
        if self._in_file or (self._rescue and foreign):
            files.remove_log()
        if self._rescue:
            return Displaced(f"{happened} {self._way_back(self._rescue)}")
        if self._in_file and lasting:
            where = "in it" if files.holds(MAIN) else "in the file that was moved"
            return Displaced(f"{happened} Every label saved before that is {where}. Open it afresh to go on.")
        return Displaced(
            f"{happened} No rescue file could be written beside it, in your home folder or in the temporary folder, "
            "so its labels may be lost. If the app is still open, free some space before you quit: it tries again."
        )

    def _bring_file_up_to_date(self) -> bool:
        if self.cause == OVERWRITTEN or self.files.replaced(LOG) or self.files.replaced(INDEX):
            return False  # someone else may be writing to the file through another log
        try:
            return self._intact(thorough=self.files.replaced(MAIN)) and self.checkpoint(BRIEF_WAIT)
        except sqlite3.Error:
            return False

    def _way_back(self, rescue: Rescue) -> str:
        file, target = rescue.file, self.files.path
        if not rescue.whole:
            command = shlex.join(["biosec-review", "merge", str(file), "--db", "BACKUP"])
            return f"Only this sitting's labels could be rescued, in {file}. Add them to a backup with `{command}`."
        if self._packet:
            return f"Its labels are in {file}. Go on in that file, and send it back in place of the packet."
        if not target.parent.is_dir() or self.files.replaced(MAIN) or not self._in_file:
            target = file.with_name(file.name.replace("-rescued-", "-restored-"))
        command = shlex.join(["biosec-review", "merge", str(file), "--db", str(target)])
        which = "This sitting's labels" if self.cause == OVERWRITTEN else "Its labels"
        return f"{which} are in {file}. Take them back with `{command}`."

    def close(self) -> None:
        """The last connection to close copies its log into the file and deletes whichever log has the study's name.

        Where either may be someone else's, a read-only connection, which can do neither, is made to be the last.
        """
        try:
            if self.displaced(look_inside=False) and self.files.holds(MAIN):
                with suppress(sqlite3.Error), closing(connect(self.files.path, "mode=ro")) as last:
                    with suppress(sqlite3.Error):
                        last.execute("PRAGMA user_version").fetchall()
                    self._connection.close()
                log = self.files.stamp(LOG)
                if log and log.size == 0 and not self.files.stamp(INDEX):  # it made that log, and nobody else uses it
                    self.files.name(LOG).unlink(missing_ok=True)
        finally:
            self._connection.close()
            self.files.close()
