"""A queue's cases, fetched a page at a time in the background."""

import asyncio
from contextlib import suppress
from typing import ClassVar

from textual import work
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.message import Message
from textual.widgets import OptionList
from textual.widgets.option_list import Option

from biosec_review.errors import ReviewError
from biosec_review.study.records.identity import case_name
from biosec_review.study.storage.database import Busy, Study
from biosec_review.study.work import browse
from biosec_review.study.work.queues import Queue
from biosec_review.text import spoken

from ..shell.background import in_background
from .content import MUTED, column, styled

PAGE = 100


class CaseList(OptionList, inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "open", "open", key_display="enter", priority=True),
        Binding("down,j", "move(1)", "move", priority=True),
        Binding("up,k", "move(-1)", priority=True),
        Binding("space,pagedown", "move_pages(1)", "page", priority=True),
        Binding("pageup", "move_pages(-1)", priority=True),
        Binding("home", "first", priority=True),
    ]

    class Changed(Message):
        """Rows have come, or the remark is another."""

    def __init__(self, queue: Queue) -> None:
        super().__init__(markup=False, compact=True)
        self._queue, self._view, self._words = queue, browse.VIEWS[0], ""
        self.entries: list[browse.ListedCase] = []
        self.more = True
        self.remark = ""
        self._fetched = asyncio.Event()

    @property
    def label_width(self) -> int:
        return min(26, self.app.size.width // 3)

    def load(self, view: str, words: str) -> None:
        self._view, self._words, self.entries, self.more = view, words, [], True
        self._show_notice("Looking…")
        self._fetched.clear()
        self._fetch()

    def _show_notice(self, notice: str) -> None:
        self.set_options([Option(styled((f" {notice}", MUTED)), disabled=True)])
        self.post_message(self.Changed())

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._fetch_near(int(new_value) + self.size.height)

    def _fetch_near(self, row: int) -> None:
        if self.more and self._fetched.is_set() and row + 2 * self.app.size.height > len(self.entries):
            self._fetched.clear()
            self._fetch()

    @work(exclusive=True, group="fetch")
    async def _fetch(self) -> None:
        view, words = self._view, self._words
        after = self.entries[-1].position if self.entries else -1

        def job(study: Study) -> tuple[float, list[browse.ListedCase]]:
            indexed, study.patience = 0.0, 0.5
            with suppress(Busy):  # what is indexed can be searched all the same
                indexed = browse.index_texts(study, seconds=0.5) if words else 1
            return indexed, browse.entries(self._queue.on(study), view, words, after, PAGE)

        try:
            indexed, page = await in_background(self._queue.study.path, job)
        except ReviewError as error:
            indexed, page, self.remark = 1, [], str(error)
        if not self.entries:
            self.clear_options()
        self.entries += page
        self.more = len(page) == PAGE
        self.add_options(map(self._row, page))
        if not self.entries:
            self._show_notice(f"No {'match' if words else 'case'} in this queue and view. Tab changes the view.")
        elif self.highlighted is None:
            self.highlighted = 0
        self._fetched.set()
        self.post_message(self.Changed())
        if indexed < 1:
            self._index(indexed)

    @work(exclusive=True, group="index")
    async def _index(self, share: float) -> None:
        """The first search of a large study builds the index. What is indexed so far can be searched meanwhile."""
        try:
            while share < 1:
                self._remark(f"Indexing, {share:.0%} done: more may match.")
                share = await in_background(self._queue.study.path, browse.index_texts)
        except ReviewError as error:
            self._remark(str(error))
            return
        if self.highlighted:
            self._remark("Indexed. Search again for all matches.")
        else:
            self._remark("")
            self.load(self._view, self._words)

    def _remark(self, remark: str) -> None:
        self.remark = remark
        self.post_message(self.Changed())

    def _row(self, entry: browse.ListedCase) -> Content:
        prompt = " ".join(entry.prompt.split())
        return styled(f" {case_name(entry.id)}  ", column(_state(entry), self.label_width), " ", prompt)

    # Keys that act on rows wait for them, so that keys typed ahead mean what they would have.

    async def action_move(self, rows: int) -> None:
        await self._fetched.wait()
        if self.entries:
            self.highlighted = max(0, min((self.highlighted or 0) + rows, len(self.entries) - 1))
            self._fetch_near(self.highlighted)

    async def action_move_pages(self, pages: int) -> None:
        await self.action_move(pages * max(self.size.height, 1))

    async def action_open(self) -> None:
        await self._fetched.wait()
        self.action_select()

    def on_unmount(self) -> None:
        self._fetched.set()  # a click may close the screen while a key waits


def _state(entry: browse.ListedCase) -> str:
    label = entry.label
    words = []
    if label.choice:
        words.append(spoken(label.choice))
    elif label.skipped:
        words.append("skipped")
    elif entry.stale:
        words.append("stale")
    elif not entry.open:
        words.append("(done or taken)")
    if label.unsure:
        words.append("unsure")
    if label.note:
        words.append("note")
    return ", ".join(words) or "-"
