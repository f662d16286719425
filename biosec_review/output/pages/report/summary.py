"""The report in one screen: its checks, what it finds, the main table, and what to do next."""

from collections.abc import Callable, Iterator, Sequence

from biosec_review.analysis.results import Analysis
from biosec_review.figures import percent
from biosec_review.metrics.checks.result import Check
from biosec_review.metrics.checks.thresholds import MENDED_FIRST, TITLES
from biosec_review.output.model import Block, Finding, Note, Section
from biosec_review.output.pages.agreement_words import reading_sentence
from biosec_review.output.pages.audit import audit_in_brief
from biosec_review.output.pages.report import group_tables, over_time
from biosec_review.output.pages.report.checks import check_entry, check_groups
from biosec_review.output.pages.report.findings import (
    caveats,
    missing_labels,
    model_findings,
    panels,
    scope,
    set_aside,
    unchecked,
    unit,
)
from biosec_review.output.pages.report.main_table import main_table
from biosec_review.output.pages.report.model_tables import order_of
from biosec_review.text import count, listing

LINES, MODELS = 50, 10
"""The screen that the default report fits, with up to this many models."""
_PUBLISH = "Write the page with `report --html FILE`."


def default_blocks(report: Analysis, height: Callable[[Sequence[Block]], int]) -> list[Block]:
    """`height` gives the lines that some blocks take. Lesser checks and findings give way until the report fits."""
    calibration, groups, trend = report.calibration, check_groups(report), report.over_time
    if not calibration.models:
        return [*caveats(calibration)]
    found = [each.text for each in (*missing_labels(calibration), *model_findings(calibration, report.brief_agreement))]
    first, *lesser = found or ["None yet."]
    opening = [*map(str, set_aside(calibration))] or (
        [] if groups else ["The checks found nothing past their thresholds."]
    )
    table = main_table(
        calibration, checks=[{check.config for check in group} for group in groups], notes=_trust(report)
    )
    last = Finding("", f"Next: {_next_step(report)} `report --full` shows the rest.")
    room = LINES + max(len(calibration.models) - MODELS, 0)
    change = over_time.latest_change(trend) if trend else ""
    for spelled_out, kept in _cuts(len(groups), len(lesser)):
        blocks: list[Block] = [
            scope(calibration, report.runs, brief=True),
            *opening,
            *_entries(groups, spelled_out, unit(calibration)),
            " ".join(["Findings.", first, *map(str, unchecked(calibration))]),
            " ".join([*lesser[:kept], *map(str, caveats(calibration, brief=True))]),
            table,
        ]
        if height([*blocks, change, last]) <= room:
            break
    if trend and over_time.has_j(trend) and height([*blocks, over_time.short_table(trend), change, last]) <= room:
        blocks.append(over_time.short_table(trend))
    groupings = (group_tables.by_attribute(calibration, column, each_model=False) for column in calibration.by)
    return [*blocks, change, *groupings, last]


def _cuts(checks: int, findings: int) -> Iterator[tuple[int, int]]:
    """How many checks to spell out and how many lesser findings to keep, from the fullest report to the barest."""
    yield checks, findings
    while checks or findings:
        if checks > findings:
            checks -= 1
        else:
            findings -= 1
        yield checks, findings


def brief_blocks(report: Analysis) -> list[Block]:
    """For a glance between labels. What review changed is left out: it would tell a rater how the council voted."""
    calibration, doubts = report.calibration, caveats(report.calibration)
    if names := [TITLES[group[0].check] for group in check_groups(report)]:
        doubts.append(Finding(f"The checks found {listing(names, None)}.", "See `biosec-review report`."))
    if not calibration.models:
        return [*doubts]
    audit = audit_in_brief(report.correction)
    models = Section(order_of(calibration), [main_table(calibration, ranks=True), *doubts])
    figures: list[Block] = [scope(calibration, report.runs), models]
    return [*missing_labels(calibration), *([audit, *figures] if report.has_audit else [*figures, audit])]


def _entries(groups: list[list[Check]], spelled_out: int, noun: str) -> Iterator[Note]:
    """The lesser checks, past the first `spelled_out`, are only named."""
    numbered = list(enumerate(groups, 1))
    for place, group in numbered[:spelled_out]:
        yield Finding(f"Check {place}: {check_entry(group, noun)}", group[0].advice)
    yield " ".join(
        f"Check {place}: {TITLES[group[0].check].capitalize()}, in {count(len(group), noun)}."
        for place, group in numbered[spelled_out:]
    )


def _trust(report: Analysis) -> list[str]:
    """A paragraph for each group that rated."""
    agreement = report.brief_agreement
    said = [reading_sentence(who, panel) for who, panel in panels(agreement).items() if panel.classes.reading]
    if not agreement.judges.classes.reading and (raw := agreement.judges.classes.percent_agreement.value) is not None:
        said.insert(0, f"Raw agreement among judges is {percent(raw)}; `agreement` says why there is no alpha.")
    said = said or ["No case has two ratings, so nothing shows how far the labels can be trusted."]
    return said if report.has_audit else ["No audit has measured the judges' error.", *said]


def _next_step(report: Analysis) -> str:
    """Which review pays best, and how much of it is left, is for `status` to say."""
    calibration, progress = report.calibration, report.correction.progress
    if calibration.sets_review_aside:
        return "Run `report` without `--labels council`, to count people's labels."
    for place, (check, *_) in enumerate(check_groups(report), 1):
        if check.check in MENDED_FIRST:
            return f"Mend check {place}. {check.advice}"
    if progress:
        to_do = progress.drawn - progress.counted + progress.skipped + progress.to_come
        if to_do and not report.correction.target_reached:
            return f"Finish the audit, which has {count(to_do, 'case')} to go: `status` says how."
        return _PUBLISH
    unread = [
        kind
        for own in calibration.response_counts.values()
        for kind in own.tally
        if kind.has_answer and not kind.reviewed
    ]
    if any(kind.split for kind in unread):
        return "Cases that split the judges are unsettled: `status` says which review pays best."
    if unread:
        return "Measure the judges' error with an audit: `plan --budget N --raters A,B`."
    return _PUBLISH
