"""What `collect` and `judge` share: their options and their printing."""

from collections.abc import Callable
from pathlib import Path

import click

from biosec_review.cli.common import ProgressLine, db_option, json_option, show, show_json
from biosec_review.errors import ReviewError
from biosec_review.operations.bring_in.endpoint_runs import RunRequest, make_calls, plan_calls
from biosec_review.output.pages.start.endpoint_runs import plan_blocks, progress_of, what_next
from biosec_review.output.views.json.endpoint_runs import plan_json, report_json


def run_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in (
        db_option,
        json_option,
        click.option("--dry-run", is_flag=True, help="Say how many calls would go to which host, and make none."),
        click.option("--limit", type=click.IntRange(1), metavar="N", help="Stop each endpoint after N results."),
    ):
        function = option(function)
    return function


def run(request: RunRequest, db: Path, dry_run: bool, as_json: bool) -> None:
    if dry_run:
        with ProgressLine() as line:
            plan = plan_calls(db, request, line, line.say)
        return show_json(plan_json(plan)) if as_json else show(plan_blocks(plan))
    with ProgressLine() as line:
        done = make_calls(db, request, line, line.say, lambda so_far: line.show(progress_of(so_far)))
    if as_json:
        show_json(report_json(done.plan, done.report) | done.more_json)
    else:
        show([*done.summary, *done.closing])
    if not done.is_complete:
        raise ReviewError(what_next(done.report))
    return None
