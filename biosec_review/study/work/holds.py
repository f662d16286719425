"""Holds keep two people from being handed the same case."""

import os
import socket
import time
import uuid
from collections.abc import Iterable

from biosec_review.study.storage.database import Study

LEASE = 120.0
"""Seconds for which a hold outlives the last sign of life from its app."""


def new_owner() -> str:
    return f"{socket.gethostname()} {os.getpid()} {uuid.uuid4().hex[:8]}"


def hold(study: Study, owner: str, seat: str, case_ids: Iterable[int]) -> None:
    """Make these the only cases that `owner` holds."""
    with study.writing():
        release(study, owner)
        rows = [(case_id, owner, seat, time.time() + LEASE) for case_id in case_ids]
        study.connection.executemany("INSERT OR IGNORE INTO holds VALUES (?, ?, ?, ?)", rows)


def renew(study: Study, owner: str) -> None:
    with study.writing():
        study.execute("UPDATE holds SET expires = ? WHERE owner = ?", [time.time() + LEASE, owner])


def release(study: Study, owner: str) -> None:
    with study.writing():
        study.execute("DELETE FROM holds WHERE owner = ?", [owner])


def release_abandoned(study: Study) -> None:
    """Free what apps held that were killed on this machine, without waiting for their leases to run out."""
    for owner in study.column("SELECT DISTINCT owner FROM holds WHERE expires IS NOT NULL"):
        host, process, _ = owner.rsplit(" ", 2)
        if host == socket.gethostname() and not _running(int(process)):
            release(study, owner)


def _running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return False
    except PermissionError:  # another user's
        pass
    return True
