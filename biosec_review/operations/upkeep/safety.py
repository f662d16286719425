"""Backing a study up, and verifying it."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from biosec_review.errors import StudyError
from biosec_review.study import hints
from biosec_review.study.exchange.backups import checked_backup
from biosec_review.study.exchange.verify import problems
from biosec_review.study.intake.publish import Progress
from biosec_review.study.storage.lost_labels import unmerged_rescues
from biosec_review.study.storage.opening import open_study


def back_up(db: Path, target: Path, progress: Progress) -> str:
    """In a folder, the copy takes the study's name with the date and time. Gives what was done."""
    if target.is_dir():
        target /= f"{db.stem}-{datetime.now():%Y%m%d-%H%M%S}{db.suffix}"
    with open_study(db) as study:
        found = checked_backup(study, target, progress)
    if found:
        warning = f"{db} is not sound, so neither is its copy, {target}. Keep your earlier backups."
        raise StudyError("\n  ".join([warning, *found]))
    return f"Copied {db} to {target}, and checked the copy."


class StudyHealth(NamedTuple):
    db: Path
    damage: list[str]
    missing: list[str]
    warnings: list[str]

    def verdict(self) -> str:
        """Raises `StudyError` unless it is a good one."""
        if self.damage:
            raise StudyError("\n  ".join([f"{self.db} is not sound. {hints.RESTORE}.", *self.damage]))
        if self.missing:
            raise StudyError("\n  ".join([f"{self.db} is undamaged, but labels are missing from it.", *self.missing]))
        return f"{self.db} {'is undamaged, but may lack its latest labels' if self.warnings else 'is sound'}."


def check_study(db: Path, warnings: list[str], progress: Progress) -> StudyHealth:
    """`warnings` are those of `log_warnings`, which must look at the study's log before anything opens it."""
    with open_study(db, verify=False) as study:
        damage = problems(study, progress)
        return StudyHealth(db, damage, [] if damage else unmerged_rescues(study), warnings)
