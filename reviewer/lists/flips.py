"""The prompts that flipped in a comparison, each with an answer from before and one from after."""

from collections.abc import Sequence
from typing import ClassVar

from textual.binding import BindingType
from textual.containers import Horizontal, Vertical
from textual.widget import Widget

from biosec_review.metrics.comparison.flips import Flip, Trial, tally
from biosec_review.study.records.cases import Case
from biosec_review.study.work.selection import Selection
from biosec_review.text import spoken

from ..shell.palette import command
from ..widgets.content import KEY, MUTED
from ..widgets.lines import line
from .case_text import answer_heading, answer_lines, opening
from .screen import ListScreen, ReadingPane


class FlipsScreen(ListScreen):
    """A row is known by its flip's first case after. It shows only if none of the flip's cases must stay blind."""

    NOUN, SHORT_LIST = "prompt", True
    BINDINGS: ClassVar[list[BindingType]] = [
        command("t", "next_trial", "trial", "show the next trial of each side"),
        command("tab", "other_side", "side", "go to the other side's answer, to scroll or label it"),
        command("p", "packet", "", "make a packet of this list for a rater"),
    ]
    DEFAULT_CSS = """
    FlipsScreen {
        #sides > TextPane { width: 1fr; height: 1fr; }
        #before { margin-right: 1; }
    }
    """

    def __init__(self, flips: Sequence[Flip], title: str = "Prompts that flipped") -> None:
        self._flips = {flip.after[0].case_id: flip for flip in flips}
        super().__init__(Selection(case_ids=tuple(self.cases_of(list(self._flips)))), title)
        self._before = ReadingPane("before")
        self._loaded: dict[int, Case | None] = {}
        self._shown: dict[ReadingPane, Case] = {}
        self._row, self._turn = 0, 0

    def preview(self) -> Widget:
        return Vertical(self.prompt, Horizontal(self._before, self.response, id="sides"), id="preview")

    def rows_for(self, case_ids: list[int]) -> list[int]:
        wanted = set(case_ids)
        return [row for row, flip in self._flips.items() if not wanted.isdisjoint(flip.case_ids)]

    def cases_of(self, rows: list[int]) -> list[int]:
        return list(dict.fromkeys(case_id for row in rows for case_id in self._flips[row].case_ids))

    def without(self, rows: list[int], case_ids: frozenset[int]) -> list[int]:
        return [row for row in rows if case_ids.isdisjoint(self._flips[row].case_ids)]

    def reveal(self, rows: list[int]) -> list[Case | None]:
        """A row tells how all of a prompt's trials went, so all count as seen."""
        every = self.cases_of(rows)
        self._loaded = dict(zip(every, super().reveal(every), strict=True))
        return [self._loaded[row] if all(map(self._loaded.get, self._flips[row].case_ids)) else None for row in rows]

    def titles(self) -> list[str]:
        return ["Flip", "Refused", "Model", "Prompt"]

    def cells(self, case: Case) -> list[str]:
        flip = self._flips[case.id]
        return [flip.direction, f"{tally(flip.before)} → {tally(flip.after)}", self.model_of(case), opening(case)]

    def read(self, case: Case) -> None:
        if case.id != self._row:
            self._row, self._turn = case.id, 0
        flip = self._flips[case.id]
        self._show_side("Before", self._before, flip.before, refused=not flip.newly_refused)
        self._show_side("After", self.response, flip.after, refused=flip.newly_refused)

    def _show_side(self, side: str, pane: ReadingPane, trials: Sequence[Trial], *, refused: bool) -> None:
        """The trials that went the way of the majority come first."""
        trial = sorted(trials, key=lambda trial: trial.refused != refused)[self._turn % len(trials)]
        case = self._loaded[trial.case_id]
        assert case
        self._shown[pane] = case
        label = spoken(trial.label) or {True: "refused", False: "answered", None: "no label"}[trial.refused]
        facts = [*filter(None, case.key.config), *[f"trial {case.key.trial_idx}"] * (len(trials) > 1)]
        if case.final.compliance not in (None, trial.label):
            facts.append(f"people say {spoken(case.final.compliance)}")
        pane.heading = answer_heading(side, case)
        pane.show([line((label.capitalize(), KEY)), line((" · ".join(facts), MUTED)), *answer_lines(case)])

    @property
    def reading(self) -> ReadingPane:
        return self._before if self._before.has_focus else self.response

    @property
    def case_to_label(self) -> Case | None:
        return self.case and self._shown[self.reading]

    def action_other_side(self) -> None:
        self.set_focus(self.response if self._before.has_focus else self._before)

    def action_next_trial(self) -> None:
        if self.case:
            flip = self._flips[self.case.id]
            self._turn = (self._turn + 1) % max(len(flip.before), len(flip.after))
            self.read(self.case)
            if len(flip.case_ids) == 2:
                self.say("Each side has one trial.")
