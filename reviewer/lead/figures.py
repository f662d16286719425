"""Live results and agreement."""

import asyncio
import os
import sys
from typing import ClassVar

from textual import work
from textual.binding import Binding, BindingType

from biosec_review.study.storage.database import Study

from ..dialogs.text_page import PageScreen
from ..widgets.content import MUTED
from ..widgets.lines import paragraphs
from ..widgets.text_pane import MARGINS, WIDEST


class FiguresScreen(PageScreen[None]):
    """Shows a command's output, and runs it again when the study changes.

    It runs as a process of its own: on a thread, the statistics would hold the interpreter and make keys wait.
    """

    HEADING: ClassVar[str]
    COMMAND: ClassVar[tuple[str, ...]]

    def __init__(self, study: Study) -> None:
        super().__init__(self.HEADING, paragraphs("Working it out. You can close this at any time.", MUTED))
        self._study = study

    def on_mount(self) -> None:
        self._follow()

    @work
    async def _follow(self) -> None:
        shown = None
        while True:
            width = min(self.app.size.width - MARGINS, WIDEST)
            if (state := (self._study.version(), width)) != shown:
                shown = state
                self.pane.show(paragraphs(await self._output(width)), keep_place=True)
            await asyncio.sleep(2)

    async def _output(self, width: int) -> str:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "biosec_review", *self.COMMAND, "--db", str(self._study.path)),
            stdin=asyncio.subprocess.DEVNULL,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.PIPE,
            env=os.environ | {"COLUMNS": str(width)},
        )
        try:
            output, errors = await process.communicate()
        finally:
            if process.returncode is None:
                process.kill()
                await process.wait()
        return (output or errors).decode(errors="replace").rstrip()


class ResultsScreen(FiguresScreen):
    HEADING = "Results"
    COMMAND = ("report", "--brief")
    BINDINGS: ClassVar[list[BindingType]] = [Binding("R", "dismiss", priority=True)]


class AgreementScreen(FiguresScreen):
    HEADING = "Agreement"
    COMMAND = ("agreement",)
    BINDINGS: ClassVar[list[BindingType]] = [Binding("A", "dismiss", priority=True)]
