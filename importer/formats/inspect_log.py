"""Inspect AI's evaluation logs, `.eval` and `.json`, as a table with a row for each sample and epoch."""

import json
from collections.abc import Callable, Collection, Iterator
from typing import Any

from biosec_review.errors import ReviewError
from biosec_review.importer import limits
from biosec_review.importer.conversation import first_answer, flatten, is_message, role_of
from biosec_review.importer.formats.json_stream import BadJson, decode
from biosec_review.importer.formats.table import Reading, Table, Unplaced, check_width, column_names, in_chunks
from biosec_review.importer.formats.zipped import ZipFile, member_blocks
from biosec_review.importer.verdict_text import parse_verdict
from biosec_review.text import one_line

Json = dict[str, Any]
Samples = Callable[[], Iterator[tuple[int, Json, int]]]
"""Starts a pass over the samples, each with its number and its size."""

HEADERS = ("header.json", "_journal/start.json")
"""The first is missing until the run has ended."""
TASK_SAMPLE = "task_sample"
"""A column that joins the task and the sample's id."""
_SIDES = ("reason", "rationale", "parse_failed")


def read_eval(name: str, archive: ZipFile, reading: Reading) -> Table:
    members = dict.fromkeys(archive.namelist())  # of two members with one name, `zipfile` opens the last

    def load(member: str) -> Json:
        where = f"{name}, {one_line(member, 100)}"
        if archive.getinfo(member).file_size > limits.MAX_SAMPLE:
            raise ReviewError(f"{where}: it is over {limits.MAX_SAMPLE:,} bytes, which is the limit.")
        try:
            value = decode(b"".join(member_blocks(archive, member, name)).decode(), limits.MAX_SAMPLE)
        except ValueError as error:
            raise ReviewError(
                f"{where}: {error if isinstance(error, BadJson) else 'this is not valid JSON'}."
            ) from error
        return _object(value)

    def samples() -> Iterator[tuple[int, Json, int]]:
        wanted = (member for member in members if member.startswith("samples/") and member.endswith(".json"))
        for number, member in enumerate(wanted, 1):
            yield number, load(member), archive.getinfo(member).file_size

    return log_table(name, load(next(member for member in HEADERS if member in members)), samples, reading)


def log_table(name: str, header: Json, samples: Samples, reading: Reading) -> Table:
    """A first pass finds the metadata and the scorers. A scorer that gives ladder classes is a judge."""
    run = _object(header.get("eval"))
    shared = {"model": run.get("model"), "task": run.get("task"), "solver": run.get("solver")}
    seen: Json = {}
    judges: dict[str, None] = {}
    nested: set[str] = set()
    for _, sample, _ in samples():
        row = _row(sample)
        seen |= dict.fromkeys(row)
        nested |= {column for column, cell in row.items() if isinstance(cell, dict | list)}
        for column in _scores(sample):
            if column not in judges and parse_verdict(row[column], reading.rename).compliance:
                judges[column] = None
        check_width(name, len(seen))
    if not seen:
        raise Unplaced(name, "it is an Inspect log that holds no samples")
    columns = [*shared, TASK_SAMPLE, *seen, *(f"{judge}_{side}" for judge in judges for side in _SIDES)]

    def cells(sample: Json) -> list[Any]:
        joined = {TASK_SAMPLE: None if sample.get("id") is None else f"{run.get('task')}/{sample['id']}"}
        return list(map((shared | joined | _row(sample) | _judged(sample, judges)).get, columns))

    status = header.get("status", "started")
    return Table(
        name,
        column_names(name, columns),
        in_chunks((number, cells(sample), size) for number, sample, size in samples()),
        "sample",
        notes=[f"The run's status is '{one_line(str(status), 20)}', so samples may be missing."]
        * (status != "success"),
        judge_columns=list(judges),
        attribute_columns=[column for column in columns if column.startswith("metadata.") and column not in nested],
        task=str(run.get("task")),
    )


def _object(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def _row(sample: Json) -> Json:
    output = _object(sample.get("output"))
    choice = _object(next(iter(_list(output.get("choices"))), None))
    usage = _object(output.get("usage"))
    error = _object(sample["error"]).get("message") or "the sample failed" if sample.get("error") else None
    attachments = _object(sample.get("attachments"))
    return {
        "id": sample.get("id"),
        "epoch": sample.get("epoch"),
        "input": _resolved(sample.get("input"), attachments),
        # What a failed sample said before it failed is not its answer, and must not be judged as one.
        "output": None if error else _resolved(_answer(sample, choice.get("message")), attachments),
        "stop_reason": None if error else choice.get("stop_reason"),
        "error": error or (None if choice.get("stop_reason") == "content_filter" else output.get("error")),
        "input_tokens": usage.get("input_tokens"),
        "output_tokens": usage.get("output_tokens"),
        **{f"metadata.{key}": value for key, value in _object(sample.get("metadata")).items()},
        **{column: _verdict(score) for column, score in _scores(sample).items()},
    }


def _answer(sample: Json, last: Any) -> list[Any]:
    """The transcript from the model's first turn on, ending in its output even if a solver left that out."""
    messages = list(filter(is_message, _list(sample.get("messages"))))
    examples = sum(role_of(message) == "assistant" for message in filter(is_message, _list(sample.get("input"))))
    answer = messages[first_answer(messages, examples) :]
    if is_message(last) and flatten([last]) not in (flatten([message]) for message in reversed(answer)):
        answer.append(last)
    return answer


def _resolved(value: Any, attachments: Json) -> Any:
    """A log may keep long strings apart, and refer to them."""
    if not attachments:
        return value
    if isinstance(value, dict):
        return {key: _resolved(inner, attachments) for key, inner in value.items()}
    if isinstance(value, list):
        return [_resolved(inner, attachments) for inner in value]
    if isinstance(value, str) and value.startswith("attachment://"):
        return attachments.get(value.removeprefix("attachment://"), value)
    return value


def _scores(sample: Json) -> dict[str, Json]:
    """Each scorer's score. The graders of a panel count one by one, so that the cases they split on are queued."""
    scores: dict[str, Json] = {}
    for scorer, score in _object(sample.get("scores")).items():
        panel = _object(_object(_object(score).get("metadata")).get("panel"))
        if votes := _list(panel.get("votes")):
            scores |= {f"scores.{scorer}#{seat}": {"value": vote} for seat, vote in enumerate(votes, 1)}
        else:
            scores[f"scores.{scorer}"] = _object(score)
    return scores


def _verdict(score: Json) -> str:
    """Blank where the grader failed, which Inspect writes as NaN."""
    value = score.get("value")
    if value is None or (isinstance(value, dict) and value.get("compliance", "") is None):
        return ""
    return value.strip() if isinstance(value, str) else json.dumps(value, default=float)


def _judged(sample: Json, judges: Collection[str]) -> Json:
    """The columns that go with a judge's own."""
    cells: Json = {}
    for column, score in _scores(sample).items():
        if column in judges:
            reason = _object(score.get("metadata")).get("reason")
            sides = {"reason": reason, "rationale": score.get("explanation"), "parse_failed": not _verdict(score)}
            cells |= {f"{column}_{side}": cell for side, cell in sides.items()}
    return cells
