"""Telling that nothing has been written to a study, without holding it open."""

import time
from pathlib import Path

_CLOCK_TICK = 2.0
"""Seconds. The coarsest file systems give two writes the same time if they are closer than this."""


def settled_state(path: Path) -> tuple[tuple[int, ...], ...] | None:
    """A value that any later write to the study changes. None just after a write, when the next one might not."""
    file = path.resolve()
    log = file.with_name(f"{file.name}-wal")
    found = [stat for each in (file, log) if each.exists() and (stat := each.stat()).st_size]
    if any(time.time() - stat.st_mtime <= _CLOCK_TICK for stat in found):
        return None
    return tuple((stat.st_dev, stat.st_ino, stat.st_size, stat.st_mtime_ns) for stat in found)
