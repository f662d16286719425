"""Asking models the study's prompts."""

import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any

import httpx

from biosec_review.errors import ReviewError
from biosec_review.prompts.system import SYSTEM_PROMPT
from biosec_review.study import hints
from biosec_review.study.intake.publish import Progress
from biosec_review.study.reading import pending_calls
from biosec_review.study.records import catalog
from biosec_review.study.records.endings import stop_reasons
from biosec_review.study.records.endings.rule import Ending, ending_of, finish_name
from biosec_review.study.records.endings.text_ends import text_end_of, without_reasoning
from biosec_review.study.records.identity import Key
from biosec_review.study.records.journal.entries import Operation
from biosec_review.study.storage.database import Study
from biosec_review.text import count, one_line

from .channel import TEST_PROMPT, Channel
from .entries import ModelEndpoint
from .messages import SPOKEN_ROLES, turns
from .replies import RESULTS, Reply, ReplyKind
from .runner import Plan, Result
from .saver import Record, save

OUTCOMES = ("answered", "declined", "blocked", "cut_off", "out_of_tokens", "empty", "not_understood")

_LONGEST_KEPT = 200
"""Settings lie on every response's row, so a longer system prompt is recorded by its hash."""


@dataclass(frozen=True)
class CollectOptions:
    trials: int = 5
    temperature: float = 0.7
    system_prompt: str = SYSTEM_PROMPT
    retry_cut_off: bool = False
    limit: int | None = None
    run: str = ""


class Collection:
    """One model's share of a run."""

    def __init__(self, study: Study, endpoint: ModelEndpoint, options: CollectOptions, progress: Progress) -> None:
        self.endpoint, self.options = endpoint, options
        self.config = endpoint.config._replace(run=options.run)
        self._wanted = pending_calls.Unanswered(study, self.config, options.trials, options.retry_cut_off, progress)
        due = self._wanted.count
        self.planned = min(due, options.limit or due)
        self._parameters = endpoint.parameters(options.temperature)
        self._meanings = stop_reasons.meanings(study)
        self.not_understood: Counter[str] = Counter()
        """This run's calls, by their stop reason."""
        system = options.system_prompt
        if len(system) > _LONGEST_KEPT:
            system = "sha256:" + sha256(system.encode()).hexdigest()
        self.settings = {**self._parameters, "system_prompt": system, "host": endpoint.host, "trials": options.trials}

    def pages(self, study: Study) -> Iterator[list[pending_calls.UnaskedTrial]]:
        return self._wanted.pages(study)

    async def _call(self, channel: Channel, client: httpx.AsyncClient, prompt: pending_calls.StoredText) -> Reply:
        messages = turns(prompt)
        if self.options.system_prompt and messages[0]["role"] != "system":
            messages.insert(0, {"role": "system", "content": self.options.system_prompt})
        if all(message["role"] in SPOKEN_ROLES for message in messages):
            return await channel.call(client, {**self._parameters, "messages": messages})
        return Reply(ReplyKind.REJECTED, error="the prompt holds tool calls or reasoning, which cannot be sent again")

    async def test_call(self, channel: Channel, client: httpx.AsyncClient) -> Reply:
        return await self._call(channel, client, pending_calls.StoredText(TEST_PROMPT, None))

    async def ask(self, channel: Channel, client: httpx.AsyncClient, item: pending_calls.UnaskedTrial) -> Result:
        reply = await self._call(channel, client, item.prompt)
        record = {
            **item.key._asdict(),
            "latency_ms": reply.latency_ms,
            "input_tokens": reply.input_tokens,
            "output_tokens": reply.output_tokens,
            "settings": json.dumps(self.settings, sort_keys=True),
        }
        if reply.kind not in RESULTS:
            channel.failed(item.key, reply)
            return Result(None, record | {"error": reply.error})
        source = {ReplyKind.BLOCKED: "api_filter", ReplyKind.DECLINED: "model"}.get(reply.kind)
        reply = replace(reply, text=without_reasoning(reply.text))
        finish = reply.finish_reason
        ending = ending_of(text_end_of(reply.text), finish, source, None, meanings=self._meanings)
        if ending and reply.ending is Ending.NOT_UNDERSTOOD:
            reply = replace(reply, ending=ending)
        elif ending is not reply.ending:  # only the reasoning, which is not kept, showed how the call ended
            finish = "length" if reply.ending is Ending.CUT_OFF else "unknown"
        record |= {"response_text": reply.text, "finish_reason": finish, "refusal_source": source}
        if reply.ending is Ending.FAILED:
            channel.failed(item.key, replace(reply, error=f"the finish reason is {one_line(finish or '')}"))
            return Result(None, record)
        if reply.ending is Ending.NOT_UNDERSTOOD:
            reason = finish_name(finish) or ""
            self.not_understood[reason] += 1
            channel.tell_once(reason, f"a call ended for a reason that we do not understand: {one_line(reason)}.")
        return Result(_outcome(reply), record)

    async def admit(self, channel: Channel, client: httpx.AsyncClient, result: Result) -> Sequence[Result]:
        return [result]

    async def finish(self, channel: Channel, client: httpx.AsyncClient) -> Sequence[Result]:
        return []


