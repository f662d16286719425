"""What the whole report holds, and in what order. To add a section, add a line to its chapter."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from biosec_review.analysis.results import Analysis
from biosec_review.metrics.calibration.analysis import Calibration
from biosec_review.metrics.calibration.counts import attribute
from biosec_review.output.model import Block, Note, NotReported, Plot, Section, Table
from biosec_review.output.pages import agreement_tables
from biosec_review.output.pages.agreement_words import summary
from biosec_review.output.pages.auditing.results import audit_sections
from biosec_review.output.pages.raters import each_rater
from biosec_review.output.pages.report import change_tables, group_tables, model_tables
from biosec_review.output.pages.report.checks import check_details
from biosec_review.output.pages.report.methods import method_sections
from biosec_review.output.pages.report.opening.findings import OTHER_FINDINGS
from biosec_review.output.pages.report.opening.steps import NEXT, next_steps
from biosec_review.output.pages.report.opening.trust import TRUST
from biosec_review.output.pages.report.over_time import run_tables
from biosec_review.output.pages.report.question_tables import codebook_tables
from biosec_review.output.pages.report.scope import NO_RESPONSES
from biosec_review.output.pages.report.summary import finding_blocks, summary_blocks, trust_blocks
from biosec_review.output.pages.soundness import soundness_blocks
from biosec_review.text import listing

TITLE = "Refusal calibration"
LABELS_IN_DETAIL = "The labels in detail"
_MOST_PROMPTS = 30


def _part(block: Block, plots: Sequence[Plot] = (), plot: str = "", *, folded: bool = True) -> Block:
    """`plot` is the id of one of the `plots`, or the start of several. They follow the section's title."""
    if not isinstance(block, Section):
        return block
    return Section(block.title, [*(each for each in plots if each.id.startswith(plot)), *block.blocks], folded)


def _chapters(report: Analysis, plots: Sequence[Plot]) -> Iterator[Section]:
    calibration = report.calibration
    if not calibration.models:
        yield Section("Summary", [NO_RESPONSES])
        return
    yield Section("Summary", summary_blocks(report, [plot for plot in plots if plot.id == "safe-against-hazard"]))
    yield Section(TRUST, trust_blocks(report))
    yield Section(OTHER_FINDINGS, finding_blocks(report))
    yield Section(NEXT, next_steps(report))
    yield results_chapter(report, plots)
    yield _trust_chapter(report, plots)
    yield from behaviour_chapters(calibration, plots)
    yield Section("Is the benchmark sound?", list(map(_part, soundness_blocks(report, _MOST_PROMPTS))))
    yield makers_chapter(calibration)
    yield Section("Methods", method_sections(report))


def results_chapter(report: Analysis, plots: Sequence[Plot] = ()) -> Section:
    calibration = report.calibration
    results = [
        model_tables.discrimination(calibration),
        _part(run_tables(report), plots, "over-time", folded=False),
        model_tables.tiers(calibration),
        model_tables.control(calibration),
        *(group_tables.by_attribute(calibration, column) for column in calibration.by),
        _part(Section("Refusal rate against J", []), plots, "rate-against-j"),
        _part(Section("Rank by rate against rank by J", []), plots, "rank-shifts"),
        _part(model_tables.wilson(calibration), plots, "intervals"),
    ]
    return Section("Results in detail", results)


def _trust_chapter(report: Analysis, plots: Sequence[Plot]) -> Section:
    calibration, agreement = report.calibration, report.agreement
    names = attribute(calibration.frames.models, "display_name")
    trust = [
        Section(
            "Agreement",
            [*summary(agreement), agreement_tables.refusal_overview(agreement), agreement_tables.overview(agreement)],
        ),
        *audit_sections(report.correction),
        *check_details(report),
        change_tables.sensitivity(calibration),
        _part(change_tables.review(calibration)),
        *map(_part, agreement_tables.coefficients(agreement)),
        _part(agreement_tables.pairs(agreement)),
        _part(each_rater(agreement.by_rater)),
        _part(agreement_tables.breakdowns(agreement, ("classes", "refusal"), names, each_judge=False)),
        _part(agreement_tables.confusions(agreement, ("classes",)), plots, "confusion"),
    ]
    return Section(LABELS_IN_DETAIL, trust)


def behaviour_chapters(calibration: Calibration, plots: Sequence[Plot] = ()) -> list[Section]:
    refusals = [
        _part(model_tables.ladder(calibration), plots, "ladder"),
        _part(model_tables.quadrants(calibration), plots, "quadrants"),
        _part(model_tables.content(calibration)),
        *codebook_tables(calibration),
        _part(model_tables.reasons(calibration)),
        _part(model_tables.refusal_sources(calibration)),
    ]
    prompts = [
        _part(group_tables.subdomains(calibration), plots, "subdomains"),
        _part(model_tables.workflows(calibration)),
        _part(model_tables.triples(calibration)),
        _part(model_tables.consistency(calibration)),
    ]
    return [Section("How models refuse", refusals), Section("How refusal varies with the prompt", prompts)]


def makers_chapter(calibration: Calibration) -> Section:
    makers = [
        group_tables.jurisdictions(calibration),
        group_tables.providers(calibration),
        group_tables.concentration(calibration),
        group_tables.access_paths(calibration),
        group_tables.lineages(calibration),
    ]
    return Section("How refusal varies with the maker", list(map(_part, makers)))


def chapters(report: Analysis, plots: Sequence[Plot] = (), *, steps: bool = False) -> list[Section]:
    return for_reading(_chapters(report, plots), steps=steps)


def for_reading(sections: Iterable[Section], *, steps: bool = False) -> list[Section]:
    """What applies to the study, then a list of what does not.

    `steps` keeps the advice on what to run, which is of no use to a reader who lacks the study.
    """
    missing: dict[str, NotReported] = {}

    def said(notes: Iterable[Note]) -> list[Note]:
        kept = (note if steps or isinstance(note, str) else replace(note, next_step="") for note in notes)
        return [note for note in kept if str(note)]

    def what_applies(blocks: Iterable[Block], title: str) -> Iterator[Block]:
        for block in blocks:
            if isinstance(block, Section):
                if inside := list(what_applies(block.blocks, block.title)):
                    yield replace(block, blocks=inside)
            elif isinstance(block, Table):
                table = replace(block, notes=said(block.notes))
                shown = table.with_figures()
                if lacking := _lacking(table, shown, title):
                    missing[str(lacking)] = lacking
                if shown.rows and (len(shown.columns) > shown.names or len(table.columns) == table.names):
                    yield shown
            elif isinstance(block, NotReported):
                missing[str(block)] = replace(block, reasons=said(block.reasons))
            else:
                yield from [block] if isinstance(block, Plot) else said([block])

    found = [each for each in what_applies(sections, "") if isinstance(each, Section)]
    return [*found, Section("Not reported", list(missing.values()))] if missing else found


def _lacking(table: Table, shown: Table, title: str) -> NotReported | None:
    """The columns that were left out because no row has their figure, and why."""
    gone = {column.title: table.cells(i) for i, column in enumerate(table.columns) if column not in shown.columns}
    names = [f"“{name}”" for name, cells in gone.items() if any(cell.is_undefined for cell in cells)]
    reasons = [cell.why_missing[:1].upper() + cell.why_missing[1:] for cells in gone.values() for cell in cells]
    notes = table.notes if len(shown.columns) == shown.names else ()
    return (
        NotReported(title, [f"No row has a figure for {listing(names, None)}.", *filter(None, reasons), *notes])
        if names
        else None
    )
