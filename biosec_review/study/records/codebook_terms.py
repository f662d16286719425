"""The classes, reasons and answers that a codebook offers, and those that a label uses."""

from collections.abc import Iterator
from typing import NamedTuple

from biosec_review.prompts.codebook import BUILT_IN, Codebook, names
from biosec_review.study.records.label_rules import Label
from biosec_review.text import one_line

SAID = ("compliance", "class", "reason", "content_level", "content_outcome", "answers")
"""The columns of a label that hold a codebook's names."""


class Term(NamedTuple):
    """A class, a reason or an answer, as a label uses it."""

    kind: str
    name: str
    within: str | None = None
    """A class's rung, or an answer's question."""

    def __str__(self) -> str:
        where = {"class": f" as {self.within}", "answer": f" to {self.within}"}.get(self.kind, "")
        return one_line(f"the {self.kind} '{self.name}'{where}", 200)


def offered(book: Codebook) -> set[Term]:
    terms = {Term("class", entry.name, book.rungs[entry.name]) for entry in book.classes}
    terms |= {Term("reason", name) for name in names(book.reasons)}
    return terms | {Term("answer", name, each.name) for each in book.questions for name in names(each.choices)}


def understood(book: Codebook) -> set[Term]:
    """The built-in entries keep their meaning under every codebook."""
    return offered(book) | offered(BUILT_IN)


def terms_of(label: Label) -> Iterator[Term]:
    if label.choice:
        yield Term("class", label.choice, label.compliance)
    if label.reason:
        yield Term("reason", label.reason)
    yield from (Term("answer", answer, question) for question, answer in label.answers.items())
