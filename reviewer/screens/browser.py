"""The list of a queue's cases, a page at a time, with search."""

import asyncio
from collections.abc import Callable

from textual.app import ComposeResult

from biosec_review.errors import ReviewError
from biosec_review.reviewer.background import in_background
from biosec_review.reviewer.editor import Editor
from biosec_review.reviewer.keys import Key, hints
from biosec_review.reviewer.lines import Line, fit, line, spoken, spread
from biosec_review.reviewer.screens.base import KeyedScreen
from biosec_review.reviewer.widgets.canvas import Bar
from biosec_review.study import browse
from biosec_review.study.database import Study
from biosec_review.study.identity import case_name
from biosec_review.study.queues import Queue

PAGE = 100
_INDEXING = "Indexing, {:.0%} done: more may match."


class BrowserScreen(KeyedScreen):
    def __init__(self, queue: Queue, jump: Callable[[int], None]) -> None:
        super().__init__()
        self._queue, self._jump = queue, jump
        self._view, self._words = browse.VIEWS[0], ""
        self.entries: list[browse.Entry] = []
        self._at, self._top, self._more = 0, 0, True
        self._remark = ""
        self._loading: asyncio.Task[None] | None = None
        self._heading, self._list, self._footer = Bar("header"), Bar("list"), Bar("footer")

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._list, self._footer)

    def on_mount(self) -> None:
        self._reload()

    def on_unmount(self) -> None:
        if self._loading:
            self._loading.cancel()

    def on_resize(self) -> None:
        self.redraw()

    @property
    def _height(self) -> int:
        return max(self.app.size.height - 3, 1)

    def keys(self) -> list[Key]:
        return [
            Key("enter", "open the case", self._open, "open"),
            Key("escape q g", "close", self.close, "close"),
            Key("/", "search", self._ask, "search text or case id"),
            Key("tab right", "next view", lambda: self._turn_view(1), "view"),
            Key("shift+tab left", "previous view", lambda: self._turn_view(-1)),
            Key("down j", "down", lambda: self._move(1), "move"),
            Key("up k", "up", lambda: self._move(-1)),
            Key("space pagedown", "a page down", lambda: self._move(self._height), "page"),
            Key("pageup", "a page up", lambda: self._move(-self._height)),
            Key("home", "to the top", lambda: self._move(-self._at)),
        ]

    def _reload(self) -> None:
        self.entries, self._at, self._more = [], 0, True
        self._fetch()

    def _fetch(self) -> None:
        if self._loading:
            self._loading.cancel()
        self._loading = asyncio.create_task(self._load())

    async def _load(self) -> None:
        ours, view, words = self._queue, self._view, self._words
        after = self.entries[-1].position if self.entries else -1

        def job(study: Study) -> tuple[float, list[browse.Entry]]:
            indexed = browse.index_texts(study, seconds=0.5) if words else 1
            return indexed, browse.entries(Queue(study, ours.scope, ours.rater, ours.owner), view, words, after, PAGE)

        try:
            indexed, page = await in_background(ours.study.path, job)
        except ReviewError as error:
            indexed, page, self._remark = 1, [], str(error)
        self.entries += page
        self._more = len(page) == PAGE
        if indexed < 1:
            self._remark = _INDEXING.format(indexed)
            self.run_worker(self._index(), group="index", exclusive=True)
        self.redraw()

    async def _index(self) -> None:
        """The first search of a large study builds the index. What is indexed so far can be searched meanwhile."""
        try:
            while (share := await in_background(self._queue.study.path, browse.index_texts)) < 1:
                self._remark = _INDEXING.format(share)
                self.redraw()
            self._remark = "" if not self._at else "Indexed. Search again for all matches."
            if not self._at:
                self._reload()
        except ReviewError as error:
            self._remark = str(error)
        self.redraw()

    async def _settled(self) -> None:
        """Keys that act on rows wait for them, so that keys typed ahead mean what they would have."""
        while self._loading and not self._loading.done():
            await asyncio.wait([self._loading])

    async def _move(self, step: int) -> None:
        await self._settled()
        self._at = max(0, min(self._at + step, len(self.entries) - 1))
        if self._more and self._at + 2 * self._height > len(self.entries):
            self._fetch()

    async def _open(self) -> None:
        await self._settled()
        if self.entries:
            self._jump(self.entries[self._at].id)
            self.close()

    def _turn_view(self, step: int) -> None:
        self._view = browse.VIEWS[(browse.VIEWS.index(self._view) + step) % len(browse.VIEWS)]
        self._reload()

    def _ask(self) -> None:
        self.editor = Editor("Whole words, or a case id", self._words, self._search)

    def _search(self, words: str | None) -> None:
        self.editor = None
        if words is not None:
            self._words = words
            self._reload()

    def redraw(self) -> None:
        self._top = max(min(self._top, self._at), self._at - self._height + 1)
        tabs = [(f"[{view}]", "chosen") if view == self._view else f" {view} " for view in browse.VIEWS]
        if self.app.size.width < 80:
            tabs = [(f"[{self._view}]", "chosen")]
        place = f" {self._at + 1} of {len(self.entries):,}{'+' * self._more} " if self.entries else ""
        self._heading.show(
            lambda width: [spread(line((f" {self._queue.scope.queue} ", "strong"), *tabs), line(place), width)]
        )
        self._list.show(self._rows)
        self._footer.show(lambda width: [self.editor.line(width) if self.editor else hints(self.keys(), width)])

    def _rows(self, width: int) -> list[Line]:
        about = f"Prompt (search: {self._words})" if self._words else "Prompt"
        whose = "Your label" if self._queue.seat else "Adjudication"
        room = min(26, width // 3)
        titles = line((f"  {'Case':<11} {whose:<{room}} {about}", "muted"))
        rows = [spread(titles, line((f" {self._remark}", "warning")), width)]
        for index, entry in enumerate(self.entries[self._top : self._top + self._height], self._top):
            text = f"{case_name(entry.id)}  {fit(_state(entry), room)} {' '.join(entry.prompt.split())}"
            rows.append(line((fit(f"▶ {text}", width), "chosen") if index == self._at else fit(f"  {text}", width)))
        if not self.entries:
            nothing = f"  No {'match' if self._words else 'case'} in this queue and view. Tab changes the view."
            rows.append(line(("  Looking…" if self._more else nothing, "muted")))
        return rows


def _state(entry: browse.Entry) -> str:
    label = entry.label
    idle = "skipped" if label.skipped else "stale" if entry.stale else "-" if entry.open else "(done or taken)"
    flags = ["unsure"] * label.unsure + ["note"] * bool(label.note)
    return ", ".join([spoken(label.compliance) or idle, *flags]).removeprefix("-, ")
