"""The codebook and the keys."""

from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType

from biosec_review.prompts.codebook import Codebook

from ..case.codebook_text import codebook_lines, whole_example_lines
from ..dialogs.text_page import PageScreen
from ..shell.palette import key_name
from ..widgets.content import HEADING, KEY
from ..widgets.lines import Line, line, paragraphs


def explained(bindings: Sequence[BindingType]) -> Iterator[tuple[list[str], str]]:
    """The names of each binding's keys, and what they do."""
    for binding in bindings:
        assert isinstance(binding, Binding)
        keys = binding.key.split(",")
        yield list(map(key_name, keys)), binding.tooltip


class HelpScreen(PageScreen[None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("?", "dismiss", priority=True),
        Binding("tab", "flip", "next page", priority=True),
    ]

    def __init__(self, book: Codebook, groups: Mapping[str, Sequence[BindingType]]) -> None:
        how = "Press a class's key, then a reason's or Enter for none." if book.reasons else "Press a class's key."
        codebook = paragraphs(f"{how}\n") + codebook_lines(book)
        keys = []
        for group, bindings in groups.items():
            rows = [line((f"{' '.join(names):<11}", KEY), meaning, hang=11) for names, meaning in explained(bindings)]
            keys += [line((group, HEADING)), *rows, Line("")]
        version = f" (version {book.version})" if book.version else ""
        self._pages = [(f"Help: codebook{version}, then keys", codebook + keys), ("Help: keys", keys)]
        if examples := whole_example_lines(book):
            self._pages.append(("Help: long examples in full", examples))
        super().__init__(*self._pages[0])

    def action_flip(self) -> None:
        self._pages.append(self._pages.pop(0))
        self.show(*self._pages[0])
