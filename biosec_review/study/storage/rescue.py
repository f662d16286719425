"""Rescue files: copies of an open study whose own file is gone or cannot be trusted."""

import os
import sqlite3
import tempfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from biosec_review.files import sync
from biosec_review.study.storage import migrations
from biosec_review.study.storage.connections import connect, copy_into, looks_sound

PATTERN = "*-rescued-*.db"


@dataclass
class Memory:
    """What a connection knows of its study, which no change to the files can take away."""

    uuid: str
    secret: str
    events: list[dict[str, Any]] = field(default_factory=list)
    """Those that it has committed."""


@dataclass(frozen=True)
class Rescue:
    file: Path
    whole: bool
    """False where the study could no longer be read, and the file has only the remembered events."""


def folders(study: Path) -> list[Path]:
    """Where a rescue file may go, best first."""
    found = [study.parent]
    with suppress(RuntimeError):  # an account with no home
        found.append(Path.home())
    with suppress(OSError):
        found.append(Path(tempfile.gettempdir()))
    return list(dict.fromkeys(found))


def write_rescue(connection: sqlite3.Connection, study: Path, memory: Memory) -> Rescue | None:
    """Save the best copy that can be had, with the remembered events: what the connection sees, if that is sound."""

    def through_connection(scratch: Path) -> None:
        copy_into(connection, scratch)

    def without_log(scratch: Path) -> None:
        with closing(connect(study, "immutable=1")) as main:
            copy_into(main, scratch)

    def events_only(scratch: Path) -> None:
        with closing(connect(scratch, "mode=rw")) as blank:
            blank.execute("BEGIN")
            migrations.migrate(blank)
            blank.execute("INSERT INTO study (one, uuid, secret) VALUES (1, ?, ?)", [memory.uuid, memory.secret])
            blank.execute("COMMIT")

    for fill in (through_connection, without_log, events_only):
        for folder in folders(study):
            with suppress(OSError, sqlite3.Error):
                if file := _write(folder, study.stem, fill, memory):
                    return Rescue(file, whole=fill is not events_only)
                break  # the copy would be no better in another folder
    return None


def _write(folder: Path, stem: str, fill: Callable[[Path], None], memory: Memory) -> Path | None:
    prefix = f".{stem}-rescued-{datetime.now():%Y%m%d-%H%M%S}-"
    descriptor, name = tempfile.mkstemp(dir=folder, prefix=prefix, suffix=".part")
    os.close(descriptor)
    scratch = Path(name)
    try:
        fill(scratch)
        with closing(connect(scratch, "mode=rw")) as copy:
            if copy.execute("SELECT uuid FROM study").fetchall() != [(memory.uuid,)] or not looks_sound(copy):
                return None
            _add(copy, memory.events)
        sync(scratch)
        file = scratch.rename(folder / f"{scratch.stem.removeprefix('.')}.db")
        sync(folder)
        return file
    finally:
        scratch.unlink(missing_ok=True)


def _add(copy: sqlite3.Connection, events: Sequence[Mapping[str, Any]]) -> None:
    stored = [name for (name,) in copy.execute("SELECT name FROM pragma_table_info('event_rows') WHERE name != 'seq'")]
    insert = f"INSERT OR IGNORE INTO event_rows ({', '.join(stored)}) VALUES ({', '.join('?' * len(stored))})"
    copy.execute("BEGIN")
    copy.executemany(insert, [[event.get(name) for name in stored] for event in events])
    copy.execute("COMMIT")
