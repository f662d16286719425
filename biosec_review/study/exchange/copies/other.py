"""The other copy of a study: what its cases are called here, and whether it or the study has the later value."""

from functools import cached_property

from biosec_review.study.exchange import contents
from biosec_review.study.exchange.contents import Contents
from biosec_review.study.exchange.copies.history import OtherHistory, key_of
from biosec_review.study.exchange.copies.outcome import Carried
from biosec_review.study.records.journal.amendments import amended
from biosec_review.study.records.revisions import UNRECORDED, Subject, revise, revised_at
from biosec_review.study.storage.database import Study

_CHOICES = ("setting", "exclusion")
"""The kinds of value that a person chooses. All others come from imports."""
_NOUNS = {"judge": "council seat", "tier": "tier role", "prompt": "prompt field", "model": "model attribute"}
_LONG_AGO = 1
"""The time of a revision that is known only to have happened."""


class OtherCopy:
    def __init__(self, study: Study, history: OtherHistory, replace: bool) -> None:
        theirs, ours = history.in_our_names(), amended(study)
        self.study, self.contents, self.records = study, theirs, theirs.records
        self.carried = Carried()
        self.case_id, self._history = ours.case_id, history
        self.is_related = (theirs.uuid, theirs.secret) == (study.uuid, study.secret)
        """Both go back to one study. If not, they were only made from the same files."""
        self.has_our_ids = self.is_related and not (ours.has_renames or history.amended.has_renames)
        """A case that came into one copy while the other had joined two names may have an id in each."""
        self.fills_blank = study.draft and not study.value("SELECT batch FROM study")
        self._replace = replace
        self._revisions: dict[Subject, int] = {
            Subject(row["kind"], row["name"], row["part"]): row["at"] for row in theirs.records("revisions")
        }
        self._taken: dict[Subject, int | None] = {}
        """The time of revision that each value taken is to have here. None is now."""
        self._lead = self._compare_work() if self.is_related and UNRECORDED in self._revisions else 0

    @cached_property
    def our_ids(self) -> dict[int, int]:
        """By their id, for the cases of a copy that may have others."""
        pairs = zip(self._history.case_ids(), map(key_of, self.records("responses")), strict=True)
        return {their_id: self.case_id(key) for their_id, key in pairs}

    def our_id(self, their_id: int) -> int:
        """A case that is set aside there keeps its id."""
        return their_id if self.has_our_ids else self.our_ids.get(their_id, their_id)

    def order(self, subject: Subject) -> int:
        """1 if their value is known to be the later, -1 if the study's is, and else 0."""
        if self.fills_blank or (self._replace and subject.kind not in (*_CHOICES, "plan")):
            return 1
        ours, theirs = revised_at(self.study, subject), self._revisions.get(subject, 0)
        if self.is_related:
            return (theirs > ours) - (theirs < ours)
        return int(subject.kind in _CHOICES and theirs > ours == 0)

    def wins(self, subject: Subject) -> bool:
        """Settle a value on which the two differ, and say whether theirs is to be taken."""
        order = self.order(subject) or self._lead
        if order > 0:
            self.take(subject)
        elif self.contents.configs:  # a rescue file may have nothing but labels, and says nothing of the rest
            noun = _NOUNS.get(subject.kind, subject.kind)
            (self.carried.kept if order else self.carried.undecided)[noun] += 1
            self.carried.diverged |= not order
        return order > 0

    def take(self, subject: Subject) -> None:
        ours, theirs = revised_at(self.study, subject), self._revisions.get(subject, 0)
        if self.is_related and (self.fills_blank or theirs > ours):
            self._taken[subject] = theirs
        else:
            self._taken[subject] = ours + _LONG_AGO if self.is_related and not self._replace else None

    def is_undecided(self, subject: Subject) -> bool:
        return bool(self.contents.configs) and not (self.order(subject) or self._lead)

    @property
    def is_behind(self) -> bool:
        return self._lead < 0

    def _compare_work(self) -> int:
        """For values that changed before revisions were recorded: the later copy has all the other's work, and more."""
        ours, theirs = _work(contents.contents_of(self.study)), _work(self.contents)
        return (theirs > ours) - (theirs < ours)

    def save_revisions(self) -> None:
        """The last step. A value that was taken keeps the time at which it changed there, and not that of the merge."""
        many = self.study.connection.executemany
        if self.is_related:
            many(
                "INSERT INTO revisions VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET at = max(at, excluded.at)",
                ((*subject, at) for subject, at in self._revisions.items()),
            )
        many("REPLACE INTO revisions VALUES (?, ?, ?, ?)", ((*each, at) for each, at in self._taken.items() if at))
        unrevised = (each for each, at in self._taken.items() if at == 0)
        many("DELETE FROM revisions WHERE kind = ? AND name = ? AND part = ?", unrevised)
        revise(self.study, (each for each, at in self._taken.items() if at is None))


def _work(copy: Contents) -> set[object]:
    """What a study only ever gains."""
    marks = {"events": "uuid", "plans": "id", "packets": "id", "practice": "sitting"}
    work: set[object] = {(name, record[column]) for name, column in marks.items() for record in copy.records(name)}
    return work | {*copy.configs, *(judge[:2] for judge in copy.judges), *(book.version for book, _ in copy.codebooks)}
