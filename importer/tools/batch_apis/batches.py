"""What the providers' batches share: a file of requests, which gives the prompts, and files of results."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from biosec_review.errors import ReviewError

from ...formats.table import Chunk, SourceTable, in_chunks
from ...values.conversation import is_message, role_of
from ...values.replies import Call, as_object, read_error, read_reply
from ...values.spelling import BadValue
from ..batch_models import BatchModels
from ..tool import Json, MappedReading, Records, Tool, answer, as_list, described, given, some

_INSTRUCTIONS = ("system", "instructions", "systemInstruction", "system_instruction")


class Batch(Tool):
    def id_of(self, record: Json) -> Any:
        return record.get("custom_id")

    @property
    def batches(self) -> tuple[BatchModels, BatchModels]:
        """What the files beside this one say, and what all of the import's do."""
        return self.reading.batches.folders[Path(self.name).parent], self.reading.batches

    def prompt(self, request: Json) -> Any:
        """Without its system message, which belongs to the harness: a study has one text for each prompt."""
        asked = next((request[name] for name in ("messages", "input", "contents", "prompt") if request.get(name)), None)
        if asked is None:
            raise BadValue("is a request with no prompt")
        turns = [_turn(turn) for turn in (asked if isinstance(asked, list) else [asked])]
        kept = [turn for turn in turns if not (is_message(turn) and role_of(turn) in ("system", "developer"))]
        self.left_out["system message", ""] += len(kept) < len(turns) or any(map(request.get, _INSTRUCTIONS))
        return kept


def _turn(turn: Any) -> Any:
    """Text alone is the user's, as are Gemini's parts without a role."""
    if isinstance(turn, str):
        return {"role": "user", "content": turn}
    return {"role": "user"} | turn if "parts" in as_object(turn) else turn


class Requests(Batch):
    member: str
    """The one that holds the request itself."""

    def survey(self, record: Json) -> None:
        if isinstance(model := record[self.member].get("model"), str):
            for batches in self.batches:
                batches.requested[str(self.id_of(record))].add(model)

    def rows(self, record: Json) -> Iterable[Json]:
        prompt = self.prompt(record[self.member])
        return [{**given(prompt_id=self.id_of(record)), "prompt_text": prompt, **described(record)}]


class Results(Batch):
    def __init__(self, name: str, reading: MappedReading) -> None:
        super().__init__(name, reading)
        self._models: set[str] = set()
        self._answers_to: Counter[int] = Counter()
        """By the hash of a request that has no key, how many answers to it this pass over the file has met."""

    def calls(self, record: Json) -> list[Call]:
        """One for each answer that was asked for."""
        raise NotImplementedError

    def survey(self, record: Json) -> None:
        if model := self.calls(record)[0].model:
            self._models.add(model)
            for batches in self.batches:
                batches.answered[str(self.id_of(record))].add(model)

    def rows(self, record: Json) -> Iterator[Json]:
        about = given(prompt_id=self.id_of(record)) | described(record)
        if request := as_object(record.get("request")):
            about["prompt_text"] = self.prompt(request)
        calls, first = self.calls(record), 0
        if request and self.id_of(record) is None:  # the same request again is another trial
            same = hash(json.dumps(request, sort_keys=True, default=str))
            first = self._answers_to[same]
            self._answers_to[same] += len(calls)
        for trial, call in enumerate(calls, first):
            yield {**about, "model": call.model, "trial_idx": trial, **answer(call)}

    def _rows(self, records: Records, unit: str) -> Iterator[tuple[int, Json, int]]:
        self._answers_to.clear()
        yield from super()._rows(records, unit)

    def table(self, records: Records, unit: str) -> SourceTable:
        """Rows that name no model wait until the import's other files have been read."""
        table = super().table(records, unit)
        mapping, at = self.reading.mapping, table.columns.index("model")
        waiting: list[tuple[int, list[Any]]] = []

        def named() -> Iterator[tuple[int, list[Any], int]]:
            for chunk in table.chunks:
                for line, *row in zip(chunk.lines, *chunk.columns, strict=True):
                    if row[at] or "model" in mapping.columns:
                        yield line, row, sum(len(cell) for cell in row if isinstance(cell, str))
                    else:
                        waiting.append((line, row))

        def late() -> Iterator[Chunk]:
            for line, row in waiting:
                request = str(dict(zip(table.columns, row, strict=True)).get("prompt_id"))
                near, whole = self.batches
                found = (near if request in near.requested else whole).model_of(request, self._models)
                row[at] = found or mapping.constants.get("model")
                if not row[at]:
                    advice = "Import one batch at a time, with its file of requests, or add --set model=NAME."
                    raise ReviewError(
                        f"{self.name}, {unit} {line}: nothing says which model this call was to. {advice}"
                    )
            if (
                unconfirmed := {row[at] for _, row in waiting}
                - self.reading.batches.named
                - {mapping.constants.get("model")}
            ):
                table.notes.append(
                    f"Only the requests name {some(unconfirmed)}. If the replies add a date to that name, they will be "
                    "another model: import them along with this file."
                )
            yield from in_chunks((line, row, 0) for line, row in waiting)

        return replace(table, chunks=in_chunks(named()), late=late())


def read_calls(body: Any, error: Any = None, status: int = 200) -> list[Call]:
    """The answers in a reply, or the error that stands in its place."""
    reply = as_object(body)
    answers = len(as_list(reply.get("choices") or reply.get("candidates"))) or 1
    calls = [call for choice in range(answers) if body and (call := read_reply(body, status, choice))]
    if error and not any(call.text or call.refusal_source for call in calls):
        return [read_error({"error": error}, status if status >= 400 else None)]
    if not calls and reply and status < 400:
        raise BadValue("holds no chat reply. It may be from a batch of embeddings or images")
    if len(calls) > 1:  # the reply counts the tokens of all its answers together
        return [replace(call, output_tokens=None) for call in calls]
    return calls or [read_error(None, status if status >= 400 else None)]
