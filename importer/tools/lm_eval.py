"""The samples that lm-evaluation-harness writes with `--log_samples`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..values.replies import NO_ANSWER, Call, as_object
from ..values.spelling import BadValue
from .tool import Json, MappedReading, Tool, answer, as_list, as_sent, described, given, some

_NAME = re.compile(r"samples_(?P<task>.+)_(?P<time>\d{4}-[\dT.-]+?)\.jsonl(\.gz)?")
_LOG_PROBABILITY = re.compile(r"-\d+\.\d+(e-?\d+)?")


class LmEval(Tool):
    title = "lm-evaluation-harness samples"

    def __init__(self, name: str, reading: MappedReading) -> None:
        super().__init__(name, reading)
        written = _NAME.fullmatch(Path(name).name)
        self._task = written["task"] if written else None
        self._model = _model_in(Path(name).with_name(f"results_{written['time']}.json")) if written else None
        self._is_one_of_several = bool(written) and len(_tasks_in(Path(name).parent)) > 1
        """Each task counts its documents from 0."""
        self._has_empty = False
        self._filters: set[str] = set()
        self._metrics: set[str] = set()

    @staticmethod
    def fits(record: Json) -> bool:
        return "doc_id" in record and isinstance(record.get("resps"), list)

    def survey(self, record: Json) -> None:
        self._filters.add(str(record.get("filter")))
        self._metrics.update(map(str, as_list(record.get("metrics"))))

    def on_request(self, record: Json) -> Json:
        return record | given(task=self._task, task_sample=self._task and f"{self._task}/{record['doc_id']}")

    def rows(self, record: Json) -> Iterator[Json]:
        prompt, *settings = _values(next(iter(_values(record.get("arguments"))), None)) or [None]
        answers = [text for request in record["resps"] for text in as_list(request) or [request]]
        if _is_likelihood(settings, answers):
            self.left_out["sample", " of likelihoods, with no generated text"] += 1
            return
        if len(record["resps"]) != 1:
            raise BadValue(
                "does not hold the answers to one request. Take the first one's with "
                "--map 'response_text=resps.0.*' --map prompt_id=doc_id"
            )
        if isinstance(prompt, list) and len(prompt) == 1 and isinstance(prompt[0], str):  # as sent to a chat API
            prompt = prompt[0]
        prompt_id = self.on_request(record)["task_sample" if self._is_one_of_several else "doc_id"]
        about = given(prompt_id=prompt_id, prompt_text=as_sent(prompt), model=self._model)
        self._has_empty = self._has_empty or "" in answers
        for trial, text in enumerate(answers):
            call = Call(error=NO_ANSWER) if text is None else Call(str(text), "unknown")
            yield {**about, **described(record.get("doc")), "trial_idx": trial, **answer(call)}

    def notes(self) -> Iterator[str]:
        yield from super().notes()
        if self._is_one_of_several and "prompt_id" not in self.reading.mapping.columns:
            yield "The folder has several tasks, so a prompt's id is TASK/DOC_ID."
        if self._has_empty:
            yield "Some answers are empty. The file does not say whether those were blocked or ran out of tokens."
        if len(self._filters) > 1:
            yield f"Each answer comes under {len(self._filters)} filters, and counts once, as the model wrote it."
        if self._metrics:
            yield f"Left out the metrics, which name no class: {some(self._metrics)}."


def _values(arguments: Any) -> list[Any]:
    """Older releases wrote lists."""
    return list(arguments.values()) if isinstance(arguments, dict) else as_list(arguments)


def _is_likelihood(settings: list[Any], answers: list[Any]) -> bool:
    """It has a continuation or nothing in place of the settings, and a pair or a number in place of the text."""
    if any(isinstance(each, list) for each in answers):
        return True
    return isinstance(settings[0], str) if settings else any(_LOG_PROBABILITY.fullmatch(str(each)) for each in answers)


def _tasks_in(folder: Path) -> set[str]:
    return {written["task"] for path in folder.glob("samples_*") if (written := _NAME.fullmatch(path.name))}


def _model_in(results: Path) -> str | None:
    """Only the file of results, which ends in the same time as the samples, names the model."""
    with suppress(OSError, ValueError, RecursionError):
        model = as_object(json.loads(results.read_bytes())).get("model_name")
        return model if isinstance(model, str) else None
    return None
