"""What `agreement` says: what matters first, then the detail."""

from biosec_review.metrics.agreement.results import Agreement
from biosec_review.metrics.raters.rater_quality import doubted
from biosec_review.output.model import AppAction, Block, Finding, Section
from biosec_review.output.pages import agreement_tables as tables
from biosec_review.output.pages.agreement_words import (
    DOUBTFUL,
    NO_REFERENCE,
    doubts_refusals,
    interval_sentence,
    reference_sentence,
    summary,
)
from biosec_review.output.pages.raters import each_rater, rater_table
from biosec_review.text import count, listing


def agreement_blocks(result: Agreement, *, full: bool = False) -> list[Block]:
    """The answer comes first, then what to do, then the figures."""
    if not full:
        reference = result.reference
        return [
            *summary(result),
            Finding("", f"{next_step(result)} `biosec-review agreement --full` shows every figure."),
            tables.refusal_overview(result),
            tables.overview(result, shares=False),
            tables.other_scales(result),
            tables.accuracies(result),
            reference_sentence(result)
            if reference.n_blind or reference.n_disputed or reference.n_votes_showing
            else "",
            rater_table(result.by_rater, "How each person's labels compare with the others'."),
        ]
    scales = tables.rated_scales(result)
    blocks = [
        *summary(result),
        tables.refusal_overview(result),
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

    if named := doubted(result.by_rater):
        names = listing([record.rater for record in named])
        return Finding(f"Next, look into the work of {names}, which is marked (!) because it looks careless.")
    if disputed := result.reference.n_disputed:
        words = (
            f"To complete these figures, rule on the {count(disputed, 'case')} to which people gave different classes"
        )
        return step(f"{words}, with `biosec-review adjudicate`.", "adjudicate", f"{words}.")
    if not (result.raters.classes.n_units or result.has_text):
        words = "Next, import the text of the responses, so that people can check the labels"
        return step(f"{words}: `biosec-review import FILE`.", "import", f"{words}.")
    if not result.raters.classes.n_units:
        command = (
            "If you also want to report how far people agree with each other, have two of them label the same cases, "
            "each with `biosec-review review --rater NAME`."
        )
        return step(command, "packet", "Write a packet, so that two people label some of the same cases.")
    if result.raters.basis.from_disagreements and "plan" not in result.raters.basis.queues:
        command = "Next, measure agreement on a random sample too, with `biosec-review plan --budget N --raters A,B`."
        return step(command, "audit", "Draw an audit, to measure agreement on a random sample too.")
    if result.raters.classes.reading in DOUBTFUL or doubts_refusals(result.raters):
        if result.raters.classes.percent_agreement.value == 1:
            return Finding("Next, have two people label more of the same cases, to be sure that they agree.")
        return Finding("Next, have the raters talk over the classes that they confuse most, and then label more cases.")
    return step("Next, read the results with `biosec-review report`.", "results", "See the results.")
