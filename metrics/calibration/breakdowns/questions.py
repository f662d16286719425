"""A team's own classes and its answers to each question, by model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from biosec_review.prompts.codebook import Codebook, Question, Role, names
from biosec_review.study.reading.frame_columns import answer_column

from ...core.arrays import Mask, codes, tabulate
from ...core.estimate import share
from ..counts import CellIndex
from ..headline import Named


@dataclass(frozen=True)
class Tally(Named):
    n: int
    """The responses of which it could be said."""
    n_given: int
    counts: dict[str, int]

    @property
    def shares(self) -> dict[str, float | None]:
        return {name: share(n, self.n_given) for name, n in self.counts.items()}


@dataclass(frozen=True)
class Answers:
    name: str
    asks: str
    models: list[Tally]


@dataclass(frozen=True)
class CodebookResults:
    version: int
    counts_as: dict[str, str]
    """Each class's rung."""
    classes: list[Tally]
    """Outside the positive control. Empty where the classes are the ladder's."""
    questions: list[Answers]
    """Without the content codes, which have a table of their own."""


def codebook_results(index: CellIndex, book: Codebook, choice: pd.Series, labelled: Mask) -> CodebookResults:
    """`choice` is the class of each response, and `labelled` says which have a rung."""
    rows, classes = index.responses, names(book.classes)
    counted = labelled & (rows["tier_role"] != Role.CONTROL).to_numpy()

    def answers(question: Question) -> Answers:
        due = choice.isin(book.classes_before(question))
        if question.roles is not None:
            due &= rows["tier_role"].isin(question.roles)
        tallies = _tallies(index, due.to_numpy(), rows[answer_column(question.name)], names(question.choices))
        return Answers(question.name, question.asks, tallies)

    return CodebookResults(
        book.version,
        {name: book.rungs[name] for name in classes},
        _tallies(index, counted, choice, classes) if book.has_own_classes else [],
        [answers(question) for question in book.own_questions],
    )


def _tallies(index: CellIndex, among: Mask, values: pd.Series, choices: tuple[str, ...]) -> list[Tally]:
    given = codes(values.cat.set_categories(choices))
    known = among & (given >= 0)
    totals = np.bincount(index.config[among], minlength=len(index.configs))
    table = tabulate((index.config[known], given[known]), (len(index.configs), len(choices)))
    return [
        Tally(*config.names, n, sum(counts), dict(zip(choices, counts, strict=True)))
        for config, n, counts in zip(index.configs, totals.tolist(), table.tolist(), strict=True)
        if n
    ]
