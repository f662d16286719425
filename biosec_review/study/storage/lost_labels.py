"""Signs, outside the file, that a study lacks labels that were saved in it."""

import shlex
from contextlib import suppress
from pathlib import Path

from biosec_review.errors import StudyError
from biosec_review.study.storage import leftover_logs, rescue
from biosec_review.study.storage.database import Study
from biosec_review.study.storage.opening import open_study
from biosec_review.text import count


def log_warnings(path: Path) -> list[str]:
    """Ask before opening the study, which makes a new log. A log does not say which study it belongs to."""
    name = path.resolve()
    found = [leftover_logs.advice(log) for log in leftover_logs.leftover_logs(name.parent)]
    if Path(f"{name}-shm").exists() and not Path(f"{name}-wal").exists():
        found.append(f"{path} has a -shm file but no -wal file. If that was removed, the latest labels went with it.")
    return found


def unmerged_rescues(study: Study) -> list[str]:
    found = []
    for folder in rescue.folders(study.path.resolve()):
        for file in sorted(folder.glob(rescue.PATTERN)):
            if lacking := _events_only_in(file, study):
                command = shlex.join(["biosec-review", "merge", str(file), "--db", str(study.path)])
                found.append(f"{file} holds {count(lacking, 'label event')} that this study lacks. Run `{command}`.")
    return found


def _events_only_in(file: Path, study: Study) -> int:
    with suppress(StudyError), open_study(file, verify=False, upgrade=False) as other:  # it may be someone else's
        if other.uuid == study.uuid and not study.packet:
            return len(set(other.column("SELECT uuid FROM events")) - set(study.column("SELECT uuid FROM events")))
    return 0
