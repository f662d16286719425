"""The list of a queue's cases, with its views and search."""

from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.reactive import var
from textual.screen import ModalScreen
from textual.style import Style
from textual.widgets import Footer, OptionList, Static

from biosec_review.study.work.browse import VIEWS
from biosec_review.study.work.desk import Desk
from biosec_review.study.work.selection import WHOLE_STUDY, Selection

from ..dialogs.text_entry import PromptScreen
from ..widgets.case_list import CaseList
from ..widgets.content import CHOSEN, MUTED, STRONG, WARNING, column, spread, styled
from ..widgets.header import queue_name

if TYPE_CHECKING:
    from ..app import ReviewApp


class BrowserScreen(ModalScreen[int], inherit_bindings=False):
    """Gives the id of the case to open."""

    AUTO_FOCUS = "CaseList"
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q,g", "dismiss", "close", priority=True),
        Binding("/", "search", "search text or id", priority=True),
        Binding("f,F", "filter", "filter by label", priority=True),
        Binding("tab,right", "turn_view(1)", "view", priority=True),
        Binding("shift+tab,left", "turn_view(-1)", priority=True),
    ]

    app: "ReviewApp"
    view = var(VIEWS[0], init=False)

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk, self._queue, self._words = desk, desk.queue, ""
        self._heading, self._titles, self._list = Static(id="heading"), Static(id="titles"), CaseList(desk.queue)
        self._heading.auto_links = False

    def compose(self) -> ComposeResult:
        yield self._heading
        yield self._titles
        yield self._list
        yield Footer(compact=True)

    def on_mount(self) -> None:
        self.watch(self._list, "highlighted", self._describe)
        self._reload()

    def watch_view(self) -> None:
        self._reload()

    def _reload(self) -> None:
        self._list.load(self.view, self._words)

    def on_resize(self) -> None:
        self._describe()

    def on_case_list_changed(self) -> None:
        self._describe()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        if self.is_active:  # a double click selects twice
            self.dismiss(self._list.entries[event.option_index].id)

    def action_show_view(self, view: str) -> None:
        self.view = view

    def action_turn_view(self, step: int) -> None:
        self.view = VIEWS[(VIEWS.index(self.view) + step) % len(VIEWS)]

    async def action_search(self) -> None:
        def search(words: str | None) -> None:
            if words is not None:
                self._words = words
                self._reload()

        await self.app.push_screen(PromptScreen("Whole words, or a case id", self._words), search)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "filter" or not self._desk.in_packet

    async def action_filter(self) -> None:
        await self.app.do("find_cases", Selection(replace(self._queue.scope, queue=WHOLE_STUDY.queue)))

    def _describe(self) -> None:
        cases, width = self._list, self.app.size.width
        tabs = [self._tab(view) for view in VIEWS if width >= 80 or view == self.view]
        place = ""
        if cases.entries:
            place = f" {(cases.highlighted or 0) + 1} of {len(cases.entries):,}{'+' if cases.more else ''} "
        heading = styled((f" {queue_name(self._desk)} ", STRONG), *tabs)
        self._heading.update(spread(heading, styled(place), width), layout=False)
        whose = "Your label" if self._queue.seat else "Adjudication"
        about = f"Prompt (search: {self._words})" if self._words else "Prompt"
        titles = styled(column(" Case", 13), column(whose, cases.label_width + 1), about).stylize(MUTED)
        self._titles.update(spread(titles, styled((f" {cases.remark}", WARNING)), width), layout=False)

    def _tab(self, view: str) -> Content:
        tab = styled((f"[{view}]", CHOSEN) if view == self.view else f" {view} ")
        return tab.stylize(Style.from_meta({"@click": f"screen.show_view({view!r})"}))
