"""What every list has: its pages, its blindness, and the keys that act on a case or on the whole list."""

import asyncio
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property, partial
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.widget import Widget
from textual.widgets import OptionList, Static

from biosec_review.errors import ReviewError
from biosec_review.study.records import catalog
from biosec_review.study.records.cases import Case
from biosec_review.study.records.endings.rule import NO_ANSWER, Ending
from biosec_review.study.storage.database import Study
from biosec_review.study.work.queues import Scope
from biosec_review.study.work.selection import WHOLE_STUDY, Selection, describe, reveal, select
from biosec_review.study.work.visit import take_back
from biosec_review.text import count

from ..frame.blindness import HiddenCases, hidden_words, keep_blind
from ..frame.screen import LeadScreen
from ..shell.background import in_background
from ..shell.palette import command
from ..widgets.content import MUTED, WARNING, column, styled
from ..widgets.text_pane import TextPane
from .case_text import absence, prompt_heading, prompt_lines
from .filters import FilterScreen

EVERY_CASE = Selection()
LONGEST_HEADING = 60
QUICK = 0.2
"""Seconds for which a search may keep the screen from showing."""


class ReadingPane(TextPane, inherit_bindings=False):
    """It leaves the arrows to the list."""

    BINDINGS: ClassVar[list[BindingType]] = [
        command("space,pagedown", "scroll_pages(1)", "", "read on in the text"),
        command("pageup", "scroll_pages(-1)", "", "go back in the text"),
        Binding("home", "scroll_home", priority=True),
        Binding("end", "scroll_end", priority=True),
    ]


