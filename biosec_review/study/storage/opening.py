"""Opening and creating study files, and refusing those that are not safe to open."""

import logging
import os
import secrets
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from biosec_review.errors import ReviewError, StudyError
from biosec_review.files import replacing, sync
from biosec_review.study import hints
from biosec_review.study.intake.refresh import refresh
from biosec_review.study.storage import migrations
from biosec_review.study.storage.connections import VERIFIED_ON_OPEN, connect, connect_to, copy_into, looks_sound
from biosec_review.study.storage.database import Study, explain
from biosec_review.study.storage.filesystem import content_lock, on_network
from biosec_review.study.storage.leftover_logs import advice, leftover_log, leftover_logs, refuse_leftover_log
from biosec_review.study.storage.moved_files import Guard
from biosec_review.study.storage.open_files import Displaced, OpenFiles, identity_of, refuse_displaced

logger = logging.getLogger(__name__)

_NO_ROOM = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE, sqlite3.SQLITE_IOERR_SHMOPEN)


def open_study(path: Path, *, write: bool = False, verify: bool = True, upgrade: bool = True) -> Study:
    """Open an existing study. An older format is upgraded in place.

    Where that cannot be done, or `upgrade` is false, a reader gets an upgraded private copy and the file is untouched.
    """
    refuse_displaced(path)
    if not path.is_file():
        cause = "it is a folder" if path.is_dir() else "there is no such file"
        start = "" if path.is_dir() else f", or start one with {hints.command(path, 'import', 'FILE')}"
        raise StudyError(f"no study at {path}: {cause}. Name one with --db{start}.")
    writable = os.access(path, os.W_OK) and os.access(path.resolve().parent, os.W_OK)
    if write and not writable:
        raise StudyError(f"{path}: the file or its folder is read-only, so nothing could be saved.")
    _refuse_unopened(path)
    if verify and upgrade:  # once for each command, and for the study that it works on
        for log in leftover_logs(path.resolve().parent):
            logger.warning(f"Warning: {advice(log)}")
    try:
        try:
            return _open(path, writable=writable, write=write, verify=verify, upgrade=upgrade)
        except sqlite3.OperationalError as error:
            if write or error.sqlite_errorcode not in _NO_ROOM:
                raise
        return _open(path, writable=writable, write=False, verify=verify, upgrade=False, alone=True)
    except sqlite3.Error as error:
        raise explain(error, path) from error


def _open(path: Path, *, writable: bool, write: bool, verify: bool, upgrade: bool, alone: bool = False) -> Study:
    name = path.resolve()
    main = identity_of(name)
    mode = "mode=rw" if writable else "mode=ro" if Path(f"{name}-wal").exists() else "immutable=1"
    with ExitStack() as cleanup:
        study = Study(connect(name, mode), path)
        cleanup.callback(study.close)
        refuse_displaced(path)  # again, now that the file is chosen: SQLite opens the log at the first read
        if alone:  # on a full disk there is no room for the log's shared index, so it is kept in memory
            study.execute("PRAGMA locking_mode = EXCLUSIVE")
            study.execute("PRAGMA temp_store = MEMORY")
        elif writable and on_network(path):
            _leave_wal(study)
        _prepare(study, verify)
        if writable and not alone:
            try:
                files = OpenFiles(name, main, logged=study.value("PRAGMA journal_mode") == "wal")
            except FileNotFoundError as error:
                raise Displaced(f"{path} had its -wal file removed while it was being opened.") from error
            study.guard = Guard(study.connection, files, path, rescues=write)
            refuse_displaced(path)
        if _checked_version(study.connection, path) < migrations.format_version():
            if not (writable and upgrade):
                return _upgraded_copy(study)
            try:
                _upgrade(study)
            except ReviewError:
                if write:
                    raise
                return _upgraded_copy(study)
        cleanup.pop_all()
        return study


