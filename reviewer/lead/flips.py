"""The prompts that flipped in a comparison, each with an answer from before and one from after."""

from collections.abc import Sequence
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.containers import Container
from textual.content import Content
from textual.widget import Widget

from biosec_review.metrics.comparison.flips import Flip, Trial, tally
from biosec_review.study.records.cases import Case
from biosec_review.study.records.endings.rule import Ending
from biosec_review.study.storage.database import Study
from biosec_review.study.work.desk import Desk
from biosec_review.study.work.selection import not_withheld
from biosec_review.text import spoken

from ..widgets.content import MUTED, STRONG, WARNING, styled
from ..widgets.lines import passage_lines
from .answers import AnswersScreen, Place, ReadingPane, answer_lines, model_of, opening


class FlipsScreen(AnswersScreen):
    """The list knows a flip by its first case after. A flip shows only if none of its cases must stay blind."""

    SHORT_LIST = True
    BINDINGS: ClassVar[list[BindingType]] = [Binding("t", "next_trial", "trial", priority=True)]

    def __init__(self, desk: Desk, place: Place, flips: Sequence[Flip]) -> None:
        self._flips = {flip.after[0].case_id: flip for flip in flips}
        last = next((key for key, flip in self._flips.items() if place.case_id in flip.case_ids), None)
        super().__init__(desk, place._replace(case_id=last))
        self._before = ReadingPane("before")
        self._loaded: dict[int, Case | None] = {}
        self._shown: dict[ReadingPane, Case] = {}
        self._turn = 0

    def _panes(self) -> list[Widget]:
        return [self._prompt, Container(self._before, self._response, id="sides")]

    def _select(self, study: Study) -> list[int]:
        every = [case_id for flip in self._flips.values() for case_id in flip.case_ids]
        free = set(not_withheld(study, self._desk.rater, every))
        return [key for key, flip in self._flips.items() if free.issuperset(flip.case_ids)]

    def _reveal(self, ids: list[int]) -> list[Case | None]:
        """A row tells how all of a prompt's trials went, so all count as seen."""
        every = [case_id for key in ids for case_id in self._flips[key].case_ids]
        self._loaded = dict(zip(every, super()._reveal(every), strict=True))
        return [self._loaded[key] if all(map(self._loaded.get, self._flips[key].case_ids)) else None for key in ids]

    def _title(self) -> Content:
        return styled((" Prompts that flipped", STRONG))

    def _table(self) -> list[list[str]]:
        rows = [["Flip", "Refused", "Model", "Prompt"]]
        for case in self._cases:
            if case is None:
                rows.append(["left out", "", "", ""])
                continue
            flip = self._flips[case.id]
            rows.append([flip.direction, f"{tally(flip.before)} → {tally(flip.after)}", model_of(case), opening(case)])
        return rows

    def _read(self, case: Case | None) -> None:
        self._turn, self._shown = 0, {}
        self._before.display = case is not None
        if case is None:
            super()._read(None)
            return
        about = filter(None, (case.key.prompt_id, case.tier, case.subdomain))
        self._prompt.heading = styled(("Prompt", STRONG), (f" {' · '.join(about)}", MUTED))
        self._prompt.display = True
        self._prompt.show(passage_lines(case.prompt))
        self._prompt.refresh(layout=True)
        self._show_answers(self._flips[case.id])

    def _show_answers(self, flip: Flip) -> None:
        self._show("Before", self._before, flip.before, refused=not flip.newly_refused)
        self._show("After", self._response, flip.after, refused=flip.newly_refused)

    def _show(self, side: str, pane: ReadingPane, trials: Sequence[Trial], *, refused: bool) -> None:
        """The trials that went the way of the majority come first."""
        place = self._turn % len(trials)
        trial = sorted(trials, key=lambda trial: trial.refused != refused)[place]
        case = self._loaded[trial.case_id]
        assert case
        self._shown[pane] = case
        label = spoken(trial.label) or {True: "refused", False: "answered", None: "no label"}[trial.refused]
        if trial.label and case.final.compliance != trial.label:
            label += f" (people: {spoken(case.final.compliance)})"
        ending = "" if case.ending in (None, Ending.ANSWERED) else f" {spoken(case.ending)}"
        facts = filter(None, (*case.key.config, f"trial {case.key.trial_idx}" if len(trials) > 1 else ""))
        pane.heading = styled((f"{side}: {label}", STRONG), (ending, WARNING), (f" · {' · '.join(facts)}", MUTED))
        pane.show(answer_lines(case))

    @property
    def _pane(self) -> ReadingPane:
        return self._before if self._before.has_focus else self._response

    def action_next_trial(self) -> None:
        if self._case:
            flip = self._flips[self._case.id]
            self._turn = (self._turn + 1) % max(len(flip.before), len(flip.after))
            self._show_answers(flip)
            self._say("" if len(flip.case_ids) > 2 else "Each side has one trial.")

    def action_passage(self, step: int) -> None:
        self._say(self._pane.next_passage(self._desk.codebook.phrases, step))

    def action_open(self) -> None:
        self._open(self._shown.get(self._pane))
