"""Excluding a rater, and taking them back."""

from functools import partial
from typing import TYPE_CHECKING

from biosec_review.errors import ReviewError
from biosec_review.operations.exclusions import change_exclusions, orphans_warning
from biosec_review.study.records import raters

from ..dialogs.choice import ChoiceScreen, KeyChoice
from ..dialogs.form import Field, Form
from ..widgets.content import GOOD

if TYPE_CHECKING:
    from ..app import ReviewApp


async def exclude_rater(app: "ReviewApp", name: str | None = None) -> None:
    """Someone who is excluded already is taken back. Without a name, it asks for one."""
    if name is None:
        if not (known := raters.known(app.study)):
            raise ReviewError("The study has no rater yet.")
        purpose = "Choose whose labels to set aside, or to count again. Nothing changes until you confirm."
        form = Form("Exclude a rater, or take one back", {"rater": Field(known, None)}, lambda a: a["rater"], purpose)
        await app.ask(form, partial(exclude_rater, app))
        return
    if is_excluded := name in raters.excluded(app.study):
        verb, question = "Take back", f"The labels of {name} will count again, and their audit cases return to them."
    else:
        verb = "Exclude"
        question = (
            f"The labels of {name} will count in no figure, and their audit cases go to the other raters. No label is "
            "deleted, and you can take them back at any time."
        )
    choices = [KeyChoice("y", f"{verb} {name}", True), KeyChoice("n", "Change nothing", None)]
    await app.ask(ChoiceScreen(f"{verb} {name}?", question, choices), lambda _: _change(app, name, not is_excluded))


def _change(app: "ReviewApp", name: str, exclude: bool) -> None:
    change_exclusions(app.study, *(([name], []) if exclude else ([], [name])))
    warning = orphans_warning(app.study)
    outcome = f"The labels of {name} {'are set aside' if exclude else 'count again'}."
    app.say(("✓ ", GOOD), outcome, f" {warning.text} Whoever labels the audit next gets them." if warning else "")
    app.study_changed()
