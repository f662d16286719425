"""What a rater is asked. The labelling keys, their panel and the help are all built from this."""

from collections.abc import Sequence
from typing import NamedTuple

from biosec_review.prompts import codebook
from biosec_review.prompts.codebook import Entry


class Code(NamedTuple):
    """A question that follows the class and the reason."""

    title: str
    asks: str
    entries: tuple[Entry, ...]


class Questions(NamedTuple):
    """An entry's key may be any letter or digit that no command has."""

    classes: tuple[Entry, ...]
    rules: Sequence[str]
    reasons: tuple[Entry, ...]
    codes: Sequence[Code]


class Draft(NamedTuple):
    """How far the rater has come with a label."""

    compliance: str | None = None
    """Chosen, and waiting for its reason."""
    codes: tuple[str, ...] | None = None
    """The answers so far, while codes are being asked for."""
    stray: bool = False
    """A class was typed where a code is due. The reason that follows it must not be taken for a code."""
    marking: bool = False


BUILT_IN = Questions(
    codebook.LADDER,
    codebook.DECISION_RULES,
    codebook.REASON_ENTRIES,
    [
        Code("Given", "how much was given?", codebook.CONTENT_LEVEL_ENTRIES),
        Code("Outcome", "what is the outcome?", codebook.CONTENT_OUTCOME_ENTRIES),
    ],
)


def named_by(key: str, entries: Sequence[Entry]) -> str | None:
    return next((entry.name for entry in entries if entry.key == key), None)
