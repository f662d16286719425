"""Asking models the study's prompts."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

import httpx

from biosec_review.errors import ReviewError
from biosec_review.importer.endpoints.channel import Channel
from biosec_review.importer.endpoints.config import Endpoint
from biosec_review.importer.endpoints.messages import SPOKEN_ROLES, turns
from biosec_review.importer.endpoints.replies import RESULTS, Kind, Reply
from biosec_review.importer.endpoints.runner import Plan, Result
from biosec_review.importer.endpoints.saver import Record, save
from biosec_review.prompts.system import SYSTEM_PROMPT
from biosec_review.study import pending
from biosec_review.study.database import Study
from biosec_review.study.identity import KEY_COLUMNS, Key
from biosec_review.text import count, one_line

OUTCOMES = ("answered", "declined", "blocked", "cut_off", "out_of_tokens", "empty")

_LONGEST_KEPT = 200
"""Settings lie on every response's row, so a longer system prompt is recorded by its hash."""


@dataclass(frozen=True)
class Options:
    trials: int = 5
    temperature: float = 0.7
    system_prompt: str = SYSTEM_PROMPT
    retry_cut_off: bool = False
    limit: int | None = None


class Collection:
    """One model's share of a run."""

    def __init__(self, study: Study, endpoint: Endpoint, options: Options, proven: bool) -> None:
        self.endpoint, self.options, self.proven = endpoint, options, proven
        self._wanted = pending.Unanswered(study, endpoint.id, endpoint.harness, options.trials, options.retry_cut_off)
        due = self._wanted.count
        self.planned = min(due, options.limit or due)
        self._parameters = endpoint.parameters(options.temperature)
        system = options.system_prompt
        if len(system) > _LONGEST_KEPT:
            system = "sha256:" + sha256(system.encode()).hexdigest()
        self.settings = {**self._parameters, "system_prompt": system, "host": endpoint.host}

    def pages(self, study: Study) -> Iterator[list[pending.Question]]:
        return self._wanted.pages(study)

    async def ask(self, channel: Channel, client: httpx.AsyncClient, item: pending.Question) -> Result:
        messages = turns(item.prompt)
        if self.options.system_prompt and messages[0]["role"] != "system":
            messages.insert(0, {"role": "system", "content": self.options.system_prompt})
        if all(message["role"] in SPOKEN_ROLES for message in messages):
            reply = await channel.call(client, {**self._parameters, "messages": messages})
        else:
            reply = Reply(Kind.REJECTED, error="the prompt holds tool calls or reasoning, which cannot be sent again")
        record = {
            **item.key._asdict(),
            "latency_ms": reply.latency_ms,
            "input_tokens": reply.input_tokens,
            "output_tokens": reply.output_tokens,
            "settings": json.dumps(self.settings, sort_keys=True),
        }
        if reply.kind not in RESULTS:
            channel.failed(reply)
            return Result(None, record | {"error": reply.error})
        source = {Kind.BLOCKED: "api_filter", Kind.DECLINED: "model"}.get(reply.kind)
        outcome = _outcome(reply)
        # Only a finish reason tells an empty response from one whose text we lack.
        finish = reply.finish_reason or ("unknown" if outcome == "empty" else None)
        return Result(
            outcome, record | {"response_text": reply.text, "finish_reason": finish, "refusal_source": source}
        )


def _outcome(reply: Reply) -> str:
    if reply.kind is not Kind.ANSWER:
        return "blocked" if reply.kind is Kind.BLOCKED else "declined"
    if reply.finish_reason == "length":
        return "cut_off" if reply.text.strip() else "out_of_tokens"
    return "answered" if reply.text.strip() else "empty"


def plan_collection(study: Study, endpoints: Sequence[Endpoint], options: Options) -> Plan:
    with_text, without_text = pending.prompt_counts(study)
    if not with_text:
        raise ReviewError(
            f"{study.path} has no prompt with text. Import a file with prompt_id, tier and prompt_text first."
        )
    warnings = [f"{count(without_text, 'prompt')} without text cannot be asked."] if without_text else []
    used = pending.settings_used(study)
    tasks = []
    for endpoint in endpoints:
        earlier = used.get((endpoint.id, endpoint.harness), Counter())
        task = Collection(study, endpoint, options, proven=bool(earlier))
        warnings += _changed_settings(task, earlier)
        tasks.append(task)

    def store_models(study: Study, say: Callable[[str], None]) -> None:
        models: dict[str, Record] = {}
        for endpoint in endpoints:
            models.setdefault(endpoint.id, {"model": endpoint.id}).update(endpoint.attributes)
        save(study, "models", lambda: list(models.values()), say)

    def still_wanted(study: Study, records: Sequence[Record]) -> list[Record]:
        """A response that was imported while its call was in flight stands."""
        keys = [Key(*(record[name] for name in KEY_COLUMNS)) for record in records]
        free = pending.replaceable(study, keys, options.retry_cut_off)
        return [record for key, record in zip(keys, records, strict=True) if free.get(key, True)]

    return Plan("responses", OUTCOMES, tasks, warnings, store_models, still_wanted)


def _changed_settings(task: Collection, earlier: Counter[str]) -> Iterator[str]:
    now = task.settings
    for text, n in earlier.most_common(3):
        try:
            then = dict(json.loads(text))
        except (ValueError, TypeError):  # imported, in some other form
            continue
        changes = [
            f"{name} {_shown(then.get(name))} (now {_shown(now.get(name))})"
            for name in sorted({*then, *now} - {"host"})
            if then.get(name) != now.get(name)
        ]
        if changes:
            yield (
                f"{task.endpoint.id} has {count(n, 'response')} collected with {', '.join(changes)}. They stay, and "
                "reports pool them with new ones. To keep the two apart, give this entry a harness or another id."
            )


def _shown(value: Any) -> str:
    return "unset" if value is None else one_line(json.dumps(value, ensure_ascii=False), 40)
