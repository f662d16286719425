"""The app's view of a result. The cursor stops on tables, and on the findings and sections that open."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import ClassVar

from textual import getters
from textual.containers import VerticalScroll
from textual.content import Content
from textual.geometry import Region
from textual.widget import Widget
from textual.widgets import DataTable, Static

from biosec_review.output.model import AppAction, Block, Finding, Plot, Row, Section, Table, is_shown

from ..shell.type_ahead import InOrderApp
from ..widgets.content import HEADING, MUTED, styled
from .result_table import ResultTable

MARGINS = 2
"""One cell at the left, and the scrollbar."""


class Link(Static, can_focus=True):
    """A paragraph that opens something, or the title of a folded section."""

    def __init__(self, content: Content, action: AppAction | None = None, section: str | None = None) -> None:
        super().__init__(content)
        self.action, self.section = action, section

    def on_click(self) -> None:
        self.app.simulate_key("enter")


Stop = Link | ResultTable


class ResultView(VerticalScroll, can_focus=False, inherit_bindings=False):
    """Its screen binds the keys."""

    LINES_A_STEP: ClassVar[int] = 2
    app = getters.app(InOrderApp)

    def __init__(self) -> None:
        super().__init__()
        self.blocks: Sequence[Block] = ()
        self.stops: list[Stop] = []
        self._unfolded: set[str] = set()
        self._width = 0

    @property
    def stop(self) -> Stop | None:
        """Where the cursor is."""
        focused = self.screen.focused
        return focused if isinstance(focused, Link | ResultTable) and focused in self.stops else None

    @property
    def has_stops(self) -> bool:
        return bool(self.stops)

    @property
    def can_sort(self) -> bool:
        return any(isinstance(stop, ResultTable) and len(stop.table.rows) > 1 for stop in self.stops)

    @property
    def action(self) -> AppAction | None:
        return self.stop.action if self.stop else None

    def row_in(self, *tables: str) -> Row | None:
        """The row under the cursor, if that is in a table with one of these ids."""
        return self.stop.row if isinstance(self.stop, ResultTable) and self.stop.table.id in tables else None

    async def show(self, blocks: Sequence[Block]) -> None:
        """The cursor, the order of tables and the place on the page outlast a change of figures."""
        before, top, self.blocks, self._width = self.stop, self.scroll_y, blocks, self.app.size.width
        place = self.stops.index(before) if before else 0
        cursor = (before.row.key, before.cursor_column) if isinstance(before, ResultTable) else None
        widgets = list(self._widgets(blocks, {t.table.id: t.order for t in self.stops if isinstance(t, ResultTable)}))
        self.stops = [widget for widget in widgets if isinstance(widget, Link | ResultTable)]
        async with self.batch():
            await self.remove_children()
            await self.mount_all(widgets)
        if self.stops:
            same = (stop for stop in self.stops if before and _identity(stop) == _identity(before))
            stop = next(same, self.stops[min(place, len(self.stops) - 1)])
            self.screen.set_focus(stop, scroll_visible=False)
            if cursor and isinstance(stop, ResultTable):
                stop.go_to(*cursor)
        self.scroll_to(y=top, animate=False)
        self.screen.refresh_bindings()

    def _widgets(self, blocks: Sequence[Block], orders: dict[str, tuple[str, bool] | None]) -> Iterator[Widget]:
        for block in filter(is_shown, blocks):
            if isinstance(block, Section):
                is_open = not block.folded or block.id in self._unfolded
                if block.folded:
                    yield Link(styled((f"{'▼' if is_open else '▶'} {block.title}", HEADING)), section=block.id)
                else:
                    yield Static(styled((block.title, HEADING)), classes="title")
                if is_open:
                    yield from self._widgets(block.blocks, orders)
            elif isinstance(block, Table):
                if block.caption:
                    yield Static(styled(block.caption), classes="title")
                yield (table := ResultTable(block, self._width - MARGINS, orders.get(block.id)))
                yield Static(styled((" ".join(table.table.all_notes), MUTED)), classes="notes")
            elif isinstance(block, Finding):
                yield from _finding(block)
            elif not isinstance(block, Plot):
                yield Static(styled(str(block)))

    def on_resize(self) -> None:
        if self.blocks and self._width != self.app.size.width:
            self._width = self.app.size.width
            self.app.before_next_key(self._show_again)

    async def _show_again(self) -> None:
        if self.is_attached:
            await self.show(self.blocks)

    async def unfold(self) -> bool:
        """Fold or unfold the section under the cursor. Says whether there was one."""
        if not (isinstance(self.stop, Link) and self.stop.section):
            return False
        self._unfolded ^= {self.stop.section}
        await self.show(self.blocks)
        self.call_after_refresh(lambda: self.stop and self.scroll_to_widget(self.stop, animate=False, top=True))
        return True

    def sort(self) -> None:
        if isinstance(self.stop, ResultTable):
            self.stop.sort_by(self.stop.cursor_column)

    def on_data_table_header_selected(self, event: DataTable.HeaderSelected) -> None:
        assert isinstance(event.data_table, ResultTable)
        self.app.before_next_key(partial(event.data_table.sort_by, event.column_index))

    def move_across(self, step: int) -> None:
        if isinstance(table := self.stop, ResultTable):
            table.move_cursor(column=max(table.cursor_column + step, 0))

    def move(self, step: int) -> None:
        """To the next row or stop. Where that is out of sight, the page scrolls, so that no text is missed."""
        stop = self.stop
        if isinstance(stop, ResultTable) and 0 <= stop.cursor_row + step < stop.row_count:
            stop.move_cursor(row=stop.cursor_row + step, scroll=False)
            self._bring(stop)
            return
        following = self._following(step)
        seen = self.window_region.grow((self.LINES_A_STEP, 0, self.LINES_A_STEP, 0))
        region = following.virtual_region if following else seen
        if following and (region.y < seen.bottom if step > 0 else region.bottom > seen.y):
            self._enter(following, step)
        else:
            self.scroll_relative(y=step * self.LINES_A_STEP, animate=False, immediate=True)

    def jump(self, step: int) -> None:
        if self.stops:
            stop = self._following(step) or self.stops[0 if step > 0 else -1]
            self.scroll_to_region(stop.virtual_region, animate=False, immediate=True, x_axis=False)  # all that fits
            self._enter(stop, 1)

    def to_top(self) -> None:
        if self.stops:
            self._enter(self.stops[0], 1)
        self.scroll_home(animate=False, immediate=True)

    def move_pages(self, pages: int) -> None:
        self.scroll_relative(y=pages * max(self.size.height - 2, 1), animate=False, immediate=True)
        window = self.window_region
        if stop := next((stop for stop in self.stops if stop.virtual_region.overlaps(window)), None):
            self.screen.set_focus(stop, scroll_visible=False)
            if isinstance(stop, ResultTable):
                stop.move_cursor(row=stop.row_at(window.y - stop.virtual_region.y), scroll=False)

    def _following(self, step: int) -> Stop | None:
        place = self.stops.index(self.stop) + step if self.stop else 0
        return self.stops[place] if 0 <= place < len(self.stops) else None

    def _enter(self, stop: Stop, step: int) -> None:
        self.screen.set_focus(stop, scroll_visible=False)
        if isinstance(stop, ResultTable):
            stop.move_cursor(row=0 if step > 0 else stop.row_count - 1, scroll=False)
        self._bring(stop)

    def _bring(self, stop: Stop) -> None:
        """Scroll until the cursor shows. A table's first row brings its titles."""
        region = stop.virtual_region
        if isinstance(stop, ResultTable):
            top, bottom = stop.lines_of(stop.cursor_row)
            top = top if stop.cursor_row else 0
            region = Region(0, region.y + top, 1, bottom - top)
        self.scroll_to_region(region, animate=False, immediate=True, x_axis=False)


def _identity(stop: Stop) -> object:
    return stop.table.id if isinstance(stop, ResultTable) else stop.section or stop.action


def _finding(finding: Finding) -> Iterator[Widget]:
    """A step that the app can take stands in place of the command for it."""
    step = finding.action
    words = finding.text if step else str(finding)
    if finding.cases:
        link = styled(words, " ", ("See the cases.", "underline"))
        yield Link(link, AppAction("cases", (finding.cases, finding.cases_title or finding.text)))
        words = ""
    if step:
        yield Link(styled(words, " " * bool(words), (step.words or "Open.", "underline")), step)
    elif words:
        yield Static(styled(words))
