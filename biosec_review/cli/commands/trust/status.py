from collections import Counter
from dataclasses import replace
from pathlib import Path

import click

from biosec_review.analysis.next_step import next_step
from biosec_review.analysis.status import read_status
from biosec_review.cli.common import db_option, json_option, show, show_json
from biosec_review.output.pages.status import status_blocks
from biosec_review.output.views.json.status import status_json
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.rounds import upcoming


@click.command("status")
@json_option
@db_option
def command(as_json: bool, db: Path) -> None:
    """Show counts, queues and each rater's progress."""
    with open_study(db) as study:
        status = read_status(study)
        coming, outlook, finding = upcoming(study), None, ""
        # Figures are slow, and worth it only once an audit has labels.
        if not status.is_packet and "plan" in status.queues and status.queues["plan"].done:
            from biosec_review.analysis.results import Analysis
            from biosec_review.metrics.calibration.analysis import ReportOptions
            from biosec_review.output.pages.report.findings import findings

            report = Analysis(study, ReportOptions())
            outlook, finding = report.outlook, str(next(iter(findings(report.calibration, report.brief_agreement)), ""))
            status = replace(status, checks=dict(Counter(check.check for check in report.checks)))
    if as_json:
        show_json(status_json(status) | {"finding": finding or None})
    else:
        show(status_blocks(status, finding, next_step(status, coming, outlook)))
