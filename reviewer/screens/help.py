"""The codebook and the keys."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType

from ..codebook_text import codebook_lines
from ..content import HEADING, KEY
from ..lines import Line, line, paragraphs
from ..questions import Questions
from .page import PageScreen

_NAMES = {"left": "←", "right": "→", "up": "↑", "down": "↓", "pagedown": "PgDn", "pageup": "PgUp"}


def explained(bindings: Sequence[BindingType]) -> Iterator[tuple[list[str], str]]:
    """The names of each binding's keys, and what they do."""
    for binding in bindings:
        assert isinstance(binding, Binding)
        keys = binding.key.split(",")
        yield [_NAMES.get(key, key.capitalize() if len(key) > 1 else key) for key in keys], binding.tooltip


class HelpScreen(PageScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("?", "dismiss", priority=True),
        Binding("tab", "flip", "keys / codebook", priority=True),
    ]

    def __init__(self, questions: Questions, groups: Mapping[str, Sequence[BindingType]]) -> None:
        book = paragraphs("Press a digit for the class, then a letter for the reason or Enter for none. That saves.\n")
        book += codebook_lines(questions)
        keys = []
        for group, bindings in groups.items():
            rows = [line((f"{' '.join(names):<11}", KEY), meaning, hang=11) for names, meaning in explained(bindings)]
            keys += [line((group, HEADING)), *rows, Line("")]
        self._pages = [("Help: codebook, then keys", book + keys), ("Help: keys", keys)]
        super().__init__(*self._pages[0])

    def action_flip(self) -> None:
        self._pages.reverse()
        self.show(*self._pages[0])
