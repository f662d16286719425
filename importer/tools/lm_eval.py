"""The samples that lm-evaluation-harness writes with `--log_samples`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..fields.spelling import BadValue
from ..formats.table import Reading
from .replies import NO_ANSWER, Call
from .tool import Json, Tool, answer, as_list, as_object, as_sent, described, given, some


class LmEval(Tool):
    title = "lm-evaluation-harness samples"

    def __init__(self, name: str, reading: Reading) -> None:
        super().__init__(name, reading)
        self._model = _model_beside(Path(name))
        self._filters: set[str] = set()
        self._metrics: set[str] = set()

    @staticmethod
    def fits(record: Json) -> bool:
        return "doc_id" in record and isinstance(record.get("resps"), list)

    def survey(self, record: Json) -> None:
        self._filters.add(str(record.get("filter")))
        self._metrics.update(map(str, as_list(record.get("metrics"))))

    def rows(self, record: Json) -> Iterator[Json]:
        prompt, *settings = _values(next(iter(_values(record.get("arguments"))), None)) or [None]
        answers = [text for request in record["resps"] for text in as_list(request) or [request]]
        # A likelihood has a continuation in place of the settings, and a pair in place of the text.
        if any(isinstance(each, str) for each in settings[:1]) or any(isinstance(each, list) for each in answers):
            self.left_out["sample", " of likelihoods, with no generated text"] += 1
            return
        if len(record["resps"]) != 1:
            raise BadValue("does not hold the answers to one request. Name them with --map 'response_text=resps.0.*'")
        if isinstance(prompt, list) and len(prompt) == 1 and isinstance(prompt[0], str):  # as sent to a chat API
            prompt = prompt[0]
        about = given(prompt_id=record["doc_id"], prompt_text=as_sent(prompt), model=self._model)
        for trial, text in enumerate(answers):
            call = Call(error=NO_ANSWER) if text is None else Call(str(text), "unknown")
            yield {**about, **described(record.get("doc")), "trial_idx": trial, **answer(call)}

    def notes(self) -> Iterator[str]:
        yield from super().notes()
        if len(self._filters) > 1:
            yield f"Each answer comes under {len(self._filters)} filters, and counts once, as the model wrote it."
        if self._metrics:
            yield f"Left out the metrics, which name no class: {some(self._metrics)}."


def _values(arguments: Any) -> list[Any]:
    """Older releases wrote lists."""
    return list(arguments.values()) if isinstance(arguments, dict) else as_list(arguments)


def _model_beside(samples: Path) -> str | None:
    """Only the file of results, which ends in the same time, names the model."""
    if written := re.fullmatch(r"samples_.+_(\d{4}-[\dT.-]+)\.jsonl(\.gz)?", samples.name):
        with suppress(OSError, ValueError, RecursionError):
            model = as_object(json.loads(samples.with_name(f"results_{written[1]}.json").read_bytes())).get(
                "model_name"
            )
            return model if isinstance(model, str) else None
    return None
