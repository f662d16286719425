"""Bare SQLite connections, set up in one way."""

import sqlite3
from contextlib import closing
from pathlib import Path

from biosec_review.errors import StudyError
from biosec_review.study.storage.hashing import text_hash

PATIENCE = 60.0
"""Seconds to wait for another writer."""

LEAST_SQLITE = (3, 36, 0)
"""The oldest that tests have run on. The newest syntax in our SQL, such as `UPDATE ... FROM`, came with 3.33."""

VERIFIED_ON_OPEN = 100_000_000
"""Bytes. A larger file takes too long to read through at every start; `check` does it on request."""


def connect(path: Path, mode: str) -> sqlite3.Connection:
    return connect_to(f"{path.resolve().as_uri()}?{mode}")


def connect_to(uri: str) -> sqlite3.Connection:
    if sqlite3.sqlite_version_info < LEAST_SQLITE:
        raise StudyError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and a study needs {'.'.join(map(str, LEAST_SQLITE))} "
            "or later. Install a newer Python."
        )
    connection = sqlite3.connect(uri, uri=True, timeout=PATIENCE, isolation_level=None, check_same_thread=False)
    connection.execute("PRAGMA fullfsync = ON")  # on macOS a plain sync stops at the drive's cache
    connection.execute("PRAGMA checkpoint_fullfsync = ON")
    connection.create_function("text_hash", 1, text_hash, deterministic=True)
    return connection


def copy_into(source: sqlite3.Connection, scratch: Path) -> None:
    with closing(connect(scratch, "mode=rw")) as copy:
        copy.execute("PRAGMA journal_mode = OFF")
        source.backup(copy)


def looks_sound(connection: sqlite3.Connection) -> bool:
    """The structure of every page, and the labels' indexes too, which another copy's write-ahead log would upset."""
    checks = ("quick_check(1)", "integrity_check(event_rows)")
    return all(connection.execute(f"PRAGMA {check}").fetchall()[0][0] == "ok" for check in checks)
