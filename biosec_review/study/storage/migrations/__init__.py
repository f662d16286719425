"""Format versions. Each `NNNN_name.sql` here takes a study to version NNNN; a released one is never edited.

They are SQL because most of the schema is views, triggers, partial indexes and tables without rowids.
"""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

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


def _migration(script: Path, version: int) -> Callable[["Database"], None]:
    def apply(database: "Database") -> None:
        database.executescript(script.read_text(encoding="utf-8"))
        database.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        database.execute(f"PRAGMA user_version = {version}")

    return apply
