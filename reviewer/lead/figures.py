"""Live results and agreement."""

import asyncio
from collections.abc import Callable
from pathlib import Path
from typing import ClassVar

from textual import work
from textual.binding import Binding, BindingType

from biosec_review.errors import ReviewError
from biosec_review.output.model import Block
from biosec_review.output.views.terminal import render
from biosec_review.study.storage.database import Study

from .. import jobs
from ..dialogs.text_page import PageScreen
from ..shell.worker_process import in_process
from ..widgets.content import MUTED
from ..widgets.lines import paragraphs
from ..widgets.text_pane import MARGINS, WIDEST


class FiguresScreen(PageScreen[None]):
    """Shows a result, and has it worked out again when the study changes. A new width only draws it again."""

    def __init__(self, heading: str, study: Study, job: Callable[[Path], list[Block]]) -> None:
        super().__init__(heading, paragraphs("Working it out. You can close this at any time.", MUTED))
        self._study, self._job = study, job
        self._blocks: list[Block] = []

    def on_mount(self) -> None:
        self._follow()

    def on_resize(self) -> None:
        self._draw()

    @work
    async def _follow(self) -> None:
        shown = None
        while True:
            if (version := self._study.version()) != shown:
                shown = version
                try:
                    self._blocks = await in_process(self._job, self._study.path)
                except ReviewError as error:
                    self._blocks = [f"Error: {error}"]
                self._draw()
            await asyncio.sleep(2)

    def _draw(self) -> None:
        if self._blocks:
            text = render(self._blocks, min(self.app.size.width - MARGINS, WIDEST))
            self.pane.show(paragraphs(text.rstrip()), keep_place=True)


class ResultsScreen(FiguresScreen):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("R", "dismiss", priority=True)]

    def __init__(self, study: Study) -> None:
        super().__init__("Results", study, jobs.results)


class AgreementScreen(FiguresScreen):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("A", "dismiss", priority=True)]

    def __init__(self, study: Study) -> None:
        super().__init__("Agreement", study, jobs.agreement)
