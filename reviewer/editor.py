"""A one-line editor. It takes keys straight from the screen, so that they stay in order with all others."""

from collections.abc import Callable

from rich.cells import cell_len

from biosec_review.reviewer.keys import Key
from biosec_review.reviewer.lines import Line, line


class Editor:
    def __init__(self, title: str, text: str, done: Callable[[str | None], object]) -> None:
        """`done` gets the text, or None if the rater gave up."""
        self.title, self.text, self.at, self._done = title, text, len(text), done

    def keys(self) -> list[Key]:
        return [
            Key("enter", "accept", lambda: self._done(self.text.strip()), "done"),
            Key("escape", "give up", lambda: self._done(None), "cancel"),
            Key("ctrl+u", "clear", lambda: self._cut(0, len(self.text)), "clear"),
            Key("backspace ctrl+h", "delete to the left", lambda: self._cut(max(self.at - 1, 0), self.at)),
            Key("ctrl+w", "delete a word", lambda: self._cut(self.text[: self.at].rstrip().rfind(" ") + 1, self.at)),
            Key("delete", "delete to the right", lambda: self._cut(self.at, self.at + 1)),
            Key("left", "left", lambda: self._go(self.at - 1)),
            Key("right", "right", lambda: self._go(self.at + 1)),
            Key("home ctrl+a", "to the start", lambda: self._go(0)),
            Key("end ctrl+e", "to the end", lambda: self._go(len(self.text))),
        ]

    def type(self, text: str) -> None:
        self.text = self.text[: self.at] + text + self.text[self.at :]
        self.at += len(text)

    def _cut(self, start: int, end: int) -> None:
        self.text, self.at = self.text[:start] + self.text[end:], start

    def _go(self, at: int) -> None:
        self.at = max(0, min(at, len(self.text)))

    def line(self, width: int) -> Line:
        before = self.text[max(self.at - width, 0) : self.at]
        while before and cell_len(before) > width - len(self.title) - 6:
            before = before[1:]
        under, after = self.text[self.at : self.at + 1] or " ", self.text[self.at + 1 : self.at + width]
        return line((f" {self.title}: ", "key"), before, (under, "chosen"), after)
