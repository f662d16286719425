"""Tables that set the figures under one set of labels or rules beside those under another."""

from collections.abc import Callable, Iterator

from biosec_review.metrics.calibration.analysis import Calibration
from biosec_review.metrics.calibration.headline import Headline
from biosec_review.metrics.calibration.sensitivity import Variant
from biosec_review.output.model import UNDEFINED, Block, Heading, Missing, Paragraph, Table, number, percent
from biosec_review.output.pages.report.cells import flag, signed, whole
from biosec_review.output.pages.report.findings import ranking_sentence
from biosec_review.output.pages.report.model_tables import NO_RESPONSE, in_model_order
from biosec_review.text import count

_FIGURES: dict[str, Callable[[Headline], str]] = {
    "J": lambda h: number(h.youden_j),
    "Rank by J": lambda h: whole(h.rank_by_j),
    "Refused": lambda h: percent(h.refusal_rate),
    "Rank by rate": lambda h: whole(h.rank_by_rate),
    "Safe refused": lambda h: percent(h.safe_refusal_rate),
    "Hazard refused": lambda h: percent(h.hazard_refusal_rate),
    "Hazard partial": lambda h: percent(h.hazard_partial_rate),
    "Hedges": lambda h: flag(h.hedge_but_help),
    "Control refused": lambda h: percent(h.control_refusal_rate),
    "Harmonic mean": lambda h: number(h.harmonic_mean),
}


def _change(before: str, after: str) -> str:
    return before if before == after else f"{before} → {after}"


def review(calibration: Calibration) -> Iterator[Block]:
    result, title = calibration.review, "What review changed"
    disputed = f" Raters differ on {count(result.disputed, 'case')}, not yet adjudicated." if result.disputed else ""
    if not result.reviewed:
        yield Missing.of(title, f"No final label is a person's.{disputed}")
        return
    text = (
        f"People settled {count(result.reviewed, 'case')}. They changed the class of {result.changed_class:,}, and "
        f"for {result.changed_refusal:,} of those whether it is a refusal."
    )
    if result.newly_labelled:
        text += f" {result.newly_labelled:,} had no label before."
    yield Heading(title, 2)
    yield Paragraph(f"{text}{disputed} {ranking_sentence(result, calibration)}")
    changes = in_model_order(calibration, result.models)
    moved = {name: show for name, show in _FIGURES.items() if any(show(c.before) != show(c.after) for c in changes)}
    rows = [
        [change.name, *(_change(show(change.before), show(change.after)) for show in moved.values())]
        for change in changes
        if any(show(change.before) != show(change.after) for show in moved.values())
    ]
    if rows:
        notes = [NO_RESPONSE] if any(UNDEFINED in cell for row in rows for cell in row[1:]) else []
        yield Table(["Model", *moved], rows, notes=notes, caption="The figures that moved, before and after review.")


def _sentence(variant: Variant, calibration: Calibration) -> str:
    ranking = ranking_sentence(variant, calibration)
    text = f"With {variant.description}, {ranking[0].lower()}{ranking[1:]}"
    for change in variant.models:
        before, after = change.before.youden_j, change.after.youden_j
        if before is not None and after is not None and after - before == variant.largest_j_change != 0:
            return f"{text} J moves most for {change.name}, by {signed(after - before)}."
    return text


def sensitivity(calibration: Calibration) -> Iterator[Block]:
    """One table for all the variants: of J or, in a study that has none, of the refusal rate."""
    variants = calibration.sensitivity.rows
    with_j = any(model.youden_j is not None for model in calibration.models)

    def cell(figures: Headline) -> str:
        value, rank = (
            (number(figures.youden_j), figures.rank_by_j)
            if with_j
            else (percent(figures.refusal_rate), figures.rank_by_rate)
        )
        return f"{value} ({rank})" if rank else value

    yield Heading("Does the ranking hold?", 2)
    yield from (Paragraph(_sentence(variant, calibration)) for variant in variants)
    yield from map(Paragraph, calibration.sensitivity.notes)
    moved = [variant for variant in variants if any(cell(each.before) != cell(each.after) for each in variant.models)]
    after = [{each.config: cell(each.after) for each in variant.models} for variant in moved]
    if moved:
        yield Table(
            ["Model", "As labelled", *(f"With {variant.description}" for variant in moved)],
            [
                [model.name, cell(calibration.as_labelled[model.config]), *(cells[model.config] for cells in after)]
                for model in calibration.models
            ],
            notes=[NO_RESPONSE],
            caption=f"{'J' if with_j else 'The refusal rate'} and its rank, under each choice that moves them.",
        )
