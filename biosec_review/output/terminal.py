"""Blocks as plain text that fits a terminal."""

import re
import shutil
import textwrap
from collections.abc import Iterable, Sequence

from rich.cells import cell_len, chop_cells

from biosec_review.output.document import Block, Heading, Paragraph, Table
from biosec_review.text import one_line

GAP = "  "
_JOINTS = re.compile(r"(?<=[ /_:-])|(?<=\.)(?!\d)")
"""Where a long name may break. A version such as 4.6 stays whole."""


def render(blocks: Iterable[Block], width: int | None = None) -> str:
    width = max(30, width or shutil.get_terminal_size().columns)
    parts = []
    for block in blocks:
        if isinstance(block, Heading):
            lines = _wrap(block.text, width)
            parts.append([*lines, {1: "=", 2: "-"}.get(block.level, ".") * max(map(cell_len, lines))])
        elif isinstance(block, Paragraph):
            parts.append(_wrap(block.text, min(width, 100)))
        else:
            parts.append(_table(block, width) + [line for note in block.notes for line in _wrap(note, min(width, 100))])
    return "\n\n".join("\n".join(lines) for lines in parts) + "\n"


def _wrap(text: str, width: int) -> list[str]:
    lines = textwrap.wrap(one_line(text), width, break_on_hyphens=False, break_long_words=False) or [""]
    return [piece for line in lines for piece in ([line] if cell_len(line) <= width else _fold(line, width))]


def _fold(name: str, width: int) -> list[str]:
    """Only a part that is itself too long is cut in the middle."""
    lines = [""]
    for part in _JOINTS.split(name):
        if cell_len(lines[-1] + part) <= width:
            lines[-1] += part
        else:
            lines += chop_cells(part, width)
    return [line.rstrip() for line in lines if line.strip()] or [""]


def _table(table: Table, width: int) -> list[str]:
    rows = [[one_line(cell) for cell in row] for row in table.rows]
    widths = [
        max(map(cell_len, [*(one_line(title).split() or [""]), *(row[i] for row in rows)]))
        for i, title in enumerate(table.columns)
    ]
    # Figures are never cut. Names fold, and a table that is still too wide goes on below with its names repeated.
    names = list(range(table.names))
    while names and _span(widths) > width and widths[widest := max(names, key=widths.__getitem__)] > width // 4:
        widths[widest] -= 1
    _unfold_titles(table.columns, widths, width)
    groups = [list(names)]
    for i in range(table.names, len(widths)):
        if len(groups[-1]) > table.names and _span([widths[j] for j in [*groups[-1], i]]) > width:
            groups.append(list(names))
        groups[-1].append(i)
    lines: list[str] = []
    for group in groups:
        lines += [""] * bool(lines)
        for row in [table.columns, ["─" * size for size in widths], *rows]:
            lines += _row([(row[i], widths[i], i < table.names) for i in group], on_rule=row is table.columns)
    return lines


def _unfold_titles(titles: Sequence[str], widths: list[int], width: int) -> None:
    """Spend what room is left on the titles, those folded onto the most lines first."""
    depths = {i: len(_wrap(title, max(widths[i], 1))) for i, title in enumerate(titles)}
    while depths and depths[i := max(depths, key=depths.__getitem__)] > 1:
        sizes = range(widths[i] + 1, widths[i] + width - _span(widths) + 1)
        if size := next((size for size in sizes if len(_wrap(titles[i], size)) < depths[i]), None):
            widths[i], depths[i] = size, len(_wrap(titles[i], size))
        else:
            del depths[i]


def _span(widths: Sequence[int]) -> int:
    return sum(widths) + len(GAP) * (len(widths) - 1)


def _row(cells: Sequence[tuple[str, int, bool]], *, on_rule: bool) -> list[str]:
    """Titles stand on the rule below them, however many lines they take."""
    folded = [_wrap(text, max(size, 1)) for text, size, _ in cells]
    if on_rule:
        folded = [[""] * (max(map(len, folded)) - len(parts)) + parts for parts in folded]
    lines = []
    for depth in range(max(map(len, folded))):
        pieces = []
        for parts, (_, size, left) in zip(folded, cells, strict=True):
            part = parts[depth] if depth < len(parts) else ""
            padding = " " * (size - cell_len(part))
            pieces.append(part + padding if left else padding + part)
        lines.append(GAP.join(pieces).rstrip())
    return lines
