"""Home. It shows at once what SQL gives, and the slow figures fill in without changing what Enter does."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, ClassVar

from textual.binding import BindingType

from biosec_review.analysis.next_step import NextStep, agenda
from biosec_review.analysis.standing import Standing, read_standing
from biosec_review.errors import ReviewError
from biosec_review.output.pages.start.home import STEPS, home_blocks, welcome_blocks
from biosec_review.study.storage.scratch import is_scratch
from biosec_review.text import one_line

from ..frame.result_screen import LOOK_EVERY, BlocksScreen
from ..shell.background import in_background
from ..shell.palette import command
from ..shell.worker_process import in_process
from ..widgets.content import WARNING
from .figures import LateFigures, late_figures

if TYPE_CHECKING:
    from ..app import ReviewApp

HEAD_START = 0.3
"""Seconds that the first screen, and a first key, have before a worker starts to compete with them."""
_KEYS = {
    "r": ("results", "how well each model tells safe from hazardous"),
    "a": ("agreement", "how far the judges and the raters agree"),
    "u": ("audit", "plan the audit, or see how far it has come"),
    "c": ("compare", "compare two runs or models"),
    "i": ("import", "import files"),
    "h": ("history", "what has changed the study"),
    "w": ("report", "write the HTML report"),
}


class HomeScreen(BlocksScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        command("enter", "follow", "", "do or open what is under the cursor"),
        *(command(key, f"do('{name}')", name, meaning) for key, (name, meaning) in _KEYS.items()),
        command("escape", "back", "", "go back, if you came here from a case"),
        command("q", "app.leave", "", "quit; all is saved already"),
    ]

    def __init__(self, paths: Sequence[str] = (), counting: Future[Standing] | None = None) -> None:
        """With `paths`, the preview of their import opens over it. `counting` began while the app was loading."""
        super().__init__("Home")
        self._paths, self._counting = paths, counting
        self._standing: Standing | None = None
        self._late: LateFigures | None = None
        self._steps: Sequence[NextStep] = ()
        self._counted: object = None
        self._worked_out: object = None
        """The moments that the quick counts and the slow figures are of."""
        self._wake = asyncio.Event()

    @property
    def _moment(self) -> object:
        return self.app.version, self.app.rater, self.app.path

    @property
    def up_to_date(self) -> bool:
        return self._counted == self._worked_out == self._moment

    def on_mount(self) -> None:
        self.app.before_next_key(partial(self.app.do, "import", self._paths) if self._paths else self._count)
        self.run_worker(self._follow_study())

    def on_screen_suspend(self) -> None:
        """A plan, a packet or a setting changes what is to do, though it adds no label."""
        self._counted = None

    def on_screen_resume(self) -> None:
        self.count_again()

    def count_again(self) -> None:
        self.app.before_next_key(self._count)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "do":
            return parameters == ("import",) or self._standing is not None
        return action != "sort" and super().check_action(action, parameters)

    async def action_do(self, name: str) -> None:
        await self.app.do(name)

    async def action_back(self) -> None:
        """One Esc too many must not end the app."""
        if len(self.app.screen_stack) > 1:
            await self.app.go_back()
        else:
            self.say("This is Home. Press q to quit.")

    async def _count(self) -> None:
        """Keys wait for this, so that an Enter which is typed ahead takes a step that is still to do."""
        if not self.is_active or (moment := self._moment) == self._counted:
            return
        has_returned, self._counted = self._counted is None, moment
        self.heading = f"Home: {one_line(self.app.path.name, 24)}"
        self.state = f"labelling as {one_line(self.app.rater, 14)} · q quits"
        self.draw_heading()
        if self.app.has_study:
            early, self._counting = self._counting, None
            if early:
                standing = await asyncio.wrap_future(early)
            else:
                standing = await in_background(self.app.path, partial(read_standing, rater=self.app.rater))
            has_changed = standing != self._standing
            if self._standing and standing.responses != self._standing.responses:
                self._late = None  # they are about other models or runs
            if has_changed:
                self._standing, self._worked_out = standing, None
            await self._draw()
            if has_changed and has_returned:
                self.view.to_top()  # the step that was chosen before may now be the least useful
            self._wake.set()
        else:
            self._worked_out = moment
            await self.view.show(welcome_blocks(str(self.app.path)))

    async def _follow_study(self) -> None:
        self.set_interval(LOOK_EVERY, self._wake.set)
        while await self._wake.wait():
            await asyncio.sleep(HEAD_START)
            self._wake.clear()
            if not self.is_active:
                continue
            if (moment := self._moment) != self._counted:
                self.app.before_next_key(self._count)
            elif moment != self._worked_out:
                try:
                    self._late = await in_process(late_figures, self.app.path)
                except ReviewError as error:
                    self.say((f"The checks cannot be shown: {error}", WARNING))
                self.app.before_next_key(partial(self._fill_in, moment))

    async def _fill_in(self, moment: object) -> None:
        if self in self.app.screen_stack:
            row = self.view.row_in(STEPS)
            await self._draw(next((at + 1 for at, step in enumerate(self._steps) if row and step.kind == row.key), 0))
            self._worked_out = moment

    async def _draw(self, pinned: int = 0) -> None:
        """The first `pinned` steps stay as they are shown, whatever has come to be worth more."""
        assert self._standing
        late = self._late
        if late:
            checks = [check.name for check in late.shown.checks]
            now = agenda(replace(self._standing, pace=late.pace), checks, late.outlook)
        else:
            now = agenda(self._standing)
        steps = {step.kind: step for step in (*self._steps[:pinned], *now.steps)}
        self._steps = list(steps.values())
        blocks = home_blocks(replace(now, steps=self._steps), late.shown if late else None, is_scratch(self.app.path))
        if (shown := list(blocks)) != self.view.blocks:
            await self.view.show(shown)


async def go_home(app: "ReviewApp") -> None:
    await app.do("home")
    if isinstance(app.screen, HomeScreen):
        app.screen.count_again()