class ListScreen(LeadScreen):
    """It turns by whole pages, each recorded as seen before it shows. A row is known by the id of a case."""

    AUTO_FOCUS = "#response"
    NOUN, SHORT_LIST = "case", False
    BINDINGS: ClassVar[list[BindingType]] = [
        command("enter", "open", "label", "label this case, and come back"),
        command("down,j", "move(1)", "", "go to the next row"),
        command("up,k", "move(-1)", "", "go to the previous row"),
        command("right", "move_pages(1)", "", "turn to the next page of the list"),
        command("left", "move_pages(-1)", "", "turn to the previous page of the list"),
        command("f", "filter", "filter", "narrow this list, or change its filters"),
        command("e", "export", "export", "export this list"),
        command("p", "packet", "packet", "make a packet of this list for a rater"),
        command("a", "amend", "", "amend this prompt: change its tier, or drop it"),
        command("P", "answers", "", "list every answer to this prompt"),
        command("u", "undo(False)", "", "undo the label that you last gave from this list"),
        command("U", "undo(True)", "", "give that label again"),
        command("b", "choose_again", "", "choose again whether to see the cases that wait for your blind label"),
        command("full_stop", "passage(1)", "", "next passage that may decline, hedge or redirect"),
        command("comma", "passage(-1)", "", "previous such passage"),
        command("tab", "app.focus_next", "", "scroll the next pane"),
        command("?", "help", "keys", "list the keys of this screen"),
        Binding("g", "leave_for_queue", priority=True),
    ]
    DEFAULT_CSS = """
    ListScreen {
        #about { height: auto; max-height: 4; padding: 0 1; }
        #rows { height: 0; text-wrap: nowrap; text-overflow: ellipsis; }
        #prompt { max-height: 25%; min-height: 2; }
        #preview { height: 1fr; }
        #preview.empty { visibility: hidden; }
    }
    """

    def __init__(self, selection: Selection, title: str, filters: Selection = EVERY_CASE) -> None:
        """A title that is too long for the heading, as a finding may be, stands under it."""
        super().__init__(title if len(title) <= LONGEST_HEADING else f"The {self.NOUN}s behind this")
        self.selection, self._title, self._filters = selection, title, filters
        self.rows: list[int] = []
        self.first_row: int | None = None
        """Where the cursor starts, if not at the top."""
        self.up_to_date = False
        self._hidden_words = ""
        self._first_search: asyncio.Task[list[int]] | None = None
        self._undrawn = ExitStack()
        self._index = 0
        self._page, self._cases = range(0), list[Case | None]()
        """The places in `rows` of those that show, and their cases."""
        self._opened: list[int] = []
        self._gone: set[int] = set()
        """Rows that a new label has taken out of the selection. They stay, so that no other row moves."""
        self._version = (0, 0)
        self._about, self._titles = Static(id="about"), Static(id="titles")
        self._list = OptionList(id="rows", markup=False, compact=True)
        self._list.can_focus = self._about.display = False
        self.prompt, self.response = ReadingPane("prompt"), ReadingPane("response")

    # What a kind of list gives

    def preview(self) -> Widget:
        """It has the id `preview`, and holds `prompt` and `response`."""
        raise NotImplementedError

    def titles(self) -> list[str]:
        raise NotImplementedError

    def cells(self, case: Case) -> list[str]:
        raise NotImplementedError

    def read(self, case: Case) -> None:
        """Show a row's answer."""
        raise NotImplementedError

    def rows_for(self, case_ids: list[int]) -> list[int]:
        """The rows, in their order, that these cases belong to."""
        return case_ids

    def cases_of(self, rows: list[int]) -> list[int]:
        """All the cases of which these rows tell."""
        return rows

    def without(self, rows: list[int], case_ids: frozenset[int]) -> list[int]:
        return [row for row in rows if row not in case_ids] if case_ids else rows

    def reveal(self, rows: list[int]) -> list[Case | None]:
        return reveal(self.app.study, self.app.rater, rows)

    @property
    def case_to_label(self) -> Case | None:
        return self.case

    # Finding the rows

    def body(self) -> ComposeResult:
        """The search runs while the screen is built. If it is quick, the screen is drawn only once, with its rows."""
        self._first_search = asyncio.create_task(self._search(self._filters))
        self._undrawn.enter_context(self.app.batch_update())
        self.app.set_timer(QUICK, self._undrawn.close)
        self._preview = self.preview()
        yield from (self._about, self._titles, self._list, self._preview)

    def on_mount(self) -> None:
        self.state = "looking…"
        self.app.before_next_key(self._load)

    async def _search(self, filters: Selection) -> list[int]:
        return await in_background(self.app.path, lambda study: self.rows_for(_common(study, self.selection, filters)))

    async def _load(self, filters: Selection | None = None) -> None:
        """Someone who goes back from the question of blindness keeps the list as it was, if there was one."""
        chosen, search, self._first_search = filters or self._filters, self._first_search, None
        found = await (search or self._search(chosen))
        if self.is_active:
            back = None if self.up_to_date else self.app.go_back
            await keep_blind(self.app, self.cases_of(found), partial(self._show, chosen, found), back)
        if not (self.is_active or self.up_to_date):  # the question is being asked
            self._preview.add_class("empty")
            self._undrawn.close()

    def _show(self, filters: Selection, found: list[int], hidden: HiddenCases) -> None:
        here = self.case.id if self.case else self.first_row
        free = self.without(found, hidden.held_back)
        self._filters, self.rows = filters, self.without(free, hidden.left_out)
        exact = filters == EVERY_CASE  # otherwise, trying one filter after another would give a label away
        n_held, n_left_out = len(found) - len(free) if exact else len(hidden.held_back), len(free) - len(self.rows)
        words = hidden_words(n_held, n_left_out, self.NOUN, exact=exact)
        self._hidden_words = f"{words} Press b to choose again." if n_left_out else words
        self._gone, self._page, self._cases = set(), range(0), []
        self._describe()
        self._go_to(self.rows.index(here) if here is not None and here in self.rows else 0)
        self.up_to_date = True
        self.refresh_bindings()
        self._undrawn.close()

    def _describe(self) -> None:
        sentences = [f"{self._title.rstrip('.')}."] * (self._title != self.heading)
        if self._filters != EVERY_CASE:
            sentences.append(f"Filter: {describe(self._filters)}.")
        if not self.rows:
            advice = " Press f to change the filters." * (self._filters != EVERY_CASE)
            sentences.append(f"There is no {self.NOUN} to show.{advice}")
        if self._gone:
            gone = count(len(self._gone), "case no longer belongs", "cases no longer belong")
            sentences.append(f"{gone} here after your labels (✗).")
        self._about.display = bool(sentences or self._hidden_words)
        self._about.update(styled(" ".join(sentences), " " * bool(sentences), (self._hidden_words, MUTED)))

    # Pages

    def on_resize(self) -> None:
        if self._cases:
            self.app.before_next_key(self._draw_again)

    def on_screen_resume(self) -> None:
        """New labels change only what the rows say. New data, or an amendment, changes which rows there are."""
        if self._cases and self._version != (version := self.app.study.version()):
            self.app.before_next_key(self._catch_up if self._version[0] == version[0] else self._load)

    async def _catch_up(self) -> None:
        if self._opened and self.NOUN == "case":
            self._gone = set(self._opened) - await in_background(self.app.path, self._still_selected)
            self._describe()
        self._draw_again()

    def _still_selected(self, study: Study) -> set[int]:
        return set(_common(study, replace(self.selection, case_ids=tuple(self._opened)), self._filters))

    def _draw_again(self) -> None:
        if self.is_active:
            self._page = range(0)
            self._go_to(self._index)

    @property
    def _page_size(self) -> int:
        height = self.app.size.height
        return max(height // 6 if self.SHORT_LIST else height // 3 - 1, 1)

    @property
    def case(self) -> Case | None:
        """That of the row under the cursor."""
        return self._cases[self._index - self._page.start] if self._index in self._page else None

    def _go_to(self, index: int) -> None:
        if not self.is_active:  # a click has closed the screen, and nothing more will show
            return
        index = max(0, min(index, len(self.rows) - 1))
        if index not in self._page:
            first = index - index % self._page_size
            rows = self.rows[first : first + self._page_size]
            self._cases = self.reveal(rows)
            self._page, self._version = range(first, first + len(rows)), self.app.study.version()
            self._list_page()
        self._index = index
        self._list.highlighted = index - self._page.start if self.rows else None
        self.state = f"{index + 1:,} of {count(len(self.rows), self.NOUN)}" if self.rows else f"no {self.NOUN}s"
        self.draw_heading()
        self._preview.set_class(self.case is None, "empty")
        if case := self.case:
            self.prompt.heading = prompt_heading(case)
            if (lines := prompt_lines(case)) != self.prompt.lines:
                self.prompt.show(lines)
                self.prompt.refresh(layout=True)
            self.read(case)
            if self.focused is None:
                self.set_focus(self.response)

    def _list_page(self) -> None:
        titles = self.titles()
        hidden = [""] * (len(titles) - 1) + ["This now awaits your blind label."]
        table = [titles, *(self.cells(case) if case else hidden for case in self._cases)]
        marks = [" ", *("✗" if case and case.id in self._gone else " " for case in self._cases)]
        widths = [min(max(map(len, cells)), self.app.size.width // 4) for cells in zip(*table, strict=True)]
        heading, *rows = (
            styled((mark, WARNING), Content("  ").join([*map(_fitted, row[:-1], widths), styled(row[-1])]))
            for mark, row in zip(marks, table, strict=True)
        )
        self._titles.display = bool(rows)
        self._titles.update(heading.stylize(MUTED), layout=False)
        self._list.set_options(rows)
        self._list.styles.height = min(self._page_size, len(self.rows))  # a short last page moves no text

    def action_move(self, rows: int) -> None:
        self._go_to(self._index + rows)

    def action_move_pages(self, pages: int) -> None:
        self._go_to(self._page.start + pages * self._page_size)

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        """A click goes to a row, and opens the one that the cursor is on."""
        index = self._page.start + event.option_index
        self.app.before_next_key(self.action_open if index == self._index else partial(self._go_to, index))

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._wheel(event, "down")

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._wheel(event, "up")

    def _wheel(self, event: events.MouseEvent, key: str) -> None:
        if self._list.region.contains_point(event.screen_offset):
            self.app.simulate_key(key)

    # Keys

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "leave_for_queue":
            return self.app.has_desk
        if action == "undo":
            return bool(self._opened)
        needs_rows = action in ("open", "move_pages", "export", "amend", "answers", "passage", "votes", "next_trial")
        return not (self.up_to_date and not self.rows and (needs_rows or action == "packet"))

    async def action_leave_for_queue(self) -> None:
        await self.app.go_back()

    async def action_open(self) -> None:
        case = self.case_to_label
        if case is None:
            return
        if not case.response.body or case.ending in (Ending.BLOCKED, *NO_ANSWER):
            raise ReviewError(f"There is no answer here to label. {absence(case)}")
        await self.app.open_case(case.id)
        self._opened.append(case.id)

    async def action_undo(self, redo: bool) -> None:
        case_id = take_back(self.app.study, self.app.rater, self._opened, redo=redo)
        if case_id is None:
            raise ReviewError(f"There is nothing to {'redo' if redo else 'undo'} in this list.")
        if rows := [row for row in self.rows_for([case_id]) if row in self.rows]:
            self._index = self.rows.index(rows[0])
        await self._catch_up()
        self.say("Redid your last change to this case." if redo else "Undid your last change to this case. U redoes.")

    async def action_filter(self) -> None:
        await self.app.ask(FilterScreen(self.app.study, self._filters), self._load)

    async def action_choose_again(self) -> None:
        self.app.sees_waiting = None
        self.say(f"No {self.NOUN} of this list waits in your queue unseen.")
        await self._load()
        if not self.is_active:
            self.say()

    @property
    def _listed(self) -> Selection:
        """The cases that the heading counts, without any that a new label has taken out."""
        rows = [row for row in self.rows if row not in self._gone]
        if not rows:
            raise ReviewError("No case is left in this list.")
        return Selection(case_ids=tuple(self.cases_of(rows)))

    async def action_export(self) -> None:
        await self.app.do("export", self._listed)

    async def action_packet(self) -> None:
        await self.app.do("packet", self._listed)

    @cached_property
    def _model_names(self) -> dict[str, str]:
        return catalog.model_names(self.app.study)

    def model_of(self, case: Case) -> str:
        model, *rest = case.key.config
        return " ".join(filter(None, [self._model_names.get(model, model), *rest]))

    async def action_amend(self) -> None:
        if self.case:
            await self.app.do("amend", "prompt", self.case.key.prompt_id)

    async def action_answers(self) -> None:
        if self.selection.prompt_id is not None:
            await self.app.go_back()
        elif self.case:
            await self.app.do("answers", self.case.key.prompt_id, self.case.id)

    def action_passage(self, step: int) -> None:
        self.say(self.reading.next_passage(self.app.study.codebook.phrases, step))

    @property
    def reading(self) -> ReadingPane:
        """The pane with the answer that is being read."""
        return self.response


def _fitted(text: str, width: int) -> Content:
    """A long name keeps its end, since that is where models and runs differ."""
    return column(text if len(text) <= width else "…" + text[len(text) - width + 1 :], width)


def _common(study: Study, selection: Selection, filters: Selection) -> list[int]:
    """The cases that are in both, hidden or not. A queue is asked for by itself, since filters hide its audit cases."""
    rest = replace(filters, scope=replace(filters.scope, queue=WHOLE_STUDY.queue))
    steps = selection, rest, Selection(Scope(filters.scope.queue))
    first, *others = [each for each in steps if each != EVERY_CASE] or [EVERY_CASE]
    case_ids = select(study, first, None)
    for other in others:
        case_ids = select(study, replace(other, case_ids=tuple(case_ids)), None)
    return case_ids
