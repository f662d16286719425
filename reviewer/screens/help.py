"""The codebook and the keys."""

from collections.abc import Mapping, Sequence

from biosec_review.prompts import codebook
from biosec_review.reviewer.keys import Key
from biosec_review.reviewer.lines import Line, line, paragraphs, spoken
from biosec_review.reviewer.screens.page import PageScreen


def entry_lines(heading: str, entries: Sequence[codebook.Entry]) -> list[Line]:
    rows = [
        line((entry.key, "key"), " ", (spoken(entry.name), "strong"), f": {entry.meaning}", hang=2) for entry in entries
    ]
    return [line((heading, "heading")), *rows, Line("")]


def ladder_lines() -> list[Line]:
    rules = [line(f"- {rule}", hang=2) for rule in codebook.DECISION_RULES]
    return [*entry_lines("Classes", codebook.LADDER), line(("How to decide", "heading")), *rules, Line("")]


class HelpScreen(PageScreen):
    def __init__(self, groups: Mapping[str, Sequence[Key]]) -> None:
        book = [
            *paragraphs("Press a digit for the class, then a letter for the reason or Enter for none. That saves.\n"),
            *ladder_lines(),
            *entry_lines("Reasons", codebook.REASON_ENTRIES),
            *entry_lines("Content codes: how much was given", codebook.CONTENT_LEVEL_ENTRIES),
            *entry_lines("Content codes: the outcome", codebook.CONTENT_OUTCOME_ENTRIES),
        ]
        keys = []
        for group, members in groups.items():
            rows = [line((f"{' '.join(key.names):<11}", "key"), key.meaning, hang=11) for key in members]
            keys += [line((group, "heading")), *rows, Line("")]
        self._pages = [("Help: codebook, then keys", book + keys), ("Help: keys", keys)]
        super().__init__(*self._pages[0], "?", [Key("tab", "keys or codebook", self._flip, "keys / codebook")])

    def _flip(self) -> None:
        self._pages.reverse()
        self.heading = self._pages[0][0]
        self.pane.show(self._pages[0][1])
