"""`biosec-review judge`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from biosec_review.cli.common import FILE, say
from biosec_review.cli.endpoint_runs import Advice, Closing, run, run_options
from biosec_review.errors import ReviewError
from biosec_review.prompts.codebook import BUILT_IN
from biosec_review.prompts.judge import JudgePrompt
from biosec_review.study.intake.publish import Progress
from biosec_review.study.reading.judge_tests import shortest_name
from biosec_review.study.records import catalog
from biosec_review.study.storage.database import Study
from biosec_review.study.storage.opening import open_study
from biosec_review.text import visible

if TYPE_CHECKING:
    from biosec_review.importer.endpoints.runner import Plan

ADVICE: Advice = {
    ("unreadable",): "Unreadable: two answers in a row named no class. --retry-failed asks again.",
    ("too_long",): "Too long: nothing was cut to fit. Give the judge a larger context, then add --retry-failed.",
    ("blocked",): "Blocked: the judge's own API filter stopped the call.",
    ("declined",): "Declined: the judge refused to answer.",
    ("cut_off",): "Cut off: the judge ran out of tokens. Raise its max_tokens, then add --retry-failed.",
}


@click.command("judge")
@click.option("--council", "file", type=FILE, help="A TOML file of [[judges]].  [required]")
@click.option("--instructions", type=FILE, help="A text file to use in place of the codebook's instructions.")
@click.option("--show-instructions", is_flag=True, help="Print the instructions, to start your own from, and stop.")
@click.option("--trial", is_flag=True, help="Judge only what people have labelled, without joining the council.")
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
    and empty responses cost no call. Without --trial, each judge joins the council, even with --limit.
    """
    from biosec_review.importer.endpoints.config import load_judges
    from biosec_review.importer.endpoints.judge import FAILED_VERDICTS, JudgeOptions, plan_judging
    from biosec_review.importer.formats.encoding import read_text
    from biosec_review.importer.matching.names import KnownNames

    own = read_text(instructions) if instructions else None
    if own is not None and not own.strip():
        raise ReviewError(f"{instructions} is empty. `judge --show-instructions` prints ours to start from.")
    if show_instructions:
        book = BUILT_IN
        if shared["db"].exists():
            with open_study(shared["db"]) as study:
                book = study.codebook
        text = JudgePrompt(own, book).instructions.strip()
        click.echo(visible(text) if sys.stdout.isatty() else text)
        return
    if file is None:
        raise click.UsageError("Missing option '--council'.")
    endpoints = load_judges(file)

    def plan(study: Study, progress: Progress) -> "Plan":
        prompt = JudgePrompt(own, study.codebook)
        say(f"Judge prompt {prompt.version}{', on trial' if trial else ''}.")
        names = KnownNames(study)
        options = JudgeOptions(prompt, trial, retry_failed, again, limit, run_name and names.spelling("run", run_name))
        return plan_judging(study, names.respell_entries(endpoints, "judge_id"), options, progress)

    advice = ADVICE if trial else ADVICE | {tuple(name for names in ADVICE for name in names): FAILED_VERDICTS}
    run("judge", plan, advice, closing=_trial_results if trial else None, **shared)


def _trial_results(study: Study, plan: "Plan") -> Closing:
    """Each judge's accuracy, as `mistakes` gives it."""
    from biosec_review.analysis.mistakes import JudgeTest
    from biosec_review.importer.endpoints.judge import Judging
    from biosec_review.output.pages.mistakes import trial_blocks
    from biosec_review.output.views.json.mistakes import held_out_json

    test, judges = JudgeTest(study), catalog.judges(study)
    tried = {(task.endpoint.id, task.version) for task in plan.tasks if isinstance(task, Judging)}
    blocks, rows = [], []
    for number, judge in judges.items():
        if (judge.name, judge.prompt_version) in tried:
            result = test.of(number)
            seated = [n for n, other in judges.items() if other.name == judge.name and other.on_council and n != number]
            blocks += trial_blocks(result, shortest_name(study, max(seated)) if seated else None)
            rows.append({"judge": result.judge, "held_out": held_out_json(result)})
    return blocks, {"trial": rows}