@contextmanager
def creating(
    path: Path, *, secret: str | None = None, identity: str | None = None, keep: bool = True
) -> Iterator[Study]:
    """Build a new study out of sight. It appears at `path` only if the block ends well and `keep` is true."""
    with content_lock(path):
        if path.exists():
            raise StudyError(f"{path} already exists.")
        refuse_leftover_log(path)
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
            refuse_leftover_log(path)
            draft.rename(path)
            sync(path.parent)
        finally:
            draft.unlink(missing_ok=True)


def blank_study(file: Path, shown_as: Path, *, secret: str | None = None, identity: str | None = None) -> Study:
    """Lay out an empty study in a scratch file. It has no crash safety: the caller syncs and renames it."""
    study = Study(connect(file, "mode=rw"), shown_as, draft=True)
    study.execute("PRAGMA journal_mode = MEMORY")
    study.execute("PRAGMA synchronous = OFF")
    try:
        migrations.lay_out(study.connection)
    except sqlite3.Error as error:
        raise explain(error, shown_as) from error
    with study.writing():
        study.insert(
            "study", {"one": 1, "uuid": identity or str(uuid.uuid4()), "secret": secret or secrets.token_hex(16)}
        )
    return study


def backup(study: Study, destination: Path) -> None:
    """Copy one moment of a study while others go on working in it."""
    with new_database(destination) as scratch:
        try:
            copy_into(study.connection, scratch)
        except sqlite3.Error as error:
            raise explain(error, destination) from error


@contextmanager
def new_database(path: Path) -> Iterator[Path]:
    """Yield a scratch file that becomes the database `path` if the block ends well."""
    refuse_leftover_log(path)
    with replacing(path) as scratch:
        yield scratch
        refuse_leftover_log(path)


def _refuse_unopened(path: Path) -> None:
    """Look at the header without locks or recovery, so that a file that is not ours stays exactly as it is."""
    # An error here may be a checkpoint in progress. If it is real, the proper open meets it again.
    with suppress(sqlite3.Error), closing(connect(path, "immutable=1")) as connection:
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


def _prepare(study: Study, verify: bool) -> None:
    path = study.path
    _checked_version(study.connection, path)
    size = study.value("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
    if verify and size < VERIFIED_ON_OPEN and not looks_sound(study.connection):
        raise StudyError(f"{path}: the file is damaged. {hints.RESTORE}.")
    study.execute("PRAGMA synchronous = FULL")
    study.execute("PRAGMA threads = 2")  # for large sorts
    study.execute("PRAGMA journal_size_limit = 67108864")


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
        while copy.exists() or leftover_log(copy):
            attempt += 1
            copy = study.path.with_name(f"{study.path.name}.format-{version}.{attempt}.bak")
        backup(study, copy)
        changes = _migrate(study)
    logger.warning(
        "\n  ".join([f"Upgraded {study.path} to this version's format, and kept it as it was in {copy}.", *changes])
    )


def _migrate(study: Study) -> list[str]:
    """Gives a sentence for each way in which the study's responses are now read differently."""
    with study.writing():
        migrations.migrate(study.connection)
        return refresh(study)


def _upgraded_copy(study: Study) -> Study:
    try:
        return _upgraded_in("", study)  # a nameless temporary file, which goes with its connection
    except (StudyError, sqlite3.OperationalError):  # the temporary folder may be on the same full disk
        return _upgraded_in(":memory:", study)


def _upgraded_in(uri: str, study: Study) -> Study:
    with ExitStack() as cleanup:
        copy = Study(connect_to(uri), study.path, draft=True)
        cleanup.callback(copy.close)
        if uri == ":memory:":
            copy.execute("PRAGMA temp_store = MEMORY")
        study.connection.backup(copy.connection)
        if changes := _migrate(copy):
            logger.warning(
                "\n  ".join([f"{study.path} has an older format. It is unchanged, and is read so:", *changes])
            )
        cleanup.pop_all()
        return copy
