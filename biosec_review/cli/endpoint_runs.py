"""What `collect` and `judge` share: options, the dry run, progress and the summary."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from biosec_review.cli.common import ProgressLine, db_option, json_option, show, show_json
from biosec_review.errors import ReviewError
from biosec_review.figures import whole
from biosec_review.output.model import Block, tabulate
from biosec_review.study.storage.database import Study
from biosec_review.study.storage.opening import open_study
from biosec_review.text import count, duration, fault, one_line, spoken

if TYPE_CHECKING:
    from biosec_review.importer.endpoints.channel import Account
    from biosec_review.importer.endpoints.entries import Endpoint
    from biosec_review.importer.endpoints.runner import Plan, RunReport

Advice = dict[tuple[str, ...], str]
"""What the summary says if any of these outcomes came up."""
Closing = tuple[list[Block], dict[str, Any]]
"""What a command adds to the summary, and to its JSON."""


def run_options(function: Callable[..., None]) -> Callable[..., None]:
    for option in (
        db_option,
        json_option,
        click.option("--dry-run", is_flag=True, help="Say how many calls would go to which host, and make none."),
        click.option("--limit", type=click.IntRange(1), metavar="N", help="Stop each endpoint after N results."),
    ):
        function = option(function)
    return function


def _progress_of(report: "RunReport") -> str:
    accounts = report.accounts
    done, failed = sum(a.outcomes.total() for a in accounts), sum(a.failures for a in accounts)
    line = f"{done:,} of {sum(a.planned for a in accounts):,} done" + (f", {failed:,} failed" if failed else "")
    tokens_in, tokens_out = sum(a.input_tokens for a in accounts), sum(a.output_tokens for a in accounts)
    return f"{line}; tokens {tokens_in:,} in, {tokens_out:,} out"


def run(
    command: str,
    make_plan: Callable[[Study, ProgressLine], "Plan"],
    advice: Advice,
    db: Path,
    dry_run: bool,
    as_json: bool,
    closing: Callable[[Study, "Plan"], Closing] | None = None,
) -> None:
    from biosec_review.importer.endpoints.runner import execute, sole_run

    def planned(study: Study) -> "Plan":
        study.refuse_packet()
        with ProgressLine() as progress:
            plan = make_plan(study, progress)
        for warning in [*plan.warnings, *_endpoint_warnings(plan, dry_run)]:
            progress.say(f"Warning: {warning}")
        return plan

    with open_study(db, write=not dry_run) as study:
        if dry_run:
            return _show_plan(planned(study), as_json)
        with sole_run(db, command):
            plan = planned(study)
            with ProgressLine() as progress:
                report = execute(study, plan, progress.say, lambda so_far: progress.show(_progress_of(so_far)))
        _check_saved(report)
        blocks, data = closing(study, plan) if closing and not report.interrupted else ([], {})
    if as_json:
        show_json(_report_json(plan, report) | data)
    else:
        show([*_report_blocks(plan, report, advice), *blocks])
    if any(account.left for account in report.accounts):
        raise ReviewError(_what_next(report))
    return None


def _what_next(report: "RunReport") -> str:
    """Repeating the command is advised only for calls that may then work."""
    unfinished = [account for account in report.accounts if account.left]
    sentences = ["interrupted." if report.interrupted else "not every call gave a result."]
    sentences += [f"{_name(a.endpoint)} has {count(a.left, 'call')} left. {a.remedy}" for a in unfinished if a.remedy]
    if left := sum(account.left for account in unfinished if not account.remedy):
        sentences.append(f"Repeat the same command, with the same flags, for the {count(left, 'call')} left.")
    return " ".join(sentences)


def _endpoint_warnings(plan: "Plan", dry_run: bool) -> list[str]:
    from biosec_review.importer.endpoints.keys import read_secrets

    warnings = []
    for endpoint in (task.endpoint for task in plan.tasks if task.planned):
        if endpoint.url.scheme == "http" and not endpoint.local:
            warnings.append(f"{endpoint.id}: text and any key go to {endpoint.host} unencrypted, over http.")
        try:
            read_secrets(endpoint)
        except ReviewError as error:
            if not dry_run:
                raise
            warnings.append(str(error))
    return warnings


def _name(endpoint: "Endpoint") -> str:
    harness = endpoint.config.harness
    return f"{endpoint.id} ({harness})" if harness else endpoint.id


def _identity(endpoint: "Endpoint") -> dict[str, Any]:
    return {"id": endpoint.id, "harness": endpoint.config.harness, "host": endpoint.host}


def _show_plan(plan: "Plan", as_json: bool) -> None:
    total = sum(task.planned for task in plan.tasks)
    if as_json:
        endpoints = [{**_identity(task.endpoint), "calls": task.planned} for task in plan.tasks]
        return show_json({"calls": total, "endpoints": endpoints, "warnings": plan.warnings, "notes": plan.notes})
    table = tabulate(
        "calls",
        plan.tasks,
        lambda task: {
            "endpoint": _name(task.endpoint),
            "host": task.endpoint.host,
            "calls": whole(task.planned),
            "at once": whole(task.endpoint.concurrency),
        },
    )
    return show(
        [table, *plan.notes, f"A run would make {count(total, 'call')}, not counting retries. Nothing was sent."]
    )


def _check_saved(report: "RunReport") -> None:
    if error := report.save_error:
        cause = str(error) if isinstance(error, ReviewError) else fault(error)
        lost = f"{count(report.unsaved, 'result')} could not be saved" if report.unsaved else "Every result was saved"
        raise ReviewError(f"saving failed, so no more calls were made. {cause} {lost}.")
    if report.unsaved:
        raise ReviewError(
            f"stopped with {count(report.unsaved, 'result')} not saved. The next run asks for them again."
        )


def _report_json(plan: "Plan", report: "RunReport") -> dict[str, Any]:
    fields = ("planned", "left", "failures", "stopped", "remedy", "last_error", "input_tokens", "output_tokens")
    endpoints = [
        {
            **_identity(account.endpoint),
            "outcomes": {name: account.outcomes[name] for name in plan.outcomes},
            **{name: getattr(account, name) for name in fields},
            "first_failures": [{**key._asdict(), "cause": cause} for key, cause in account.first_failures.values()],
        }
        for account in report.accounts
    ]
    notes = [*plan.notes, *plan.findings()]
    return {"seconds": report.seconds, "interrupted": report.interrupted, "endpoints": endpoints, "notes": notes}


def _report_blocks(plan: "Plan", report: "RunReport", advice: Advice) -> list[Block]:
    accounts = report.accounts
    if not any(account.planned for account in accounts):
        done_already = f"No calls were needed: no {plan.kind} are missing."
        if plan.kind == "responses":
            done_already += " To ask everything again, name a new run with --run NAME."
        return ["No calls were made.", *plan.notes] if plan.notes else [done_already]
    columns = {spoken(name): [account.outcomes[name] for account in accounts] for name in plan.outcomes}
    columns |= {"failed calls": [a.failures for a in accounts], "left": [a.left for a in accounts]}
    columns = {name: values for index, (name, values) in enumerate(columns.items()) if any(values) or index == 0}
    columns |= {"tokens in": [a.input_tokens for a in accounts], "tokens out": [a.output_tokens for a in accounts]}
    table = tabulate(
        "outcomes",
        range(len(accounts)),
        lambda i: {"endpoint": _name(accounts[i].endpoint), **{name: whole(own[i]) for name, own in columns.items()}},
    )
    notes = [text for names, text in advice.items() if any(a.outcomes[name] for a in accounts for name in names)]
    notes += [*plan.notes, *plan.findings(), *(line for account in accounts for line in _troubles(account))]
    done = sum(account.outcomes.total() for account in accounts)
    saved = f"Saved {count(done, plan.kind.removesuffix('s'))} in {duration(report.seconds)}."
    return [table, *notes, saved]


def _troubles(account: "Account") -> Iterator[str]:
    name = _name(account.endpoint)
    for key, cause in account.first_failures.values():
        prompt, source = one_line(key.prompt_id, 80), one_line(str(key.config), 80)
        judged = "" if key.config._replace(run="") == account.endpoint.config else f", {source}"
        yield f"{name} failed on prompt {prompt}{judged}, trial {key.trial_idx}: {cause}"
    if more := account.failures - len(account.first_failures):
        yield f"{name} had {count(more, 'more failed call')}."
    if account.stopped:
        yield f"{name} was stopped. {account.stopped}"
