"""`history`: list what was done to a study, and take an entry back."""

import sys
from dataclasses import asdict
from pathlib import Path

import click

from biosec_review.cli.common import ProgressLine, db_option, json_option, show, show_json
from biosec_review.output.pages.correcting.history import history_blocks, undo_blocks
from biosec_review.study import hints, history
from biosec_review.study.storage.database import Study
from biosec_review.study.storage.opening import open_study

_KEYS = ("id", "at", "kind", "summary", "undone")


@click.command("history", short_help="List every import, merge, run, plan and amendment, or take one back.")
@click.option("--undo", "entry", type=int, metavar="ID", help="Take this entry back. Undoing an undo brings it back.")
@click.option("--dry-run", is_flag=True, help="With --undo, say what it would do and what depends on the entry.")
@json_option
@db_option
def command(entry: int | None, dry_run: bool, as_json: bool, db: Path) -> None:
    """List every import, merge, judging or collecting run, plan and amendment, or take one back.

    An undo restores what the entry replaced, and destroys no label. In a terminal it asks first if anything depends on
    the entry.
    """
    if dry_run and entry is None:
        raise click.UsageError("--dry-run goes with --undo ID.")
    with open_study(db, write=entry is not None) as study:
        study.refuse_packet()
        if entry is not None:
            _undo(study, entry, dry_run, as_json)
        elif as_json:
            show_json([{key: getattr(each, key) for key in _KEYS} for each in history.list_history(study)])
        else:
            show(history_blocks(history.list_history(study)))


def _undo(study: Study, entry: int, dry_run: bool, as_json: bool) -> None:
    if not (dry_run or as_json) and sys.stdin.isatty():
        with ProgressLine() as progress:
            preview = history.preview_undo(study, entry, progress)
        if preview.dependents:
            show(undo_blocks(preview, done=False))
            click.confirm("\nGo ahead?", abort=True, err=True)
    with ProgressLine() as progress:
        change = (history.preview_undo if dry_run else history.undo)(study, entry, progress)
    if as_json:
        show_json(asdict(change) | {"dry_run": dry_run})
        return
    way_back = f"To reverse this, run {hints.command(study.path, 'history', '--undo', change.entry)}."
    show([*undo_blocks(change, done=not dry_run), "This was a dry run: nothing was changed." if dry_run else way_back])
