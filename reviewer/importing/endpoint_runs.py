"""`judge` and `collect`: a form, then what would be sent and where, and only then the calls, as a job."""

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from biosec_review.operations.bring_in.collect import MOST_TRIALS, TEMPERATURE, TRIALS, CollectRequest
from biosec_review.operations.bring_in.endpoint_runs import RunRequest, make_calls, plan_calls
from biosec_review.operations.bring_in.judge import JudgeRequest
from biosec_review.output.model import AppAction, Block, Finding
from biosec_review.output.pages.start.endpoint_runs import plan_blocks, progress_of, what_next
from biosec_review.study.records import catalog
from biosec_review.study.storage.scratch import refuse_scratch
from biosec_review.text import count, listing

from ..dialogs.form import Field, Form, PathSuggester, TextField
from ..dialogs.form_values import NO, YES, file_in, number_in, optional_number_in
from ..frame.result_screen import ResultScreen
from ..shell.worker_process import report_progress

if TYPE_CHECKING:
    from biosec_review.importer.endpoints.runner import RunReport

    from ..app import ReviewApp

_LIMIT = "most results of each"
_NOT_YET = "The next screen says what would go where, before anything is sent."
_TITLES = {"judge": "The judging", "collect": "The collection"}
_SENT = {"judge": "Each call sends a prompt and its response", "collect": "Each call sends one of the study's prompts"}


async def judge(app: "ReviewApp") -> None:
    def read(answers: dict[str, str]) -> JudgeRequest:
        trial, retry_failed, again = (answers[name] == YES for name in switches)
        return JudgeRequest(
            file_in(answers, "council file"),
            file_in(answers, "own instructions") if answers["own instructions"] else None,
            *(trial, retry_failed, again),
            answers.get("run") or None,
            optional_number_in(answers, _LIMIT, 1, 100_000),
        )

    switches = "only as a trial", "ask where a verdict failed", "ask where one is older"
    fields: dict[str, Field | TextField] = {
        "council file": _file_field("council.toml", "judges.toml"),
        "own instructions": TextField(hint="a text file; else the codebook's", suggester=PathSuggester()),
        **{name: Field([NO, YES], NO) for name in switches},
    }
    if len(runs := catalog.runs(app.study)) > 1:
        fields["run"] = Field([None, *filter(None, runs)], None)
    purpose = (
        "The council file is TOML, with a [[judges]] entry for each endpoint. A trial judges only what people have "
        f"labelled, and gives no votes. An older verdict was imported, or had another prompt or model. {_NOT_YET}"
    )
    await app.ask(Form("Judge", fields | {_LIMIT: TextField(hint="no limit")}, read, purpose), partial(_tell, app))


async def collect(app: "ReviewApp") -> None:
    def read(answers: dict[str, str]) -> CollectRequest:
        return CollectRequest(
            file_in(answers, "models file"),
            number_in(answers, "trials", 1, MOST_TRIALS),
            number_in(answers, "temperature", 0.0, 2.0),
            file_in(answers, "own system prompt") if answers["own system prompt"] else None,
            answers["ask where tokens ran out"] == YES,
            answers["run"] or None,
            optional_number_in(answers, _LIMIT, 1, 100_000),
        )

    refuse_scratch(app.path)
    fields: dict[str, Field | TextField] = {
        "models file": _file_field("models.toml"),
        "trials": TextField(TRIALS),
        "temperature": TextField(TEMPERATURE),
        "run": TextField(hint="a name, such as 2027-01"),
        "own system prompt": TextField(hint="a text file; else ours", suggester=PathSuggester()),
        "ask where tokens ran out": Field([NO, YES], NO),
        _LIMIT: TextField(hint="no limit"),
    }
    purpose = f"The models file is TOML, with a [[models]] entry for each endpoint. {_NOT_YET}"
    await app.ask(Form("Collect", fields, read, purpose), partial(_tell, app))


def _file_field(*usual: str) -> TextField:
    return TextField(next((name for name in usual if Path(name).is_file()), ""), usual[0], PathSuggester())


async def _tell(app: "ReviewApp", request: RunRequest) -> None:
    await app.push_screen(ResultScreen(f"{_TITLES[request.command]}, before it starts", partial(_plan, request)))


async def start_calls(app: "ReviewApp", request: RunRequest) -> None:
    await app.pop_screen()
    await app.start_job(_TITLES[request.command], partial(_call, request, app.path))


# The rest runs in a worker.


def _plan(request: RunRequest, db: Path) -> list[Block]:
    said: list[str] = []
    plan = plan_calls(db, request, report_progress, said.append)
    hosts = list(dict.fromkeys(task.endpoint.host for task in plan.tasks if task.planned))
    if not hosts:
        return [f"No call is needed, since no {plan.kind} are missing.", *said, *plan.notes]
    start = AppAction("start_calls", (request,), f"Make {count(sum(task.planned for task in plan.tasks), 'call')}.")
    return [Finding(f"{_SENT[request.command]} to {listing(hosts, None)}.", action=start), *said, *plan_blocks(plan)]


def _call(request: RunRequest, db: Path) -> list[Block]:
    def watch(report: "RunReport") -> None:
        done, planned = sum(a.outcomes.total() for a in report.accounts), sum(a.planned for a in report.accounts)
        report_progress(progress_of(report).partition(";")[0], done, planned)

    said: list[str] = []
    run = make_calls(db, request, report_progress, said.append, watch)
    if run.report.interrupted:
        raise KeyboardInterrupt  # the run took the signal, to save its calls in flight, and the worker must still end
    left = (
        "" if run.is_complete else f"{_TITLES[request.command]} ended early: {what_next(run.report, 'Start it again')}"
    )
    return [left, run.summary[-1], *run.summary[:-1], *run.closing, *dict.fromkeys(said)]
