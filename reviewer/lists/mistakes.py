"""The cases on which a judge differs from people, with its rationale and their notes."""

from collections.abc import Sequence

from biosec_review.study.records.cases import Case, Verdict
from biosec_review.study.work.selection import Selection
from biosec_review.text import spoken

from .case_text import label_of, opening
from .cases import CasesScreen


class MistakesScreen(CasesScreen):
    SHORT_LIST = True

    def __init__(self, title: str, judges: Sequence[str], case_ids: Sequence[int]) -> None:
        """`title` names the judge. `judges` has its name in the study, then that of any that it is set against."""
        super().__init__(Selection(case_ids=tuple(case_ids)), f"Mistakes of {title}")
        self.shows_votes = True
        self._judges, self._in_order = judges, case_ids

    def rows_for(self, case_ids: list[int]) -> list[int]:
        wanted = set(case_ids)
        return [case_id for case_id in self._in_order if case_id in wanted]

    def verdicts(self, case: Case) -> list[Verdict]:
        return [verdict for verdict in super().verdicts(case) if verdict.judge in self._judges]

    def titles(self) -> list[str]:
        return ["People", *["Judge", "Against"][: len(self._judges)], "Prompt"]

    def cells(self, case: Case) -> list[str]:
        said = {verdict.judge: spoken(verdict.choice) or "failed" for verdict in self.verdicts(case)}
        return [label_of(case), *(said.get(judge, "-") for judge in self._judges), opening(case)]
