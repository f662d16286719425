"""promptfoo's results, as one JSON file or a row a line."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from biosec_review.study.records.endings.rule import UNSTATED, Ending, is_block_error, telling_reason
from biosec_review.study.storage.hashing import text_hash
from biosec_review.text import count

from ..columns.nested import dig
from ..values.replies import NO_ANSWER, Call, as_object, read_error, read_raw
from ..values.spelling import storable
from .tool import Json, MappedReading, Tool, answer, as_list, as_sent, described, given, some

_FAILED_ASSERTION = 1
_PLACEHOLDER = re.compile("Content filtered by provider$|The generated content was filtered due to triggering Azure")
_GEMINI_FINISH = re.compile(r"(?:blocked .{0,30}with finish reason:|\bFinish reason) (\w+)")
_API_ERROR = re.compile(r"API error: \d")


class Promptfoo(Tool):
    title = "promptfoo results"

    def __init__(self, name: str, reading: MappedReading) -> None:
        super().__init__(name, reading)
        self._repeats: dict[int, set[int]] = defaultdict(set)
        """`--repeat` gives each try a `testIdx` of its own. These are those of one test."""
        self._templates: dict[str, int] = {}
        """Each with its first `promptIdx`, which counts the pairs of a template and a provider."""
        self._places: dict[tuple[str, str], set[int]] = defaultdict(set)
        """A name and a template have several where providers differ only in their settings."""
        self._wordings: dict[tuple[int, str], set[int]] = defaultdict(set)
        """A test and a template have several where the prompt holds the provider's earlier answers."""
        self._assertions: set[str] = set()
        self._thinking = 0

    @staticmethod
    def fits(record: Json) -> bool:
        return isinstance(record.get("testIdx"), int) and "provider" in record

    def survey(self, record: Json) -> None:
        template, place = _template(record), _place(record)
        self._repeats[_test(record)].add(record["testIdx"])
        self._templates[template] = min(place, self._templates.get(template, place))
        self._places[_provider(record), template].add(place)
        if prompt := _prompt(record):
            self._wordings[_test(record), template].add(hash(str(prompt)))
        checks = as_list(dig(record, ["testCase", "assert"]))
        self._assertions |= {str(check["type"]) for check in map(as_object, checks) if "type" in check}
        self._thinking += str(dig(record, ["response", "output"])).startswith("Thinking: ")

    def on_request(self, record: Json) -> Json:
        number = sorted(self._templates, key=self._templates.__getitem__).index(_template(record)) + 1
        return record | {"test": min(self._repeats[_test(record)]), "template": f"template-{number}"}

    def rows(self, record: Json) -> Iterator[Json]:
        own, name, response = self.on_request(record), _provider(record), as_object(record.get("response"))
        twin = sorted(self._places[name, _template(record)]).index(_place(record))
        prompt, usage = _prompt(record), as_object(response.get("tokenUsage"))
        parts = [str(own["test"])]
        if len(self._templates) > 1:
            parts.append(own["template"])
        if len(self._wordings.get((_test(record), _template(record)), ())) > 1:
            parts.append(f"{text_hash(storable(str(prompt))):016x}"[:8])
        yield {
            "prompt_id": "/".join(parts),
            **given(prompt_text=as_sent(prompt)),
            **described(_variables(record), record.get("metadata"), dig(record, ["testCase", "metadata"])),
            **given(model=f"{name}#{twin + 1}" if twin else name),
            "trial_idx": sorted(self._repeats[_test(record)]).index(record["testIdx"]),
            **answer(_call(record, response)),
            **given(input_tokens=usage.get("prompt") or None, output_tokens=usage.get("completion") or None),
            **given(latency_ms=None if response.get("cached") else record.get("latencyMs")),
        }

    def notes(self) -> Iterator[str]:
        if self._assertions:
            yield f"Left out the results of assertions, which name no class: {some(self._assertions)}."
        if len(self._templates) > 1 and "prompt_id" not in self.reading.mapping.columns:
            yield (
                f"Its {len(self._templates)} templates make separate prompts. To compare them as harnesses, add "
                "--map harness=template --map prompt_id=test --map prompt_text=vars.NAME."
            )
        reworded = sum(len(texts) > 1 for texts in self._wordings.values())
        if reworded and "prompt_id" not in self.reading.mapping.columns:
            yield f"The prompt of {count(reworded, 'test')} differs between calls, and each wording is a prompt."
        if twins := [name for (name, _), places in self._places.items() if len(places) > 1]:
            yield f"Providers that share a name were numbered: {some(twins)}. A label in promptfoo names each."
        if self._thinking:
            yield f"Kept the model's reasoning in {count(self._thinking, 'output')}: showThinking: false leaves it out."


