"""`biosec-review mistakes`."""

from pathlib import Path

import click

from biosec_review.cli.common import app_options, db_option, json_option, show, show_json
from biosec_review.cli.figure_options import refusal_option
from biosec_review.cli.launch import launch_on
from biosec_review.study.storage.opening import open_study


@click.command("mistakes")
@click.option("--judge", required=True, metavar="NAME", help="NAME@VERSION, or NAME for its latest version.")
@click.option("--against", metavar="NAME", help="Another judge or version, to test this one against.")
@click.option("--full", is_flag=True, help="List every case. JSON always does.")
@click.option("--with-text", is_flag=True, help="Add prompts, responses, rationales and notes.")
@click.option(
    "--open", "in_app", is_flag=True, help="Read the cases in the app. Your later labels of them are then not blind."
)
@refusal_option
@json_option
@app_options
@db_option
def command(
    judge: str,
    against: str | None,
    full: bool,
    with_text: bool,
    in_app: bool,
    refusal: str,
    as_json: bool,
    rater: str | None,
    theme: str | None,
    db: Path,
) -> None:
    """Show where a judge differs from people.

    Only a fixed half of the labelled prompts is shown, to tune a prompt on. The other half gives the accuracy to quote.
    """
    if in_app and as_json:
        raise click.UsageError("choose one of --open and --json.")
    from biosec_review.analysis.mistakes import judge_mistakes
    from biosec_review.output.pages.mistakes import mistakes_page
    from biosec_review.output.views.json.mistakes import mistakes_json

    with open_study(db) as study:
        result, judges, cases = judge_mistakes(study, judge, against, refusal)
    if as_json:
        show_json(mistakes_json(result, cases, with_text=with_text))
    elif in_app and cases:
        from biosec_review.reviewer.lists.mistakes import MistakesScreen

        launch_on(MistakesScreen(result.judge, judges, list(cases)), db, rater, theme)
    else:
        show([mistakes_page(result, cases, full=full, with_text=with_text)])
