"""Format versions. Each `NNNN_name.sql` here takes a study to version NNNN; a released one is never edited."""

import sqlite3
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database

APPLICATION_ID = int.from_bytes(b"BSRv")
SCRIPTS = sorted(Path(__file__).parent.glob("*.sql"))


def format_version() -> int:
    return len(SCRIPTS)


def lay_out(connection: sqlite3.Connection) -> None:
    """Bring an empty file to the newest format, inside the caller's transaction."""
    for version, script in enumerate(SCRIPTS, 1):
        _run(script, version, connection)


def migrate(connection: sqlite3.Connection, current: int) -> None:
    """Apply and log the scripts after version `current`, inside the caller's transaction."""
    from sqlite_utils import Database, Migrations  # it takes longer to load than a small import takes to run

    migrations = Migrations("biosec_review")
    for version, script in enumerate(SCRIPTS[current:], current + 1):
        migrations(name=script.stem)(partial(_run, script, version))  # type: ignore[type-var]
    migrations.apply(Database(connection, execute_plugins=False, recursive_triggers=False))


def _run(script: Path, version: int, database: "Database | sqlite3.Connection") -> None:
    for statement in _statements(script.read_text(encoding="utf-8")):
        database.execute(statement)
    database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    database.execute(f"PRAGMA user_version = {version}")


def _statements(script: str) -> Iterator[str]:
    """One statement at a time, because `executescript` would commit."""
    statement = ""
    for line in script.splitlines(keepends=True):
        statement += line
        if sqlite3.complete_statement(statement):
            yield statement
            statement = ""
