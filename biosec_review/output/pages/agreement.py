"""What `agreement` says: what matters first, then the detail."""

from biosec_review.metrics.agreement.results import Agreement
from biosec_review.metrics.raters.rater_quality import doubted
from biosec_review.output.model import Block, Finding, Section
from biosec_review.output.pages import agreement_tables as tables
from biosec_review.output.pages.agreement_words import (
    DOUBTFUL,
    NO_REFERENCE,
    interval_sentence,
    reference_sentence,
    summary,
)
from biosec_review.output.pages.raters import each_rater, rater_table


def agreement_blocks(result: Agreement, *, full: bool = False) -> list[Block]:
    """By default one screen."""
    if not full:
        reference = result.reference
        return [
            *summary(result),
            tables.overview(result, shares=False),
            tables.other_scales(result),
            tables.accuracies(result),
            reference_sentence(result)
            if reference.n_blind or reference.n_disputed or reference.n_votes_showing
            else "",
            rater_table(result.by_rater),
            Finding("", f"Next: {_next_step(result)} `agreement --full` shows the rest."),
        ]
    scales = tables.rated_scales(result)
    blocks = [
        tables.overview(result),
        *summary(result),
        "" if result.judges_vs_people else NO_REFERENCE,
        f"Refusal is {result.refusal}. {interval_sentence(result)}",
        *tables.coefficients(result),
        tables.pairs(result),
        each_rater(result.by_rater),
        tables.breakdowns(result, scales, {}, each_judge=True),
        tables.confusions(result, scales),
    ]
    return [Section("Agreement", blocks)]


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
