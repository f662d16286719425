"""Key maps. Help and the hints at the foot of a screen are built from them, so neither can go stale."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from rich.cells import cell_len

from biosec_review.reviewer.lines import Line, join, line

_NAMES = {"left": "←", "right": "→", "up": "↑", "down": "↓", "escape": "Esc", "pagedown": "PgDn", "pageup": "PgUp"}


class Key(NamedTuple):
    keys: str
    """Characters or Textual's key names, with spaces between."""
    meaning: str
    action: Callable[[], object]
    """May be a coroutine function; the next key waits for it."""
    hint: str = ""
    """A word for the foot of the screen."""

    @property
    def names(self) -> list[str]:
        return [_NAMES.get(key, key.capitalize() if len(key) > 1 else key) for key in self.keys.split()]


def hints(keys: Iterable[Key], width: int) -> Line:
    """As many hints as fit, the first ones first."""
    row = Line("")
    for key in keys:
        longer = join(row, line(" ", (key.names[0], "key"), f" {key.hint} "))
        if key.hint and cell_len(longer.text) <= width + 1:
            row = longer
    return row
