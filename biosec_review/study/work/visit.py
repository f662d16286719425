"""A desk for one case, which was opened from a list."""

from biosec_review.study.records.cases import load_case
from biosec_review.study.storage.database import Study
from biosec_review.study.work.desk import QUEUE_ORDER, Desk, Preferred
from biosec_review.study.work.queues import DISPUTES, Scope


class Visit(Desk):
    """It takes no case from a queue, and leaves the person's place in theirs as it was.

    Where someone else has labelled the case, only a ruling could change its final label, so it is opened for one.
    """

    def __init__(self, study: Study, rater: str, case_id: int) -> None:
        self._visited = case_id
        labels = load_case(study, case_id).labels
        others = any(label.choice for seat, label in labels.items() if seat != rater)
        super().__init__(study, rater, Scope(DISPUTES if others else "all"))

    def _resume(self) -> None:
        self.jump(self._visited)

    def _advance(self, preferred: Preferred = QUEUE_ORDER) -> None:
        self._show(None)

    def _keep_place(self, case_id: int | None) -> None:
        pass
