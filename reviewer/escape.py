"""Esc followed at once by another key is two keys.

Over a slow link they often arrive together, and Textual would read them as one key with Alt, or as a Mac's Option
character: Esc and 1 become "¡". The app has no Alt keys, so it teaches the parser to split them.
"""

from typing import Any, NamedTuple, cast

from textual._ansi_sequences import ANSI_SEQUENCES_KEYS
from textual.keys import Keys


class _Plain(NamedTuple):
    value: str


def split_escapes() -> None:
    names = {chr(code): chr(code) for code in range(33, 127) if chr(code) not in "[O"}  # those two begin sequences
    names |= {"\r": "enter", "\t": "tab", " ": "space", "\x7f": "backspace"}
    table = cast(dict[str, Any], ANSI_SEQUENCES_KEYS)
    table.update({f"\x1b{character}": (Keys.Escape, _Plain(name)) for character, name in names.items()})
