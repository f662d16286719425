"""Choosing how many cases to draw, for whom and from which models, and drawing them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar

from textual.binding import BindingType
from textual.suggester import SuggestFromList

from biosec_review.errors import ReviewError
from biosec_review.operations.plan import MOST_ROUNDS, PlanRequest, check_raters, check_width
from biosec_review.output.model import Block
from biosec_review.study.records import catalog, raters
from biosec_review.study.work.rounds import last_raters, upcoming
from biosec_review.text import count, listing

from ..dialogs.choice import ChoiceScreen, KeyChoice
from ..dialogs.form import Field, Form, TextField
from ..dialogs.form_values import optional_number_in
from ..frame.result_screen import ResultScreen
from ..shell.palette import command
from ..shell.worker_process import in_process
from . import work

if TYPE_CHECKING:
    from ..app import ReviewApp

ROUNDS = 5
MOST_TYPED = 1_000_000_000
_PURPOSE = "Put commas between names. Nothing is drawn yet: you will see the precision and the hours first."


class BudgetScreen(ResultScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        command("o", "options", "options", "type a budget or a target width, and choose raters, rounds and models")
    ]

    def __init__(self) -> None:
        self._request = PlanRequest(rounds=ROUNDS)
        super().__init__("Audit: choose a budget", partial(work.budgets, request=self._request))

    @property
    def request(self) -> PlanRequest:
        names = self._request.raters or last_raters(self.app.study) or [self.app.rater]
        return replace(self._request, raters=tuple(names))

    async def work_out(self) -> Sequence[Block]:
        return await in_process(work.budgets, self.app.path, self.request)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "sort" and super().check_action(action, parameters)

    async def action_options(self) -> None:
        study, now = self.app.study, self.request
        values = catalog.filter_values(study)
        fields: dict[str, Field | TextField] = {
            "budget": TextField(now.budget or "", "a number of cases"),
            "target width": TextField(now.target_width or "", "such as 0.2, for J to about ±0.1"),
            "raters": TextField(", ".join(now.raters), "who shares the cases", SuggestFromList(raters.known(study))),
            "rounds": TextField(now.rounds or 1),
            "models": TextField(", ".join(now.models), "all", SuggestFromList(values["model"])),
        }
        if len(catalog.runs(study)) > 1:
            fields["runs"] = TextField(", ".join(now.runs), "all", SuggestFromList(values["run"]))
        shared = f"{study.settings.overlap:g} of the cases go to two raters"
        fields |= {
            "overlap": TextField("" if now.overlap is None else now.overlap, shared),
            "seed": TextField(now.seed),
        }
        await self.app.ask(Form("The audit's options", fields, self._read, _PURPOSE), self._take)

    def _read(self, answers: dict[str, str]) -> PlanRequest:
        def names(field: str) -> tuple[str, ...]:
            return tuple(filter(None, map(str.strip, answers.get(field, "").split(","))))

        width = optional_number_in(answers, "target width", 0.0, 1.0)
        check_width(width)
        check_raters(names("raters"))
        for name in names("raters"):
            raters.refuse_excluded(self.app.study, raters.known_spelling(self.app.study, name))
        return PlanRequest(
            optional_number_in(answers, "budget", 1, MOST_TYPED),
            width,
            optional_number_in(answers, "rounds", 1, MOST_ROUNDS),
            names("raters"),
            optional_number_in(answers, "overlap", 0.0, 1.0),
            optional_number_in(answers, "seed", 0, MOST_TYPED) or 0,
            names("runs"),
            names("models"),
        )

    async def _take(self, request: PlanRequest) -> None:
        """The old table goes at once, since its rows are not what would be drawn now."""
        self._request = request
        await self.view.show([])
        self.work_out_again()

    async def confirm(self, changes: Mapping[str, Any], cost: str) -> None:
        """`changes` say how the chosen row differs from the options."""
        if not self.up_to_date:
            raise ReviewError("The forecast is being worked out again. Choose a budget once it is back.")
        app, request = self.app, replace(self.request, **changes)
        said, known = [cost], raters.known(app.study)
        new = [name for name in request.raters if raters.known_spelling(app.study, name) not in (*known, app.rater)]
        if known and new:
            said.append(f"Check the spelling of {listing(new)}: the study knows only {listing(known, 8)}.")
        if coming := upcoming(app.study):
            said.append(f"It takes the place of the {count(coming.cases, 'case')} that later rounds would draw.")

        async def drawn() -> None:
            if self.is_active and len(app.screen_stack) > 1:
                await app.pop_screen()
            await app.do("audit_progress")

        choices = [KeyChoice("y", "Draw", True), KeyChoice("n", "Not yet", None)]
        await app.ask(
            ChoiceScreen("Draw the audit?", "\n".join(said), choices),
            lambda _: app.start_job("The draw", partial(work.draw, app.path, request), then=drawn),
        )


async def change_options(app: "ReviewApp") -> None:
    assert isinstance(app.screen, BudgetScreen)
    await app.screen.action_options()


async def confirm_draw(app: "ReviewApp", changes: Mapping[str, Any], cost: str) -> None:
    assert isinstance(app.screen, BudgetScreen)
    await app.screen.confirm(changes, cost)
