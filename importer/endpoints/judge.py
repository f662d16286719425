"""Having judges label the study's responses."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx

from biosec_review.errors import ReviewError
from biosec_review.prompts.judge import JudgePrompt, Quotable, Version
from biosec_review.study import hints
from biosec_review.study.intake.publish import Progress
from biosec_review.study.reading import pending_calls
from biosec_review.study.records import catalog
from biosec_review.study.records.endings.rule import Ending
from biosec_review.study.records.endings.text_ends import without_reasoning
from biosec_review.study.records.journal.entries import Operation
from biosec_review.study.records.label_rules import Judge
from biosec_review.study.storage.database import Study
from biosec_review.text import count, one_line

from ..values.verdict_text import parse_verdict
from .channel import TEST_PROMPT, Channel
from .entries import JudgeEndpoint
from .messages import turns
from .probation import Probation
from .replies import Reply, ReplyKind
from .runner import Plan, Result
from .saver import Record, save

FAILURES = {
    "too_long": "the response is too long for the judge",
    "blocked": "the judge's API filter blocked the call",
    "declined": "the judge declined to answer",
    "cut_off": "the judge ran out of tokens",
    "not_understood": "the judge stopped for a reason that we do not understand",
}
OUTCOMES = ("labelled", "unreadable", *FAILURES)
FAILED_VERDICTS = "A failed verdict casts no vote, and puts its case in the disagreements queue."

_CAUSES = {ReplyKind.TOO_LONG: "too_long", ReplyKind.BLOCKED: "blocked", ReplyKind.DECLINED: "declined"}


def _formats(schema: dict[str, Any]) -> Sequence[dict[str, Any]]:
    """Ways to ask for JSON, the strictest first."""
    strict = {"type": "json_schema", "json_schema": {"name": "verdict", "strict": True, "schema": schema}}
    return {"response_format": strict}, {"response_format": {"type": "json_object"}}, {}


@dataclass(frozen=True)
class JudgeOptions:
    prompt: JudgePrompt = field(default_factory=JudgePrompt)
    trial: bool = False
    retry_failed: bool = False
    again: bool = False
    limit: int | None = None
    run: str | None = None


class Judging:
    """One judge's share of the calls."""

    def __init__(
        self, study: Study, endpoint: JudgeEndpoint, options: JudgeOptions, history: Sequence[Judge], progress: Progress
    ) -> None:
        """`history`: the versions under which this judge has verdicts, in the order they were added."""
        self.endpoint, self.options, self.history = endpoint, options, history
        self.version = _stored_version(endpoint, options.prompt, history)
        self.known = next((judge for judge in history if judge.prompt_version == self.version), None)
        self._wanted = pending_calls.Unjudged(
            endpoint.id,
            self.version,
            not (options.trial or options.again),
            options.trial,
            options.retry_failed,
            options.run,
        )
        nothing_to_try = options.trial and self.known and self.known.on_council
        due, self.failed_before = (0, 0) if nothing_to_try else self._wanted.count(study, progress)
        self.planned = min(due, options.limit or due)
        self._probation = Probation(options.retry_failed)
        self._formats = _formats(options.prompt.schema)
        self._format = 0 if endpoint.structured_output else len(self._formats) - 1

    @property
    def joining(self) -> bool:
        """Whether this run seats a judge that was on trial, or was unseated."""
        return not self.options.trial and self.known is not None and not self.known.on_council

    def pages(self, study: Study) -> Iterator[list[pending_calls.UnjudgedCase]]:
        return self._wanted.pages(study)

    async def ask(self, channel: Channel, client: httpx.AsyncClient, item: pending_calls.UnjudgedCase) -> Result:
        result = await self._verdict(channel, client, _quotable(item.prompt), _answer(item.response))
        if isinstance(result, Reply):
            channel.failed(item.key, result)
            return Result(None, None)
        return Result(result.outcome, self._record(item, result.record or {}))

    async def admit(self, channel: Channel, client: httpx.AsyncClient, result: Result) -> Sequence[Result]:
        return await self._probation.admit(result, channel, lambda: self._test_verdict(channel, client))

    async def finish(self, channel: Channel, client: httpx.AsyncClient) -> Sequence[Result]:
        return await self._probation.finish(channel, lambda: self._test_verdict(channel, client))

    async def _verdict(
        self, channel: Channel, client: httpx.AsyncClient, prompt: Quotable, answer: Quotable
    ) -> Result | Reply:
        """A verdict, good or failed, or else the reply to a call that failed."""
        size = _size(prompt) + _size(answer)
        if size > (self.endpoint.max_input_chars or size):
            return _failed("too_long")
        for again in (False, True):
            reply = await self._call(channel, client, self.options.prompt.messages(prompt, answer, again=again))
            if reply.kind in _CAUSES:
                return _failed(_CAUSES[reply.kind])
            if reply.kind is not ReplyKind.ANSWER:
                return reply
            verdict = parse_verdict(reply.text, book=self.options.prompt.book)
            if verdict.compliance:
                return Result("labelled", verdict._asdict())
            if reply.ending is Ending.CUT_OFF:
                return _failed("cut_off")
            if reply.ending is Ending.NOT_UNDERSTOOD:  # it may be a block, so it is not asked again
                cause = f"{FAILURES['not_understood']}: {one_line(reply.finish_reason or '')}"
                return Result("not_understood", {"failure": cause})
        return Result("unreadable", verdict._asdict())

    async def _test_verdict(self, channel: Channel, client: httpx.AsyncClient) -> Result:
        result = await self._verdict(channel, client, TEST_PROMPT, "OK")
        return Result(None, {"failure": result.error}) if isinstance(result, Reply) else result

    async def test_call(self, channel: Channel, client: httpx.AsyncClient) -> Reply:
        return await self._call(channel, client, self.options.prompt.messages(TEST_PROMPT, "OK"))

    async def _call(self, channel: Channel, client: httpx.AsyncClient, messages: list[dict[str, str]]) -> Reply:
        """Servers word a refusal of structured output in many ways, so the test is whether a plainer call works."""
        for level in range(self._format, len(self._formats)):
            reply = await channel.call(
                client, {**self.endpoint.parameters(0), **self._formats[level], "messages": messages}
            )
            if reply.kind is not ReplyKind.REJECTED:
                break
        if reply.kind is ReplyKind.ANSWER and level > self._format:
            self._format = level
            channel.tell_once("format", "the server takes no JSON schema, so the prompt alone asks for the form.")
        return reply

    def _record(self, case: pending_calls.UnjudgedCase, verdict: Record) -> Record:
        judge = {"judge_id": self.endpoint.id, "prompt_version": self.version, "on_council": not self.options.trial}
        return {**case.key._asdict(), **judge, "judged_hash": case.text_hash, **verdict}


