"""Another copy's versions of the codebook, with their worked examples."""

from contextlib import suppress
from dataclasses import replace
from itertools import takewhile

from biosec_review.errors import ReviewError
from biosec_review.prompts.codebook import BUILT_IN, Codebook
from biosec_review.study.exchange.contents import Record
from biosec_review.study.exchange.copies.other import OtherCopy
from biosec_review.study.records.codebook_terms import understood
from biosec_review.study.records.identity import case_name
from biosec_review.study.work import codebooks
from biosec_review.text import count


class CodebookVersions:
    """The two lists of versions are the same up to `common`. Where both go on from there, they have diverged."""

    def __init__(self, other: OtherCopy) -> None:
        self._other, self._study = other, other.study
        self._ours = [BUILT_IN, *codebooks.versions(other.study)]
        self._theirs = [BUILT_IN, *(_renamed(book, other) for book, _ in other.contents.codebooks)]
        self.common = sum(takewhile(bool, map(Codebook.__eq__, self._ours, self._theirs))) - 1
        self.diverged = self.common < min(len(self._ours), len(self._theirs)) - 1
        self._their_examples = {
            each.case: book.version for book in reversed(self._theirs) for each in book.examples if each.case
        }
        self._new = self._joined() if self.diverged else self._theirs[len(self._ours) :]
        self.latest = [*self._ours, *self._new][-1]
        """The study's codebook after the merge."""

    def _joined(self) -> list[Codebook]:
        """One new version, with the examples that we never had, and their rules if ours have not changed."""
        ours, theirs, base = self._ours[-1], self._theirs[-1], self._ours[self.common]
        joined = ours
        if all(_rules(book) == _rules(base) for book in self._ours[self.common :]):
            with suppress(ReviewError):  # it lacks something that our labels use
                joined = codebooks.propose(self._study, _rules(theirs)).codebook
        known = codebooks.example_cases(self._study)
        examples = [each for each in theirs.examples if each.case and each.case not in known]
        examples = [each for each in examples if each.class_name in joined.rungs]
        joined = replace(joined, examples=(*joined.examples, *examples), version=ours.version)
        return [] if joined == ours else [replace(joined, version=ours.version + 1)]

    def is_foreign(self, event: Record) -> bool:
        return self.diverged and event.get("codebook_version", 0) > self.common

    def as_ours(self, case_id: int, event: Record) -> Record:
        """The number of a foreign version means another one here, so the event says itself whether it was blind."""
        if not self.is_foreign(event):
            return event
        shown_from = self._their_examples.get(case_name(case_id))
        was_example = shown_from is not None and event["codebook_version"] >= shown_from
        return event | {"codebook_version": self.common or None, "votes_shown": event["votes_shown"] or was_example}

    def save(self) -> None:
        """Call it once the labels and verdicts are in."""
        study, carried, name = self._study, self._other.carried, self._other.contents.name
        before, theirs = self._ours[-1], self._theirs[-1]
        if self._new and study.codebook.version != before.version:
            raise ReviewError(f"{study.path}: its codebook changed during the merge, so nothing was taken. Try again.")
        created = {book.version: at for book, at in self._other.contents.codebooks if not self.diverged}
        for book in self._new:
            codebooks.store(study, book, created.get(book.version))
        lost = understood(before) - understood(self.latest)
        if lost and (used := lost & {*codebooks.used_by_labels(study), *codebooks.used_by_verdicts(study)}):
            raise ReviewError(
                f"{name} has a later codebook, which lacks {min(used, key=str)} that this study uses. Put it "
                "back in that copy's codebook with `biosec-review codebook --set FILE --db COPY`, and try again."
            )
        if self._new:
            gained = len({each.case for each in self.latest.examples} - {None, *(e.case for e in before.examples)})
            examples = f", with {count(gained, 'new example')}" if gained else ""
            carried.taken.append(f"The codebook is now at version {self.latest.version}{examples}.")
        if self.diverged and _rules(theirs) not in map(_rules, [*self._ours, self.latest]):
            carried.diverged = True
            carried.left.append(f"Both copies changed the codebook after version {self.common}. The study's stands.")


def _rules(book: Codebook) -> Codebook:
    """All but its number and the examples that were made from cases."""
    return replace(book, version=0, examples=tuple(each for each in book.examples if not each.case))


def _renamed(book: Codebook, other: OtherCopy) -> Codebook:
    """With the names that its examples' cases have here."""
    cases = {each.case for each in book.examples if each.case}
    if other.is_related or not cases:
        return book
    names = {case_name(theirs): case_name(ours) for theirs, ours in other.our_ids.items() if case_name(theirs) in cases}
    examples = tuple(each._replace(case=each.case and names.get(each.case, each.case)) for each in book.examples)
    return replace(book, examples=examples)
