"""The classes, reasons and content codes with their keys."""

from collections.abc import Sequence

from biosec_review.prompts.codebook import Entry
from biosec_review.reviewer.lines import Line, Piece, line, spoken

ROOMY = 120
"""From this width on, names are written in full."""


def choices(
    entries: Sequence[Entry], width: int, *, live: bool, chosen: str | None = None, title: str = ""
) -> list[Line]:
    """A grid with as few rows as fit. The chosen entry is bracketed as well as coloured."""
    names = [spoken(entry.name) if width >= ROOMY else entry.short for entry in entries]
    if width < 78 and not title:
        names = [name.removesuffix(" refusal") for name in names]
    for height in range(1, len(entries) + 1):
        sizes = [max(map(len, names[i : i + height])) for i in range(0, len(names), height)]
        if len(title) + sum(size + 4 for size in sizes) <= width + 1:
            break
    rows: list[list[Piece]] = [
        [(title if y == 0 else " " * len(title), "strong" if live else "muted")] for y in range(height)
    ]
    for index, (entry, name) in enumerate(zip(entries, names, strict=True)):
        row, padding = rows[index % height], " " * (sizes[index // height] - len(name))
        if entry.name == chosen:
            row += [(f"[{entry.key} {name}]", "chosen"), padding]
        else:
            row += [" ", (entry.key, "key" if live else "muted"), (f" {name} {padding}", "" if live else "muted")]
    return [line(*row) for row in rows]
