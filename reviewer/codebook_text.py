"""The codebook as lines to read."""

from collections.abc import Sequence

from biosec_review.prompts.codebook import Entry

from .content import HEADING, KEY, STRONG, spoken
from .lines import Line, line
from .questions import Questions


def class_lines(questions: Questions) -> list[Line]:
    rules = [line(f"- {rule}", hang=2) for rule in questions.rules]
    return [*_entry_lines("Classes", questions.classes), line(("How to decide", HEADING)), *rules, Line("")]


def codebook_lines(questions: Questions) -> list[Line]:
    lines = class_lines(questions) + _entry_lines("Reasons", questions.reasons)
    for code in questions.codes:
        lines += _entry_lines(f"Content codes: {code.asks}", code.entries)
    return lines


def _entry_lines(heading: str, entries: Sequence[Entry]) -> list[Line]:
    rows = [
        line((entry.key, KEY), " ", (spoken(entry.name), STRONG), f": {entry.meaning}", hang=2) for entry in entries
    ]
    return [line((heading, HEADING)), *rows, Line("")]
