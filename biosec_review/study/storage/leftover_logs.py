"""Logs that have lost their database. SQLite would replay one into whichever file next takes the name."""

from pathlib import Path

from biosec_review.errors import StudyError

LOGS = ("-wal", "-journal")


def leftover_log(path: Path) -> Path | None:
    """The log that a new database at `path` would take up."""
    name = path.resolve()
    if name.exists() and name.stat().st_size > 0:
        return None
    for log in (Path(f"{name}{suffix}") for suffix in LOGS):
        if log.is_file():
            return log
    return None


def refuse_leftover_log(path: Path) -> None:
    if log := leftover_log(path):
        raise StudyError(f"cannot write {path}: {advice(log)} Or choose another name.")


def advice(log: Path) -> str:
    name = log.name.rpartition("-")[0]
    return (
        f"{log} is the log of a study that was moved or deleted, and may hold its latest labels. To recover them, copy "
        f"that study to {name}, run `biosec-review check` on the copy, and `merge` it into the study. Do not move it "
        "back: the log would undo whatever was saved since. If the study is gone for good, remove the log."
    )


def leftover_logs(folder: Path) -> list[Path]:
    names = {log.with_name(log.name.removesuffix(suffix)) for suffix in LOGS for log in folder.glob(f"?*{suffix}")}
    return [log for name in sorted(names) if (log := leftover_log(name)) and log.stat().st_size > 0]
