"""A desk for one case, which was opened from a list."""

from collections.abc import Collection
from contextlib import closing

from biosec_review.errors import ReviewError
from biosec_review.study.records import label_history
from biosec_review.study.records.cases import load_case
from biosec_review.study.records.identical_texts import same_text
from biosec_review.study.storage.database import Study
from biosec_review.study.work.desk import QUEUE_ORDER, Desk, Preferred, last_action
from biosec_review.study.work.queues import DISPUTES, Scope
from biosec_review.study.work.selection import not_withheld


class Visit(Desk):
    """It takes no case from a queue, and leaves the person's place in theirs as it was. Its label is never blind.

    Where someone else has labelled the case, only a ruling could change its final label, so it is opened for one.
    """

    def __init__(self, study: Study, rater: str, case_id: int) -> None:
        if not not_withheld(study, rater, [case_id]):
            raise ReviewError("That case awaits your blind label in an audit or a packet, so it stays closed.")
        self._visited = case_id
        labels = load_case(study, case_id).labels
        others = any(label.choice for seat, label in labels.items() if seat != rater)
        super().__init__(study, rater, Scope(DISPUTES if others else "all"))

    def forward(self, preferred: Preferred = QUEUE_ORDER) -> bool:
        """Leaving the case does not skip it in any queue."""
        with self._step():
            self._show(None)
        return False

    def undo(self) -> str | None:
        """Only on this case: another might be one that must not show here."""
        return super().undo() if _next_to_change(self.study, self.rater, [self._visited], redo=False) else None

    def redo(self) -> str | None:
        return super().redo() if _next_to_change(self.study, self.rater, [self._visited], redo=True) else None

    def _resume(self) -> None:
        self.pick(self._visited)

    def _is_sighted(self) -> bool:
        return True

    def _advance(self, preferred: Preferred = QUEUE_ORDER) -> None:
        self._show(None)

    def _keep_place(self, case_id: int | None) -> None:
        pass


def take_back(study: Study, rater: str, case_ids: Collection[int], *, redo: bool = False) -> int | None:
    """Undo the person's last action, or redo it, if it was on one of these cases. Gives that case."""
    case_id = _next_to_change(study, rater, case_ids, redo=redo)
    if case_id is not None:
        with study.writing(), closing(Visit(study, rater, case_id)) as visit:
            (visit.redo if redo else visit.undo)()
    return case_id


def _next_to_change(study: Study, rater: str, case_ids: Collection[int], *, redo: bool) -> int | None:
    """The one of these cases that an undo or a redo would change, if any."""
    event = next(iter(label_history.last_undone(study, rater)), None) if redo else last_action(study, rater)
    reached = study.column(f"SELECT * FROM {same_text(':case')}", {"case": event["case_id"]}) if event else []
    return next((case_id for case_id in case_ids if case_id in reached), None)
