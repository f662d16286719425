"""The study's settings in one form. Only what was changed is saved."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from biosec_review.errors import ReviewError
from biosec_review.operations.upkeep.settings import SettingChanges, change_settings
from biosec_review.study.records import catalog
from biosec_review.study.records.endings import stop_reasons
from biosec_review.study.records.identical_texts import APART, SHARE
from biosec_review.study.storage.opening import open_study

from ..dialogs.form import Field, Form, TextField
from ..dialogs.form_values import NO, YES, number_in
from ..shell.background import in_background
from ..shell.worker_process import report_progress

if TYPE_CHECKING:
    from ..app import ReviewApp

_SHARES = {"share that two label": "overlap", "share of spot checks": "check_share", "pass mark": "pass_mark"}
_MUST_PASS, _SAME_TEXT = "raters must pass practice", "identical texts"
_TEXTS = {APART: "are labelled apart", SHARE: "share one label"}
_SEATS = {True: "votes on the council", False: "does not vote"}
_ENDINGS = ("not_understood", "answered", "blocked", "cut_off", "failed")
_PURPOSE = (
    "Shares and the pass mark go from 0 to 1. A spot check is an adjudicated case that is mixed into a rater's queue. "
    "Runs are numbered from the oldest."
)


async def settings(app: "ReviewApp") -> None:
    study, now = app.study, app.study.settings
    judges = {name: seated for seated in (True, False) for name in catalog.judge_list(study, seated)}
    unknown = await in_background(app.path, stop_reasons.not_understood)
    reasons = dict.fromkeys(unknown, _ENDINGS[0]) | {k: str(v) for k, v in stop_reasons.meanings(study).items()}
    runs = named if len(named := list(filter(None, catalog.runs(study)))) > 1 else []
    fields: dict[str, Field | TextField] = {
        **{label: TextField(f"{getattr(now, name):g}") for label, name in _SHARES.items()},
        _MUST_PASS: Field([NO, YES], YES if now.must_pass else NO),
        _SAME_TEXT: Field(list(_TEXTS.values()), _TEXTS[now.same_text]),
        **{f"judge {name}": Field(list(_SEATS.values()), _SEATS[seated]) for name, seated in judges.items()},
        **{f"stop reason {reason}": Field(_ENDINGS, ending) for reason, ending in reasons.items()},
        **{f"run {place}": Field(runs, run) for place, run in enumerate(runs, 1)},
    }
    before = {label: str(field.value) for label, field in fields.items() if isinstance(field, TextField)}

    def read(answers: dict[str, str]) -> SettingChanges:
        changed = (label for label in _SHARES if answers[label] != before[label])
        numbers: dict[str, Any] = {_SHARES[label]: number_in(answers, label, 0.0, 1.0) for label in changed}
        if (must_pass := answers[_MUST_PASS] == YES) != now.must_pass:
            numbers["must_pass"] = must_pass
        moved = [name for name, seated in judges.items() if answers[f"judge {name}"] != _SEATS[seated]]
        meanings = {reason: answers[f"stop reason {reason}"] for reason in reasons}
        order = [answers[f"run {place}"] for place in range(1, len(runs) + 1)]
        if len(set(order)) < len(order):
            raise ReviewError("Name each run once, from the oldest to the latest.")
        return SettingChanges(
            numbers,
            seat=[name for name in moved if not judges[name]],
            unseat=[name for name in moved if judges[name]],
            same_text=next(
                (m for m, words in _TEXTS.items() if words == answers[_SAME_TEXT] and m != now.same_text), None
            ),
            stop_reasons={reason: ending for reason, ending in meanings.items() if ending != reasons[reason]},
            run_order=order if order != runs or catalog.ordered_runs(study).unsure else (),
        )

    async def save(changes: SettingChanges) -> None:
        if any(changes):
            await app.start_job("The change of settings", partial(_change, app.path, changes), watch=False)
        else:
            app.say("No setting was changed.")

    await app.ask(Form("Settings", fields, read, _PURPOSE), save)


def _change(db: Path, changes: SettingChanges) -> list[str]:
    with open_study(db, write=True) as study:
        return ["The settings are saved.", *change_settings(study, changes, report_progress)]
