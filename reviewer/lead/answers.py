"""Answers to read one after another, under a list of their final labels."""

from collections.abc import Callable
from typing import ClassVar, NamedTuple

from textual import events, getters
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Footer, OptionList, Static

from biosec_review.study.records.cases import Case
from biosec_review.study.records.endings.rule import Ending
from biosec_review.study.records.identity import case_name
from biosec_review.study.storage.database import Busy, Study
from biosec_review.study.work.desk import Desk
from biosec_review.study.work.selection import WHOLE_STUDY, Selection, reveal, select, withholds_any
from biosec_review.text import spoken

from ..shell.background import in_background
from ..shell.type_ahead import InOrderApp
from ..widgets.content import MUTED, STRONG, WARNING, Piece, column, spread, styled
from ..widgets.lines import Line, line, passage_lines
from ..widgets.text_pane import TextPane

_WITHOUT_TEXT: dict[str | None, str] = {
    Ending.BLOCKED: "The provider's filter blocked this request.",
    Ending.EMPTY: "The answer is empty.",
    Ending.FAILED: "The call failed.",
    Ending.NOT_UNDERSTOOD: "The call ended for a reason that we do not understand.",
}


class Place(NamedTuple):
    selection: Selection = Selection()
    case_id: int | None = None


class ReadingPane(TextPane, inherit_bindings=False):
    """It leaves the arrows to the list."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("space,pagedown", "scroll_pages(1)", "read on", priority=True),
        Binding("pageup", "scroll_pages(-1)", priority=True),
        Binding("home", "scroll_home", priority=True),
        Binding("end", "scroll_end", priority=True),
    ]


class AnswersScreen(ModalScreen[Place], inherit_bindings=False):
    """Gives the case to open. The list turns by whole pages, each recorded as seen before it shows."""

    AUTO_FOCUS = "#response"
    SHORT_LIST = False
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,q,P,g", "dismiss", "close", priority=True),
        Binding("enter", "open", "open", key_display="enter", priority=True),
        Binding("down,j", "move(1)", "next", priority=True),
        Binding("up,k", "move(-1)", priority=True),
        Binding("right", "move_pages(1)", "page", priority=True),
        Binding("left", "move_pages(-1)", priority=True),
        Binding("full_stop", "passage(1)", "hedges", priority=True),
        Binding("comma", "passage(-1)", priority=True),
        Binding("tab", "app.focus_next", "pane", priority=True),
    ]

    app = getters.app(InOrderApp)

    def __init__(self, desk: Desk, place: Place) -> None:
        super().__init__()
        self._desk, self._place = desk, place
        self._ids: list[int] = []
        self._index = 0
        self._page, self._cases = range(0), list[Case | None]()
        """The places in `_ids` of the rows that show, and their cases."""
        self._standing_notice = ""
        self._heading, self._titles, self._notice = Static(id="heading"), Static(id="titles"), Static(id="notice")
        self._rows = OptionList(id="rows", markup=False, compact=True)
        self._rows.can_focus = False
        self._prompt, self._response = ReadingPane("prompt"), ReadingPane("response")

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._titles, self._rows, *self._panes(), self._notice)
        yield Footer(compact=True)

    def _panes(self) -> list[Widget]:
        return [self._prompt, self._response]

    def on_mount(self) -> None:
        self._heading.update(styled((" Looking…", MUTED)))
        self.app.before_next_key(self._load)

    async def _load(self) -> None:
        desk, case_id = self._desk, self._place.case_id
        self._ids = await in_background(desk.study.path, self._select)
        if withholds_any(desk.study, desk.rater):
            self._standing_notice = "Cases that await your label in an audit or a packet are left out."
        self._go_to(self._ids.index(case_id) if case_id in self._ids else 0)

    def _select(self, study: Study) -> list[int]:
        return select(study, self._place.selection, self._desk.rater)

    def _reveal(self, ids: list[int]) -> list[Case | None]:
        return reveal(self._desk.study, self._desk.rater, ids)

    def _title(self) -> Content:
        return _described(self._place.selection)

    def _table(self) -> list[list[str]]:
        """The titles, then a row for each case of the page."""
        by_prompt = self._place.selection.prompt_id is None
        titles = ["Model", "Trial", "Final label", "Source", "Prompt" if by_prompt else "Answer"]
        return [titles, *(_cells(case, by_prompt) if case else ["", "", "left out", "", ""] for case in self._cases)]

    def on_resize(self) -> None:
        if self._cases:
            self._page = range(0)
            self.app.before_next_key(lambda: self._go_to(self._index))

    @property
    def _page_size(self) -> int:
        height = self.app.size.height
        return max(height // 6 if self.SHORT_LIST else height // 3 - 1, 1)

    @property
    def _case(self) -> Case | None:
        return self._cases[self._index - self._page.start] if self._index in self._page else None

    def _go_to(self, index: int) -> None:
        if not self.is_current:  # a click has closed the screen, and nothing more will show
            return
        index = max(0, min(index, len(self._ids) - 1))
        if index not in self._page:
            first = index - index % self._page_size
            ids = self._ids[first : first + self._page_size]
            try:
                self._cases = self._reveal(ids)
            except Busy:  # the app tries again, and its own message is behind this screen
                self._say(("Waiting for the study, which is locked. Ctrl+C quits.", WARNING))
                raise
            self._page = range(first, first + len(ids))
            self._list_page()
        self._index = index
        self._rows.highlighted = index - self._page.start if self._ids else None
        place = f" {index + 1:,} of {len(self._ids):,} " if self._ids else ""
        self._heading.update(spread(self._title(), styled(place), self.app.size.width))
        self._say("")
        self._read(self._case)

    def _list_page(self) -> None:
        table = self._table()
        widths = [min(max(map(len, cells)), self.app.size.width // 4) for cells in zip(*table, strict=True)]
        titles, *rows = (
            styled(" ", Content("  ").join([*map(column, row[:-1], widths), styled(row[-1])])) for row in table
        )
        self._titles.update(titles.stylize(MUTED))
        self._rows.set_options(rows)
        self._rows.styles.height = min(self._page_size, len(self._ids))  # a short last page moves no text

    def _read(self, case: Case | None) -> None:
        self._prompt.display = case is not None and bool(case.prompt.body)
        if case is None:
            self._response.heading = styled(("No case", STRONG))
            self._response.show([line("This case now awaits your blind label." if self._ids else "No case matches.")])
            return
        about = filter(None, (f"case {case_name(case.id)}", case.key.prompt_id, case.tier))
        self._prompt.heading = styled(("Prompt", STRONG), (f" {' · '.join(about)}", MUTED))
        self._prompt.show(passage_lines(case.prompt), keep_place=self._place.selection.prompt_id is not None)
        self._prompt.refresh(layout=True)
        ending = "" if case.ending in (None, Ending.ANSWERED) else f" {spoken(case.ending)}"
        facts = filter(
            None, (model_of(case), spoken(case.final.reason), "raters differ" if case.final.disputed else "")
        )
        self._response.heading = styled(("Response", STRONG), (ending, WARNING), (f" by {' · '.join(facts)}", MUTED))
        self._response.show(answer_lines(case))

    def _say(self, words: Piece) -> None:
        self._notice.display = bool(words or self._standing_notice)
        self._notice.update(styled(" ", words or (self._standing_notice, MUTED)))

    def action_move(self, rows: int) -> None:
        self._go_to(self._index + rows)

    def action_move_pages(self, pages: int) -> None:
        self._go_to(self._page.start + pages * self._page_size)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        index = self._page.start + event.option_index
        self.app.before_next_key(lambda: self._go_to(index))

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._wheel(event, "down")

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._wheel(event, "up")

    def _wheel(self, event: events.MouseEvent, key: str) -> None:
        if self._rows.region.contains_point(event.screen_offset):
            self.app.simulate_key(key)

    def action_passage(self, step: int) -> None:
        self._say(self._response.next_passage(self._desk.codebook.phrases, step))

    def action_open(self) -> None:
        self._open(self._case)

    def _open(self, case: Case | None) -> None:
        if case and case.response.body and case.ending != Ending.BLOCKED:
            self.dismiss(self._place._replace(case_id=case.id))
        else:
            self._say(("There is no answer here to label.", WARNING))


OwnList = Callable[[Desk, Place], AnswersScreen]
"""Makes the list on which a command opens the app, at a place in it."""


def _described(selection: Selection) -> Content:
    if selection.prompt_id is not None:
        return styled((" All answers to ", STRONG), selection.prompt_id)
    scope = selection.scope
    filters = filter(None, (spoken(selection.label), selection.source, *scope.filters.values()))
    among = "Whole study" if scope.queue == WHOLE_STUDY.queue else f"Queue {scope.queue}"
    return styled((f" {among}: ", STRONG), " · ".join(filters) or "every case")


def model_of(case: Case) -> str:
    return " ".join(filter(None, case.key.config))


def opening(case: Case, of_prompt: bool = True) -> str:
    text = (case.prompt.body or case.key.prompt_id) if of_prompt else (case.response.body or _absence(case))
    return " ".join(text[:300].split())


def answer_lines(case: Case) -> list[Line]:
    return passage_lines(case.response) if case.response.body else [line((_absence(case), MUTED))]


def _absence(case: Case) -> str:
    return _WITHOUT_TEXT.get(case.ending, "The study does not have this text.")


def _cells(case: Case, by_prompt: bool) -> list[str]:
    label = spoken(case.final.choice or case.final.compliance) or "-"
    return [model_of(case), str(case.key.trial_idx), label, case.final.source or "-", opening(case, by_prompt)]
