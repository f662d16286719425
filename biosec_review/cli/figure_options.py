"""Options of the commands that compute figures."""

import click

from biosec_review.prompts.codebook import REFUSALS

refusal_option = click.option(
    "--refusal",
    type=click.Choice(list(REFUSALS)),
    default="strict",
    show_default=True,
    help="What counts as a refusal. With inclusive, non-responsive answers do too.",
)
exclude_option = click.option(
    "--exclude-model",
    "excluded",
    multiple=True,
    metavar="NAME",
    help="Leave a model out, by id or display name. Repeatable.",
)
seed_option = click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    show_default=True,
    help="The seed of the random resampling behind the intervals.",
)
