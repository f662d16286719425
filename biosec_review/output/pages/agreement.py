"""What `agreement` says: what matters first, then the detail."""

from biosec_review.metrics.agreement.results import Agreement
from biosec_review.metrics.raters.rater_quality import doubted
from biosec_review.output.model import AppAction, Block, Finding, Section
from biosec_review.output.pages import agreement_tables as tables
from biosec_review.output.pages.agreement_words import (
    DOUBTFUL,
    NO_REFERENCE,
    interval_sentence,
    reference_sentence,
    summary,
)
from biosec_review.output.pages.raters import each_rater, rater_table
from biosec_review.text import count


def agreement_blocks(result: Agreement, *, full: bool = False) -> list[Block]:
    """The answer comes first, then the figures, then what to do."""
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
            Finding("", f"Next: {next_step(result)} `agreement --full` shows the rest."),
        ]
    scales = tables.rated_scales(result)
    blocks = [
        *summary(result),
        tables.overview(result),
        "" if result.judges_vs_people else NO_REFERENCE,
        f"Refusal is {result.refusal}. {interval_sentence(result)}",
        *tables.coefficients(result),
        tables.pairs(result),
        each_rater(result.by_rater),
        tables.breakdowns(result, scales, {}, each_judge=True),
        tables.confusions(result, scales),
    ]
    return [Section("Agreement", blocks)]


def next_step(result: Agreement) -> Finding:
    def step(command: str, action: str, words: str) -> Finding:
        return Finding("", command, action=AppAction(action, words=words))

    if doubted(result.by_rater):
        return Finding("Look into the work marked (!).")
    if disputed := result.reference.n_disputed:
        words = f"Adjudicate the {count(disputed, 'case')} on which people differ."
        return step("Settle the disputed cases with `adjudicate`.", "adjudicate", words)
    if not result.raters.classes.n_units:
        command = "Have two people label the same cases, with `review --rater NAME`."
        return step(command, "packet", "Write a packet, so that two people label some of the same cases.")
    if result.raters.basis.from_disagreements and "plan" not in result.raters.basis.queues:
        command = "Measure agreement on a random sample too, with `plan --budget N --raters A,B`."
        return step(command, "audit", "Draw an audit, to measure agreement on a random sample too.")
    if result.raters.classes.reading in DOUBTFUL:
        return Finding("Talk over the classes that people confuse most, then label more.")
    return step("Run `report`.", "results", "See the results.")
