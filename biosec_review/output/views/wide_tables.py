"""The one way to split a table that is too wide, for a terminal or a sheet of paper. Widths are in characters."""

from collections.abc import Sequence

GAP = 2


def span(widths: Sequence[int]) -> int:
    return sum(widths) + GAP * (len(widths) - 1)


def split_columns(widths: Sequence[int], names: int, room: int) -> list[list[int]]:
    """The table goes on below, with its first `names` columns repeated. Gives the columns of each piece."""
    pieces = [list(range(names))]
    for column in range(names, len(widths)):
        if len(pieces[-1]) > names and span([widths[each] for each in [*pieces[-1], column]]) > room:
            pieces.append(list(range(names)))
        pieces[-1].append(column)
    return pieces
