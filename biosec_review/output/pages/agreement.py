"""The agreement report as blocks: what matters first, then the detail."""

from collections.abc import Iterator, Sequence

from biosec_review.metrics.agreement.results import Agreement, JudgeAgainstPeople, Panel
from biosec_review.metrics.raters.rater_quality import doubted
from biosec_review.output.model import Block, Heading, Paragraph, number
from biosec_review.output.pages import agreement_tables as tables
from biosec_review.output.pages.agreement_words import (
    DOUBTFUL,
    NO_REFERENCE,
    basis_sentence,
    confused_sentence,
    interval_sentence,
    reference_sentence,
    shares_sentence,
    summary,
)
from biosec_review.output.pages.raters import each_rater, rater_table
from biosec_review.output.views.json.agreement import agreement_json
from biosec_review.text import count

__all__ = ["agreement_blocks", "agreement_json"]


def agreement_blocks(result: Agreement, *, brief: bool = False, full: bool = False) -> list[Block]:
    """By default one screen. `brief` is the head of the whole, and `full` is the whole."""
    if not (brief or full):
        return _one_screen(result)
    blocks: list[Block] = [Heading("Agreement"), *tables.overview(result), *map(Paragraph, summary(result))]
    if brief:
        return blocks
    blocks += _judges(result)
    if result.raters.classes.n_units:
        blocks += [Heading("Among people", 2), *_panel(result.raters, result)]
    blocks += each_rater(result.by_rater)
    blocks.append(Heading("Judges against people", 2))
    if result.judges_vs_people:
        blocks.append(Paragraph(reference_sentence(result)))
        blocks += _comparisons(result.judges_vs_people, result)
    else:
        left_out = result.reference.n_disputed or result.reference.n_votes_showing
        blocks.append(Paragraph(NO_REFERENCE + (f" {reference_sentence(result)}" if left_out else "")))
    blocks += _votes_showing(result)
    return [*blocks, Paragraph(f"Refusal is {result.refusal}. {interval_sentence(result)}")]


def _one_screen(result: Agreement) -> list[Block]:
    blocks: list[Block] = [
        *map(Paragraph, summary(result)),
        *tables.overview(result, shares=False),
        *tables.other_scales(result),
        *tables.accuracies(result.judges_vs_people),
    ]
    reference = result.reference
    if reference.n_blind or reference.n_disputed or reference.n_votes_showing:
        blocks.append(Paragraph(reference_sentence(result)))
    blocks += rater_table(result.by_rater)
    return [*blocks, Paragraph(f"Next: {_next_step(result)} `agreement --full` shows the rest.")]


def _next_step(result: Agreement) -> str:
    if doubted(result.by_rater):
        return "Look into the work marked (!)."
    if result.reference.n_disputed:
        return "Settle the disputed cases with `adjudicate`."
    if not result.raters.classes.n_units:
        return "Have two people label the same cases, with `review --rater NAME`."
    if result.raters.basis.from_disagreements and "plan" not in result.raters.basis.queues:
        return "Measure agreement on a random sample too, with `plan --budget N --raters A,B`."
    if result.raters.classes.reading in DOUBTFUL:
        return "Talk over the classes that people confuse most, then label more."
    return "Run `report`."


def _judges(result: Agreement) -> Iterator[Block]:
    only = result.council_only
    if result.judges.classes.members:
        yield Heading("Among judges", 2)
        yield from _panel(result.judges, result)
        if result.n_failed_verdicts:
            yield Paragraph(f"Left out: {count(result.n_failed_verdicts, 'failed verdict')}.")
    if only:
        yield Heading("Among judges, from the council's results alone", 2)
        text = [basis_sentence(only.basis, result), shares_sentence(only.group.shares, "The council's classes")]
        if result.judges.classes.members:
            text += only.group.notes
        if only.n_any_failed and only.without_failures is not None:
            text.append(
                f"Without the {count(only.n_any_failed, 'case')} where a verdict failed, raw agreement is "
                f"{number(only.without_failures)}."
            )
        yield Paragraph(" ".join(text))
        for by in ("tier", "model"):
            yield tables.raw_parts(only.group, by)


def _basis(panel: Panel, result: Agreement) -> Paragraph:
    return Paragraph(f"{basis_sentence(panel.basis, result)} {shares_sentence(panel.classes.shares, 'Ratings')}")


def _panel(panel: Panel, result: Agreement) -> Iterator[Block]:
    yield _basis(panel, result)
    yield tables.scales(panel)
    yield tables.pairs(panel)
    for name, group in panel.scales.items():
        if group.confusion:
            if name not in ("classes", "refusal"):
                yield Paragraph(f"{tables.scale_title(name)}. {confused_sentence(group)}")
            yield from tables.confusion(group.confusion)
            yield from tables.parts(group, name)


def _comparisons(comparisons: Sequence[JudgeAgainstPeople], result: Agreement) -> Iterator[Block]:
    yield tables.comparisons(comparisons)
    for comparison in comparisons:
        panel, confusion = comparison.panel, comparison.panel.classes.confusion
        if confusion is None:
            continue
        yield Heading(f"Against people: {tables.judge_title(comparison)}", 3)
        shares = {score.name: score.n_people / panel.basis.n_cases for score in confusion.scores if score.n_people}
        text = [basis_sentence(panel.basis, result), shares_sentence(shares, "People's classes")]
        yield Paragraph(" ".join([*text, confused_sentence(panel.classes)]))
        yield tables.scales(panel)
        for name, group in panel.scales.items():
            if group.confusion:
                yield from tables.confusion(group.confusion)
                yield from tables.parts(group, name, against_people=True)


def _votes_showing(result: Agreement) -> Iterator[Block]:
    panel, comparisons = result.raters_votes_showing, result.judges_vs_people_votes_showing
    if not (comparisons or (panel and panel.classes.n_units)):
        return
    yield Heading("Labels made with the votes showing", 2)
    yield Paragraph("Seeing the votes can pull a rater towards them, so these figures stand apart from those above.")
    if panel and panel.classes.n_units:
        yield Paragraph("Among people, on the cases where at least one of them saw the votes:")
        yield from _panel(panel, result)
    if comparisons:
        yield Paragraph("Judges against people, on the cases that have no blind label:")
        yield from _comparisons(comparisons, result)
