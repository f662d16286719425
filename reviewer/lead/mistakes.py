"""The cases on which a judge differs from people, with its rationale and their notes."""

from textual.content import Content
from textual.widget import Widget

from biosec_review.study.records.cases import Case, Verdict, verdicts
from biosec_review.study.storage.database import Study
from biosec_review.study.work.desk import Desk
from biosec_review.study.work.selection import not_withheld
from biosec_review.text import spoken

from ..case.opinions import opinion_lines
from ..widgets.content import STRONG, styled
from .answers import AnswersScreen, Place, ReadingPane, opening


class MistakesScreen(AnswersScreen):
    SHORT_LIST = True

    def __init__(self, desk: Desk, place: Place, title: str, judges: list[str], ids: list[int]) -> None:
        """`judges` has the judge's name in the study, then that of any that it is set against."""
        super().__init__(desk, place)
        self._judge, self._judges, self._wanted = title, judges, ids
        self._opinions = ReadingPane("opinions")
        self._opinions.heading = styled(("Notes and rationales", STRONG))

    def _panes(self) -> list[Widget]:
        return [self._opinions, self._prompt, self._response]

    def _select(self, study: Study) -> list[int]:
        return not_withheld(study, self._desk.rater, self._wanted)

    def _title(self) -> Content:
        return styled((" Mistakes of ", STRONG), self._judge)

    def _verdicts(self, case: Case) -> list[Verdict | None]:
        given = {verdict.judge: verdict for verdict in verdicts(self._desk.study, case.id)}
        return [given.get(name) for name in self._judges]

    def _table(self) -> list[list[str]]:
        titles = ["People", *["Judge", "Against"][: len(self._judges)], "Prompt"]
        return [titles, *(self._row(case) if case else ["left out"] + [""] * len(titles[1:]) for case in self._cases)]

    def _row(self, case: Case) -> list[str]:
        said = [spoken(verdict.choice) or "failed" if verdict else "-" for verdict in self._verdicts(case)]
        return [spoken(case.final.choice or case.final.compliance), *said, opening(case)]

    def _read(self, case: Case | None) -> None:
        super()._read(case)
        self._opinions.display = case is not None
        if case:
            self._opinions.show(opinion_lines(case, list(filter(None, self._verdicts(case))), with_people=True))
            self._opinions.refresh(layout=True)
