"""Commands for a message to suggest. They work as they stand, on the study that the message is about."""

import os
import shlex
from collections.abc import Mapping
from pathlib import Path

from biosec_review.text import count, one_line, some

RESTORE = "Keep this file, and restore a backup under a new name with `biosec-review merge BACKUP --db restored.db`"


def db_flag(db: Path) -> str:
    """What a command must end with, which is nothing for the default study."""
    return "" if db == Path(os.environ.get("BIOSEC_REVIEW_DB", "review.db")) else f" --db {shlex.quote(str(db))}"


def command(db: Path, *words: object) -> str:
    return one_line(f"`biosec-review {shlex.join(map(str, words))}{db_flag(db)}`")


def unknown_stop_reasons(reasons: Mapping[str, int], db: Path | None = None) -> str:
    """What an import, a collection or an upgrade says of them. `reasons` counts the calls of each."""
    return (
        f"{count(sum(reasons.values()), 'call')} ended for a reason that we do not understand: "
        f"{list_stop_reasons(reasons)}. Such a call has no label and is in no rate. {explain_stop_reason(reasons, db)}"
    )


def list_stop_reasons(reasons: Mapping[str, int]) -> str:
    """Each reason with its count, the commonest first."""
    return some([f"{one_line(name, 100)} ({reasons[name]:,})" for name in _commonest_first(reasons)], 5)


def explain_stop_reason(reasons: Mapping[str, int], db: Path | None = None) -> str:
    """The command that explains the commonest reason. It goes on to name the next."""
    reason = _commonest_first(reasons)[0]
    words = shlex.join(["biosec-review", "settings", "--stop-reason", f"{one_line(reason)}=answered"])
    return (
        f"If '{one_line(reason, 100)}' means a normal end, run `{words}{db_flag(db) if db else ''}`. Otherwise put "
        "blocked, cut_off or failed in the place of answered."
    )


def _commonest_first(reasons: Mapping[str, int]) -> list[str]:
    return sorted(reasons, key=lambda name: (-reasons[name], name))
