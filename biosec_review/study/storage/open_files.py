"""The files that a connection holds, and whether they still stand under the study's name.

Nothing here opens the main file or its `-shm`: closing any descriptor of a file drops all of the process's POSIX locks
on it, SQLite's among them. SQLite keeps no locks on the `-wal`.
"""

import fcntl
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from weakref import WeakValueDictionary

from biosec_review.errors import StudyError

MAIN, LOG, INDEX = "", "-wal", "-shm"


class Displaced(StudyError):
    """The study or its log was moved, deleted or replaced while it was open."""


class Identity(NamedTuple):
    device: int
    inode: int


class Stamp(NamedTuple):
    size: int
    modified: int


class OpenFiles:
    """Made once the connection has read the study, which is when SQLite opens the log."""

    def __init__(self, path: Path, main: Identity | None, logged: bool) -> None:
        self.path = path
        self._held = {MAIN: main}
        self._log: int | None = None
        if logged:
            self._log = os.open(self.name(LOG), os.O_RDONLY)
            self._held |= {part: identity_of(self.name(part)) for part in (LOG, INDEX)}
        _open_here[id(self)] = self

    def close(self) -> None:
        _open_here.pop(id(self), None)
        if self._log is not None:
            os.close(self._log)
            self._log = None

    def name(self, part: str) -> Path:
        return Path(f"{self.path}{part}")

    def holds(self, part: str) -> bool:
        return part in self._held and identity_of(self.name(part)) == self._held[part]

    def replaced(self, part: str) -> bool:
        return part in self._held and identity_of(self.name(part)) not in (None, self._held[part])

    def change(self) -> str | None:
        """What has happened to the files, if anything."""
        if self.replaced(MAIN):
            return "was replaced by another file"
        if not self.holds(MAIN):
            return "was moved or renamed" if self.has_a_name() else "was deleted, or moved to another disk,"
        for part in self._held:
            if not self.holds(part):
                return f"had its {part} file {'replaced' if self.replaced(part) else 'removed'}"
        return None

    def has_a_name(self) -> bool:
        """Whether the main file is still in some folder, as SQLite's own descriptor of it tells."""
        for descriptor in Path("/dev/fd").glob("*"):
            with suppress(OSError):
                status = os.fstat(int(descriptor.name))
                if Identity(status.st_dev, status.st_ino) == self._held[MAIN]:
                    return status.st_nlink > 0
        return False

    def stamp(self, part: str) -> Stamp | None:
        try:
            status = self.name(part).stat()
        except OSError:
            return None
        return Stamp(status.st_size, status.st_mtime_ns)

    @property
    def behind(self) -> bool:
        """Whether the log may hold something that the main file does not."""
        return self._log is not None and os.fstat(self._log).st_size > 0

    def take_turn(self) -> bool:
        """Become the only connection that writes or checkpoints, if no other is at it.

        SQLite lets a checkpoint run beside a writer, and up to 3.51.2 that is reported to lose a commit now and then.
        """
        if self._log is not None:
            try:
                fcntl.flock(self._log, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return False
        return True

    def end_turn(self) -> None:
        if self._log is not None:
            fcntl.flock(self._log, fcntl.LOCK_UN)

    def touch_log(self) -> None:
        """Show the other connections that it was a checkpoint that changed the main file."""
        if self._log is not None:
            with suppress(OSError):
                os.utime(self._log)

    def remove_log(self) -> None:
        """Take our log off the study's name, where the next file of that name would take it up."""
        for part in (LOG, INDEX):
            if self.holds(part):
                with suppress(OSError):
                    self.name(part).unlink()


_open_here: WeakValueDictionary[int, OpenFiles] = WeakValueDictionary()


def identity_of(path: Path) -> Identity | None:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return None
    return Identity(status.st_dev, status.st_ino)


def refuse_displaced(path: Path) -> None:
    """A second connection opens its files by name, and must not mix others with those that this process holds."""
    for reference in _open_here.valuerefs():  # a snapshot, since other threads open and close
        files = reference()
        if files and files.path == path.resolve() and (change := files.change()):
            raise Displaced(f"{path} {change} while it was open.")
