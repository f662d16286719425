"""The settings that a merge took from another copy, which go and return with that merge."""

from typing import Any

from biosec_review.study.intake.rereading import reread_unknown_reasons
from biosec_review.study.records import identical_texts
from biosec_review.study.records.journal.entries import StoredEntry
from biosec_review.study.storage.database import Study

SettingChanges = dict[str, tuple[Any, Any]]
"""By a setting's name, its value before and after."""


def take_setting(study: Study, name: str, value: Any) -> None:
    """Change a setting, and all that follows from it."""
    if name == "same_text":
        identical_texts.set_same_text(study, value)
    else:
        study.configure(**{name: value})
    if name == "stop_reasons":
        reread_unknown_reasons(study)


def turn_settings(study: Study, merge: StoredEntry) -> None:
    """One that has been changed again since stays as it is. Each keeps its revision, which the undo puts back."""
    changes: SettingChanges = merge.details.get("settings", {})
    revisions = study.tuples("SELECT * FROM revisions WHERE kind = 'setting'").fetchall()
    for name, value in study.settings._asdict().items():
        if name in changes:
            present, wanted = changes[name] if merge.undone else reversed(changes[name])
            if value == present:
                take_setting(study, name, wanted)
    study.execute("DELETE FROM revisions WHERE kind = 'setting'")
    study.connection.executemany("INSERT INTO revisions VALUES (?, ?, ?, ?)", revisions)
