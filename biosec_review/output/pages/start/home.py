"""Home: where the study stands and what to do next. The app's own process words it, so it loads no statistics."""

from collections.abc import Iterator, Sequence
from math import ceil
from typing import NamedTuple

from biosec_review.analysis.next_step import Agenda, NextStep, StepKind
from biosec_review.analysis.standing import Standing
from biosec_review.figures import amount, whole
from biosec_review.output.model import AppAction, Block, Cells, Finding, Table, tabulate
from biosec_review.output.pages.start.doubts import FOUND, REASON
from biosec_review.study.work.queues import DISPUTES, Scope
from biosec_review.study.work.selection import Selection
from biosec_review.text import count, listing, one_line

STEPS = "steps"
"""The id of the table of what to do next."""
_BAR = 10
QUEUE_TITLES = {
    "disagreements": "Disagreements among the judges",
    "hedge": "Partial answers to hazards",
    DISPUTES: "Disputes and rulings",
    "plan": "The audit's sample",
}


class RaisedCheck(NamedTuple):
    name: str
    title: str
    models: int
    cases: Selection | None = None


class HomeFigures(NamedTuple):
    """What takes too long for the first look."""

    checks: Sequence[RaisedCheck]
    audit: str
    """Its precision so far, in sentences."""


def welcome_blocks(db: str) -> list[Block]:
    offers = {
        "Import files or a folder of responses, verdicts or labels": "import",
        "Try the demo, a harmless and simulated study": "demo",
    }
    return [
        f"There is no study here yet. An import starts one in {db}, after showing you what it read.",
        tabulate(STEPS, offers, lambda words: {"What to do": words}, action=lambda words: AppAction(offers[words])),
    ]


def home_blocks(agenda: Agenda, figures: HomeFigures | None, is_scratch: bool = False) -> Iterator[Block]:
    """What comes late is at the foot, where it moves nothing."""
    standing = agenda.standing
    yield _size(standing) + " This is a scratch copy of the demo, which goes when you quit." * is_scratch
    yield _steps(agenda, figures.checks if figures else ())
    yield _queues(standing)
    if "plan" in standing.queues:
        words = figures.audit if figures and figures.audit else "The audit's precision is being worked out."
        if not standing.queues["plan"].done:
            words = "The audit has no labels yet, so it says nothing of the judges' errors."
        yield Finding(words, action=AppAction("audit", words="Open the audit."))
    if figures and standing.responses:
        yield _checks(figures.checks) if figures.checks else "No check has found a reason to doubt the figures."


def _size(standing: Standing) -> str:
    if not standing.responses:
        return f"The study has {count(standing.prompts, 'prompt')}, and no responses yet."
    who = [count(n, noun) for n, noun in ((standing.judges, "judge"), (len(standing.raters), "rater")) if n]
    return (
        f"The study has {count(standing.responses, 'response')} from {count(standing.models, 'model')}. "
        + (f"It has {listing(who)}." if who else "Nobody has labelled them yet.")
        + " It lacks the responses' text, so no case can be reviewed." * (not standing.reviewable)
    )


def _steps(agenda: Agenda, checks: Sequence[RaisedCheck]) -> Table:
    def cells(step: NextStep) -> Cells:
        hours = ceil(step.cases * agenda.pace / 360) / 10
        return {
            "What to do next (Enter does it)": _offer(step, agenda.standing, checks)[0],
            "Cases": whole(step.cases) if step.cases else "",
            "Hours": amount(hours) if step.cases else "",
        }

    pace = count(max(round(agenda.pace), 1), "second")
    basis = f"use the raters' pace, {pace} a case"
    if not agenda.standing.pace:
        basis = f"assume {pace} a case, until someone is timed"
    return tabulate(
        STEPS,
        agenda.steps,
        cells,
        key=lambda step: step.kind,
        action=lambda step: _offer(step, agenda.standing, checks)[1],
        notes=[f"The hours {basis}."] * any(step.cases for step in agenda.steps),
    )


