"""Inspect AI's evaluation logs, `.eval` and `.json`, as a table with a row for each sample and epoch."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from biosec_review.errors import ReviewError
from biosec_review.text import count, one_line

from ... import limits
from ...columns.vocabulary import SENT
from ...formats.json_stream import BadJson, decode
from ...formats.table import SourceTable, Unplaced, check_width, column_names, in_chunks
from ...formats.zipped import ZipFile, member_blocks
from ...values.conversation import flatten, is_message
from ...values.replies import as_object
from ...values.verdict_text import parse_verdict
from ..tool import Json, MappedReading, Records, Tool, as_list
from . import scores
from .retries import HEADERS, redone
from .samples import asked, outcome, own_metadata, resolved, sample_key

TASK_SAMPLE = "task_sample"
"""A column that joins the task and the sample's id."""
EDITS = "score_edits"
"""A column of lists of labels, in a log where people have edited scores."""
_NO_MODEL = "none/none"
_OWN = ("id", "epoch", "input", "output", "stop_reason", "error", "input_tokens", "output_tokens")


def read_eval(name: str, archive: ZipFile, reading: MappedReading) -> SourceTable:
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
        return as_object(value)

    def samples() -> Iterator[tuple[int, Json, int]]:
        wanted = (member for member in members if member.startswith("samples/") and member.endswith(".json"))
        for number, member in enumerate(wanted, 1):
            yield number, load(member), archive.getinfo(member).file_size

    header = load(next(member for member in HEADERS if member in members))
    return InspectLog(name, reading, header).table(samples, "sample")


class InspectLog(Tool):
    title = "Inspect log"
    held_in = "samples"

    @staticmethod
    def fits(record: Json) -> bool:
        return {"model", "task"} <= as_object(record.get("eval")).keys()

    def table(self, records: Records, unit: str) -> SourceTable:
        """A first pass finds the metadata and the scorers. A scorer that gives ladder classes is a judge."""
        name = self.name
        log = _Log(self.header, redone(name, self.header), self.reading)
        for _, sample, _ in records():
            log.survey(sample)
            check_width(name, len(log.seen))
        if not log.seen:
            raise Unplaced(name, "it is an Inspect log that holds no samples")
        columns = log.columns()
        rows = (
            (number, list(map(log.row(sample).get, columns)), size)
            for number, sample, size in records()
            if not log.left_out(sample)
        )
        return SourceTable(
            name,
            column_names(name, columns),
            in_chunks(rows),
            unit,
            notes=list(log.notes()),
            tool=self.title,
            judge_columns=list(log.judges),
            attribute_columns=[each for each in columns if each.startswith("metadata.") and log.is_attribute(each)],
            lists={EDITS: scores.EDIT_FIELDS},
            task=str(log.run.get("task")),
        )


