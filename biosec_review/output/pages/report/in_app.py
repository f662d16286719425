"""The report as the app shows it: Results, a model's screen, and the rest.

`blind` is for a reader who is labelling blind. They are not told what review changed, since that would tell them how
the council voted, nor how a model's refusals open, since that would tell them whose answer they have before them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from biosec_review.analysis.results import Analysis
from biosec_review.metrics.calibration.analysis import Calibration
from biosec_review.metrics.checks.thresholds import TITLES
from biosec_review.output.model import AppAction, Block, Finding, Note, Section, Table
from biosec_review.output.pages.audit import audit_in_brief
from biosec_review.output.pages.report import change_tables
from biosec_review.output.pages.report.chapters import (
    behaviour_chapters,
    for_reading,
    makers_chapter,
    results_chapter,
)
from biosec_review.output.pages.report.checks import CLEAN, check_entry, check_finding, check_groups, check_table
from biosec_review.output.pages.report.findings import TERMS, caveats, findings, missing_labels, scope, set_aside, unit
from biosec_review.output.pages.report.main_table import JUDGES_J, main_table
from biosec_review.output.pages.report.methods import method_sections
from biosec_review.output.pages.report.model_page import ITS_FIGURES, model_blocks
from biosec_review.output.pages.report.model_tables import order_of
from biosec_review.output.pages.report.over_time import latest_change
from biosec_review.study.records.identity import Config
from biosec_review.text import count

_AGREEMENT = Finding("Do the judges and the raters agree?", action=AppAction("agreement", words="See the agreement."))
_AUDIT = Finding("What does the audit find?", action=AppAction("audit", words="See the audit."))
_SOUNDNESS = Finding(
    "Is a prompt in the wrong tier, or nearly the same as another?",
    action=AppAction("soundness", words="See whether the benchmark is sound."),
)
_FURTHER = [
    Finding(
        "How do the models do by tier, reason, subdomain or maker?",
        action=AppAction("full_report", words="See the full report."),
    ),
    _SOUNDNESS,
    Finding("Did a model get worse?", action=AppAction("compare", words="Compare two runs or models.")),
    Finding("Is it ready to pass on?", action=AppAction("report", words="Write the report as a web page.")),
]


def results_blocks(report: Analysis, warnings: Sequence[Note] = (), *, blind: bool) -> list[Block]:
    """Only what a reader must know before any figure stands above the table of models."""
    calibration, groups = report.calibration, check_groups(report)
    if not calibration.models:
        return [*caveats(calibration)]
    caption = f"{order_of(calibration)}. Enter opens a model, or the cases behind a figure."
    if groups:
        caption += f" {count(len(groups), 'check casts', 'checks cast')} doubt on these figures, as told below."
    table = main_table(calibration, drawn=True, checks=[{each.config for each in group} for group in groups])
    table = replace(
        table, caption=caption, rows=[replace(row, action=AppAction("model", (row.key,))) for row in table.rows]
    )
    above, by_review = missing_labels(calibration), set_aside(calibration)
    found = [each for each in findings(calibration, report.brief_agreement) if each not in above + by_review]
    return [
        *warnings,
        *above,
        *([] if blind else by_review),
        _for_reader(table, blind),
        Section("Findings", [*found, *_change_between_runs(report)]),
        Section("Checks", list(_checks(report)) or [CLEAN]),
        Section(
            "What the figures rest on",
            [
                scope(calibration, report.runs),
                *caveats(calibration),
                _AUDIT if report.has_audit else audit_in_brief(report.correction),
                TERMS,
            ],
        ),
        Section("Further questions", _FURTHER),
    ]


def _for_reader(table: Table, blind: bool) -> Table:
    return table.keeping([i for i, column in enumerate(table.columns) if not (blind and column.title == JUDGES_J)])


def _change_between_runs(report: Analysis) -> list[Finding]:
    change = latest_change(report.over_time) if report.over_time else None
    if not isinstance(change, Finding):
        return []
    return [replace(change, action=AppAction("compare", words="Compare the runs."))]


def _checks(report: Analysis) -> Iterator[Block]:
    for place, group in enumerate(check_groups(report), 1):
        yield check_finding(report.options, group[0], f"Check {place}: {check_entry(group, unit(report.calibration))}")
        if len(group) > 1:
            title = f"{TITLES[group[0].check].capitalize()}, in each {unit(report.calibration)}"
            yield Section(title, [check_table(report.options, group)], folded=True)


def model_screen_blocks(report: Analysis, config: Config, *, blind: bool) -> list[Block]:
    """Its figures come first, as on Results."""
    calibration = report.calibration.showing_only(config)
    blocks = model_blocks(report, config, with_text=not blind)
    if not calibration.models:
        return blocks
    figures = Section(calibration.models[0].name, [_for_reader(main_table(calibration, drawn=True), blind)])
    rest = [each for each in blocks if isinstance(each, Section) and each.title != ITS_FIGURES]
    why = "You are labelling blind, so this screen quotes no text: a stock phrase would tell you whose answer you read."
    return [*for_reading([figures, *rest]), why * blind]


def full_report_blocks(report: Analysis, *, blind: bool) -> list[Block]:
    """Agreement, the audit and the prompts' soundness have screens of their own."""
    calibration = report.calibration
    if not calibration.models:
        return [*caveats(calibration)]
    chapters = [
        results_chapter(report),
        Section("How far the figures hold", [*_robustness(calibration, blind), _AGREEMENT, _AUDIT, _SOUNDNESS]),
        *behaviour_chapters(calibration),
        makers_chapter(calibration),
        Section("Methods", method_sections(report)),
    ]
    return [
        replace(chapter, folded=True)
        if chapter.title in ("Methods", "Not reported")
        else replace(chapter, blocks=[_folded(block, blind) for block in chapter.blocks])
        for chapter in for_reading(chapters)
    ]


def _robustness(calibration: Calibration, blind: bool) -> list[Block]:
    withheld = "What review changed is left out while you are labelling blind: it tells how the council voted."
    return [change_tables.sensitivity(calibration), withheld if blind else change_tables.review(calibration)]


def _folded(block: Block, blind: bool) -> Block:
    if not isinstance(block, Section):
        return block
    inside = [_for_reader(each, blind) if isinstance(each, Table) else each for each in block.blocks]
    return Section(block.title, inside, folded=True)