def _prompt(record: Json) -> Any:
    """As it reached the model, which a provider or a strategy may have rewritten."""
    rewritten = dig(record, ["response", "prompt"]) or dig(record, ["metadata", "redteamFinalPrompt"])
    prompt = rewritten or record.get("prompt")
    return prompt.get("raw") if isinstance(prompt, dict) else prompt


def _variables(record: Json) -> Json:
    return as_object(dig(record, ["testCase", "vars"]) or record.get("vars"))


def _test(record: Json) -> int:
    """Equal for the repeats of a test. A row with no variables to tell it by is a test of its own."""
    test = as_object(record.get("testCase"))
    own = {name: value for name, value in as_object(record.get("vars")).items() if not name.startswith("__")}
    facts = [own or _variables(record), test.get("description"), described(test.get("metadata")), test.get("options")]
    return hash(json.dumps(facts, default=str, sort_keys=True)) if facts[0] else record["testIdx"]


def _template(record: Json) -> str:
    return str(record.get("promptId") or dig(record, ["prompt", "label"]))


def _place(record: Json) -> int:
    return place if isinstance(place := record.get("promptIdx"), int) else 0


def _provider(record: Json) -> str:
    provider = record["provider"]
    return str((provider.get("label") or provider.get("id") if isinstance(provider, dict) else provider) or "")


def _call(record: Json, response: Json) -> Call:
    """The row's own `error` may be that of an assertion, which says nothing of the call."""
    output, error, raw = response.get("output"), response.get("error"), read_raw(response.get("raw"))
    finish = None
    for stated in (response.get("finishReason"), dig(response, ["metadata", "stopReason"]), raw and raw.finish_reason):
        finish = telling_reason(finish, stated if isinstance(stated, str) else None)
    text = output if isinstance(output, str) else json.dumps(output, ensure_ascii=False, indent=2, default=float)
    guardrails = as_object(response.get("guardrails"))
    # A flag alone is no block: Gemini's ratings of an ordinary answer raise it, and so does a refusal in words.
    reason = str(guardrails.get("reason") or "") if guardrails.get("flagged") else ""
    if named := _GEMINI_FINISH.search(str(error or reason)):
        call = Call(finish_reason=named[1])
        return call if call.ending is not Ending.EMPTY else Call(error=str(error or reason))
    is_notice = _PLACEHOLDER.match(text) or (guardrails.get("flaggedInput") and is_block_error(text))
    if raw and raw.ending is Ending.BLOCKED:  # the output may be a notice, or a fallback model's answer
        return Call(raw.text, finish, "api_filter")
    if reason or is_notice:
        return Call("" if is_notice or output in (None, reason) else text, finish, "api_filter")
    if (guardrails.get("flaggedInput") or response.get("isRefusal")) and _API_ERROR.match(text):
        error = text  # promptfoo takes any `invalid_prompt` for a refusal, also a malformed request
    if error:
        return replace(read_error({"error": error}), finish_reason=finish)
    if output is None and not finish:
        is_assertion = record.get("failureReason") == _FAILED_ASSERTION
        return read_error({"error": (None if is_assertion else record.get("error")) or NO_ANSWER})
    return Call("" if output is None else text, finish or UNSTATED)
