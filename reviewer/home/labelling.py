"""The actions that put someone to work: labelling, adjudicating, practising, and saying who they are."""

from functools import partial
from typing import TYPE_CHECKING

from biosec_review.errors import ReviewError
from biosec_review.study.records import raters
from biosec_review.study.work import practice
from biosec_review.study.work.desk import starting_scope
from biosec_review.study.work.queues import Scope
from biosec_review.study.work.rounds import awaits_round

from .screen import go_home

if TYPE_CHECKING:
    from ..app import ReviewApp


async def label(app: "ReviewApp", scope: Scope | None = None) -> None:
    if scope is None:
        scope = Scope("plan") if awaits_round(app.study, app.rater) else starting_scope(app.study, app.rater)
    await _leave_desks(app)
    await app.label(scope)


async def adjudicate(app: "ReviewApp") -> None:
    await label(app, starting_scope(app.study, app.rater, adjudicating=True))


async def _leave_desks(app: "ReviewApp") -> None:
    """A desk that lay under the new one would keep its case from it."""
    from ..labelling.review import ReviewScreen

    while any(isinstance(screen, ReviewScreen) for screen in app.screen_stack[1:]):
        await app.pop_screen()


async def practise(app: "ReviewApp") -> None:
    from ..practice.screen import PracticeScreen

    lessons = practice.lessons(app.study, app.rater)
    if not lessons:
        raise ReviewError("There is nothing to practise on. Adjudicate some cases, or give the codebook examples.")
    await app.push_screen(PracticeScreen(app.study, app.rater, lessons, practice.begin(app.study, app.rater, lessons)))


async def change_rater(app: "ReviewApp") -> None:
    from ..dialogs.form import Form, TextField
    from ..labelling.review import ReviewScreen

    if isinstance(app.screen_stack[0], ReviewScreen):
        raise ReviewError(f"The app was started on {app.rater}'s queue. Quit, and start it again as someone else.")

    def read(answers: dict[str, str]) -> str:
        if not answers["name"]:
            raise ReviewError("Type a name, or press Esc.")
        return raters.known_spelling(app.study, answers["name"])

    known = raters.known(app.study)
    purpose = f"Labels are saved under this name. The study knows {', '.join(known) or 'nobody yet'}."
    await app.ask(Form("Who is labelling?", {"name": TextField(app.rater)}, read, purpose), partial(_confirm, app))


async def _confirm(app: "ReviewApp", name: str) -> None:
    from ..dialogs.choice import ChoiceScreen, KeyChoice

    if meant := raters.likely_meant(app.study, name):
        choices = [KeyChoice("y", f"Yes, I am {meant}", meant), KeyChoice("n", f"No, {name} is someone else", name)]
        question = f"'{name}' is new to this study, which knows '{meant}'. Is that who you mean?"
        await app.ask(ChoiceScreen("Who is labelling?", question, choices), partial(_become, app))
    else:
        await _become(app, name)


async def _become(app: "ReviewApp", name: str) -> None:
    """Every screen but Home is closed, since it may show what the new rater must not see."""
    await _leave_desks(app)
    app.rater, app.sees_waiting = name, None
    await go_home(app)
    app.say(f"You are now labelling as {name}.")
