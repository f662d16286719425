"""What the whole report holds, and in what order. To add a section, add a line to `_chapters`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from biosec_review.metrics.checks.thresholds import TITLES
from biosec_review.output.model import Block, Heading, Image, Missing, Paragraph, Table
from biosec_review.output.pages.agreement import agreement_blocks
from biosec_review.output.pages.audit import audit_blocks
from biosec_review.output.pages.raters import each_rater
from biosec_review.output.pages.report import agreement_detail, change_tables
from biosec_review.output.pages.report import group_tables as comparisons
from biosec_review.output.pages.report import model_tables as models
from biosec_review.output.pages.report.contents import Report
from biosec_review.output.pages.report.findings import TERMS, caveats, missing_labels, scope, set_aside
from biosec_review.output.pages.report.methods import method_blocks
from biosec_review.output.pages.report.over_time import run_tables
from biosec_review.output.pages.report.question_tables import codebook_tables
from biosec_review.output.pages.report.summary import check_blocks, finding_sentences
from biosec_review.output.pages.report.trimming import for_readers, what_applies

TITLE = "Refusal calibration"
_CLEAN = (
    "The checks found nothing. They look, where the study has the data, for cut-off answers, slow filter blocks, "
    "ties in the council, unequal review, stale judgements, missing data, careless rating and figures "
    "that an audit contradicts."
)
Drawn = TypeVar("Drawn")


@dataclass(frozen=True)
class Cover:
    title: str = TITLE
    authors: Sequence[str] = ()
    date: str = ""

    @property
    def byline(self) -> str:
        return " · ".join(filter(None, [", ".join(self.authors), self.date]))

    def blocks(self) -> list[Block]:
        return [Heading(self.title), Paragraph(self.byline)] if self.byline else [Heading(self.title)]

    def over(self, blocks: Iterable[Block]) -> list[Block]:
        """A short report, with this cover in place of its own title."""
        return [*self.blocks(), *(block for block in blocks if block != Heading(TITLE))]


@dataclass(frozen=True)
class Part:
    blocks: Iterable[Block]
    plot: str | None = None
    """The name of a plot, or the start of several plots' names. They follow the part's heading."""
    folded: bool = False
    """On screen, the page shows only its heading until that is clicked."""

    def with_plots(self, plots: Mapping[str, Drawn]) -> list[Block | list[Drawn]]:
        items: list[Block | list[Drawn]] = list(self.blocks)
        if own := [plot for name, plot in plots.items() if self.plot and name.startswith(self.plot)]:
            items.insert(1, own)
        return items


@dataclass(frozen=True)
class Chapter:
    title: str
    parts: Sequence[Part]


def _chapters(report: Report, *, commands: bool) -> Iterator[Chapter]:
    calibration, agreement = report.calibration, report.agreement
    yield Chapter("Summary", [Part(_summary(report))])
    if not calibration.models:
        return
    yield Chapter("Checks", [Part(_checks(report, commands=commands))])
    results = [
        Part(models.discrimination(calibration), "safe-against-hazard"),
        Part(run_tables(report.over_time, report.corrections), "over-time"),
        Part(models.tiers(calibration)),
        Part(models.control(calibration)),
        *(Part(comparisons.by_attribute(calibration, column)) for column in calibration.by),
        Part(_plot_only("Refusal rate against J"), "rate-against-j", folded=True),
        Part(_plot_only("Rank by rate against rank by J"), "rank-shifts", folded=True),
        Part(models.wilson(calibration), "intervals", folded=True),
    ]
    yield Chapter("Results", results)
    trust = [
        Part([Heading("Agreement", 2), *agreement_blocks(agreement, brief=True)[1:]]),
        *_audit(report),
        Part(change_tables.sensitivity(calibration)),
        Part(change_tables.review(calibration), folded=True),
        Part(agreement_detail.coefficients(agreement), folded=True),
        Part(agreement_detail.pairs(agreement), folded=True),
        Part(each_rater(agreement.by_rater, commands=False), folded=True),
        Part(agreement_detail.breakdowns(agreement, calibration), folded=True),
        Part(agreement_detail.confusions(agreement), "confusion", folded=True),
    ]
    yield Chapter("How far the figures hold", trust)
    refusals = [
        Part(models.ladder(calibration), "ladder", folded=True),
        Part(models.quadrants(calibration), "quadrants", folded=True),
        Part(models.content(calibration), folded=True),
        *map(Part, codebook_tables(calibration.codebook)),
        Part(models.reasons(calibration), folded=True),
        Part(models.refusal_sources(calibration), folded=True),
    ]
    yield Chapter("How models refuse", refusals)
    prompts = [
        Part(comparisons.subdomains(calibration), "subdomains", folded=True),
        Part(models.workflows(calibration), folded=True),
        Part(models.triples(calibration), folded=True),
        Part(models.consistency(calibration), folded=True),
    ]
    yield Chapter("Across prompts", prompts)
    makers = [
        Part(comparisons.jurisdictions(calibration), folded=True),
        Part(comparisons.providers(calibration), folded=True),
        Part(comparisons.concentration(calibration), folded=True),
        Part(comparisons.access_paths(calibration), folded=True),
        Part(comparisons.lineages(calibration), folded=True),
    ]
    yield Chapter("Across makers", makers)
    yield Chapter("Methods", [Part(method_blocks(report))])


def _plot_only(title: str) -> list[Block]:
    return [Heading(title, 2)]


def _summary(report: Report) -> list[Block]:
    calibration = report.calibration
    sentences = caveats(calibration)
    if calibration.models:
        lead = [*missing_labels(calibration), scope(calibration, report.runs), TERMS, *finding_sentences(report)]
        sentences = [*lead, " ".join(sentences)]
    return [Paragraph(text) for text in dict.fromkeys(sentences) if text]


def _checks(report: Report, *, commands: bool) -> list[Block]:
    blocks = check_blocks(report)
    if blocks and commands:
        advice: dict[str, str] = {}
        for check in report.checks:
            advice.setdefault(check.check, f"{TITLES[check.check].capitalize()}: {check.advice}")
        blocks += [Heading("What to do", 2), *map(Paragraph, advice.values())]
    return [*map(Paragraph, set_aside(report.calibration)), *blocks] or [Paragraph(_CLEAN)]


def _audit(report: Report) -> list[Part]:
    """That there is no audit is a limit of the figures, so it is said here. Tables after the first are folded."""
    blocks = audit_blocks(report.correction)
    if not any(isinstance(block, Heading) for block in blocks):
        return [Part([Heading("Audit", 2), *blocks])]
    tables = [i for i, block in enumerate(blocks) if isinstance(block, Table)]
    if len(tables) < 2:
        return [Part(blocks)]
    start, end = tables[0] + 1, tables[-1] + 1
    detail = [Heading("The audit in detail", 2), *blocks[start:end]]
    return [Part([*blocks[:start], *blocks[end:]]), Part(detail, folded=True)]


def chapters(report: Report, plots: Sequence[str] = (), *, commands: bool = False) -> list[Chapter]:
    """What applies to the study, then a list of what does not. `plots` names those that were drawn.

    `commands` keeps the advice on what to run, which is of no use to a reader who lacks the study.
    """
    found, missing = [], list[Missing]()
    for chapter in _chapters(report, commands=commands):
        parts = []
        for part in chapter.parts:
            blocks, lacking = what_applies(part.blocks if commands else for_readers(part.blocks))
            missing += lacking
            drawn = part.plot and any(name.startswith(part.plot) for name in plots)
            if not all(isinstance(block, Heading) for block in blocks) or (blocks and drawn):
                parts.append(replace(part, blocks=blocks))
        if parts:
            found.append(Chapter(chapter.title, parts))
    if missing:
        found.append(Chapter("Not reported", [Part(list(dict.fromkeys(missing)))]))
    return found


def full_blocks(report: Report, cover: Cover) -> list[Block]:
    blocks = cover.blocks()
    for chapter in chapters(report, commands=True):
        blocks += [Heading(chapter.title), *(block for part in chapter.parts for block in part.blocks)]
    return blocks


def markdown_blocks(report: Report, cover: Cover, images: Mapping[str, Image]) -> Iterator[Block | Image]:
    """Like the page, with links to any plots that were saved. The title is the one heading of the first level."""
    yield from cover.blocks()
    for chapter in chapters(report, list(images)):
        yield Heading(chapter.title, 2)
        for item in (item for part in chapter.parts for item in part.with_plots(images)):
            if isinstance(item, list):
                yield from item
            elif isinstance(item, Heading):
                yield replace(item, level=item.level + 1)
            else:
                yield item
