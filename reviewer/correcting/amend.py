"""Choosing an amendment, and giving its reason."""

from functools import partial
from typing import TYPE_CHECKING

from textual.suggester import SuggestFromList

from biosec_review.errors import ReviewError
from biosec_review.prompts.codebook import TIER_ROLES
from biosec_review.study.history import DROPPABLE, RENAMABLE, Amendment
from biosec_review.study.history.amending import checked
from biosec_review.study.history.effects import names_in
from biosec_review.study.records import catalog
from biosec_review.study.records.journal.amendments import amended
from biosec_review.study.storage.database import Study
from biosec_review.text import one_line

from ..dialogs.form import Field, Form, TextField
from ..dialogs.pick import PickScreen

if TYPE_CHECKING:
    from ..app import ReviewApp

_LONGEST_LIST = 40
"""Of more names than these, one is typed."""
_KINDS = {
    "Move a prompt to another tier": ("set_tier", "prompt"),
    **{f"Rename a {field}": ("rename", field) for field in RENAMABLE},
    **{f"Drop a {field}": ("drop", field) for field in DROPPABLE},
    **{f"Restore a dropped {field}": ("restore", field) for field in DROPPABLE},
}
_PURPOSES = {
    "set_tier": "The report's methods will say how the results would stand without this move.",
    "rename": "If the new name exists, the two are joined, unless they clash.",
    "drop": "It will be in no figure, queue or export. Its labels are kept, and it can be restored.",
    "restore": "It will count again, with its labels.",
}


async def amend(app: "ReviewApp", field: str | None = None, name: str | None = None) -> None:
    """With a field and a name, such as a prompt and its id, it offers only what can be done to that."""

    async def ask(title: str) -> None:
        await app.ask(_form(app.study, title, name), partial(app.do, "preview_change"))

    def is_offered(action: str, of: str) -> bool:
        names = _candidates(app.study, action, of)
        return bool(names) if field is None else of == field and name in names

    offered = {title: title for title, kind in _KINDS.items() if is_offered(*kind)}
    if not offered:
        raise ReviewError("The study has nothing of that kind to amend.")
    subject = f"the {field} {one_line(name, 40)}" if name else "the study"
    await app.ask(PickScreen(f"How do you want to amend {subject}?", offered), ask)


def _candidates(study: Study, action: str, field: str) -> list[str]:
    names = sorted(amended(study).dropped[field]) if action == "restore" else names_in(study, field)
    return names if any(names) else []


def _form(study: Study, title: str, name: str | None) -> Form[Amendment]:
    action, field = _KINDS[title]
    names = _candidates(study, action, field)
    shown = {each or f"the unnamed {field}": each for each in names}
    fields: dict[str, Field | TextField] = {}
    if name is None and len(names) <= _LONGEST_LIST:
        fields[field] = Field(list(shown), None)
    elif name is None:
        fields[field] = TextField(hint=f"such as {names[0]}", suggester=SuggestFromList(names))
    if action == "rename":
        fields["to"] = TextField(hint="the new name")
    elif action == "set_tier":
        fields["to"] = Field(list(catalog.tier_names(study) or TIER_ROLES), None)
    fields["reason"] = TextField(hint="for the history and the report's methods")

    def read(answers: dict[str, str]) -> Amendment:
        subject = shown.get(answers[field], answers[field]) if name is None else name
        amendment = checked(study, Amendment(action, field, subject, answers.get("to"), answers["reason"]))
        if not amendment.reason:
            raise ReviewError("Give a reason. Readers of the report will want to know why.")
        return amendment

    return Form(title if name is None else f"{title}: {one_line(name, 30)}", fields, read, _PURPOSES[action])
