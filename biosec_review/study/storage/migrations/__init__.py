"""Format versions. Each `NNNN_name.sql` here takes a study to version NNNN; a released one is never edited.

They are SQL because most of the schema is views, triggers, partial indexes and tables without rowids.
"""

import sqlite3
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from biosec_review.study.storage.connections import connect_to

if TYPE_CHECKING:
    from sqlite_utils import Database

APPLICATION_ID = int.from_bytes(b"BSRv")
SCRIPTS = sorted(Path(__file__).parent.glob("*.sql"))


def format_version() -> int:
    return len(SCRIPTS)


def migrate(connection: sqlite3.Connection) -> None:
    """Bring an empty file or an older study to the newest format, inside the caller's transaction."""
    from sqlite_utils import Database, Migrations  # slow to load, and not needed to open a study that is up to date

    database = Database(connection, execute_plugins=False, recursive_triggers=False)
    [(current,)] = database.execute("PRAGMA user_version")  # format 1 kept no log of its migrations
    migrations = Migrations("biosec_review")
    for version, script in enumerate(SCRIPTS[current:], current + 1):
        migrations(name=script.stem)(_migration(script, version))
    migrations.apply(database)


def lay_out(connection: sqlite3.Connection) -> None:
    """Give an empty file the newest format."""
    _empty_study(format_version()).backup(connection)


@cache
def _empty_study(version: int) -> sqlite3.Connection:
    """Migrating takes a tenth of a second, and `merge` needs an empty study for each labels file, so it is copied."""
    connection = connect_to(":memory:")
    connection.execute("BEGIN")
    migrate(connection)
    connection.execute("COMMIT")
    return connection


def _migration(script: Path, version: int) -> Callable[["Database"], None]:
    def apply(database: "Database") -> None:
        database.executescript(script.read_text(encoding="utf-8"))
        database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        database.execute(f"PRAGMA user_version = {version}")

    return apply
