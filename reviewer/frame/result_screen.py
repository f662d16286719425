"""A screen that shows a result, and has it worked out again when the study changes."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType

from biosec_review.errors import ReviewError
from biosec_review.output.model import Block

from ..shell.palette import command
from ..shell.worker_process import in_process
from .result_view import ResultView
from .screen import LeadScreen

LOOK_EVERY = 2.0


class BlocksScreen(LeadScreen):
    """Enter follows whatever is under the cursor."""

    BINDINGS: ClassVar[list[BindingType]] = [
        command("enter", "follow", "open", "open what is under the cursor"),
        command("down,j", "move(1)", "", "move down"),
        command("up,k", "move(-1)", "", "move up"),
        command("right", "move_across(1)", "", "move to the next column"),
        command("left", "move_across(-1)", "", "move to the previous column"),
        command("tab", "jump(1)", "", "move to the next table or finding"),
        command("shift+tab", "jump(-1)", "", "move to the previous table or finding"),
        command("space,pagedown", "move_pages(1)", "", "a page down"),
        command("pageup", "move_pages(-1)", "", "a page up"),
        command("home", "move_pages(-1000)", "", "to the top"),
        command("end", "move_pages(1000)", "", "to the end"),
        command("s", "sort", "sort", "sort the table by this column, and then the other way"),
    ]

    def __init__(self, heading: str) -> None:
        super().__init__(heading)
        self.view = ResultView()

    def body(self) -> ComposeResult:
        yield self.view

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "sort":
            return self.view.can_sort
        return action != "follow" or self.view.has_stops

    async def action_follow(self) -> None:
        if not await self.view.unfold():
            if action := self.view.action:
                await self.app.do(action.name, *action.arguments)
            else:
                self.say("This opens nothing. What is underlined can be opened.")

    def action_move(self, step: int) -> None:
        self.view.move(step)

    def action_move_across(self, step: int) -> None:
        self.view.move_across(step)

    def action_jump(self, step: int) -> None:
        self.view.jump(step)

    def action_move_pages(self, pages: int) -> None:
        self.view.move_pages(pages)

    def action_sort(self) -> None:
        self.view.sort()


class ResultScreen(BlocksScreen):
    """`job` is given the study's path, in a process of its own. It runs only while the screen shows."""

    def __init__(self, heading: str, job: Callable[[Path], Sequence[Block]]) -> None:
        super().__init__(heading)
        self.job = job
        self._shown: object = None
        self._wake = asyncio.Event()

    def on_mount(self) -> None:
        self.run_worker(self._follow_study())

    def on_screen_resume(self) -> None:
        self._wake.set()

    def work_out_again(self) -> None:
        """For a change that the study does not show, such as another `job`."""
        self._shown = None
        self._wake.set()

    @property
    def moment(self) -> object:
        """The result is worked out again whenever this changes."""
        return self.app.version

    @property
    def up_to_date(self) -> bool:
        return self._shown == self.moment and not self.state

    async def work_out(self) -> Sequence[Block]:
        return await in_process(self.job, self.app.path)

    async def _follow_study(self) -> None:
        self.set_interval(LOOK_EVERY, self._wake.set)
        while True:
            self._wake.clear()
            if self.is_active and (moment := self.moment) != self._shown:
                self._shown, self.state = moment, "updating…" if self.view.blocks else "working it out…"
                try:
                    blocks = await self.work_out()
                except ReviewError as error:
                    blocks = f"This cannot be shown: {error}".splitlines()
                self.app.before_next_key(partial(self._show, blocks))
            await self._wake.wait()

    async def _show(self, blocks: Sequence[Block]) -> None:
        if self in self.app.screen_stack:
            await self.view.show(blocks)
            self.state = ""
            self.draw_heading()