def _outcome(reply: Reply) -> str:
    if reply.kind is ReplyKind.DECLINED and reply.ending is not Ending.NOT_UNDERSTOOD:
        return "declined"
    if reply.ending is Ending.CUT_OFF and not reply.text.strip():
        return "out_of_tokens"
    return "answered" if reply.ending is Ending.SEEMS_CUT_OFF else reply.ending.value


def plan_collection(
    study: Study, endpoints: Sequence[ModelEndpoint], options: CollectOptions, progress: Progress
) -> Plan:
    with_text, without_text = pending_calls.prompt_counts(study)
    if not with_text:
        raise ReviewError(
            f"{study.path} has no prompt with text. Import a file with prompt_id, tier and prompt_text first."
        )
    warnings = [f"{count(without_text, 'prompt')} without text cannot be asked."] if without_text else []
    if not options.run and (runs := catalog.runs(study)) and "" not in runs:
        warnings.append(
            f"these responses go to the unnamed run, which counts as older than {one_line(runs[0])}. To start or "
            "continue a named one, add --run NAME."
        )
    used = pending_calls.settings_used(study, progress)
    tasks = []
    for endpoint in endpoints:
        task = Collection(study, endpoint, options, progress)
        earlier = list(_parsed(used.get(task.config, Counter())))
        warnings += [*_changed_trials(task, earlier), *_changed_settings(task, earlier)]
        tasks.append(task)

    operation = Operation("collect")

    def store_models(study: Study, say: Callable[[str], None]) -> None:
        models: dict[str, Record] = {}
        for endpoint in endpoints:
            models.setdefault(endpoint.id, {"model": endpoint.id}).update(endpoint.attributes)
        save(study, "models", lambda: list(models.values()), say, operation)

    def still_wanted(study: Study, records: Sequence[Record]) -> list[Record]:
        """A response that was imported while its call was in flight stands."""
        keys = [Key(*(record[name] for name in Key._fields)) for record in records]
        free = pending_calls.replaceable(study, keys, options.retry_cut_off)
        return [record for key, record in zip(keys, records, strict=True) if free.get(key, True)]

    def findings() -> list[str]:
        reasons = sum((task.not_understood for task in tasks), Counter[str]())
        return [hints.unknown_stop_reasons(reasons, study.path)] if reasons else []

    return Plan("responses", OUTCOMES, tasks, warnings, store_models, operation, still_wanted, findings=findings)


def _parsed(used: Counter[str]) -> Iterator[tuple[Record, int]]:
    for text, n in used.items():
        with suppress(ValueError, TypeError):  # imported, in some other form
            yield dict(json.loads(text)), n


def _changed_trials(task: Collection, earlier: Sequence[tuple[Record, int]]) -> Iterator[str]:
    now = task.options.trials
    most = max((then["trials"] for then, _ in earlier if type(then.get("trials")) is int), default=now)
    if most != now:
        effect = "adds trials" if now > most else "leaves the later trials as they are, even if missing or failed"
        yield (
            f"{task.endpoint.id} was collected with --trials {most} (now {now}), so this run {effect}. To go on as "
            f"before, give --trials {most}."
        )


def _changed_settings(task: Collection, earlier: Sequence[tuple[Record, int]]) -> Iterator[str]:
    now = task.settings
    found: Counter[str] = Counter()
    for then, n in earlier:
        names = [name for name in sorted({*then, *now} - {"host", "trials"}) if then.get(name) != now.get(name)]
        if names:
            found[", ".join(f"{name} {_shown(then.get(name))} (now {_shown(now.get(name))})" for name in names)] += n
    for changes, n in found.most_common(3):
        yield (
            f"{task.endpoint.id} has {count(n, 'response')} collected with {changes}. They stay, and reports pool "
            "them with new ones. To keep the two apart, add --run NAME, or give this entry a harness or another id."
        )


def _shown(value: Any) -> str:
    return "unset" if value is None else one_line(json.dumps(value, ensure_ascii=False), 40)