class _Log:
    """What holds for a log as a whole. `survey` sees every sample before `row` is asked for any."""

    def __init__(self, header: Json, later: dict[str, str], reading: MappedReading) -> None:
        self.run = as_object(header.get("eval"))
        self.seen: dict[str, None] = {}
        self.judges: dict[str, None] = {}
        self._status, self._later = header.get("status", "started"), later
        self._rename, self._book = reading.rename, reading.mapping.codebook
        self._models: set[str] = set()
        self._first: dict[tuple[str, str], int] = {}
        """The hash of what each prompt had in a column, in its first epoch."""
        self._no_attributes: set[str] = set()
        self._unsteady: set[str] = set()
        """The prompts that were put differently in different epochs."""
        self._omitted: Counter[str] = Counter()
        self._reworded = self._edited = self._unread_edits = self._fallbacks = 0

    def left_out(self, sample: Json) -> str | None:
        if sample.get("invalidation"):
            return "marked as invalid"
        retry = self._later.get(sample_key(sample))
        return f"that the retry has, in {one_line(retry, 200)}" if retry else None

    def survey(self, sample: Json) -> None:
        metadata, given = _metadata(sample), scores.scores(sample)
        self.seen |= dict.fromkeys([*_OWN, *metadata, *given])
        for column, score in given.items():
            if column not in self.judges and parse_verdict(scores.verdict(score), self._rename, self._book).compliance:
                self.judges[column] = None
        if cause := self.left_out(sample):
            self._omitted[cause] += 1
            return
        if model := self._model(sample):
            self._models.add(model)
        self._survey_prompt(sample, metadata)
        labels = [scores.label(edit, self._rename, self._book) for edit in scores.edits(sample)]
        self._edited += any(labels)
        self._unread_edits += labels.count(None)
        self._fallbacks += bool(as_object(sample.get("output")).get("fallback"))

    def _survey_prompt(self, sample: Json, metadata: Json) -> None:
        prompt = str(sample.get("id"))

        def varies(column: str, value: Any) -> bool:
            mark = hash(json.dumps(value, default=str))
            return self._first.setdefault((prompt, column), mark) != mark

        own = own_metadata(sample)
        for column, cell in metadata.items():
            if isinstance(cell, dict | list) or column.removeprefix("metadata.") not in own or varies(column, cell):
                self._no_attributes.add(column)
        sent = _text(asked(sample))
        self._reworded += sent != _text(resolved(sample.get("input"), sample))
        if varies(SENT, sent):
            self._unsteady.add(prompt)

    def is_attribute(self, column: str) -> bool:
        return column not in self._no_attributes

    def columns(self) -> list[str]:
        optional = {
            "model": self._models or self.run.get("model") != _NO_MODEL,
            SENT: self._reworded,
            EDITS: self._edited,
        }
        sides = (f"{judge}_{side}" for judge in self.judges for side in scores.SIDES)
        return [*(name for name, given in optional.items() if given), "task", "solver", TASK_SAMPLE, *self.seen, *sides]

    def row(self, sample: Json) -> Json:
        usage = as_object(as_object(sample.get("output")).get("usage"))
        model = self._model(sample) or (next(iter(self._models)) if len(self._models) == 1 else None)
        given = resolved(sample.get("input"), sample)
        labels = filter(None, (scores.label(edit, self._rename, self._book) for edit in scores.edits(sample)))
        return {
            "model": model,
            "task": self.run.get("task"),
            "solver": self.run.get("solver"),
            TASK_SAMPLE: None if sample.get("id") is None else f"{self.run.get('task')}/{sample['id']}",
            "id": sample.get("id"),
            "epoch": sample.get("epoch"),
            "input": given,
            SENT: given if str(sample.get("id")) in self._unsteady else asked(sample),
            **outcome(sample, model),
            "input_tokens": usage.get("input_tokens"),
            "output_tokens": usage.get("output_tokens"),
            **_metadata(sample),
            **{column: scores.verdict(score) for column, score in scores.scores(sample).items()},
            **scores.judged(sample, self.judges),
            EDITS: list({str(label["rater"]): label for label in labels}.values()),  # each person's last word
        }

    def _model(self, sample: Json) -> str | None:
        """A run that used roles alone names no model. The one that answered is then among the roles' models."""
        if self.run.get("model") != _NO_MODEL:
            return self.run.get("model")
        roles = as_object(self.run.get("model_roles")).values()
        names = {str(as_object(each).get("model")) for role in roles for each in as_list(role) or [role]}
        output = as_object(sample.get("output"))
        answered = as_object(output.get("fallback")).get("model") or output.get("model")
        if not output.get("choices") or not isinstance(answered, str) or answered in ("", "none", _NO_MODEL):
            return names.pop() if len(names) == 1 else None
        # An output may name its model without the provider, and with a date.
        fitting = [name for name in names if answered.rpartition("/")[2].startswith(name.rpartition("/")[2])]
        exact = [name for name in fitting if name == answered]
        return max(exact or sorted(fitting), key=len, default=answered)

    def notes(self) -> Iterator[str]:
        if self._status != "success":
            yield f"The run's status is '{one_line(str(self._status), 20)}', so samples may be missing."
        for cause, n in self._omitted.items():
            yield f"Left out {count(n, 'sample')} {cause}."
        if self._fallbacks:
            yield f"Counted as blocks: {count(self._fallbacks, 'sample')} that a fallback model answered."
        if self._edited:
            yield f"Edited scores of {count(self._edited, 'sample')} are labels, given with the votes showing."
        if self._unread_edits:
            yield f"Left out {count(self._unread_edits, 'score edit')} whose value names no class."
        if self._unsteady:
            yield f"Kept only the input of {count(len(self._unsteady), 'prompt')} put differently in each epoch."
        for scorer in scores.lost_panels(self.run, self.judges):
            yield f"{one_line(scorer, 60)} is one judge: only the majority reducer keeps its graders' votes."


def _metadata(sample: Json) -> Json:
    """Where a solver wrote over a value, the dataset's own stands."""
    merged = as_object(sample.get("metadata")) | own_metadata(sample)
    return {f"metadata.{key}": value for key, value in merged.items()}


def _text(prompt: Any) -> Any:
    return flatten(list(filter(is_message, prompt))).text if isinstance(prompt, list) else prompt
