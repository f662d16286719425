"""What to do next, with the work on which an hour buys most first. `status` and Home each put it in their own words."""

import shlex
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import TYPE_CHECKING

from biosec_review.analysis.standing import Standing
from biosec_review.study.records.identity import Config
from biosec_review.study.work.queues import DISPUTES
from biosec_review.study.work.rounds import ASSUMED_PACE, FIRST_AUDIT

if TYPE_CHECKING:
    from biosec_review.metrics.audit.outlook import Outlook


class StepKind(StrEnum):
    IMPORT = auto()
    COLLECT = auto()
    ADD_TEXT = auto()
    JUDGE = auto()
    JUDGE_AGAIN = auto()
    LABEL_AGAIN = auto()
    MEND = auto()
    PRACTISE = auto()
    LABEL_ALL = auto()
    SETTLE = auto()
    CODE_HEDGES = auto()
    ADJUDICATE = auto()
    START_AUDIT = auto()
    LABEL_AUDIT = auto()
    LABEL_SKIPPED = auto()
    MERGE_AUDIT = auto()
    AUDIT_OTHER_MODELS = auto()
    EXTEND_AUDIT = auto()
    REPORT = auto()


@dataclass(frozen=True)
class NextStep:
    kind: StepKind
    cases: int = 0
    """How many it asks people to label, which is its cost."""
    checks: tuple[str, ...] = ()
    """Those that are to be mended."""
    configs: tuple[Config, ...] = ()
    """The models that are to be audited."""


@dataclass(frozen=True)
class Agenda:
    standing: Standing
    outlook: "Outlook | None"
    steps: Sequence[NextStep]

    @property
    def pace(self) -> float:
        return _pace(self.standing)

    def narrowed(self, cases: int) -> tuple[int, float, float] | None:
        """Of up to an hour's cases: how many, and the widest interval before and after. None if they gain nothing."""
        outlook, cases = self.outlook, min(cases, _in_an_hour(self.standing))
        if outlook is None or not outlook.widest or not (later := outlook.widest_after(cases)):
            return None
        return (cases, outlook.widest, later) if outlook.widest - later >= 0.01 else None


def agenda(standing: Standing, checks: Collection[str] = (), outlook: "Outlook | None" = None) -> Agenda:
    """The checks that fire and the audit's outlook are slow to work out, and can be left out until they are known."""
    if not standing.responses:
        kinds = [StepKind.IMPORT, *[StepKind.COLLECT] * bool(standing.prompts)]
        return Agenda(standing, outlook, list(map(NextStep, kinds)))
    return Agenda(standing, outlook, [*_repairs(standing, checks), *_review(standing, outlook)])


def is_settled(outlook: "Outlook | None") -> bool:
    """Whether more review would no longer change which models' J differ."""
    return outlook is not None and outlook.conclusions > 0 and not (outlook.open_conclusions or outlook.unaudited)


def plan_command(configs: Sequence[Config], budget: int) -> str:
    """The command that audits just these."""
    scope = [("--model", config.model) for config in configs]
    scope += [("--run", config.run) for config in configs if any(each.run for each in configs)]
    flags = " ".join(f"{flag} {shlex.quote(name)}" for flag, name in dict.fromkeys(scope))
    return f"biosec-review plan {flags} --budget {budget} --raters NAME"


def _pace(standing: Standing) -> float:
    return standing.pace or ASSUMED_PACE


def _in_an_hour(standing: Standing) -> int:
    return max(min(round(3600 / _pace(standing)), standing.unread), 1)


def _repairs(standing: Standing, checks: Collection[str]) -> Iterator[NextStep]:
    if standing.stale_verdicts:
        yield NextStep(StepKind.JUDGE_AGAIN)
    elif "stale" in checks:
        yield NextStep(StepKind.LABEL_AGAIN)
    if checks:
        from biosec_review.metrics.checks.thresholds import MENDED_FIRST  # Home's first look has no use for it

        if first := tuple(name for name in checks if name in MENDED_FIRST and name != "stale"):
            yield NextStep(StepKind.MEND, checks=first)


def _review(standing: Standing, outlook: "Outlook | None") -> Iterator[NextStep]:
    if not standing.reviewable:
        yield from map(NextStep, (StepKind.REPORT, StepKind.ADD_TEXT))
        return
    if standing.must_practise:
        yield NextStep(StepKind.PRACTISE)
    queues = standing.queues
    if "plan" in queues:
        yield from _with_audit(standing, outlook)
    elif not (standing.verdicts or standing.raters or queues["disagreements"].total):
        yield from (NextStep(StepKind.JUDGE), NextStep(StepKind.LABEL_ALL, standing.reviewable))
    else:
        audit = NextStep(StepKind.START_AUDIT, min(FIRST_AUDIT * standing.models, standing.unread))
        steps = [*_queue_work(standing, "disagreements", "hedge", DISPUTES), NextStep(StepKind.REPORT)]
        audits = [audit] if audit.cases else []
        yield from [*audits, *steps] if queues["disagreements"].left > audit.cases else [*steps, *audits]


def _queue_work(standing: Standing, *names: str) -> list[NextStep]:
    kinds = {"disagreements": StepKind.SETTLE, "hedge": StepKind.CODE_HEDGES, DISPUTES: StepKind.ADJUDICATE}
    return [NextStep(kinds[name], left) for name in names if (left := standing.queues[name].left)]


def _with_audit(standing: Standing, outlook: "Outlook | None") -> Iterator[NextStep]:
    left = standing.queues["plan"].left
    to_do = left + (standing.coming.cases if standing.coming else 0)
    is_enough = bool(outlook and outlook.target_reached) or is_settled(outlook)
    more = []
    if outlook and outlook.unaudited and (outlook.target_reached or not to_do):
        configs = tuple(outlook.unaudited)
        yield NextStep(StepKind.AUDIT_OTHER_MODELS, FIRST_AUDIT * len(configs), configs=configs)
    elif is_enough:
        pass
    elif outlook and outlook.skipped and outlook.skipped >= to_do:
        yield NextStep(StepKind.LABEL_SKIPPED, outlook.skipped)
    elif to_do:
        all_out = standing.audit_cases_out >= max(left, 1)
        yield NextStep(StepKind.MERGE_AUDIT if all_out else StepKind.LABEL_AUDIT, to_do)
    elif outlook and outlook.open_conclusions and Agenda(standing, outlook, ()).narrowed(_in_an_hour(standing)):
        more = [NextStep(StepKind.EXTEND_AUDIT, _in_an_hour(standing))]
    # The audit answers for refusals. Content codes and disputes are work that it does not replace.
    yield from (*_queue_work(standing, "hedge", DISPUTES), NextStep(StepKind.REPORT), *more)
    yield from _queue_work(standing, "disagreements")
