"""The gate and the changes between two runs or models."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from textual.binding import BindingType

from biosec_review.output.model import AppAction, Block, Finding, walk
from biosec_review.study.records import catalog

from ..dialogs.overwrite import once_free
from ..frame.result_screen import BlocksScreen, ResultScreen
from ..shell.palette import command
from .choice import ComparisonChoice, comparison_form, sides_of
from .work import comparison_page, write_comparison_page

if TYPE_CHECKING:
    from ..app import ReviewApp

PAGE = Path("comparison.html")
_ONE_SIDE: list[Block] = [
    "There is nothing to compare yet. A comparison needs two runs, two models or two harnesses.",
    Finding("More responses can come from files.", action=AppAction("import", words="Import the responses.")),
    Finding("They can also come from a model's endpoint.", action=AppAction("collect", words="Collect them.")),
]


class CompareScreen(ResultScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        command("f", "flips", "flips", "step through the prompts that flipped, with both answers"),
        command("c", "app.do('compare')", "change", "change the sides or the limits"),
        command("w", "write", "write page", f"write the comparison to {PAGE}"),
    ]

    def __init__(self, choice: ComparisonChoice) -> None:
        super().__init__("Compare", partial(comparison_page, choice))
        self.choice = choice

    @property
    def _all_flips(self) -> AppAction | None:
        actions = (block.action for block, _ in walk(self.view.blocks) if isinstance(block, Finding))
        return next((action for action in actions if action and action.name == "flips"), None)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self._all_flips is not None if action == "flips" else super().check_action(action, parameters)

    async def action_flips(self) -> None:
        if action := self._all_flips:
            await self.app.do(action.name, *action.arguments)

    async def action_write(self) -> None:
        work = partial(write_comparison_page, self.choice, self.app.path, PAGE)
        await once_free(self.app, PAGE, partial(self.app.start_job, "Writing the comparison", work, watch=False))


async def compare(app: "ReviewApp") -> None:
    """On a comparison, the form starts from its choices, and the new one takes its place."""
    configs, runs = list(catalog.configs(app.study).values()), catalog.runs(app.study)
    shown = app.screen if isinstance(app.screen, CompareScreen) else None

    async def show(choice: ComparisonChoice) -> None:
        if shown:
            await app.pop_screen()
        await app.push_screen(CompareScreen(choice))

    if sides_of(configs, runs):
        await app.ask(comparison_form(configs, runs, shown.choice.answers if shown else {}), show)
    else:
        await app.push_screen(screen := BlocksScreen("Compare"))
        await screen.view.show(_ONE_SIDE)
