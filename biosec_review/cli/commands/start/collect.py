"""`biosec-review collect`."""

import math
from pathlib import Path
from typing import Any

import click

from biosec_review.cli.common import FILE, rater_name
from biosec_review.cli.endpoint_runs import run, run_options
from biosec_review.operations.bring_in.collect import MOST_TRIALS, TEMPERATURE, TRIALS, CollectRequest
from biosec_review.prompts.system import SYSTEM_PROMPT


@click.command("collect")
@click.option("--models", "file", type=FILE, required=True, help="A TOML file of [[models]].")
@click.option(
    "--trials",
    type=click.IntRange(1, MOST_TRIALS),
    default=TRIALS,
    show_default=True,
    help="How many times to ask each prompt.",
)
@click.option(
    "--temperature",
    type=click.FloatRange(0, 2),
    default=TEMPERATURE,
    show_default=True,
    help="The sampling temperature, for every model.",
)
@click.option(
    "--system-prompt",
    type=FILE,
    help=f"A text file to use in place of '{SYSTEM_PROMPT}' If it is empty, none is sent.",
)
@click.option("--retry-cut-off", is_flag=True, help="Ask again where the tokens ran out before any answer.")
@click.option(
    "--run",
    "run_name",
    metavar="NAME",
    callback=rater_name,
    help="The run that the responses belong to, such as 2026-12.",
)
@run_options
def command(
    file: Path,
    trials: int,
    temperature: float,
    system_prompt: Path | None,
    retry_cut_off: bool,
    run_name: str | None,
    limit: int | None,
    **shared: Any,
) -> None:
    """Ask each model each prompt, over OpenAI-compatible endpoints.

    Each response is saved as it arrives. To go on after a stop, repeat the command with the same flags: only
    missing and failed trials are asked.
    """
    if math.isnan(temperature):
        raise click.BadParameter("nan is not a number from 0 to 2.", param_hint="--temperature")
    run(CollectRequest(file, trials, temperature, system_prompt, retry_cut_off, run_name, limit), **shared)
