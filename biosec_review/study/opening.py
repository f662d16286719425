"""Opening and creating study files, and refusing those that are not safe to open."""

import os
import secrets
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from biosec_review.errors import StudyError
from biosec_review.files import replacing, sync
from biosec_review.study import migrations
from biosec_review.study.database import PATIENCE, Study, explain
from biosec_review.study.filesystem import content_lock, on_network

VERIFIED_ON_OPEN = 100_000_000
"""Bytes. A larger file takes too long to read through at every start; `check` does it on request."""


def open_study(path: Path, *, write: bool = False, verify: bool = True) -> Study:
    """Open an existing study, upgrading its format if it is older."""
    if not path.is_file():
        cause = "it is a folder" if path.is_dir() else "there is no such file"
        raise StudyError(f"no study at {path}: {cause}. Name one with --db, or start one with `biosec-review import`.")
    writable = os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)
    if write and not writable:
        raise StudyError(f"{path}: the file or its folder is read-only, so nothing could be saved.")
    _refuse_unopened(path)
    mode = "mode=rw" if writable else "mode=ro" if Path(f"{path.resolve()}-wal").exists() else "immutable=1"
    try:
        study = Study(_connect(path, mode), path)
        try:
            _prepare(study, writable, verify)
        except BaseException:
            study.close()
            raise
    except sqlite3.Error as error:
        raise explain(error, path) from error
    return study


@contextmanager
def creating(
    path: Path, *, secret: str | None = None, identity: str | None = None, keep: bool = True
) -> Iterator[Study]:
    """Build a new study out of sight. It appears at `path` only if the block ends well and `keep` is true."""
    with content_lock(path):
        if path.exists():
            raise StudyError(f"{path} already exists.")
        draft = path.with_name(f".{path.name}.draft")
        draft.unlink(missing_ok=True)  # left by a run that was killed
        draft.touch(0o600, exist_ok=False)
        try:
            with blank_study(draft, path, secret=secret, identity=identity) as study:
                yield study
                if not keep:
                    return
                if not on_network(path):
                    study.execute("PRAGMA main.journal_mode = WAL")
            sync(draft)
            for suffix in ("-wal", "-shm", "-journal"):  # a deleted study's log must not be replayed into this one
                Path(f"{path}{suffix}").unlink(missing_ok=True)
            draft.rename(path)
            sync(path.parent)
        finally:
            draft.unlink(missing_ok=True)


def blank_study(file: Path, shown_as: Path, *, secret: str | None = None, identity: str | None = None) -> Study:
    """Lay out an empty study in a scratch file. It has no crash safety: the caller syncs and renames it."""
    study = Study(_connect(file, "mode=rw"), shown_as, draft=True)
    study.execute("PRAGMA journal_mode = MEMORY")
    study.execute("PRAGMA synchronous = OFF")
    with study.writing():
        migrations.lay_out(study.connection)
        study.insert(
            "study", {"one": 1, "uuid": identity or str(uuid.uuid4()), "secret": secret or secrets.token_hex(16)}
        )
    return study


def backup(study: Study, destination: Path) -> None:
    """Copy one moment of a study while others go on working in it."""
    with replacing(destination) as scratch:
        try:
            copy_into(study, scratch)
        except sqlite3.Error as error:
            raise explain(error, destination) from error


def copy_into(study: Study, scratch: Path) -> None:
    with closing(_connect(scratch, "mode=rw")) as copy:
        copy.execute("PRAGMA journal_mode = OFF")
        study.connection.backup(copy)


def _connect(path: Path, mode: str) -> sqlite3.Connection:
    uri = f"{path.resolve().as_uri()}?{mode}"
    return sqlite3.connect(uri, uri=True, timeout=PATIENCE, isolation_level=None, check_same_thread=False)


def _refuse_unopened(path: Path) -> None:
    """Look at the header without locks or recovery, so that a file that is not ours stays exactly as it is."""
    # An error here may be a checkpoint in progress. If it is real, the proper open meets it again.
    with suppress(sqlite3.Error), closing(_connect(path, "immutable=1")) as connection:
        _checked_version(connection, path)


def _checked_version(connection: sqlite3.Connection, path: Path) -> int:
    if connection.execute("PRAGMA application_id").fetchone()[0] != migrations.APPLICATION_ID:
        cause = "it is empty" if path.stat().st_size == 0 else "it is another program's SQLite file"
        raise StudyError(f"{path} is not a study: {cause}.")
    version: int = connection.execute("PRAGMA user_version").fetchone()[0]
    if version > migrations.format_version():
        raise StudyError(
            f"{path} was saved by a newer biosec-review (format {version}; this one reads up to "
            f"{migrations.format_version()}). Upgrade to open it."
        )
    return version


def _prepare(study: Study, writable: bool, verify: bool) -> None:
    path = study.path
    if writable and on_network(path):
        _leave_wal(study)
    version = _checked_version(study.connection, path)
    if verify and path.stat().st_size < VERIFIED_ON_OPEN and not _looks_sound(study):
        raise StudyError(f"{path}: the file is damaged. Restore a backup.")
    study.execute("PRAGMA synchronous = FULL")
    study.execute("PRAGMA threads = 2")  # for large sorts
    study.execute("PRAGMA journal_size_limit = 67108864")
    if version < migrations.format_version():
        if not writable:
            raise StudyError(f"{path} has an older format and is read-only. Open a writable copy to upgrade it.")
        _upgrade(study)


def _looks_sound(study: Study) -> bool:
    """The structure of every page, and the labels' indexes too, which another copy's write-ahead log would upset."""
    return all(study.value(f"PRAGMA {check}") == "ok" for check in ("quick_check(1)", "integrity_check(event_rows)"))


def _leave_wal(study: Study) -> None:
    """WAL needs memory shared by all users of the file, which machines on a network do not have."""
    study.execute("PRAGMA locking_mode = EXCLUSIVE")  # lets SQLite read a WAL file without that memory
    _checked_version(study.connection, study.path)
    study.execute("PRAGMA journal_mode = DELETE")
    study.execute("PRAGMA locking_mode = NORMAL")
    study.value("SELECT count(*) FROM study")  # the lock goes at the next read


def _upgrade(study: Study) -> None:
    with content_lock(study.path):
        version = _checked_version(study.connection, study.path)
        if version == migrations.format_version():  # another process got there first
            return
        copy = study.path.with_name(f"{study.path.name}.format-{version}.bak")
        attempt = 1
        while copy.exists():
            attempt += 1
            copy = study.path.with_name(f"{study.path.name}.format-{version}.{attempt}.bak")
        backup(study, copy)
        with study.writing():
            migrations.migrate(study.connection, version)
