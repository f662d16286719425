"""Live results and agreement."""

import asyncio
import os
import sys
from collections.abc import Sequence

from biosec_review.reviewer.lines import paragraphs
from biosec_review.reviewer.screens.page import PageScreen
from biosec_review.reviewer.widgets.text_pane import WIDEST
from biosec_review.study.database import Study


class FiguresScreen(PageScreen):
    """Shows a command's output, and runs it again when the study changes.

    It runs as a process of its own: on a thread, the statistics would hold the interpreter and make keys wait.
    """

    def __init__(self, heading: str, command: Sequence[str], study: Study, opened_by: str) -> None:
        super().__init__(heading, paragraphs("Working it out. You can close this at any time.", "muted"), opened_by)
        self._command, self._study = command, study

    def on_mount(self) -> None:
        self.run_worker(self._follow())

    async def _follow(self) -> None:
        shown = None
        while True:
            state = self._study.version(), min(self.app.size.width - 3, WIDEST)
            if state != shown:
                shown = state
                self.pane.show(paragraphs(await self._output(state[1])), keep_place=True)
            await asyncio.sleep(2)

    async def _output(self, width: int) -> str:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", "biosec_review", *self._command, "--db", str(self._study.path)),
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
