"""Backups that are known to be good."""

from pathlib import Path

from biosec_review.study.exchange.verify import problems
from biosec_review.study.intake.publish import Progress, sweep
from biosec_review.study.storage.database import Study
from biosec_review.study.storage.filesystem import content_lock
from biosec_review.study.storage.opening import backup, open_study


def checked_backup(study: Study, destination: Path, progress: Progress) -> list[str]:
    """Copy a study, without the hidden rows of an unfinished import. Gives what is wrong with the copy, if anything."""
    progress("copying", 0, 0)
    backup(study, destination)
    with open_study(destination, write=True, verify=False) as copy:
        found = problems(copy, progress)
        if not found and copy.value("SELECT unswept FROM study"):
            with content_lock(destination):
                sweep(copy)
            copy.execute("VACUUM")
    return found
