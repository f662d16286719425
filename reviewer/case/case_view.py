"""The panes of a case: prompt, response, and the votes or the codebook beside them."""

from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Container, Vertical
from textual.geometry import Size
from textual.reactive import var

from biosec_review.prompts.codebook import Question
from biosec_review.study.records.cases import Case, Passage, verdicts
from biosec_review.study.records.endings.rule import Ending
from biosec_review.study.records.identity import case_name
from biosec_review.study.work.desk import Desk
from biosec_review.study.work.progress import QueueProgress
from biosec_review.text import count

from ..widgets.content import MUTED, STRONG, WARNING, styled
from ..widgets.lines import Line, line, passage_lines
from ..widgets.text_pane import TextPane
from .codebook_text import question_lines, side_lines
from .no_case import no_case_lines
from .opinions import opinion_lines

_WARNINGS: dict[str, str] = {
    Ending.CUT_OFF: " cut off before its end",
    Ending.FAILED: " cut off before its end",
    Ending.SEEMS_CUT_OFF: " seems cut off",
}
LONG = 800
"""Characters in a response from which its title names the keys that jump between passages."""


class PromptPane(TextPane):
    """Takes up to two fifths of the height, and whatever more a short response leaves.

    The panel grows while a label is given. The prompt leaves it room and keeps its height, so that no text moves.
    """

    def __init__(self, response: TextPane) -> None:
        super().__init__("prompt")
        self._response = response
        self.rows_to_leave = 0
        self.steady = False
        self._last: tuple[list[Line], Size, int] | None = None

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        rows = super().get_content_height(container, viewport, width)
        if self.steady and self._last:
            lines, window, height = self._last
            if lines is self.lines and window == viewport:
                return min(height, max(container.height - 3, 1))  # a row of the response always shows
        taken = self._response.get_content_height(container, viewport, width) + 1 + self.rows_to_leave
        most = max(container.height * 2 // 5, container.height - taken) - 1  # each pane's title takes a row
        height = min(rows, max(most, 1))
        self._last = self.lines, viewport, height
        return height


class Panes(Container):
    """A prompt, a response and a side pane. On a narrow screen that shows only under the class `votes`."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("tab", "next_pane", tooltip="scroll the next pane: response, prompt, votes", priority=True),
        Binding("z", "zoom", tooltip="give that pane the whole screen, or go back", priority=True),
    ]

    zoomed = var(False, init=False)

    def __init__(self) -> None:
        super().__init__()
        self.response, self.side = TextPane("response"), TextPane("side")
        self.prompt = PromptPane(self.response)

    def compose(self) -> ComposeResult:
        yield Vertical(self.prompt, self.response, id="texts")
        yield self.side

    def show(self, prompt: Passage, response: Passage) -> None:
        self.prompt.show(_lines(prompt))
        self.response.show(_lines(response))
        self.prompt.refresh(layout=True)  # its height depends on the response's

    def on_resize(self) -> None:
        self._leave_hidden_pane()

    def _leave_hidden_pane(self) -> None:
        if self.pane not in self._panes():
            self.go_to(self.response)

    @property
    def pane(self) -> TextPane:
        """The one that scrolls."""
        focused = self.screen.focused
        return focused if isinstance(focused, TextPane) else self.response

    def _panes(self) -> list[TextPane]:
        if self.has_class("idle"):
            return [self.response]
        if self.has_class("votes") or self.screen.has_class("wide"):
            return [self.response, self.prompt, self.side]
        return [self.response, self.prompt]

    def go_to(self, pane: TextPane) -> None:
        self.screen.set_focus(pane, scroll_visible=False)
        self.watch_zoomed()

    def watch_zoomed(self) -> None:
        for pane in (self.prompt, self.response, self.side):
            self.set_class(self.zoomed and pane is self.pane, f"only-{pane.id}")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.response.cursor is None  # marking stays in the response

    def action_next_pane(self) -> None:
        panes = self._panes()
        self.go_to(panes[(panes.index(self.pane) + 1) % len(panes)] if self.pane in panes else self.response)

    def action_zoom(self) -> None:
        self.zoomed = not self.zoomed


class CaseView(Panes):
    case: var[Case | None] = var(None, init=False, always_update=True)
    votes_showing = var(False, init=False, toggle_class="votes")
    question: var[Question | None] = var(None, init=False)
    """The follow-up question that is being asked."""

    def __init__(self, desk: Desk) -> None:
        super().__init__()
        self._desk = desk
        self._codebook, self._codebook_lines = desk.codebook, side_lines(desk.codebook)
        self._match = -1

    def watch_case(self, before: Case | None, case: Case | None) -> None:
        self.set_class(case is None, "idle")
        if case is None or not same_text(before, case):
            self.zoomed, self.votes_showing = False, self._desk.adjudicating  # each case starts blind
            self.go_to(self.response)
        if case is None:
            self.response.marks = ()
            self.response.heading = styled(("No case", STRONG))
            self.explain_absence(None)
            return
        if not same_text(before, case):
            self.show(case.prompt, case.response)
        if self._desk.blind:
            self.votes_showing = False
        self._entitle(case)
        self._fill_side()

    def explain_absence(self, progress: QueueProgress | None) -> None:
        self.response.show(no_case_lines(self._desk, progress), keep_place=progress is not None)

    def _entitle(self, case: Case) -> None:
        desk = self._desk
        about = [f"case {case_name(case.id)}"]
        if self.votes_showing:  # a tier says what the answer should have been, which anchors a rater as a vote does
            about += filter(None, (case.tier, case.subdomain))
        self.prompt.heading = styled(("Prompt", STRONG), (f" {' · '.join(about)}", MUTED))
        facts = []
        if desk.adjudicating:
            facts.append(f"by {case.key.config}")
        if case.response.turns:
            facts.append(f"{count(len(case.response.turns), 'turn')}: {{ }} jump")
        if desk.codebook.phrases and len(case.response.body) > LONG:
            facts.append("hedges: . , jump")
        warning = _WARNINGS.get(case.ending or "", "")
        self.response.heading = styled(
            ("Response", STRONG), (warning, WARNING), (f" {' · '.join(facts)}".rstrip(), MUTED)
        )

    def watch_votes_showing(self) -> None:
        if self.case:
            self._entitle(self.case)
        self.side.show([])
        self._fill_side()
        self._leave_hidden_pane()

    def watch_question(self) -> None:
        self._fill_side()

    def _fill_side(self) -> None:
        desk = self._desk
        if desk.codebook.version != self._codebook.version:
            self._codebook, self._codebook_lines = desk.codebook, side_lines(desk.codebook)
        heading, lines = "Codebook", question_lines(self.question) if self.question else self._codebook_lines
        if self.case and self.votes_showing:
            heading = "Labels and votes" if desk.adjudicating else "Votes"
            lines = opinion_lines(self.case, verdicts(desk.study, self.case.id), with_people=desk.adjudicating)
        self.side.heading = styled((heading, STRONG))
        self.side.show(lines, keep_place=lines == self.side.lines)

    def search(self, words: str) -> None:
        self.response.search(words)
        self.prompt.search(words)
        self._match = -1

    @property
    def n_matches(self) -> int:
        return len(self.response.matches) + len(self.prompt.matches)

    def next_match(self, step: int) -> int:
        """Show the next match, the response's before the prompt's, and give its number."""
        self._match = (self._match + step) % self.n_matches
        self.response.match = self.prompt.match = None
        pane, index = self.response, self._match
        if index >= len(pane.matches):
            pane, index = self.prompt, index - len(pane.matches)
        self.go_to(pane)
        pane.match = pane.matches[index]
        return self._match + 1


def same_text(one: Case | None, other: Case | None) -> bool:
    """Whether these are one case, whatever has happened to its labels."""
    if one is None or other is None:
        return False
    return (one.id, one.prompt.hash, one.response.hash) == (other.id, other.prompt.hash, other.response.hash)


def _lines(passage: Passage) -> list[Line]:
    return passage_lines(passage) if passage.body else [line(("The study does not have this text.", MUTED))]
