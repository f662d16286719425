"""Moving between cases, like a browser's back and forward."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from biosec_review.study.work.desk import Desk, Preferred
from biosec_review.study.work.queues import Scope

REMEMBERED = 1000


class Navigator:
    """Remembers where the rater has been. It changes only after the desk's transaction is saved."""

    def __init__(self, desk: Desk) -> None:
        self.desk = desk
        self._behind = desk.recent()
        self._ahead: list[int] = []
        """Cases that the rater stepped back from, the nearest first."""
        self._returns: list[int] = []
        """Unfinished cases that the rater asked to see again."""
        self._arrive()

    @property
    def _here(self) -> int | None:
        return self.desk.case.id if self.desk.case else None

    @property
    def previous(self) -> int | None:
        """The case that `back` would show."""
        return self._behind[-1] if self._behind else None

    def settle(self, class_name: str, reason: str | None) -> None:
        with self._going_on() as preferred:
            self.desk.settle(class_name, reason, preferred)

    def answer(self, answers: Mapping[str, str]) -> None:
        with self._going_on() as preferred:
            self.desk.answer(answers, preferred)

    def forward(self) -> bool:
        """Says whether that skipped a case that the rater was meant to label."""
        with self._going_on() as preferred:
            if self._ahead and self._here != self.desk.claimed:
                self.desk.jump(self._ahead[0])
                return False
            return self.desk.forward(preferred)

    def back(self) -> bool:
        if not self._behind:
            return False
        with self._going_back():
            self.desk.jump(self._behind[-1])
        return True

    def undo(self) -> str | None:
        with self._going_back():
            return self.desk.undo()

    def redo(self) -> str | None:
        left = self._here
        action = self.desk.redo()
        if left is not None and left != self._here:
            self._behind.append(left)
        self._arrive()
        return action

    def jump(self, case_id: int, picked: bool = False) -> None:
        """The case that the rater was handed waits ahead of them. Any other is left behind."""
        left = self._here
        (self.desk.pick if picked else self.desk.jump)(case_id)
        if left is not None and left == self.desk.claimed:
            self._ahead.insert(0, left)
        elif left is not None:
            self._behind.append(left)
        self._arrive()

    def switch(self, scope: Scope) -> None:
        left = self._here
        self.desk.switch(scope)
        self._ahead, self._returns = [], []
        if left is not None:
            self._behind.append(left)
        self._arrive()

    def revisit(self) -> None:
        """Go through the cases that the rater skipped or left with questions due, then any that have come free."""
        self._returns = self.desk.queue.left_unfinished()
        with self._going_on() as preferred:
            self.desk.look_again(preferred)

    @contextmanager
    def _going_on(self) -> Iterator[Preferred]:
        left = self._here
        yield Preferred(if_open=self._ahead, if_unfinished=self._returns)
        here = self._here
        if here == left:
            return
        if left is not None:
            self._behind.append(left)
        passed = self._ahead.index(here) if here in self._ahead else len(self._ahead)
        self._behind += self._ahead[:passed]
        del self._ahead[:passed]
        if here in self._returns:
            del self._returns[: self._returns.index(here) + 1]
        self._arrive()

    @contextmanager
    def _going_back(self) -> Iterator[None]:
        left = self._here
        yield
        if left is not None:
            self._ahead.insert(0, left)
        self._arrive()

    def _arrive(self) -> None:
        here = self._here
        self._behind = [case_id for case_id in self._behind[-REMEMBERED:] if case_id != here]
        self._ahead = [case_id for case_id in self._ahead if case_id != here]
