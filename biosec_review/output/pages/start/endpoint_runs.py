"""What `collect` and `judge` say before, during and after their calls."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from biosec_review.figures import whole
from biosec_review.output.model import AppAction, Block, Finding, Note, tabulate
from biosec_review.text import count, duration, one_line, spoken

if TYPE_CHECKING:
    from biosec_review.importer.endpoints.channel import Account
    from biosec_review.importer.endpoints.entries import Endpoint
    from biosec_review.importer.endpoints.runner import Plan, RunReport

Advice = dict[tuple[str, ...], Note]
"""What the summary says if any of these outcomes came up."""


def progress_of(report: "RunReport") -> str:
    accounts = report.accounts
    done, failed = sum(a.outcomes.total() for a in accounts), sum(a.failures for a in accounts)
    line = f"{done:,} of {sum(a.planned for a in accounts):,} done" + (f", {failed:,} failed" if failed else "")
    tokens_in, tokens_out = sum(a.input_tokens for a in accounts), sum(a.output_tokens for a in accounts)
    return f"{line}; tokens {tokens_in:,} in, {tokens_out:,} out"


def what_next(report: "RunReport", again: str = "Repeat the same command, with the same flags") -> str:
    """Repeating the command is advised only for calls that may then work."""
    unfinished = [account for account in report.accounts if account.left]
    sentences = ["the run was interrupted." if report.interrupted else "not every call gave a result."]
    sentences += [
        f"{endpoint_name(a.endpoint)} has {count(a.left, 'call')} left. {a.remedy}" for a in unfinished if a.remedy
    ]
    if left := sum(account.left for account in unfinished if not account.remedy):
        sentences.append(f"{again}, for the {count(left, 'call')} left.")
    return " ".join(sentences)


def endpoint_name(endpoint: "Endpoint") -> str:
    harness = endpoint.config.harness
    return f"{endpoint.id} ({harness})" if harness else endpoint.id


def plan_blocks(plan: "Plan") -> list[Block]:
    total = sum(task.planned for task in plan.tasks)
    table = tabulate(
        "calls",
        plan.tasks,
        lambda task: {
            "Endpoint": endpoint_name(task.endpoint),
            "Host": task.endpoint.host,
            "Calls": whole(task.planned),
            "At once": whole(task.endpoint.concurrency),
        },
    )
    return [f"A run would make {count(total, 'call')}, not counting retries. Nothing was sent.", table, *plan.notes]


def report_blocks(plan: "Plan", report: "RunReport", advice: Advice) -> list[Block]:
    accounts = report.accounts
    if not any(account.planned for account in accounts):
        done_already = Finding(f"No calls were needed: no {plan.kind} are missing.")
        if plan.kind == "responses":
            anew = AppAction("collect", words="Name a new run, to ask everything again.")
            done_already = Finding(
                done_already.text, "To ask everything again, name a new run with --run NAME.", action=anew
            )
        return ["No calls were made.", *plan.notes] if plan.notes else [done_already]
    columns = {spoken(name): [account.outcomes[name] for account in accounts] for name in plan.outcomes}
    columns |= {"failed calls": [a.failures for a in accounts], "left": [a.left for a in accounts]}
    columns = {name: values for index, (name, values) in enumerate(columns.items()) if any(values) or index == 0}
    columns |= {"tokens in": [a.input_tokens for a in accounts], "tokens out": [a.output_tokens for a in accounts]}
    table = tabulate(
        "outcomes",
        range(len(accounts)),
        lambda i: {
            "Endpoint": endpoint_name(accounts[i].endpoint),
            **{name.capitalize(): whole(own[i]) for name, own in columns.items()},
        },
    )
    notes: list[Note] = [
        text for names, text in advice.items() if any(a.outcomes[name] for a in accounts for name in names)
    ]
    notes += [*plan.notes, *plan.findings(), *(line for account in accounts for line in _troubles(account))]
    done = sum(account.outcomes.total() for account in accounts)
    saved = f"Saved {count(done, plan.kind.removesuffix('s'))} in {duration(report.seconds)}."
    return [saved, table, *notes]


def _troubles(account: "Account") -> Iterator[str]:
    name = endpoint_name(account.endpoint)
    for key, cause in account.first_failures.values():
        prompt, source = one_line(key.prompt_id, 80), one_line(str(key.config), 80)
        judged = "" if key.config._replace(run="") == account.endpoint.config else f", {source}"
        yield f"{name} failed on prompt {prompt}{judged}, trial {key.trial_idx}: {cause}"
    if more := account.failures - len(account.first_failures):
        yield f"{name} had {count(more, 'more failed call')}."
    if account.stopped:
        yield f"{name} was stopped. {account.stopped}"
