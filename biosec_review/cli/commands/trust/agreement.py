"""`biosec-review agreement`"""

from pathlib import Path

import click

from biosec_review.cli.common import db_option, json_option, show, show_json
from biosec_review.cli.figure_options import refusal_option, seed_option


@click.command("agreement")
@db_option
@json_option
@click.option("--markdown", is_flag=True, help="Write Markdown.")
@click.option("--full", is_flag=True, help="Add each pair of raters, each tier and model, and the classes confused.")
@refusal_option
@seed_option
def command(db: Path, as_json: bool, markdown: bool, full: bool, refusal: str, seed: int) -> None:
    """Show whether the labels can be trusted: how far judges and people agree."""
    if as_json and markdown:
        raise click.UsageError("choose one of --json and --markdown.")
    from biosec_review.analysis.results import Analysis
    from biosec_review.metrics.calibration.analysis import ReportOptions
    from biosec_review.output.pages.agreement import agreement_blocks
    from biosec_review.output.views.json.agreement import agreement_json
    from biosec_review.study.storage.opening import open_study

    with open_study(db) as study:
        analysis = Analysis(study, ReportOptions(refusal, seed=seed))
    result = analysis.agreement
    if as_json:
        show_json(agreement_json(result))
    elif markdown:
        from biosec_review.output.views.markdown import render

        click.echo(render(agreement_blocks(result, full=full)), nl=False)
    else:
        show(agreement_blocks(result, full=full))
