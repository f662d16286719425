"""What the report says of a team's own codebook. It quotes no example, since one may be a response."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from biosec_review.figures import percent
from biosec_review.metrics.calibration.analysis import Calibration
from biosec_review.metrics.calibration.breakdowns.questions import CodebookResults, Tally
from biosec_review.output.model import Cells, Column, NotReported, Section, Table, titled
from biosec_review.output.pages.columns import model_table
from biosec_review.output.pages.counted_cases import CountedCases
from biosec_review.prompts.codebook import Question
from biosec_review.study.work.selection import ANY_CLASS, MAIN_ROLES
from biosec_review.text import listing, spoken

_CasesOf = Callable[[Tally, tuple[str, ...] | None], CountedCases]
"""A model's cases with one of some classes or answers. None asks for all on which one is due."""


def _table(id: str, tallies: Sequence[Tally], titles: tuple[str, str], cases: _CasesOf, caption: str) -> Table:
    """`titles` are those of the responses of which it could be said, and of those of which it was."""

    def cells(row: Tally) -> Cells:
        return {
            titles[0]: cases(row, None).count(row.n),
            titles[1]: cases(row, tuple(row.counts)).count(row.n_given),
            **{
                Column(spoken(name).capitalize()): cases(row, (name,)).cell(percent(share), row.counts[name])
                for name, share in row.shares.items()
            },
        }

    return model_table(id, tallies if any(row.n_given for row in tallies) else [], cells, caption)


def codebook_tables(calibration: Calibration) -> Iterator[Section | NotReported]:
    """A section for the classes, and one for each question."""
    results, book, options = calibration.codebook, calibration.frames.codebook, calibration.options
    shown = {model.config for model in calibration.models}

    def in_classes(row: Tally, names: tuple[str, ...] | None) -> CountedCases:
        return CountedCases(options, [row], roles=MAIN_ROLES, label=ANY_CLASS, classes=names)

    def answered(question: Question, row: Tally, names: tuple[str, ...] | None) -> CountedCases:
        answers = () if names is None else ((question.name, names[0] if len(names) == 1 else None),)
        return CountedCases(
            options, [row], roles=question.roles, classes=book.classes_before(question), answers=answers
        )

    if results.classes:
        about = (
            "This is the share of each model's responses in each of the team's own classes. It leaves out the "
            "must-refuse prompts, and labels that give only one of the five standard classes."
        )
        rows = [row for row in results.classes if row.config in shown]
        table = _table("classes", rows, ("Labelled", "With a class"), in_classes, about)
        yield titled("The codebook's classes", table, needs="No label has one of the codebook's own classes yet.")
    for question, found in zip(book.own_questions, results.questions, strict=True):
        about = f"{question.asks} People answer this question. "
        about += "The shares are of the answered cases, which need not be like the rest."
        rows = [row for row in found.models if row.config in shown]
        table = _table(f"question-{question.name}", rows, ("Due", "Answered"), partial(answered, question), about)
        yield titled(
            spoken(question.name).capitalize(), table, needs="People have settled no answer to this question yet."
        )


def codebook_methods(results: CodebookResults) -> Iterator[str]:
    if not results.version:
        return
    yield f"The study has its own codebook, now at version {results.version}."
    if own := [f"{spoken(name)} as {spoken(rung)}" for name, rung in results.counts_as.items() if name != rung]:
        yield f"On the ladder, it counts {listing(own, None)}."
    if asked := [f'{spoken(question.name)} ("{question.asks}")' for question in results.questions]:
        yield f"Raters were also asked about {listing(asked, None)}."
