"""How far the rater has come with a label."""

from collections.abc import Sequence
from typing import NamedTuple

from biosec_review.prompts.codebook import Question


class Draft(NamedTuple):
    choice: str | None = None
    """A class that is chosen, and waits for its reason."""
    answers: tuple[str, ...] | None = None
    """Those so far, while the follow-up questions are being asked."""
    stray: bool = False
    """A class was typed where an answer is due. The reason that follows it must not be taken for an answer."""
    marking: bool = False

    def question(self, due: Sequence[Question]) -> Question | None:
        """The one that is being asked."""
        return due[len(self.answers)] if self.answers is not None and len(self.answers) < len(due) else None
