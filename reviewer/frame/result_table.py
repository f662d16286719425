"""One table of a result, which sorts and has a cursor."""

from collections.abc import Hashable, Sequence

from rich.cells import cell_len
from rich.text import Text
from textual import events
from textual.widgets import DataTable

from biosec_review.figures import Cell, CellKind
from biosec_review.output.model import AppAction, Row, Table
from biosec_review.output.views.terminal import fitted
from biosec_review.text import one_line

BAR = 15
"""The cells that a drawn interval takes."""
PADDING = 2


class ResultTable(DataTable[Text], inherit_bindings=False):
    """It is as tall as its rows, and the view around it scrolls. A table that is too wide scrolls sideways."""

    def __init__(self, table: Table, width: int, order: tuple[str, bool] | None = None) -> None:
        """`order` is the title of the column to sort by, and whether the highest comes first."""
        bars = (BAR + 1) * sum(column.drawn for column in table.columns)
        self.table, widths, self._titles = fitted(table, width - PADDING - bars)
        super().__init__(header_height=max(map(len, self._titles)), zebra_stripes=False)
        self.order = order
        self._widths = [size + (BAR + 1) * each.drawn for size, each in zip(widths, self.table.columns, strict=True)]
        self._rows = list(self.table.rows)
        if sum(self._widths) + PADDING * len(widths) > width:
            self.fixed_columns = min(self.table.names, 1)

    def on_mount(self) -> None:
        self._fill()

    @property
    def row(self) -> Row:
        return self._rows[self.cursor_row]

    @property
    def action(self) -> AppAction | None:
        """What the cell under the cursor opens."""
        row, cell = self.row, self.row.cells[self.cursor_column]
        name = " ".join(str(each) for each in row.cells[: max(self.table.names, 1)])
        if cell.cases:
            title = cell.cases_title or f"{name}: {self.table.columns[self.cursor_column].title}"
            return AppAction("cases", (cell.cases, title))
        if cell.n_cases == 0:  # the row's cases would pass for the figure's
            return None
        return row.action or (AppAction("cases", (row.cases, name)) if row.cases else None)

    def go_to(self, key: Hashable, column: int) -> None:
        row = next((place for place, row in enumerate(self._rows) if row.key == key), 0)
        self.move_cursor(row=row, column=min(column, len(self._widths) - 1), scroll=False)

    def lines_of(self, row: int) -> tuple[int, int]:
        """The first line of a row, and the one after its last."""
        heights = [each.height for each in self.ordered_rows[: row + 1]]
        return self.header_height + sum(heights[:-1]), self.header_height + sum(heights)

    def row_at(self, line: int) -> int:
        return next((row for row in range(self.row_count) if self.lines_of(row)[0] >= line), self.row_count - 1)

    def on_click(self, event: events.Click) -> None:
        """One click opens a cell, once `DataTable` has moved the cursor there."""
        if event.style.meta.get("row", -1) >= 0:
            self.call_next(self.app.simulate_key, "enter")

    def sort_by(self, column: int) -> None:
        """Figures start with the highest, and names with A. The cursor stays where it is on the screen."""
        title, place = self.table.columns[column].title, self.cursor_row
        self.order = title, not self.order[1] if self.order and self.order[0] == title else column >= self.table.names
        self._fill()
        self.move_cursor(row=place, column=column, scroll=False)

    def _fill(self) -> None:
        columns, (by, descending) = self.table.columns, self.order or ("", False)
        self.clear(columns=True)
        for i, (column, lines) in enumerate(zip(columns, self._titles, strict=True)):
            width, lines = self._widths[i], [""] * (self.header_height - len(lines)) + lines
            if column.title == by:
                self._rows = _sorted(self.table.rows, i, descending)
                lines[-1] += "▼" if descending else "▲"
            self.add_column(self._aligned("\n".join(lines), i), width=max(width, cell_len(lines[-1])))
        scales = [_scale(self.table.cells(i)) if column.drawn else None for i, column in enumerate(columns)]
        for row in self._rows:
            texts = [self._text(row, i, scale) for i, scale in enumerate(scales)]
            is_long = any(text.cell_len > width for text, width in zip(texts, self._widths, strict=True))
            self.add_row(*texts, height=None if is_long else 1)

    def _aligned(self, words: str, column: int) -> Text:
        return Text(words, justify="left" if column < self.table.names else "right")

    def _text(self, row: Row, column: int, scale: tuple[float, float] | None) -> Text:
        cell = row.cells[column]
        text = self._aligned(one_line(str(cell)), column)
        if cell.cases or (column == 0 and (row.action or row.cases)):
            text.stylize("underline")
        return text.append(f" {bar(cell, *scale)}") if scale else text


def _sorted(rows: Sequence[Row], column: int, descending: bool) -> list[Row]:
    """Rows that have no value there come last, either way."""

    def value(row: Row) -> tuple[bool, float | str]:
        cell = row.cells[column]
        return (True, str(cell).casefold()) if cell.kind == CellKind.TEXT else (False, cell.value or 0)

    known = [row for row in rows if row.cells[column].value not in (None, "")]
    return sorted(known, key=value, reverse=descending) + [row for row in rows if row not in known]


def _scale(cells: Sequence[Cell]) -> tuple[float, float]:
    """From 0 to 1, and further down where an interval goes there."""
    ends = [end for cell in cells for end in cell.interval or ()]
    return min([0.0, *ends]), max([1.0, *ends])


def bar(cell: Cell, low: float, high: float) -> str:
    """A figure as a dot on the line of its interval, with a tick at 0."""

    def place(value: float) -> int:
        return min(max(round((value - low) / (high - low) * (BAR - 1)), 0), BAR - 1)

    drawn = ["·"] * BAR
    drawn[place(0)] = "╎"
    if cell.interval:
        start, end = map(place, cell.interval)
        drawn[start : end + 1] = "━" * (end + 1 - start)
    if isinstance(cell.value, int | float):
        drawn[place(cell.value)] = "●"
    return "".join(drawn)
