"""The panes of a case: prompt, response, and the votes or the codebook beside them."""

from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.geometry import Size

from biosec_review.reviewer.keys import Key
from biosec_review.reviewer.lines import Line, line, passage_lines
from biosec_review.reviewer.widgets.text_pane import TextPane
from biosec_review.study.cases import Case


class PromptPane(TextPane):
    """Takes up to two fifths of the height, and whatever more a short response leaves."""

    def __init__(self, response: TextPane) -> None:
        super().__init__("prompt")
        self._response = response

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        spare = container.height - self._response.get_content_height(container, viewport, width)
        return min(super().get_content_height(container, viewport, width), max(container.height * 2 // 5, spare))


class CaseView(Container):
    def __init__(self) -> None:
        super().__init__()
        self.response, self.side = TextPane("response"), TextPane("side")
        self.prompt: TextPane = PromptPane(self.response)
        self.pane = self.response
        """The one that scrolls."""
        self._zoomed = False
        self._match = -1

    def compose(self) -> ComposeResult:
        yield Vertical(self.prompt, self.response, id="texts")
        yield self.side

    def show(self, case: Case | None) -> None:
        if case:
            missing = [line(("The study does not have this text.", "muted"))]
            self.prompt.show(passage_lines(case.prompt) if case.prompt.body else missing)
            self.response.show(passage_lines(case.response) if case.response.body else missing)
            self.prompt.refresh(layout=self.prompt.size.height * 5 > self.size.height)
        self.set_class(case is None, "idle")
        self.pane, self._zoomed = self.response, False
        self._arrange()

    def show_side(self, lines: list[Line], votes: bool) -> None:
        self.side.show(lines, keep_place=votes == self.has_class("votes"))
        self.set_class(votes, "votes")
        if not self._panes().count(self.pane):
            self.pane = self.response
            self._arrange()

    def _panes(self) -> list[TextPane]:
        if self.has_class("idle"):
            return [self.response]
        beside = self.has_class("votes") or self.screen.has_class("wide")
        return [self.response, self.prompt, *[self.side] * beside]

    def keys(self) -> list[Key]:
        return [
            Key("tab", "scroll the next pane: response, prompt, votes", self._next_pane, "pane"),
            Key("z", "give that pane the whole screen, or go back", self._zoom, "zoom"),
            *self.pane.keys(),
        ]

    def _next_pane(self) -> None:
        panes = self._panes()
        self.pane = panes[(panes.index(self.pane) + 1) % len(panes)] if self.pane in panes else self.response
        self._arrange()

    def _zoom(self) -> None:
        self._zoomed = not self._zoomed
        self._arrange()

    def focus_response(self) -> None:
        self.pane = self.response
        self._arrange()

    def _arrange(self) -> None:
        for pane in (self.prompt, self.response, self.side):
            self.set_class(self._zoomed and pane is self.pane, f"only-{pane.id}")

    def search(self, words: str) -> None:
        for pane in (self.response, self.prompt):
            pane.search(words)
        self._match = -1

    def next_match(self, step: int) -> tuple[int, int]:
        """Show the next match, the response's before the prompt's. Gives its number and how many there are."""
        matches = [(pane, i) for pane in (self.response, self.prompt) for i in range(len(pane.matches))]
        if not matches:
            return 0, 0
        self._match = (self._match + step) % len(matches)
        self.pane, number = matches[self._match]
        self._arrange()
        for pane in (self.response, self.prompt):
            pane.go_to_match(number if pane is self.pane else None)
        return self._match + 1, len(matches)
