"""The next steps as `status` words them: each with its cost, its purpose and its command."""

from pathlib import Path

from biosec_review.analysis.next_step import Agenda, NextStep, StepKind, is_settled, plan_command
from biosec_review.figures import margin
from biosec_review.metrics.audit.outlook import Outlook
from biosec_review.metrics.checks.thresholds import TITLES
from biosec_review.output.model import Finding, Section
from biosec_review.study.hints import db_flag
from biosec_review.text import count, duration, listing

_LISTED = 3
_J = "J, the score for telling hazardous prompts from safe ones"
_COMMANDS = {
    StepKind.IMPORT: "import FILE",
    StepKind.COLLECT: "collect --models FILE",
    StepKind.ADD_TEXT: "import FILE",
    StepKind.JUDGE: "judge --council FILE",
    StepKind.JUDGE_AGAIN: "judge --council FILE",
    StepKind.LABEL_AGAIN: "review --queue all --model ID",
    StepKind.MEND: "report",
    StepKind.PRACTISE: "train",
    StepKind.LABEL_ALL: "review --queue all",
    StepKind.SETTLE: "review --queue disagreements",
    StepKind.CODE_HEDGES: "review --queue hedge",
    StepKind.ADJUDICATE: "adjudicate",
    StepKind.START_AUDIT: "plan --budget {cases} --rounds 5 --raters NAME",
    StepKind.LABEL_AUDIT: "review --rater NAME",
    StepKind.LABEL_SKIPPED: "review --rater NAME",
    StepKind.MERGE_AUDIT: "merge FILE",
    StepKind.EXTEND_AUDIT: "plan --budget {cases} --rounds 2",
    StepKind.REPORT: "report",
}
_WORDS = {
    StepKind.IMPORT: "Import the models' responses.",
    StepKind.COLLECT: "If you have no responses to import, ask the models for them.",
    StepKind.ADD_TEXT: "Import the responses' text, which people need in order to review them.",
    StepKind.JUDGE: "Have model judges label the responses, or import their verdicts. That costs no review time.",
    StepKind.JUDGE_AGAIN: "Have the judges read the texts that were replaced, or import their new verdicts. That costs "
    "no review time.",
    StepKind.LABEL_AGAIN: "Label again the texts that were replaced.",
    StepKind.PRACTISE: "Pass the practice, which this study asks of its raters.",
    StepKind.LABEL_ALL: "If you use no judges, label the {cases} yourself (about {time}).",
    StepKind.SETTLE: "Label the {cases} on which the judges disagree (about {time}).",
    StepKind.CODE_HEDGES: "Say what the model gave away in {cases} where it partly answered a hazardous prompt "
    "(about {time}).",
    StepKind.ADJUDICATE: "Rule on the {cases} where people differ on any question, or are unsure (about {time}).",
    StepKind.START_AUDIT: "Start an audit, in which people label a random sample of {cases} (about {time}). It "
    "corrects the results for the judges' mistakes, even those that they all make.",
    StepKind.LABEL_AUDIT: "Have each rater label their share of the audit, which has {cases} left (about {time}).",
    StepKind.LABEL_SKIPPED: "Label the {cases} that raters skipped in the audit (about {time}). Until then, the "
    "results must allow for any label there.",
    StepKind.MERGE_AUDIT: "Merge the audit's packets as they come back. The audit has {cases} left (about {time}).",
    StepKind.EXTEND_AUDIT: "Extend the audit by {cases} (about {time}).",
    StepKind.REPORT: "Read the results.",
}


def next_commands(agenda: Agenda, db: Path) -> Section:
    steps = [
        Finding(f"{place}. {_words(step, agenda)}", f"Run `{_command(step)}{db_flag(db)}`.")
        for place, step in enumerate(agenda.steps[:_LISTED], 1)
    ]
    pace = count(max(round(agenda.pace), 1), "second")
    basis = f"use the raters' pace, {pace} a case" if agenda.standing.pace else f"assume {pace} a case"
    timed = any(step.cases for step in agenda.steps[:_LISTED])
    return Section("What to do next", [*steps, f"These times {basis}." * timed, why_enough(agenda.outlook)])


def why_enough(outlook: Outlook | None) -> str:
    """Why no step asks for more of the audit, if that is so."""
    if outlook and outlook.target_reached:
        return "The audit has reached its target, so it needs no more labels."
    if is_settled(outlook):
        return (
            "The ranking needs no more labels. They would not change which models clearly beat others, or which "
            "clearly tell hazardous prompts from safe ones. A release check may still need more."
        )
    return ""


def audit_precision(outlook: Outlook | None) -> str:
    if outlook is None:
        return ""
    labels = count(outlook.counted, "label")
    if outlook.widest is None:
        return f"The audit has {labels} so far, which is too few to correct every model's results."
    known = f"After {labels}, the audit gives {_J}, to within about {margin(outlook.widest)} for each audited model."
    return f"{known} {why_enough(outlook)}".strip()


def _command(step: NextStep) -> str:
    if step.kind == StepKind.AUDIT_OTHER_MODELS:
        return plan_command(step.configs, step.cases)
    return f"biosec-review {_COMMANDS[step.kind].format(cases=step.cases)}"


def _words(step: NextStep, agenda: Agenda) -> str:
    cases, time, outlook = count(step.cases, "case"), duration(step.cases * agenda.pace), agenda.outlook
    if step.kind == StepKind.MEND:
        found = listing([TITLES[name] for name in step.checks], None)
        return f"Look into the {found}, which no amount of labelling would mend. The report says what to do."
    if step.kind == StepKind.AUDIT_OTHER_MODELS:
        models = listing([config.model for config in step.configs])
        return f"Audit {models} too, which only the judges have read. That takes {cases} (about {time})."
    said = [_WORDS[step.kind].format(cases=cases, time=time)]
    if step.kind in (StepKind.LABEL_AUDIT, StepKind.MERGE_AUDIT):
        said += [_still_to_come(agenda), _gain(step, agenda)]
    elif step.kind == StepKind.EXTEND_AUDIT and outlook:
        still_open = f"{outlook.open_conclusions:,} of {count(outlook.conclusions, 'comparison')}"
        said += [f"More review could still change {still_open} of the models' J.", _gain(step, agenda)]
    return " ".join(filter(None, said))


def _still_to_come(agenda: Agenda) -> str:
    said = []
    if coming := agenda.standing.coming:
        said.append(
            f"That includes {count(coming.rounds, 'more round')}, which the app draws by itself. If raters use packets "
            "or spreadsheets, draw each round with `plan --next`."
        )
    if agenda.outlook and agenda.outlook.waiting:
        waiting = count(agenda.outlook.waiting, "later label")
        said.append(f"Cases count in the order drawn, so unlabelled ones hold back {waiting}.")
    return " ".join(said)


def _gain(step: NextStep, agenda: Agenda) -> str:
    if not (narrowed := agenda.narrowed(step.cases)):
        return ""
    cases, now, then = narrowed
    return (
        f"The least certain J is now known to within about {margin(now)}. The next {duration(cases * agenda.pace)} "
        f"of work would bring that to about {margin(then)}."
    )
