"""The next steps as `status` words them, which is as commands."""

from biosec_review.analysis.next_step import Agenda, NextStep, StepKind, is_settled, plan_command
from biosec_review.figures import number
from biosec_review.metrics.audit.outlook import Outlook
from biosec_review.metrics.checks.thresholds import JUDGE_AGAIN, LABEL_AGAIN, TITLES
from biosec_review.output.model import Finding
from biosec_review.text import count, duration, some

_LISTED = 3
_FIXED = {
    StepKind.IMPORT: "add responses with `biosec-review import FILE`.",
    StepKind.COLLECT: "ask the models with `biosec-review collect --models FILE`.",
    StepKind.ADD_TEXT: "to review, import the responses' text.",
    StepKind.JUDGE: "import verdicts, or run `biosec-review judge --council FILE`.",
    StepKind.JUDGE_AGAIN: f"{JUDGE_AGAIN} That costs no review time.",
    StepKind.LABEL_AGAIN: LABEL_AGAIN,
    StepKind.PRACTISE: "pass the practice with `biosec-review train`.",
}
_QUEUE_COMMANDS = {
    StepKind.LABEL_ALL: "review --queue all",
    StepKind.SETTLE: "review --queue disagreements",
    StepKind.CODE_HEDGES: "review --queue hedge",
    StepKind.ADJUDICATE: "adjudicate",
}


def next_commands(agenda: Agenda) -> Finding:
    steps = enumerate(agenda.steps[:_LISTED])
    said = [f"{'Then' if place else 'Next'}: {_words(step, agenda)}" for place, step in steps]
    return Finding("", " ".join(filter(None, [*said, why_enough(agenda.outlook)])))


def why_enough(outlook: Outlook | None) -> str:
    """Why no step asks for more of the audit, if that is so."""
    if outlook and outlook.target_reached:
        return "The audit has reached its target width."
    if is_settled(outlook):
        return "More review would no longer change which models' J differ, from each other or from 0."
    return ""


def audit_precision(outlook: Outlook | None) -> str:
    if outlook is None:
        return ""
    labels = count(outlook.counted, "label")
    if outlook.widest is None:
        return f"The audit counts {labels} so far, which is too few to give every model an interval."
    width = number(outlook.widest)
    return f"After {labels}, the audit's widest interval is {width} wide. {why_enough(outlook)}".strip()


def _words(step: NextStep, agenda: Agenda) -> str:
    time, outlook = duration(step.cases * agenda.pace), agenda.outlook
    if step.kind in _QUEUE_COMMANDS:
        return f"`biosec-review {_QUEUE_COMMANDS[step.kind]}`: {count(step.cases, 'case')}, about {time}."
    match step.kind:
        case StepKind.MEND:
            return f"mend the {' and '.join(TITLES[name] for name in step.checks)}, as `biosec-review report` advises."
        case StepKind.REPORT:
            return "`biosec-review report`." if agenda.standing.reviewable else "`biosec-review report` works now."
        case StepKind.START_AUDIT:
            return (
                f"`biosec-review plan --budget {step.cases} --rounds 5 --raters NAME`. It corrects J in about {time}, "
                "even for errors that all judges share."
            )
        case StepKind.AUDIT_OTHER_MODELS:
            return (
                f"audit {some([config.model for config in step.configs], 3)} too, which only the judges have read: "
                f"`{plan_command(step.configs, step.cases)}`."
            )
        case StepKind.LABEL_SKIPPED:
            return (
                f"label the audit's {count(step.cases, 'skipped case')}, which may have any label in its intervals. "
                "`biosec-review review --rater NAME` offers them again."
            )
        case StepKind.LABEL_AUDIT | StepKind.MERGE_AUDIT:
            return f"{_audit_work(step, agenda)} About {time} of it is left.{_gain(step, agenda)}"
        case StepKind.EXTEND_AUDIT if outlook:
            return (
                f"`biosec-review plan --budget {step.cases} --rounds 2`. More review could still change "
                f"{outlook.open_conclusions:,} of {count(outlook.conclusions, 'comparison')} of J.{_gain(step, agenda)}"
            )
    return _FIXED[step.kind]


def _audit_work(step: NextStep, agenda: Agenda) -> str:
    words = "each rater in the audit runs `biosec-review review --rater NAME`."
    if step.kind == StepKind.MERGE_AUDIT:
        words = "`biosec-review merge FILE` as the audit's packets come back."
    if coming := agenda.standing.coming:
        words += (
            f" Then come{'s' if coming.rounds == 1 else ''} {count(coming.rounds, 'more round')}: the app draws each, "
            "or for packets and spreadsheets `plan --next`."
        )
    if agenda.outlook and agenda.outlook.waiting:
        words += f" Unlabelled cases hold back {count(agenda.outlook.waiting, 'later label')}."
    return words


def _gain(step: NextStep, agenda: Agenda) -> str:
    if not (narrowed := agenda.narrowed(step.cases)):
        return ""
    cases, *widths = narrowed
    now, then = (number(width) for width in widths)
    return f" The next {duration(cases * agenda.pace)} would narrow the widest interval from {now} to about {then}."
