"""The checks that found something, each with the cases that raised it and the step that mends it."""

from collections.abc import Iterator

from biosec_review.analysis.results import Analysis
from biosec_review.figures import Cell, number, percent, whole
from biosec_review.metrics.calibration.analysis import ReportOptions
from biosec_review.metrics.checks.result import Check
from biosec_review.metrics.checks.thresholds import TITLES
from biosec_review.output.model import AppAction, Block, Cells, Finding, Table, tabulate
from biosec_review.output.pages.counted_cases import CountedCases, linked_finding
from biosec_review.output.pages.report.findings import COLLECT, JUDGE, SETTLE, unit
from biosec_review.study.work.queues import Scope
from biosec_review.text import count

CLEAN = (
    "The checks found nothing. They look, where the study has the data, for cut-off answers, slow filter blocks, "
    "ties in the council, unequal review, stale judgements, missing data, stop reasons that are not understood, "
    "careless rating and figures that an audit contradicts."
)
_COUNTED = {
    "cut_off": ("Cut off", "Of its answers", "however those answers would have ended"),
    "slow_blocks": ("Slow blocks", "Of its blocks", "under any labels for those blocks"),
    "ties": ("Tied labels", "Of its labels", "with ties broken the other way, or either way where votes are unknown"),
    "unequal_review": ("Not reviewed", "Of cases compared", "if review moved it as it moved a more reviewed model"),
    "stale": ("Stale cases", "Of its responses", "under any labels for those cases"),
    "missing": ("Missing", "Of those planned", "under any labels for the missing responses"),
    "not_understood": ("Not understood", "Of its responses", "under any labels for those calls"),
    "audit": ("Audited", "Of its labels", "by the audit, whose interval leaves out the judges' figure"),
    "rater": ("Cases", "Of those reviewed", "without those raters' labels"),
}
"""For each check's table: what is counted, what that is a share of, and what "otherwise" means."""
_MENDED_BY = {
    "cut_off": AppAction("collect", words="Collect the answers again, with a higher token limit."),
    "slow_blocks": AppAction("collect", words="Collect a few again, with a higher token limit."),
    "ties": SETTLE,
    "not_understood": AppAction("settings", words="Say what the stop reason means."),
    "audit": AppAction("agreement", words="See where the judges go wrong."),
    "rater": AppAction("agreement", words="Look at the raters' work, and set it aside if need be."),
}


def check_groups(report: Analysis) -> list[list[Check]]:
    """A check's models are one entry, with the gravest first."""
    groups: dict[str, list[Check]] = {}
    for check in report.checks:
        groups.setdefault(check.check, []).append(check)
    return list(groups.values())


def check_blocks(report: Analysis) -> Iterator[Block]:
    """Each check that found something, gravest first, with all its models."""
    for group in check_groups(report):
        yield check_finding(report.options, group[0], check_entry(group, unit(report.calibration)))
        if len(group) > 1:
            yield check_table(report.options, group)


def check_entry(group: list[Check], noun: str) -> str:
    title = TITLES[group[0].check].capitalize()
    if len(group) == 1:
        return f"{title}. {group[0].found}"
    return f"{title}, in {count(len(group), noun)}. The gravest: {group[0].found}"


def check_finding(options: ReportOptions, check: Check, text: str, next_step: str = "") -> Finding:
    return linked_finding(_leading_to(options, check, Cell(text)), next_step, _mend(check))


def _leading_to(options: ReportOptions, check: Check, cell: Cell) -> Cell:
    criteria = check.criteria or {"check": check.check}
    linked = CountedCases(options, [check.headline]).cell(cell, check.n - check.n_unasked, **criteria)
    if check.check == "audit" and linked.cases:
        return cell.of(linked.cases, check.n, f"The audited cases from {check.headline.name}")
    if check.n_unasked and linked.cases:
        never = f"{count(check.n_unasked, 'more response is', 'more responses are')} missing because of prompts"
        return cell.of(linked.cases, linked.n_cases, f"{linked.cases_title}. {never} that it was never asked.")
    return linked


def _mend(check: Check) -> AppAction:
    if check.check == "missing":
        return COLLECT if check.n_unasked or check.details["failed_calls"] else JUDGE
    if check.check == "stale":
        relabel = AppAction("label", (Scope("all", model=check.config.model),), "Label the new text.")
        return JUDGE._replace(words="Judge the new text.") if check.details["stale_verdicts"] else relabel
    if check.check == "unequal_review":
        only_split = check.criteria.get("split")
        return SETTLE if only_split else AppAction("audit", words="Audit every model alike.")
    return _MENDED_BY[check.check]


def check_table(options: ReportOptions, group: list[Check]) -> Table:
    counted, share_of, alternative = _COUNTED[group[0].check]

    def cells(check: Check) -> Cells:
        errors = CountedCases(options, [check.headline]).figure(number(check.headline.youden_j), "errors")
        return {
            "Model": _leading_to(options, check, Cell(check.headline.name)),
            counted: _leading_to(options, check, whole(check.n)),
            share_of: _leading_to(options, check, percent(check.share)),
            "J as labelled": errors,
            "J otherwise": _leading_to(options, check, number(None, check.otherwise.youden_j)),
        }

    return tabulate(
        f"check-{group[0].check}",
        group,
        cells,
        key=lambda check: check.config,
        caption=f"{TITLES[group[0].check].capitalize()}, by model. “J otherwise” is its J {alternative}.",
        why_missing="no labelled response is left to give the figure.",
    )
