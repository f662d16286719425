"""The plots that are grids of figures, each shaded by a share."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba

from biosec_review.figures import points, whole
from biosec_review.metrics.agreement.results import Confusion
from biosec_review.metrics.calibration.breakdowns.groups import Member
from biosec_review.metrics.core.arrays import Floats
from biosec_review.output.pages.columns import CLASS_TITLES
from biosec_review.output.plots.drawing import LINE, SKY, TEXT_SIZE, text_width, words, wrap
from biosec_review.output.plots.sheet import MARGIN, Sheet

_CELL_HEIGHT, _WIDEST_CELL = 22, 110
_TALLEST_HEAD, _MOST_LINES = 150, 6
"""A head that is turned on its side wraps at this height, unless that would make its column too wide."""


def _grid(
    sheet: Sheet, shares: Floats, texts: Sequence[Sequence[str]], rows: Sequence[str], columns: Sequence[str]
) -> None:
    """Columns that do not fit go on below, with the rows' names repeated."""
    left = sheet.gutter(rows) or MARGIN
    room = sheet.width - MARGIN - left
    turned = [wrap(name, max(_TALLEST_HEAD, text_width(name) / _MOST_LINES)) for name in columns]
    least = max(*(text_width(text) + 5 for row in texts for text in row), *(LINE * len(head) + 6 for head in turned))
    across = min(len(columns), max(int(room // least), 1))
    width = min(room / across, max(least, _WIDEST_CELL))
    upright = all(text_width(word) < width - 6 for name in columns for word in words(name))
    for first in range(0, len(columns), across):
        middles = {j: left + (j - first + 0.5) * width for j in range(first, min(first + across, len(columns)))}
        if upright:
            _upright_heads(sheet, {x: wrap(columns[j], width - 6) for j, x in middles.items()})
        else:
            _turned_heads(sheet, {x: turned[j] for j, x in middles.items()})
        corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * (width - 2, _CELL_HEIGHT - 2) / 2
        cells, shades = [], []
        for i, y in enumerate(sheet.name_rows(rows, _CELL_HEIGHT)):
            for j, x in middles.items():
                sheet.write([texts[i][j]], x, y - LINE / 2, ha="center")
                if shares[i, j] > 0:  # the paper shows through, so one colour of text reads on every shade
                    cells.append(corners + np.array([x, y]))
                    shades.append(to_rgba(SKY, shares[i, j]))
        sheet.figure.add_artist(PolyCollection(cells, transform=sheet.pixels, facecolors=shades, linewidths=0))
        sheet.bottom += 12


def _upright_heads(sheet: Sheet, heads: Mapping[float, Sequence[str]]) -> None:
    sheet.bottom += LINE * max(map(len, heads.values())) + 4
    for x, lines in heads.items():
        sheet.write(lines, x, sheet.bottom - 4 - LINE * len(lines), ha="center")


def _turned_heads(sheet: Sheet, heads: Mapping[float, Sequence[str]]) -> None:
    sheet.bottom += max(text_width(line) for lines in heads.values() for line in lines) + 6
    for x, lines in heads.items():
        for i, line in enumerate(lines):
            baseline = x + (i - len(lines) / 2) * LINE + TEXT_SIZE
            sheet.write([line], baseline, sheet.bottom - 6 - TEXT_SIZE, rotation=90, rotation_mode="anchor")


def subdomains(sheet: Sheet, names: Sequence[str], members: Sequence[tuple[str, Sequence[Member | None]]]) -> None:
    """`members` has each model's name, with its result in each subdomain."""
    rates = [[member.refusal_rate if member else None for member in row] for _, row in members]
    texts = [[str(points(rate, signed=False)) for rate in row] for row in rates]
    sheet.paragraph("Safe requests refused, %")
    _grid(sheet, np.array(rates, dtype=float), texts, [name for name, _ in members], names)


def confusion(sheet: Sheet, matrix: Confusion) -> None:
    counts = np.array(matrix.counts)
    names = [CLASS_TITLES.get(name, name) for name in matrix.classes]
    texts = [[str(whole(n)) for n in row] for row in matrix.counts]
    sheet.paragraph(f"Rows: {matrix.row_title}")
    sheet.paragraph(f"Columns: {matrix.column_title}")
    _grid(sheet, counts / np.maximum(counts.sum(axis=1, keepdims=True), 1), texts, names, names)