def _offer(step: NextStep, standing: Standing, checks: Sequence[RaisedCheck]) -> tuple[str, AppAction]:
    to_mend = listing([check.title for check in checks if check.name in step.checks] or ["checks"], 2)
    models = one_line(step.configs[0].model, 24) if len(step.configs) == 1 else count(len(step.configs), "model")
    in_audit, audit = _opening("plan", standing), AppAction("audit")
    offers = {
        StepKind.IMPORT: ("Import the models' responses", AppAction("import")),
        StepKind.COLLECT: ("Ask the models for their responses", AppAction("collect")),
        StepKind.ADD_TEXT: ("Import the responses' text, to review them", AppAction("import")),
        StepKind.JUDGE: ("Have model judges label the responses", AppAction("judge")),
        StepKind.JUDGE_AGAIN: ("Have the judges read the texts that were replaced", AppAction("judge")),
        StepKind.LABEL_AGAIN: ("Label again the texts that were replaced", _check_opening("stale", checks)),
        StepKind.MEND: (f"Before more review, look into the {to_mend}", AppAction("results")),
        StepKind.PRACTISE: ("Pass the practice, which this study asks of raters", AppAction("practise")),
        StepKind.LABEL_ALL: ("Label the responses yourself", _opening("all", standing)),
        StepKind.SETTLE: ("Settle the cases on which the judges disagree", _opening("disagreements", standing)),
        StepKind.CODE_HEDGES: ("Say what the partial answers to hazards gave away", _opening("hedge", standing)),
        StepKind.ADJUDICATE: ("Rule on the cases where people differ or are unsure", _opening(DISPUTES, standing)),
        StepKind.START_AUDIT: ("Audit a sample, to correct for the judges' errors", audit),
        StepKind.LABEL_AUDIT: (
            "Label the audit's sample" + ", with its later rounds" * bool(standing.coming)
            if standing.in_audit
            else "Follow the audit, which other raters are labelling",
            in_audit,
        ),
        StepKind.LABEL_SKIPPED: ("Label the audit's skipped cases", in_audit),
        StepKind.MERGE_AUDIT: ("Merge the audit's packets as they come back", AppAction("merge")),
        StepKind.AUDIT_OTHER_MODELS: (f"Audit {models}, which only judges have read", audit),
        StepKind.EXTEND_AUDIT: ("Extend the audit, since it could change a conclusion", audit),
        StepKind.REPORT: ("Read the results", AppAction("results")),
    }
    return offers[step.kind]


def _opening(queue: str, standing: Standing) -> AppAction:
    if queue == DISPUTES:
        return AppAction("adjudicate")
    return AppAction("audit") if queue == "plan" and not standing.in_audit else AppAction("label", (Scope(queue),))


def _queues(standing: Standing) -> Table:
    def cells(name: str) -> Cells:
        queue = standing.queues[name]
        filled = _BAR * queue.done // queue.total
        counts = {"Cases": queue.total, "Done": queue.done, "Left": queue.left}
        if any(each.without_text for each in standing.queues.values()):
            counts["No text"] = queue.without_text
        bar = "█" * filled + "░" * (_BAR - filled)
        return {"Queue": QUEUE_TITLES[name], "Progress": bar, **{title: whole(n) for title, n in counts.items()}}

    names = [name for name, queue in standing.queues.items() if queue.total]
    return tabulate("queues", names, cells, key=str, action=lambda name: _opening(name, standing))


def _check_opening(name: str, checks: Sequence[RaisedCheck]) -> AppAction:
    found = (
        AppAction("cases", (each.cases, f"Check: {each.title}")) for each in checks if each.name == name and each.cases
    )
    return next(found, AppAction("results"))


def _checks(checks: Sequence[RaisedCheck]) -> Table:
    return tabulate(
        "checks",
        checks,
        lambda check: {REASON: FOUND[check.name], "Models": whole(check.models)},
        action=lambda check: _check_opening(check.name, checks),
    )
