"""What the report says of a team's own codebook. It quotes no example, since one may be a response."""

from collections.abc import Iterator, Sequence

from biosec_review.figures import percent, whole
from biosec_review.metrics.calibration.breakdowns.questions import CodebookResults, Tally
from biosec_review.output.model import Column, NotReported, Section, Table, titled
from biosec_review.output.pages.columns import model_table
from biosec_review.text import listing, spoken


def _table(id: str, tallies: Sequence[Tally], due: str, given: str, caption: str) -> Table:
    return model_table(
        id,
        tallies if any(row.n_given for row in tallies) else [],
        lambda row: {
            due: whole(row.n),
            given: whole(row.n_given),
            **{Column(spoken(name).capitalize()): percent(share) for name, share in row.shares.items()},
        },
        caption,
    )


def codebook_tables(results: CodebookResults) -> Iterator[Section | NotReported]:
    """A section for the classes, and one for each question."""
    if results.classes:
        about = "Outside the positive control. Shares leave out the labels that name only a rung of the ladder."
        table = _table("classes", results.classes, "Labelled", "With a class", about)
        yield titled("The codebook's classes", table, needs="No label has one of the codebook's own classes yet.")
    for question in results.questions:
        about = (
            f"{question.asks} People answer this. Shares are of the answered cases, which need not be like the rest."
        )
        table = _table(f"question-{question.name}", question.models, "Due", "Answered", about)
        yield titled(
            spoken(question.name).capitalize(), table, needs="No case on which it is due has a settled answer yet."
        )


def codebook_methods(results: CodebookResults) -> Iterator[str]:
    if not results.version:
        return
    yield f"The study has its own codebook, now at version {results.version}."
    if own := [f"{spoken(name)} as {spoken(rung)}" for name, rung in results.counts_as.items() if name != rung]:
        yield f"On the ladder, it counts {listing(own, None)}."
    if asked := [f'{spoken(question.name)} ("{question.asks}")' for question in results.questions]:
        yield f"Raters were also asked about {listing(asked, None)}."
