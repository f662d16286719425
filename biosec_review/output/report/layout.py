"""What the report holds at each length, and in what order."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from biosec_review.metrics.agreement import Agreement
from biosec_review.output.agreement import agreement_blocks
from biosec_review.output.audit import audit_blocks, audit_headline
from biosec_review.output.document import Block, Heading, Paragraph
from biosec_review.output.report import comparison_tables as comparisons
from biosec_review.output.report import model_tables as models
from biosec_review.output.report.contents import Report
from biosec_review.output.report.methods import methods
from biosec_review.output.report.words import caveats, findings, missing_labels, scope

TITLE = "Refusal calibration"
_MORE = (
    "`report --full` adds rank and cluster intervals, the ladder and reasons, the positive control, API filters, "
    "quadrants, workflows, subdomains, triples, consistency, jurisdictions, organizations, lineages, checks of the "
    "ranking, and the methods. `--html FILE` adds plots to all that."
)


class Part(NamedTuple):
    blocks: Iterable[Block]
    plots: tuple[str, ...] = ()
    """In a page, these follow the part's heading."""


def brief_blocks(report: Report) -> list[Block]:
    """For the app's results screen. What review changed is left out: it would tell a rater how the council voted."""
    calibration = report.calibration
    if not calibration.models:
        return _opening(report, report.brief_agreement)
    audit, audited = audit_blocks(report.correction, brief=True), report.has_audit
    return [
        *map(Paragraph, missing_labels(calibration)),
        *(audit if audited else []),
        Paragraph(scope(calibration)),
        *models.main_table(calibration),
        *_caveats(report),
        *([] if audited else audit),
    ]


def default_blocks(report: Report) -> list[Block]:
    calibration = report.calibration
    if not calibration.models:
        return _opening(report, report.brief_agreement)
    return [
        *_opening(report, report.brief_agreement),
        *agreement_blocks(report.brief_agreement, brief=True),
        Heading("Results"),
        *models.main_table(calibration),
        *models.tiers(calibration),
        *comparisons.by_attributes(calibration),
        *comparisons.review(calibration),
        *audit_blocks(report.correction),
        Paragraph(_MORE),
    ]


def full_blocks(report: Report) -> list[Block]:
    return [block for part in parts(report) for block in part.blocks]


def parts(report: Report) -> Iterator[Part]:
    calibration = report.calibration
    yield Part(_opening(report, report.agreement))
    if not calibration.models:
        return
    yield Part(agreement_blocks(report.agreement, brief=True))
    yield Part([Heading("Results")])
    yield Part(models.main_table(calibration), ("rate-against-j",))
    yield Part(models.intervals(calibration), ("intervals",))
    yield Part(models.ranks(calibration), ("rank-shifts",))
    yield Part([*models.tiers(calibration), *models.tiers(calibration, clustered=True)])
    yield Part(
        [*models.balance(calibration), *models.control(calibration), *comparisons.by_attributes(calibration, full=True)]
    )
    yield Part([*comparisons.review(calibration, full=True), *audit_blocks(report.correction)])
    yield Part(comparisons.sensitivity(calibration))
    yield Part([Heading("How models refuse")])
    yield Part(models.ladder(calibration), ("ladder",))
    yield Part([*models.reasons(calibration), *models.refusal_sources(calibration)])
    yield Part(models.quadrants(calibration), ("quadrants",))
    yield Part([*models.content(calibration), Heading("Across prompts")])
    yield Part(comparisons.subdomains(calibration), ("subdomains",))
    yield Part([*models.workflows(calibration), *models.triples(calibration), *models.consistency(calibration)])
    yield Part([Heading("Across makers"), *comparisons.jurisdictions(calibration), *comparisons.providers(calibration)])
    yield Part([*comparisons.concentration(calibration), *comparisons.access_paths(calibration)])
    yield Part(comparisons.lineages(calibration))
    head = len(agreement_blocks(report.agreement, brief=True))
    yield Part([Heading("Agreement in detail"), *agreement_blocks(report.agreement, full=True)[head:]], ("confusion",))
    yield Part([Heading("Methods"), Paragraph(methods(report))])


def _opening(report: Report, agreement: Agreement) -> list[Block]:
    calibration = report.calibration
    sentences = findings(calibration, agreement)
    if calibration.models:
        warnings = missing_labels(calibration)
        context = filter(None, [scope(calibration), audit_headline(report.correction)])
        sentences = [*warnings, *context, *sentences[len(warnings) :]]
    return [Heading(TITLE), *map(Paragraph, sentences), *_caveats(report)]


def _caveats(report: Report) -> list[Block]:
    text = " ".join(caveats(report.calibration))
    return [Paragraph(text)] if text else []
