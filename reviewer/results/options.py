"""Choosing what the figures rest on, and how the report's page is headed."""

from pathlib import Path
from typing import NamedTuple

from biosec_review.errors import ReviewError
from biosec_review.files import check_output
from biosec_review.operations.report import ReportRequest
from biosec_review.prompts.codebook import REFUSALS
from biosec_review.study.records import catalog
from biosec_review.study.storage.database import Study
from biosec_review.study.work.selection import model_attribute_values, prompt_attribute_values
from biosec_review.text import one_line

from ..dialogs.form import Field, Form, PathSuggester, TextField

_LATEST, _NOTHING, _NAMED, _NUMBERED = "each model's latest", "nothing", "by name", "by number"
_PURPOSE = (
    "Inclusive refusal also counts non-responsive answers. With labels on council, only the judges' votes count. "
    "The last four are for the page that w writes."
)


class ReportChoice(NamedTuple):
    request: ReportRequest = ReportRequest()
    page: Path = Path("report.html")

    @property
    def departures(self) -> str:
        """How the figures differ from the usual ones, for a heading."""
        request, usual = self.request, ReportRequest()
        said = [
            f"{request.refusal} refusal" * (request.refusal != usual.refusal),
            f"{request.labels} labels" * (request.labels != usual.labels),
            f"run {request.run}" * (request.run is not None),
            f"without {', '.join(request.excluded)}" * bool(request.excluded),
        ]
        return one_line(", ".join(filter(None, said)))


def _names(typed: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, typed.split(";"))))


def options_form(study: Study, choice: ReportChoice) -> Form[ReportChoice]:
    request, runs = choice.request, list(filter(None, catalog.runs(study)))
    models = sorted({config.model for config in catalog.configs(study).values()})
    of_prompts = list(prompt_attribute_values(study))
    of_models = [
        f"model.{name}" if name in (*of_prompts, "harness") else name for name in model_attribute_values(study)
    ]
    harness = ["harness"] * any(config.harness for config in catalog.configs(study).values())
    fields: dict[str, Field | TextField] = {
        "refusal": Field(list(REFUSALS), request.refusal),
        "labels": Field(["final", "council"], request.labels),
        **({"run": Field([_LATEST, *runs], request.run)} if len(runs) > 1 else {}),
        "leave out": TextField("; ".join(request.excluded), "models' ids, with semicolons between"),
        "full report by": Field([_NOTHING, *of_prompts, *of_models, *harness], next(iter(request.by), None)),
        "title": TextField(request.title),
        "authors": TextField("; ".join(request.authors), "with semicolons between"),
        "raters": Field([_NAMED, _NUMBERED], _NUMBERED if request.anonymous_raters else _NAMED),
        "write to": TextField(choice.page, suggester=PathSuggester()),
    }

    def read(answers: dict[str, str]) -> ReportChoice:
        excluded, run, by = _names(answers["leave out"]), answers.get("run", _LATEST), answers["full report by"]
        if unknown := [name for name in excluded if name not in models]:
            raise ReviewError(f"The study has no model {unknown[0]}. It has {one_line(', '.join(models), 200)}.")
        page = Path(answers["write to"] or ReportChoice().page).expanduser()
        check_output(page)
        chosen = request._replace(
            refusal=answers["refusal"],
            labels=answers["labels"],
            excluded=excluded,
            by=() if by == _NOTHING else (by,),
            run=None if run == _LATEST else run,
            title=answers["title"],
            authors=_names(answers["authors"]),
            anonymous_raters=answers["raters"] == _NUMBERED,
        )
        return ReportChoice(chosen, page)

    return Form("Options of the report", fields, read, _PURPOSE)
