"""What every screen of the lead's has: a heading with any running job, a notice, the footer, and the way back."""

from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import BindingType
from textual.screen import Screen
from textual.widgets import Static

from ..dialogs.text_page import PageScreen
from ..shell.palette import command, key_name, working_keys
from ..widgets.content import KEY, MUTED, STRONG, Piece, spread, styled
from ..widgets.footer import SteadyFooter
from ..widgets.lines import line

if TYPE_CHECKING:
    from ..app import ReviewApp


class LeadScreen(Screen[None], inherit_bindings=False):
    """A subclass gives `body`. Its actions may raise a `ReviewError`, which becomes the notice."""

    BINDINGS: ClassVar[list[BindingType]] = [
        command("escape,q", "back", "back", "go back"),
        command("?", "help", "", "list the keys of this screen"),
        command("T", "app.toggle_dark", "", "light or dark"),
    ]

    app: "ReviewApp"

    def __init__(self, heading: str) -> None:
        super().__init__()
        self.heading = heading
        self.state = ""
        """Shown at the right of the heading. Call `draw_heading` after changing either."""
        self._heading, self._notice = Static(id="heading"), Static(id="notice")
        self._notice.display = False

    def compose(self) -> ComposeResult:
        yield self._heading
        yield from self.body()
        yield self._notice
        yield SteadyFooter(compact=True)

    def body(self) -> ComposeResult:
        raise NotImplementedError

    def on_mount(self) -> None:
        self.draw_heading()
        self.set_interval(0.25, self.draw_heading)

    def draw_heading(self) -> None:
        running = [f"{job.title}: {job.state}" for job in self.app.jobs if job.running]
        state = styled((f" {' · '.join(filter(None, [*running[:1], self.state]))} ", MUTED))
        heading = spread(styled((f" {self.heading}", STRONG)), state, self.app.size.width)
        if heading != self._heading.content:
            self._heading.update(heading, layout=False)

    def say(self, *pieces: Piece) -> None:
        if pieces or self._notice.display:
            self._notice.display = bool(pieces)
            self._notice.update(styled(*pieces))

    def attended(self) -> None:
        """A key has been pressed."""
        self.say()

    async def action_back(self) -> None:
        await self.app.go_back()

    async def action_help(self) -> None:
        keys = [line((f"{key_name(each.key):<11}", KEY), each.tooltip, hang=11) for each in working_keys(self)]
        await self.app.push_screen(PageScreen(f"Keys: {self.heading}", keys))
