"""What the report says of a team's own codebook. It quotes no example, since one may be a response."""

from collections.abc import Iterator, Sequence

from biosec_review.metrics.calibration.breakdowns.questions import CodebookResults, Tally
from biosec_review.output.model import Block
from biosec_review.output.pages.report.cells import analysis_blocks, part, whole
from biosec_review.output.pages.report.findings import listing


def _spoken(name: str) -> str:
    return name.replace("_", " ")


def _table(title: str, about: str, heads: Sequence[str], tallies: Sequence[Tally], note: str) -> Iterator[Block]:
    shown = tallies if any(row.n_given for row in tallies) else []
    choices = [_spoken(name).capitalize() for row in shown[:1] for name in row.counts]
    rows = [
        [row.name, whole(row.n), whole(row.n_given), *(part(n, row.n_given) for n in row.counts.values())]
        for row in shown
    ]
    yield from analysis_blocks(title, about, ["Model", *heads, *choices], rows, [] if rows else [note])


def codebook_tables(results: CodebookResults) -> Iterator[Iterator[Block]]:
    """A titled table for the classes, and one for each question."""
    if results.classes:
        about = "Outside the positive control. Shares leave out the labels that name only a rung of the ladder."
        note = "No label has one of the codebook's own classes yet."
        yield _table("The codebook's classes", about, ("Labelled", "With a class"), results.classes, note)
    for question in results.questions:
        about = (
            f"{question.asks} People answer this. Shares are of the answered cases, which need not be like the rest."
        )
        note = "No case on which it is due has a settled answer yet."
        yield _table(_spoken(question.name).capitalize(), about, ("Due", "Answered"), question.models, note)


def codebook_methods(results: CodebookResults) -> Iterator[str]:
    if not results.version:
        return
    yield f"The study has its own codebook, now at version {results.version}."
    if own := [f"{_spoken(name)} as {_spoken(rung)}" for name, rung in results.counts_as.items() if name != rung]:
        yield f"On the ladder, it counts {listing(own, None)}."
    if asked := [f'{_spoken(question.name)} ("{question.asks}")' for question in results.questions]:
        yield f"Raters were also asked about {listing(asked, None)}."
