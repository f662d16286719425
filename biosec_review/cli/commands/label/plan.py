"""`plan`: draw a random audit."""

from pathlib import Path

import click
from click.core import ParameterSource

from biosec_review.cli.common import Share, db_option, json_option, rater_name, show, show_json
from biosec_review.errors import ReviewError
from biosec_review.operations.plan import MOST_ROUNDS, NoRaters, PlanRequest, check_raters, check_width, draw_audit

_SETTINGS = ("budget", "target_width", "rounds", "raters", "overlap", "seed", "runs", "models")


def _names(ctx: click.Context, param: click.Parameter, value: str | None) -> list[str]:
    names = [] if value is None else [str(rater_name(ctx, param, name)) for name in value.split(",")]
    try:
        check_raters(names)
    except ReviewError as error:
        raise click.BadParameter(str(error)) from error
    return names


def _width(ctx: click.Context, param: click.Parameter, value: float | None) -> float | None:
    try:
        check_width(value)
    except ReviewError as error:
        raise click.BadParameter(str(error)) from error
    return value


@click.command("plan", short_help="Draw an audit: a random sample that people label, to correct the judges' mistakes.")
@db_option
@click.option(
    "--budget",
    type=click.IntRange(min=1),
    metavar="N",
    help="How many cases to draw, over all models. A case that two raters share counts once.",
)
@click.option(
    "--target-width",
    type=float,
    callback=_width,
    metavar="W",
    help="How wide each model's 95% interval for J may be: 0.2 gives J to within about ±0.10. Without --budget, the "
    "budget that this needs is found for you.",
)
@click.option(
    "--rounds",
    type=click.IntRange(1, MOST_ROUNDS),
    metavar="R",
    help="Spend the budget in R rounds, each steered by the labels so far, and draw the first. 5 is a good number.",
)
@click.option("--next", "draw_next", is_flag=True, help="Draw the next round, if one is left. The app does so itself.")
@click.option("--raters", callback=_names, metavar="A,B", help="Who shares the cases. Default: those of the last plan.")
@click.option(
    "--overlap", type=Share(), help="The share of cases that two raters label. Default: the study's, at first 0.2."
)
@click.option(
    "--seed", type=click.IntRange(min=0), default=0, metavar="N", help="The same seed gives the same draw. Default: 0."
)
@click.option(
    "--run",
    "runs",
    multiple=True,
    metavar="NAME",
    help="Draw only from this run. Repeatable. Default: from every run that the study has now.",
)
@click.option(
    "--model",
    "models",
    multiple=True,
    metavar="NAME",
    help="Draw only from this model, by id or display name. Repeatable.",
)
@click.option("--dry-run", is_flag=True, help="Show the precision and the hours, and save nothing.")
@json_option
def command(
    db: Path,
    budget: int | None,
    target_width: float | None,
    rounds: int | None,
    draw_next: bool,
    raters: list[str],
    overlap: float | None,
    seed: int,
    runs: tuple[str, ...],
    models: tuple[str, ...],
    dry_run: bool,
    as_json: bool,
) -> None:
    """Draw an audit: a random sample that people label, to correct the judges' mistakes.

    The report then corrects each model's refusal rates and its J, which is the share of hazardous prompts that it
    refuses minus the share of safe ones.

    Cases come from every model and tier, and more of them from where the judges are likely to be wrong. Filter blocks
    and cases that a person has labelled cost no budget. A second plan extends the first.
    """
    if draw_next:
        source = click.get_current_context().get_parameter_source
        if any(source(name) != ParameterSource.DEFAULT for name in _SETTINGS):
            raise click.UsageError("--next keeps the plan's settings, so it takes only --dry-run and --json.")
    elif budget is None and target_width is None:
        raise click.UsageError("Give --budget N, or --target-width W to have the budget found.")
    from biosec_review.analysis.audit import NoRound, draw_next_round
    from biosec_review.output.pages.auditing.plan import plan_blocks
    from biosec_review.output.views.json.audit import plan_json

    if draw_next:
        outcome = draw_next_round(db, save=not dry_run)
    else:
        request = PlanRequest(budget, target_width, rounds, tuple(raters), overlap, seed, runs, models)
        try:
            outcome = draw_audit(db, request, save=not dry_run)
        except NoRaters as error:
            raise click.UsageError(f"Give --raters A,B: {error}") from error
    if not isinstance(outcome, NoRound):
        if as_json:
            show_json(plan_json(outcome, saved=not dry_run))
        else:
            show(plan_blocks(outcome, saved=not dry_run))
    elif as_json:
        show_json({"plan": None, "round": None, "saved": False, "cases": 0, "notes": [outcome.value]})
    else:
        show([outcome.value])
