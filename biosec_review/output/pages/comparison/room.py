"""How much of the record each of its forms has room for."""

from typing import NamedTuple


class Room(NamedTuple):
    """None is no limit."""

    names: int | None
    """In any one sentence, and sentences of one kind in a paragraph."""
    rows: int | None
    """Of a table."""
    pairs: int | None
    """That get a section of their own, where there are several."""
    names_prompts: bool = False
    """An appendix gives the id of each prompt that flipped."""
    is_short: bool = False


SCREEN = Room(names=3, rows=6, pairs=0, is_short=True)
PULL_REQUEST = Room(names=10, rows=60, pairs=5)
EVERYTHING = Room(names=None, rows=None, pairs=None, names_prompts=True)
IN_APP = Room(names=None, rows=None, pairs=None)
"""It names no prompt, since the reader may have that one to label blind. Its counts open the prompts."""


def left_out(n: int, room: Room, what: str) -> str:
    """The note under a table that has room for only some of its `n` rows."""
    if room.rows is None or n <= room.rows:
        return ""
    return f"The table shows {room.rows:,} of the {n:,} {what}. Add --full to see them all."
