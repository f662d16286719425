"""Commands for a message to suggest. They work as they stand, on the study that the message is about."""

import os
import shlex
from pathlib import Path

from biosec_review.text import one_line

RESTORE = "Keep this file, and restore a backup under a new name with `biosec-review merge BACKUP --db restored.db`"


def db_flag(db: Path) -> str:
    """What a command must end with, which is nothing for the default study."""
    return "" if db == Path(os.environ.get("BIOSEC_REVIEW_DB", "review.db")) else f" --db {shlex.quote(str(db))}"


def command(db: Path, *words: object) -> str:
    return one_line(f"`biosec-review {shlex.join(map(str, words))}{db_flag(db)}`")
