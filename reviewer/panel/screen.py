"""The screen of agreement and raters."""

from typing import ClassVar

from textual.binding import Binding, BindingType

from ..frame.result_screen import ResultScreen
from ..shell.palette import command
from . import work


class AgreementScreen(ResultScreen):
    BINDINGS: ClassVar[list[BindingType]] = [
        command("p", "app.do('packet')", "packet", "write a packet for a rater"),
        command("m", "app.do('merge')", "merge", "merge what came back"),
        command("a", "app.do('adjudicate')", "adjudicate", "settle the cases on which people differ"),
        command("x", "exclude", "exclude", "exclude the rater under the cursor, or take them back"),
        command("r", "release", "", "release the packet under the cursor"),
        Binding("A", "back", priority=True),
    ]

    def __init__(self) -> None:
        super().__init__("Agreement and raters", work.overview)

    async def action_exclude(self) -> None:
        row = self.view.row_in("raters")
        await self.app.do("exclude_rater", *[row.key] if row else [])

    async def action_release(self) -> None:
        row = self.view.row_in("packets")
        await self.app.do("release_packet", *[row.key] if row else [])
