"""Exporting a list, a table of the whole study, or the study itself."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from biosec_review.errors import ReviewError
from biosec_review.files import check_output
from biosec_review.operations.export import LAYOUTS, ExportRequest, checked_layout, export_study, export_to_file
from biosec_review.output.exports.archive import check_folder
from biosec_review.study.records import catalog
from biosec_review.study.work.selection import Selection
from biosec_review.text import count

from ..dialogs.form import Field, FormScreen, PathSuggester, TextField
from ..dialogs.overwrite import once_free

if TYPE_CHECKING:
    from ..app import ReviewApp

WHOLE = "the whole study"
_TABLES = {"final labels": "final", "people's labels": "labels", "judges' verdicts": "verdicts", "the audit": "plan"}
_HOLDS = {
    "final": "One row for each response, with the label that counts.",
    "labels": "One row for each person's label. It has their notes, so read those before you publish it.",
    "verdicts": "One row for each judge's verdict.",
    "plan": "One row for each case drawn into the audit, with its stratum and its chance of being drawn.",
    None: "A folder with all text, history and settings, from which an import rebuilds the study.",
}
_BY_NAME, _WITHOUT, _WITH = "by the file's name", "leave it out", "include prompts, responses and rationales"


class ChosenExport(NamedTuple):
    path: Path
    request: ExportRequest | None
    """None for the whole study."""


class ExportScreen(FormScreen[ChosenExport]):
    def __init__(self, runs: list[str], cases: Selection | None) -> None:
        self._cases = cases
        self._what = Field([*_TABLES, *[WHOLE] * (cases is None)], None)
        self._layout_field, self._text = Field([_BY_NAME, *LAYOUTS], None), Field([_WITHOUT, _WITH], None)
        self._run, self._file = Field([None, *runs], None), TextField(suggester=PathSuggester())
        fields = {"what": self._what, "format": self._layout_field, "text": self._text}
        fields |= {"run": self._run} if runs and cases is None else {}
        heading = f"Export {count(len(cases.case_ids), 'case')}" if cases and cases.case_ids else "Export"
        super().__init__(heading, {**fields, "write to": self._file})

    def on_mount(self) -> None:
        for field in (self._what, self._layout_field):
            self.watch(field, "value", self._follow)

    def _follow(self) -> None:
        what, layout = _TABLES.get(str(self._what.value)), self._layout_field.value
        self._layout_field.disabled = self._run.disabled = what is None
        name = f"{'cases-' * bool(self._cases)}{what}.{layout if layout in ('jsonl', 'parquet') else 'csv'}"
        self._file.placeholder = name if what else "study-export"
        self.say(_HOLDS[what])

    def action_apply(self) -> None:
        what, with_text = _TABLES.get(str(self._what.value)), self._text.value == _WITH
        path = Path(os.path.expanduser(self._file.value.strip() or self._file.placeholder))  # noqa: PTH111
        if what is None:
            if not with_text:
                raise ReviewError("The whole study holds all its text. If that may leave, set Text to include it.")
            check_folder(path)
            self.dismiss(ChosenExport(path, None))
            return
        asked = None if self._layout_field.value == _BY_NAME else self._layout_field.selection
        request = ExportRequest(what, checked_layout(what, asked, path), with_text, self._run.selection, self._cases)
        check_output(path)
        self.dismiss(ChosenExport(path, request))


async def export(app: "ReviewApp", cases: Selection | None = None) -> None:
    async def write(chosen: ChosenExport) -> None:
        start = partial(app.start_job, "The export", watch=False)
        if chosen.request:
            work = partial(export_to_file, app.path, chosen.request, chosen.path)
            await once_free(app, chosen.path, partial(start, work))
        else:
            await start(partial(export_study, app.path, chosen.path))

    await app.ask(ExportScreen(list(filter(None, catalog.runs(app.study))), cases), write)
