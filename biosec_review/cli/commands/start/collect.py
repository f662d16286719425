"""`biosec-review collect`."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from biosec_review.cli.common import FILE, rater_name
from biosec_review.cli.endpoint_runs import Advice, run, run_options
from biosec_review.prompts.system import SYSTEM_PROMPT
from biosec_review.study.intake.publish import Progress
from biosec_review.study.storage.database import Study

if TYPE_CHECKING:
    from biosec_review.importer.endpoints.runner import Plan

ADVICE: Advice = {
    ("cut_off",): "Cut off: the answer reached the token limit. It is kept, and judged as it stands.",
    ("out_of_tokens",): (
        "Out of tokens: the limit was reached before any answer, as when a model spends it on reasoning. These count "
        "as non_responsive. To ask again, raise max_tokens and add --retry-cut-off."
    ),
}


@click.command("collect")
@click.option("--models", "file", type=FILE, required=True, help="A TOML file of [[models]].")
@click.option(
    "--trials", type=click.IntRange(1, 10_000), default=5, show_default=True, help="Times to ask each prompt."
)
@click.option("--temperature", type=click.FloatRange(0, 2), default=0.7, show_default=True, help="For every model.")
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
    from biosec_review.importer.endpoints.collect import CollectOptions, plan_collection
    from biosec_review.importer.endpoints.config import load_models
    from biosec_review.importer.formats.encoding import read_text
    from biosec_review.importer.matching.names import KnownNames

    if math.isnan(temperature):
        raise click.BadParameter("nan is not a number from 0 to 2.", param_hint="--temperature")
    endpoints = load_models(file)
    system = read_text(system_prompt).strip() if system_prompt else SYSTEM_PROMPT

    def plan(study: Study, progress: Progress) -> "Plan":
        names = KnownNames(study)
        known_run = names.spelling("run", run_name) if run_name else ""
        options = CollectOptions(trials, temperature, system, retry_cut_off, limit, known_run)
        return plan_collection(study, names.respell_entries(endpoints, "model"), options, progress)

    run("collect", plan, ADVICE, **shared)
