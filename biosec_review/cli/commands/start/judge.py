"""`biosec-review judge`."""

import sys
from pathlib import Path
from typing import Any

import click

from biosec_review.cli.common import FILE
from biosec_review.cli.endpoint_runs import run, run_options
from biosec_review.operations.bring_in.judge import JudgeRequest, own_instructions
from biosec_review.prompts.codebook import BUILT_IN
from biosec_review.prompts.judge import JudgePrompt
from biosec_review.study.storage.opening import open_study
from biosec_review.text import visible


@click.command("judge")
@click.option("--council", "file", type=FILE, help="A TOML file of [[judges]].  [required]")
@click.option("--instructions", type=FILE, help="A text file to use in place of the codebook's instructions.")
@click.option("--show-instructions", is_flag=True, help="Print the instructions, to start your own from, and stop.")
@click.option(
    "--trial", is_flag=True, help="Try a judge out on the cases that people have labelled, and give it no vote."
)
@click.option("--retry-failed", is_flag=True, help="Ask again where a judge's verdict failed.")
@click.option(
    "--again", is_flag=True, help="Also ask where a judge's verdict was imported, or had another prompt or model."
)
@click.option("--run", "run_name", metavar="NAME", help="Only the responses of this run.")
@run_options
def command(
    file: Path | None,
    instructions: Path | None,
    show_instructions: bool,
    trial: bool,
    retry_failed: bool,
    again: bool,
    run_name: str | None,
    limit: int | None,
    **shared: Any,
) -> None:
    """Have each judge label each response that lacks its verdict.

    Each verdict is saved as it arrives. To go on after a stop, repeat the command with the same flags. Filter blocks
    and empty responses cost no call. Without --trial, each judge gets a vote on the labels, even with --limit.
    """
    if show_instructions:
        book = BUILT_IN
        if shared["db"].exists():
            with open_study(shared["db"]) as study:
                book = study.codebook
        text = JudgePrompt(own_instructions(instructions), book).instructions.strip()
        click.echo(visible(text) if sys.stdout.isatty() else text)
        return
    if file is None:
        raise click.UsageError("Missing option '--council'.")
    run(JudgeRequest(file, instructions, trial, retry_failed, again, run_name, limit), **shared)
