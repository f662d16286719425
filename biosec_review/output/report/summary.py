"""The report in one screen: what could overturn it, what it finds, the main table, and what to do next."""

from biosec_review.output.audit import audit_blocks, audit_headline
from biosec_review.output.document import Block, Heading, Paragraph
from biosec_review.output.report import model_tables
from biosec_review.output.report.contents import Report
from biosec_review.output.report.words import caveats, findings, missing_labels, scope


def finding_sentences(report: Report) -> list[str]:
    """The findings, each with any doubt that a check casts on it. They name no command."""
    return findings(report.calibration, report.brief_agreement)


def check_blocks(report: Report) -> list[Block]:
    """An entry for each check that found something, gravest first, with no heading. Empty in a clean study."""
    return [Paragraph(check.message) for check in report.checks]


def default_blocks(report: Report) -> list[Block]:
    calibration = report.calibration
    if not calibration.models:
        return list(map(Paragraph, caveats(calibration)))
    audit = audit_headline(report.correction)
    sentences = filter(None, [scope(calibration), *finding_sentences(report), audit, *caveats(calibration)])
    return [
        Heading("Refusal calibration"),
        *check_blocks(report),
        Paragraph(" ".join(sentences)),
        *model_tables.main_table(calibration),
    ]


def brief_blocks(report: Report) -> list[Block]:
    """For the app's results screen. What review changed is left out: it would tell a rater how the council voted."""
    calibration = report.calibration
    doubts = [Paragraph(text)] if (text := " ".join(caveats(calibration))) else []
    if not calibration.models:
        return [*doubts]
    audit, audited = audit_blocks(report.correction, brief=True), report.has_audit
    return [
        *map(Paragraph, missing_labels(calibration)),
        *(audit if audited else []),
        Paragraph(scope(calibration)),
        *model_tables.main_table(calibration),
        *doubts,
        *([] if audited else audit),
    ]