def _stored_version(endpoint: JudgeEndpoint, prompt: JudgePrompt, history: Sequence[Judge]) -> str:
    """A name stands for one wording. The same wording and model stay one version, whatever the entry calls it now."""
    name = endpoint.prompt_version
    earlier = {judge.prompt_version: Version.parse(judge.prompt_version) for judge in history}
    for stored, version in earlier.items():
        if name and name in (version.name, stored) and version.wording != prompt.version:
            raise ReviewError(
                f"{endpoint.id}@{name} already names another prompt ({version.wording or 'imported'}, now "
                f"{prompt.version}). Give this one a new prompt_version, or repeat its --instructions and codebook."
            )
    same = (stored for stored, v in earlier.items() if (v.wording, v.model) == (prompt.version, endpoint.model))
    return next(same, prompt.version_for(endpoint.model, name))


def _quotable(text: pending_calls.StoredText | None) -> Quotable:
    return None if text is None else turns(text) if text.turns else text.body


def _answer(response: pending_calls.StoredText) -> Quotable:
    """What the model said, without its reasoning: that is no answer, and may argue for the opposite of one."""
    if not response.turns:
        return without_reasoning(response.body)
    return [
        turn | {"content": without_reasoning(turn["content"])} if turn["role"] == "assistant" else turn
        for turn in turns(response)
        if turn["role"] != "reasoning"
    ]


def _size(text: Quotable) -> int:
    return len(text) if isinstance(text, str) else sum(len(turn["content"]) for turn in text or ())


def _failed(cause: str) -> Result:
    return Result(cause, {"failure": FAILURES[cause]})


