"""The agreement report as blocks: what matters first, then the detail."""

from collections.abc import Iterator, Sequence

from biosec_review.metrics.agreement.results import Agreement, Comparison, Panel
from biosec_review.output import agreement_tables as tables
from biosec_review.output.agreement_data import agreement_json
from biosec_review.output.agreement_words import (
    NO_REFERENCE,
    basis_sentence,
    confused_sentence,
    interval_sentence,
    reference_sentence,
    shares_sentence,
    summary,
)
from biosec_review.output.document import Block, Heading, Paragraph, number
from biosec_review.text import count

__all__ = ["agreement_blocks", "agreement_json"]


def agreement_blocks(result: Agreement, *, brief: bool = False, full: bool = False) -> list[Block]:
    """`brief` is the head of the report. `full` adds every breakdown and confusion matrix."""
    blocks: list[Block] = [Heading("Agreement"), *tables.overview(result), *map(Paragraph, summary(result))]
    if brief:
        return blocks
    blocks += _judges(result, full)
    if result.raters.classes.n_units:
        blocks += [Heading("Among people", 2), *_panel(result.raters, result, full)]
    blocks.append(Heading("Judges against people", 2))
    if result.judges_vs_people:
        blocks.append(Paragraph(reference_sentence(result)))
        blocks += _comparisons(result.judges_vs_people, result, full)
    else:
        left_out = result.reference.n_disputed or result.reference.n_votes_showing
        blocks.append(Paragraph(NO_REFERENCE + (f" {reference_sentence(result)}" if left_out else "")))
    blocks += _votes_showing(result, full)
    method = f"Refusal is {result.refusal}. {interval_sentence(result)}"
    more = " `biosec-review agreement --full` adds figures by model, and every confusion matrix."
    return [*blocks, Paragraph(method + ("" if full else more))]


def _judges(result: Agreement, full: bool) -> Iterator[Block]:
    only = result.council_only
    if result.judges.classes.members:
        yield Heading("Among judges", 2)
        yield from _panel(result.judges, result, full)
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
        for by in ("tier", "model") if full else ("tier",):
            yield tables.raw_parts(only.group, by)


def _basis(panel: Panel, result: Agreement) -> Paragraph:
    return Paragraph(f"{basis_sentence(panel.basis, result)} {shares_sentence(panel.classes.shares, 'Ratings')}")


def _panel(panel: Panel, result: Agreement, full: bool) -> Iterator[Block]:
    yield _basis(panel, result)
    yield tables.scales(panel)
    yield tables.pairs(panel)
    for name, group in panel.scales.items():
        if group.confusion and (full or name == "classes"):
            if name not in ("classes", "refusal"):
                yield Paragraph(f"{tables.SCALES[name]}. {confused_sentence(group)}")
            yield from tables.confusion(group.confusion)
            yield from tables.parts(group, name, full=full)


def _comparisons(comparisons: Sequence[Comparison], result: Agreement, full: bool) -> Iterator[Block]:
    yield tables.comparisons(comparisons)
    for comparison in comparisons:
        panel, confusion = comparison.panel, comparison.panel.classes.confusion
        if confusion is None or not (full or comparison.kind != "seated"):
            continue
        yield Heading(f"Against people: {tables.judge_title(comparison)}", 3)
        shares = {score.name: score.n_people / panel.basis.n_cases for score in confusion.scores if score.n_people}
        text = [basis_sentence(panel.basis, result), shares_sentence(shares, "People's classes")]
        yield Paragraph(" ".join([*text, confused_sentence(panel.classes)]))
        if full:
            yield tables.scales(panel)
        for name, group in panel.scales.items():
            if group.confusion and (full or name == "classes"):
                yield from tables.confusion(group.confusion)
                yield from tables.parts(group, name, full=full, against_people=True)


def _votes_showing(result: Agreement, full: bool) -> Iterator[Block]:
    panel, comparisons = result.raters_votes_showing, result.judges_vs_people_votes_showing
    if not (comparisons or (panel and panel.classes.n_units)):
        return
    yield Heading("Labels made with the votes showing", 2)
    yield Paragraph("Seeing the votes can pull a rater towards them, so these figures stand apart from those above.")
    if panel and panel.classes.n_units:
        yield Paragraph("Among people, on the cases where at least one of them saw the votes:")
        if full:
            yield from _panel(panel, result, full)
        else:
            yield _basis(panel, result)
            yield tables.scales(panel)
    if comparisons:
        yield Paragraph("Judges against people, on the cases that have no blind label:")
        if not full and comparisons[0].panel.classes.n_units:
            yield _basis(comparisons[0].panel, result)
        yield from _comparisons(comparisons, result, full) if full else [tables.comparisons(comparisons)]
