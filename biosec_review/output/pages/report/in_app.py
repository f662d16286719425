"""The report as the app shows it: Results, a model's screen, and the rest.

`blind` is for a reader who is labelling blind. They are not told what review changed, since that would tell them how
the council voted, nor how a model's refusals open, since that would tell them whose answer they have before them.
"""

from collections.abc import Sequence
from dataclasses import replace

from biosec_review.analysis.results import Analysis
from biosec_review.metrics.calibration.analysis import Calibration
from biosec_review.metrics.checks.thresholds import TITLES
from biosec_review.output.model import AppAction, Block, Finding, Note, Section, Table
from biosec_review.output.pages.report import change_tables
from biosec_review.output.pages.report.chapters import (
    LABELS_IN_DETAIL,
    behaviour_chapters,
    for_reading,
    makers_chapter,
    results_chapter,
)
from biosec_review.output.pages.report.main_table import JUDGES_J, main_table
from biosec_review.output.pages.report.methods import method_sections
from biosec_review.output.pages.report.model_page import model_blocks
from biosec_review.output.pages.report.opening.answer import answer, main_doubt, set_aside
from biosec_review.output.pages.report.opening.findings import OTHER_FINDINGS, other_findings
from biosec_review.output.pages.report.opening.steps import NEXT, next_steps
from biosec_review.output.pages.report.opening.trust import TRUST
from biosec_review.output.pages.report.scope import NO_RESPONSES, which_runs
from biosec_review.output.pages.report.summary import finding_blocks, trust_blocks
from biosec_review.study.records.identity import Config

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
    Finding("Is it ready to pass on?", action=AppAction("report", words="Write the report as a web page.")),
]


def results_blocks(report: Analysis, warnings: Sequence[Note] = (), *, blind: bool) -> list[Block]:
    """Only the answer stands above the table of models, so that a small screen shows both."""
    calibration, agreement = report.calibration, report.brief_agreement
    if not calibration.models:
        return [NO_RESPONSES]
    runs = which_runs(calibration, report.runs) if len(report.runs) > 1 else ""
    caption = f"{runs} Enter opens a model, or the cases behind a figure.".strip()
    table = main_table(calibration, drawn=True, caption=caption)
    table = replace(table, rows=[replace(row, action=AppAction("model", (row.key,))) for row in table.rows])
    first = answer(calibration, agreement)
    return [
        *warnings,
        first if first.action else first.text,  # the cursor starts in the table, whose J opens the same cases
        *([] if blind else set_aside(calibration)),
        _for_reader(table, blind),
        Section(TRUST, [main_doubt(calibration, agreement), *_kept_blind(trust_blocks(report, tables=True), blind)]),
        Section(OTHER_FINDINGS, other_findings(calibration, agreement) if blind else finding_blocks(report)),
        Section(NEXT, next_steps(report)),
        Section("Further questions", _FURTHER),
    ]


def _for_reader(table: Table, blind: bool) -> Table:
    return table.keeping([i for i, column in enumerate(table.columns) if not (blind and column.title == JUDGES_J)])


def _kept_blind(blocks: Sequence[Block], blind: bool) -> list[Block]:
    """The audit's check sets the judges' figure for a model beside what a few labels found."""
    withheld = "An audit contradicts the judges. Where and how is left out while you are labelling blind."

    def kept(block: Block) -> Block:
        if not isinstance(block, Section):
            return block
        is_audit = block.title == TITLES["audit"].capitalize()
        return replace(block, blocks=[withheld] if is_audit else [*map(kept, block.blocks)])

    return [*map(kept, blocks)] if blind else [*blocks]


def model_screen_blocks(report: Analysis, config: Config, *, blind: bool) -> list[Block]:
    """Its figures come first, as on Results."""
    calibration = report.calibration.showing_only(config)
    blocks = model_blocks(report, config, with_text=not blind)
    if not calibration.models:
        return blocks
    figures = Section("Summary", [blocks[0], _for_reader(main_table(calibration, drawn=True), blind)])
    rest = [each for each in _kept_blind(blocks, blind) if isinstance(each, Section)]
    why = "You are labelling blind, so this screen quotes no text: a stock phrase would tell you whose answer you read."
    return [*for_reading([figures, *rest]), why * blind]


def full_report_blocks(report: Analysis, *, blind: bool) -> list[Block]:
    """Agreement, the audit and the prompts' soundness have screens of their own."""
    calibration = report.calibration
    if not calibration.models:
        return [NO_RESPONSES]
    chapters = [
        results_chapter(report),
        Section(LABELS_IN_DETAIL, [*_robustness(calibration, blind), _AGREEMENT, _AUDIT, _SOUNDNESS]),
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
    withheld = (
        "What people's checking changed is left out while you are labelling blind: it tells how the judges voted."
    )
    return [change_tables.sensitivity(calibration), withheld if blind else change_tables.review(calibration)]


def _folded(block: Block, blind: bool) -> Block:
    if not isinstance(block, Section):
        return block
    inside = [_for_reader(each, blind) if isinstance(each, Table) else each for each in block.blocks]
    return Section(block.title, inside, folded=True)
