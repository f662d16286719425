"""Shown when the study could not be written."""

from biosec_review.reviewer.keys import Key
from biosec_review.reviewer.lines import line, paragraphs
from biosec_review.reviewer.screens.page import PageScreen


class FailureScreen(PageScreen):
    """Only Esc closes it. Keys typed ahead were meant for later cases, and must not land on this one."""

    def __init__(self, cause: str) -> None:
        advice = "Keys typed since were ignored. Press Esc to go back to the case, or q to quit."
        super().__init__(
            "NOT SAVED", [line(("Your last action was not saved.", "warning")), *paragraphs(f"{cause}\n{advice}")]
        )

    def keys(self) -> list[Key]:
        leave = Key("q", "quit", lambda: self.app.exit(return_code=1), "quit")
        return [Key("escape", "back to the case", self.close, "back to the case"), leave, *self.pane.keys()]
