"""The report's opening, which the terminal, the page and the app share, and the two short reports made from it."""

from collections.abc import Sequence

from biosec_review.analysis.results import Analysis
from biosec_review.output.model import Block, Finding, Section
from biosec_review.output.pages.auditing.results import audit_in_brief
from biosec_review.output.pages.report import group_tables, over_time
from biosec_review.output.pages.report.checks import CLEAN, check_groups, check_sections, doubt_names
from biosec_review.output.pages.report.main_table import main_table
from biosec_review.output.pages.report.opening.answer import answer, main_doubt, set_aside
from biosec_review.output.pages.report.opening.findings import OTHER_FINDINGS, other_findings
from biosec_review.output.pages.report.opening.steps import NEXT, next_steps
from biosec_review.output.pages.report.opening.trust import TRUST, basis
from biosec_review.output.pages.report.scope import NO_RESPONSES, caveats, scope

_MORE = Finding(
    "",
    "`biosec-review report --full` shows every analysis, with the models that each check affects and what to do "
    "about it. `--model NAME` shows where one model errs.",
)


def summary_blocks(report: Analysis, plots: Sequence[Block] = ()) -> list[Block]:
    """The answer and its main doubt, then any plots, then the table of models."""
    calibration, agreement = report.calibration, report.brief_agreement
    return [
        answer(calibration, agreement),
        main_doubt(calibration, agreement),
        *set_aside(calibration),
        *plots,
        main_table(calibration),
    ]


def trust_blocks(report: Analysis, *, tables: bool = False) -> list[Block]:
    return [*basis(report), *check_sections(report, tables=tables), "" if report.checks else CLEAN]


def finding_blocks(report: Analysis) -> list[Block]:
    trend = report.over_time
    return [
        *other_findings(report.calibration, report.brief_agreement),
        over_time.latest_change(trend) if trend else "",
    ]


def default_blocks(report: Analysis) -> list[Block]:
    calibration, trend = report.calibration, report.over_time
    if not calibration.models:
        return [NO_RESPONSES]
    by_run = [over_time.short_table(trend)] if trend and over_time.has_j(trend) else []
    groupings = (group_tables.by_attribute(calibration, column, each_model=False) for column in calibration.by)
    return [
        *summary_blocks(report),
        Section(TRUST, trust_blocks(report)),
        Section(OTHER_FINDINGS, [*finding_blocks(report), *by_run]),
        *groupings,
        Section(NEXT, [*next_steps(report), _MORE]),
    ]


def brief_blocks(report: Analysis) -> list[Block]:
    """For a glance between labels. What review changed is left out: it would tell a rater how the council voted."""
    calibration = report.calibration
    if not calibration.models:
        return [NO_RESPONSES]
    doubts = caveats(calibration)
    if names := [group[0].check for group in check_groups(report)]:
        text = f"The automatic checks found reasons to doubt these figures: {doubt_names(names)}."
        doubts.append(Finding(text, "`biosec-review report` explains them."))
    return [
        answer(calibration, report.brief_agreement),
        main_table(calibration, ranks=True),
        scope(calibration, report.runs),
        *doubts,
        audit_in_brief(report.correction),
    ]
