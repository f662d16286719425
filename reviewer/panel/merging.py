"""Merging the files that came back."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..dialogs.form import Field, Form, PathSuggester, TextField
from ..dialogs.form_values import typed_paths
from . import work

if TYPE_CHECKING:
    from ..app import ReviewApp

_DOWNLOADS = "labels-*.json"
_KEEP_STALE = {"merge nothing": False, "keep its labels as stale": True}
_PURPOSE = (
    "Name packets, the labels files that their pages save, or other copies of this study. A * stands for any letters. "
    "All of them are merged, or none."
)


async def merge(app: "ReviewApp") -> None:
    found = _DOWNLOADS if any(Path().glob(_DOWNLOADS)) else ""
    fields: dict[str, Field | TextField] = {
        "files": TextField(found, f"such as ann.db or {_DOWNLOADS}", PathSuggester()),
        "if a text changed": Field(list(_KEEP_STALE), None),
    }

    def read(answers: dict[str, str]) -> tuple[list[Path], bool]:
        return list(map(Path, typed_paths(answers["files"]))), _KEEP_STALE[answers["if a text changed"]]

    form = Form("Merge what came back", fields, read, _PURPOSE)
    await app.ask(form, lambda chosen: app.start_job("The merge", partial(work.merged, app.path, *chosen)))