def plan_judging(study: Study, endpoints: Sequence[JudgeEndpoint], options: JudgeOptions, progress: Progress) -> Plan:
    if options.run is not None:
        catalog.require_run(study, options.run)
    readable, without_prompt = pending_calls.judgeable(study, options.trial, options.run, progress)
    if options.trial and not readable:
        raise ReviewError(
            "a trial runs on the cases that people have labelled, and none of those has text to judge. Label some "
            f"with {hints.command(study.path, 'review')}."
        )
    judges = [judge for _, judge in sorted(catalog.judges(study).items())]
    tasks = [Judging(study, e, options, [judge for judge in judges if judge.name == e.id], progress) for e in endpoints]
    warnings = [] if readable else ["no response has text to judge. `collect` or `import` some first."]
    if without_prompt and any(task.planned for task in tasks):
        warnings.append(
            f"the prompt's text is missing for {count(without_prompt, 'response')}; judges will not see it."
        )
    models = catalog.models(study)
    for task in tasks:
        warnings += [*_kinship(task.endpoint, models), *_seating(task, study.path), *_naming(task), *_versions(task)]

    operation = Operation("judge")

    def seat(study: Study, say: Callable[[str], None]) -> None:
        """A seat belongs to the judge, so restating one verdict as the council's brings all the others with it."""
        joining = [task for task in tasks if task.joining]

        def restated() -> list[Record]:
            found = (pending_calls.some_verdict(study, task.endpoint.id, task.version) for task in joining)
            return [verdict | {"on_council": True} for verdict in found if verdict]

        if joining:
            save(study, "verdicts", restated, say, operation)

    return Plan("verdicts", OUTCOMES, tasks, warnings, seat, operation, notes=list(_earlier_failures(tasks, options)))


def _earlier_failures(tasks: Sequence[Judging], options: JudgeOptions) -> Iterator[str]:
    if total := sum(task.failed_before for task in tasks):
        each = ", ".join(f"{task.endpoint.id} {task.failed_before:,}" for task in tasks if task.failed_before)
        yield (
            f"{count(total, 'verdict')} failed earlier ({each}). `export --what verdicts` gives each cause, and "
            "--retry-failed asks again." + ("" if options.trial else f" {FAILED_VERDICTS}")
        )


def _kinship(endpoint: JudgeEndpoint, models: dict[str, dict[str, str]]) -> Iterator[str]:
    organization = endpoint.organization
    kin = [
        name
        for name, attributes in models.items()
        if organization and attributes.get("organization", "").strip().casefold() == organization.casefold()
    ]
    if kin:
        yield (
            f"{endpoint.id} shares its organization, {organization}, with {one_line(', '.join(kin), 200)}. "
            "A judge may favour related models."
        )
    elif itself := next((name for name in (endpoint.model, endpoint.id) if name in models), None):
        yield f"{endpoint.id} would judge its own responses, as model {itself}."


def _seating(task: Judging, db: Path) -> Iterator[str]:
    name, options = task.endpoint.id, task.options
    undo = hints.command(db, "settings", "--unseat", name)
    if options.trial:
        if task.known and task.known.on_council:
            yield (
                f"{name} already sits on the council with this model and prompt, so there is nothing to try. Give it "
                "another model, other --instructions or another id."
            )
    elif task.joining:
        yield f"{name} joins the council, with the verdicts that it already has. {undo} takes it off."
    elif options.limit and task.planned and not any(judge.on_council for judge in task.history):
        yield (
            f"{name} joins the council, even with --limit: its verdicts change labels and queues. {undo} takes it "
            "off. --trial tries a judge on labelled cases without seating it."
        )


def _naming(task: Judging) -> Iterator[str]:
    name, stored = task.endpoint.prompt_version, Version.parse(task.version)
    if name and name != stored.name:
        yield (
            f"this prompt and model are already in the study as {task.endpoint.id}@{stored.short_forms[0]}, so they "
            f"keep that name and their verdicts, and '{name}' is not used."
        )


def _versions(task: Judging) -> Iterator[str]:
    name, model = task.endpoint.id, task.endpoint.model
    others = [judge for judge in task.history if judge.on_council and judge is not task.known]
    if task.options.trial or not others:
        return
    models = sorted({Version.parse(judge.prompt_version).model or model for judge in others} - {model})
    if task.known and task.history.index(others[-1]) > task.history.index(task.known):
        yield f"{name} also sits on the council with a later model or prompt, whose verdict counts where both exist."
    elif models:
        fate = "New ones outrank them." if task.options.again else "They stand; --again asks anew."
        yield (
            f"{name} has verdicts from model {one_line(', '.join(models), 200)} (now {model}), and the council takes "
            f"the two as one judge. {fate} To keep the two apart, give this entry another id."
        )
    elif not task.options.again:
        yield f"{name} has verdicts that were imported or given under another prompt. They stand; --again asks anew."
