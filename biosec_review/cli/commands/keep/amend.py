"""`amend`: rename, move a prompt to another tier, drop and restore."""

from dataclasses import asdict
from pathlib import Path

import click

from biosec_review.cli.common import ProgressLine, db_option, json_option, show, show_json
from biosec_review.output.pages.correcting.history import amendment_blocks
from biosec_review.study import hints, history
from biosec_review.study.history import DROPPABLE, RENAMABLE, Amendment
from biosec_review.study.storage.opening import open_study

Pairs = tuple[tuple[str, str], ...]


@click.command("amend", short_help="Rename a model, run, judge or rater; move, drop or restore a prompt.")
@click.option(
    "--rename",
    type=(click.Choice(RENAMABLE), str, str),
    multiple=True,
    metavar="FIELD OLD NEW",
    help="FIELD is model, run, judge or rater. If NEW exists, the two are joined, unless they clash.",
)
@click.option("--set-tier", type=(str, str), multiple=True, metavar="PROMPT TIER", help="Move a prompt to this tier.")
@click.option(
    "--drop",
    type=(click.Choice(DROPPABLE), str),
    multiple=True,
    metavar="FIELD VALUE",
    help="Leave a prompt, model or run out of every figure, queue and export.",
)
@click.option(
    "--restore",
    type=(click.Choice(DROPPABLE), str),
    multiple=True,
    metavar="FIELD VALUE",
    help="Bring back a prompt, model or run that was dropped.",
)
@click.option("--reason", metavar="TEXT", help="Why. The history and the report's methods show it.")
@click.option("--dry-run", is_flag=True, help="Say what it would do, and change nothing.")
@json_option
@db_option
def command(
    rename: tuple[tuple[str, str, str], ...],
    set_tier: Pairs,
    drop: Pairs,
    restore: Pairs,
    reason: str | None,
    dry_run: bool,
    as_json: bool,
    db: Path,
) -> None:
    """Rename a model, run, judge or rater, move a prompt to another tier, or drop or restore a prompt, model or run.

    Labels, audits and packets that are out all survive, and later imports follow the amendment. Each option can be
    repeated. All are made or none, in this order: restore, rename, set-tier, drop.
    """
    amendments = [
        *(Amendment("restore", field, name, None, reason) for field, name in restore),
        *(Amendment("rename", field, old, new, reason) for field, old, new in rename),
        *(Amendment("set_tier", "prompt", prompt, tier, reason) for prompt, tier in set_tier),
        *(Amendment("drop", field, name, None, reason) for field, name in drop),
    ]
    if not amendments:
        raise click.UsageError("Say what to amend: give --rename, --set-tier, --drop or --restore.")
    with open_study(db, write=True) as study, ProgressLine() as progress:
        changes = (history.preview_amend if dry_run else history.amend)(study, amendments, progress)
    if as_json:
        show_json([asdict(change) | {"dry_run": dry_run} for change in changes])
        return
    last = changes[-1].entry
    way_back = f"To take entry {last} back, run {hints.command(db, 'history', '--undo', last)}."
    show(
        [
            *amendment_blocks(changes, done=not dry_run),
            "This was a dry run: nothing was changed." if dry_run else way_back,
        ]
    )
