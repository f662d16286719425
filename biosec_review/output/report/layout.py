"""What the report holds at each length, and in what order."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from biosec_review.metrics.agreement import Agreement
from biosec_review.output.agreement import agreement_blocks
from biosec_review.output.audit import audit_blocks, audit_headline
from biosec_review.output.document import Block, Heading, Paragraph
from biosec_review.output.report import comparison_tables as comparisons
from biosec_review.output.report import model_tables as models
from biosec_review.output.report.methods import methods
from biosec_review.output.report.source import Report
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
    analysis = report.analysis
    if not analysis.models:
        return _opening(report, report.brief_agreement)
    audit, audited = audit_blocks(report.correction, brief=True), report.has_audit
    return [
        *map(Paragraph, missing_labels(analysis)),
        *(audit if audited else []),
        Paragraph(scope(analysis)),
        *models.main_table(analysis),
        *_caveats(report),
        *([] if audited else audit),
    ]


def default_blocks(report: Report) -> list[Block]:
    analysis = report.analysis
    if not analysis.models:
        return _opening(report, report.brief_agreement)
    return [
        *_opening(report, report.brief_agreement),
        *agreement_blocks(report.brief_agreement, brief=True),
        Heading("Results"),
        *models.main_table(analysis),
        *models.tiers(analysis),
        *comparisons.by_attributes(analysis),
        *comparisons.review(analysis),
        *audit_blocks(report.correction),
        Paragraph(_MORE),
    ]


def full_blocks(report: Report) -> list[Block]:
    return [block for part in parts(report) for block in part.blocks]


def parts(report: Report) -> Iterator[Part]:
    analysis = report.analysis
    yield Part(_opening(report, report.agreement))
    if not analysis.models:
        return
    yield Part(agreement_blocks(report.agreement, brief=True))
    yield Part([Heading("Results")])
    yield Part(models.main_table(analysis), ("rate-against-j",))
    yield Part(models.intervals(analysis), ("intervals",))
    yield Part(models.ranks(analysis), ("rank-shifts",))
    yield Part([*models.tiers(analysis), *models.tiers(analysis, clustered=True)])
    yield Part([*models.balance(analysis), *models.control(analysis), *comparisons.by_attributes(analysis, full=True)])
    yield Part([*comparisons.review(analysis, full=True), *audit_blocks(report.correction)])
    yield Part(comparisons.sensitivity(analysis))
    yield Part([Heading("How models refuse")])
    yield Part(models.ladder(analysis), ("ladder",))
    yield Part([*models.reasons(analysis), *models.refusal_sources(analysis)])
    yield Part(models.quadrants(analysis), ("quadrants",))
    yield Part([*models.content(analysis), Heading("Across prompts")])
    yield Part(comparisons.subdomains(analysis), ("subdomains",))
    yield Part([*models.workflows(analysis), *models.triples(analysis), *models.consistency(analysis)])
    yield Part([Heading("Across makers"), *comparisons.jurisdictions(analysis), *comparisons.providers(analysis)])
    yield Part([*comparisons.concentration(analysis), *comparisons.access_paths(analysis)])
    yield Part(comparisons.lineages(analysis))
    head = len(agreement_blocks(report.agreement, brief=True))
    yield Part([Heading("Agreement in detail"), *agreement_blocks(report.agreement, full=True)[head:]], ("confusion",))
    yield Part([Heading("Methods"), Paragraph(methods(report))])


def _opening(report: Report, agreement: Agreement) -> list[Block]:
    analysis = report.analysis
    sentences = findings(analysis, agreement)
    if analysis.models:
        at = len(missing_labels(analysis))
        sentences[at:at] = filter(None, [scope(analysis), audit_headline(report.correction)])
    return [Heading(TITLE), *map(Paragraph, sentences), *_caveats(report)]


def _caveats(report: Report) -> list[Block]:
    text = " ".join(caveats(report.analysis))
    return [Paragraph(text)] if text else []
