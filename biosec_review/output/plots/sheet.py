"""How a plot fits its page: it is drawn on a wide sheet and on a phone's, with text of the same size on both.

A sheet is laid out from the top down, in pixels, and is as long as its wrapped text makes it.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D

from biosec_review.metrics.core.arrays import Floats
from biosec_review.output.model import KeyEntry, Plot
from biosec_review.output.plots.drawing import FAINT, LINE, PAPER, TEXT_SIZE, style, text_width, wrap
from biosec_review.output.plots.svg import Drawing

WIDE, NARROW = 672, 350
"""The room between the margins of a sheet of A4, and of a phone."""
MARGIN = 4
_ROLL = 500_000
"""The length of the figure, from which the part that was drawn on is cut."""
_HALF_TICK, _TICKS_BELOW, _TICKS_BESIDE = 20, 24, 48
"""The room that the labels of ticks take: past the end of an axis, under it, and to its left."""
_LONGEST_BESIDE = {WIDE: 230, NARROW: 110}
_BACKING = {"facecolor": PAPER, "linewidth": 0, "pad": 1}


class RowPanels(NamedTuple):
    panels: list[Axes]
    y: Floats
    """Where each row's marks go, in any of the panels. A unit of y is a pixel."""


class Sheet:
    def __init__(self, width: int) -> None:
        self.width = width
        self.narrow = width == NARROW
        self.bottom: float = MARGIN
        """Where the next thing goes."""
        self.figure = Figure(figsize=(width / 72, _ROLL / 72), dpi=72, frameon=False)
        self.pixels = Affine2D().scale(1, -1).translate(0, _ROLL)
        """Counts from the top left corner."""

    def write(self, lines: Sequence[str], x: float, top: float, **look: Any) -> float:
        """Gives the lower edge of the last line."""
        for i, line in enumerate(lines):
            self.figure.text(x, top + i * LINE + TEXT_SIZE, line, transform=self.pixels, **look)
        return top + LINE * len(lines)

    def paragraph(self, text: str) -> None:
        self.bottom = self.write(wrap(text, self.width - 2 * MARGIN), MARGIN, self.bottom) + 6

    def legend(self, entries: Mapping[str, Mapping[str, Any]]) -> None:
        """Each entry's words, with the properties of the matplotlib line that is its sample."""
        x, lowest = float(MARGIN), self.bottom
        for text, look in entries.items():
            lines = wrap(text, self.width - 30 - 2 * MARGIN)
            width = 30 + max(map(text_width, lines))
            if x + width > self.width - MARGIN:
                x, self.bottom = MARGIN, lowest + 2
            sample = [x + 2, x + 12, x + 22], [self.bottom + LINE / 2] * 3
            self.figure.add_artist(Line2D(*sample, transform=self.pixels, markevery=[1], **look))
            lowest = max(lowest, self.write(lines, x + 30, self.bottom))
            x += width + 14
        self.bottom = lowest + 10

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        axes = self.figure.add_axes((left / self.width, 1 - (top + height) / _ROLL, width / self.width, height / _ROLL))
        axes.xaxis.set_major_locator(MaxNLocator(max(2, int(width // 44)), steps=[1, 2, 5, 10]))
        # The sheet writes the titles. Matplotlib would measure every tick to place its own empty ones.
        axes.xaxis.set_label_coords(0, 0)
        axes.yaxis.set_label_coords(0, 0)
        return axes

    def panels(
        self, titles: Sequence[str], height: float, *, across: int = 1, x_title: str = "", above: float = 0
    ) -> list[Axes]:
        """A grid of axes, each under its title. `above` is room to leave between the two."""
        each = (self.width - MARGIN) / across
        inner, panels = each - _TICKS_BESIDE - 14, []
        for first in range(0, len(titles), across):
            heads = [wrap(title, each - 12) for title in titles[first : first + across]]
            top = self.bottom + LINE * max(map(len, heads)) + 8 + above
            for i, head in enumerate(heads):
                left = MARGIN + i * each
                self.write(head, left, top - above - 8 - LINE * len(head))
                panels.append(self.axes(left + _TICKS_BESIDE, top, inner, height))
                foot = wrap(x_title, inner) if x_title else []
                middle = left + _TICKS_BESIDE + inner / 2
                self.bottom = self.write(foot, middle, top + height + _TICKS_BELOW, ha="center") + 10
        return panels

    def gutter(self, names: Sequence[str]) -> float:
        """The room that names take to the left of their rows. On a phone, long ones go above, and take none."""
        longest, most = max(map(text_width, names)) + 1, _LONGEST_BESIDE[self.width]
        return 0 if self.narrow and longest > most else min(longest, most) + MARGIN + 8

    def name_rows(self, names: Sequence[str], height: float) -> Floats:
        """Writes the names, and gives the middle of each row's marks, for which it leaves `height`."""
        gutter, middles = self.gutter(names), []
        for name in names:
            top = self.bottom
            if gutter:
                lines = wrap(name, gutter - MARGIN - 8)
                self.bottom += max(height, LINE * len(lines) + 6)
                middles.append((top + self.bottom) / 2)
                self.write(lines, gutter - 8, middles[-1] - LINE * len(lines) / 2, ha="right")
            else:
                self.bottom = self.write(wrap(name, self.width - 2 * MARGIN), MARGIN, top + 3, bbox=_BACKING) + height
                middles.append(self.bottom - height / 2)
            rule = Line2D([0, self.width], [top, top], transform=self.pixels, color=FAINT, lw=0.7, zorder=-1)
            self.figure.add_artist(rule)
        return np.array(middles)

    def rows(self, names: Sequence[str], titles: Sequence[str], height: float = 20) -> RowPanels:
        """A row for each name, across a panel for each title."""
        left = max(self.gutter(names) - _HALF_TICK + 8, 0)
        each = (self.width - left) / len(titles)
        heads = [wrap(title, each - 10) for title in titles]
        top = self.bottom = self.bottom + LINE * max(map(len, heads)) + 4
        y, panels = self.name_rows(names, height), []
        for i, head in enumerate(heads):
            self.write(head, left + (i + 0.5) * each, top - 4 - LINE * len(head), ha="center")
            axes = self.axes(left + i * each + _HALF_TICK, top, each - 2 * _HALF_TICK, self.bottom - top)
            axes.set(ylim=(self.bottom, top), yticks=[])
            axes.spines["left"].set_visible(False)
            axes.grid(axis="x")
            panels.append(axes)
        self.bottom += _TICKS_BELOW + 10
        return RowPanels(panels, y)

    def write_key(self, key: Sequence[KeyEntry]) -> None:
        """In two columns. A page has its key as HTML instead, so this is only for a file."""
        top, half, down = self.bottom, self.width / 2, math.ceil(len(key) / 2)
        for left, entries in ((0, key[:down]), (half, key[down:])):
            y = top
            for entry in entries:
                self.write([entry.mark], left + 24, y, ha="right", gid=Drawing.FILE_ONLY)
                y = self.write(wrap(entry.name, half - 40), left + 32, y, gid=Drawing.FILE_ONLY) + 2
            self.bottom = max(self.bottom, y + MARGIN)


def plot(
    name: str, caption: str, draw: Callable[[Sheet], None], key: Sequence[KeyEntry] = (), *, small: bool = False
) -> Plot:
    """`draw` is called for each width of sheet. A `small` plot is drawn only for a phone's, which serves for all."""
    for_page, file = [], ""
    with style():
        for width in (NARROW,) if small else (WIDE, NARROW):
            sheet = Sheet(width)
            draw(sheet)
            height = sheet.bottom
            if not file:
                sheet.write_key(key)
            drawing = Drawing(sheet.figure, f"{name}-{width}", caption)
            file = file or drawing.as_file(width, sheet.bottom)
            for_page.append(drawing.for_page(width, height))
    return Plot(name, caption, file, for_page, key)
