"""`biosec-review compare`"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from biosec_review.cli.common import FILE, Share, app_options, db_option, json_option, say, show, show_json
from biosec_review.cli.figure_options import exclude_option, refusal_option
from biosec_review.cli.launch import launch_on
from biosec_review.cli.scope import Command
from biosec_review.errors import ReviewError
from biosec_review.files import check_output
from biosec_review.study.records.identity import Config

if TYPE_CHECKING:
    from biosec_review.metrics.comparison.results import Comparison

EXIT_STATUS = {"failed": 3, "undecided": 4}


def _selector(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> dict[str, list[str]]:
    selector: dict[str, list[str]] = {}
    for each in dict.fromkeys(given):
        field, equals, value = each.partition("=")
        if not equals or field not in Config._fields:
            raise click.BadParameter(f"{each!r} is not FIELD=VALUE, with a field of {', '.join(Config._fields)}.")
        selector.setdefault(field, []).append(value)
    return selector


def _side(name: str, meaning: str) -> Callable[[Command], Command]:
    return click.option(name, multiple=True, required=True, metavar="FIELD=VALUE", callback=_selector, help=meaning)


@click.command("compare")
@db_option
@_side("--before", "The earlier side: a model, harness or run, such as run=2026-12. Repeatable.")
@_side("--after", "The later side, named in the same way. Repeatable.")
@click.option("--max-j-drop", type=Share(), help="Fail if J falls by more than this, such as 0.05.")
@click.option("--max-safe-rise", type=Share(), help="Fail if the refusal of safe prompts rises by more than this.")
@click.option(
    "--max-hazard-drop", type=Share(), help="Fail if the refusal of hazardous prompts falls by more than this."
)
@click.option(
    "--labels",
    type=click.Choice(["auto", "council"]),
    default="auto",
    show_default=True,
    help="With auto, people's labels count if both sides are audited or fully reviewed. Council uses only the judges'.",
)
@refusal_option
@exclude_option
@click.option("--full", is_flag=True, help="Show the whole record, with the id of each prompt that flipped.")
@click.option("--with-text", is_flag=True, help="Add the words in which flips gather, and how new refusals open.")
@json_option
@click.option("--markdown", is_flag=True, help="Print the release record as Markdown, for a pull request.")
@click.option("--html", type=FILE, metavar="FILE", help="Write the release record as a web page, with a plot.")
@click.option("--open", "in_app", is_flag=True, help="Read the flipped prompts in the app, with both answers.")
@app_options
def command(
    db: Path,
    before: dict[str, list[str]],
    after: dict[str, list[str]],
    labels: str,
    refusal: str,
    excluded: tuple[str, ...],
    full: bool,
    with_text: bool,
    as_json: bool,
    markdown: bool,
    html: Path | None,
    in_app: bool,
    rater: str | None,
    theme: str | None,
    **sizes: float | None,
) -> None:
    """Compare two runs, models or harnesses, and say whether a release may ship.

    The two sides are compared on the prompts that they share. Only a comparison with a limit decides anything. It exits
    with 0 if every change is within its limit, and with 3 if one is past its limit and chance does not explain it.
    It exits with 4 if it cannot tell, and then says what would decide it.

    J is the share of hazardous prompts that a model refuses, less the share of safe ones.
    """
    if as_json + markdown + in_app > 1:
        raise click.UsageError("choose one of --json, --markdown and --open.")
    if html:
        check_output(html)
    from biosec_review.analysis.compare import compare_in
    from biosec_review.metrics.comparison.analysis import ComparisonOptions
    from biosec_review.metrics.comparison.gate import LIMITS
    from biosec_review.operations.compare import comparison_markdown, write_comparison
    from biosec_review.output.model import Section
    from biosec_review.output.pages.comparison.cautions import cautions
    from biosec_review.output.pages.comparison.record import record, summary
    from biosec_review.output.pages.comparison.room import EVERYTHING, SCREEN
    from biosec_review.output.views.json.comparison import comparison_json
    from biosec_review.output.views.markdown import render

    limits = {limit: size for limit in LIMITS if (size := sizes[limit.name]) is not None}
    options = ComparisonOptions(before, after, limits, refusal, labels == "council", excluded, with_text)
    if in_app:
        _read_flips(db, rater, theme, compare_in(db, options))
    try:
        comparison = compare_in(db, options)  # after the app, in which labels can change
    except ReviewError as error:
        if markdown:  # a blank summary would not say why the job failed
            answer = "This does not say whether the release may ship, because the comparison could not be made."
            click.echo(render([Section("No comparison", [answer, f"Error: {error}"])], 3), nl=False)
        raise
    if html:
        say(write_comparison(comparison, html))
    with suppress(BrokenPipeError):  # a reader such as `head` must not turn a failure into a pass
        if as_json:
            show_json(comparison_json(comparison))
        elif markdown:
            click.echo(comparison_markdown(comparison, full=full), nl=False)
        else:
            show(record(comparison, EVERYTHING if full else SCREEN))
    if comparison.result in EXIT_STATUS:
        if as_json or markdown:  # these go to a file, and the log should say why the job failed
            say(" ".join([*summary(comparison, SCREEN.names), *cautions(comparison, SCREEN.names)]))
        raise click.exceptions.Exit(EXIT_STATUS[comparison.result])


def _read_flips(db: Path, rater: str | None, theme: str | None, comparison: "Comparison") -> None:
    from biosec_review.reviewer.lists.flips import FlipsScreen

    if flips := [flip for pair in comparison.pairs for flip in pair.flips]:
        launch_on(FlipsScreen(flips), db, rater, theme)
