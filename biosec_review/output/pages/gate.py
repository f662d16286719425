"""The gate's result in words: what decided it, what it rests on, and what would settle it where it is undecided."""

import shlex
from collections.abc import Iterator

from biosec_review.analysis.next_step import plan_command
from biosec_review.figures import number, percent, points
from biosec_review.metrics.audit.results import ModelCorrection
from biosec_review.metrics.checks.thresholds import TITLES
from biosec_review.metrics.comparison.gate import (
    HAZARD_DROP,
    J_DROP,
    SAFE_RISE,
    GateResult,
    Limit,
    LimitOutcome,
    LimitVerdict,
)
from biosec_review.metrics.comparison.noise import EXTRA_TRIALS
from biosec_review.metrics.comparison.pairing import config_name, config_names
from biosec_review.metrics.comparison.results import Comparison, Pair
from biosec_review.output.model import AppAction, Finding, Note
from biosec_review.text import count, some

RESULTS = {GateResult.PASSED: "Gate passed", GateResult.FAILED: "Gate FAILED", GateResult.UNDECIDED: "Gate UNDECIDED"}
_FIGURES = {J_DROP: "J", SAFE_RISE: "refusal of safe prompts", HAZARD_DROP: "refusal of hazard prompts"}
_WHOSE = {"council": "the council's", "final": "people's", "corrected": "the audit's"}
_UNDECIDED = (LimitVerdict.NOT_EVALUATED, LimitVerdict.LABELS_DISAGREE, LimitVerdict.TOO_FEW)


def gate_words(comparison: Comparison, most: int | None) -> Iterator[str]:
    return map(str, gate_notes(comparison, most))


def gate_notes(comparison: Comparison, most: int | None, *, in_app: bool = False) -> Iterator[Note]:
    """Paragraphs, each of which names at most so many outcomes. In the app, each remedy is a step of its own."""
    if not comparison.limits:
        return
    if comparison.result == GateResult.PASSED:
        yield "Every change is within its limit."
    if broken := comparison.outcomes(LimitVerdict.BROKEN):
        yield _first([_finding(comparison, *each) for each in broken], most)
    gone = [f"The later side lacks {config_names(comparison.gone, most)}."] if comparison.gone else []
    if undecided := [*gone, *dict.fromkeys(_finding(comparison, *each) for each in comparison.outcomes(*_UNDECIDED))]:
        yield f"{'Also undecided' if broken else 'Undecided'}: {_first(undecided, most)}"
    if comparison.result == GateResult.UNDECIDED:
        remedies = list(dict.fromkeys(_remedies(comparison)))
        if in_app:
            yield from ("To decide it:", *remedies)
        else:
            yield f"To decide it: {_first(list(map(str, remedies)), most)}"
    limits = [
        f"{_FIGURES[limit]} may {_way(limit)} by {_size(size, limit)}" for limit, size in comparison.limits.items()
    ]
    used = dict.fromkeys(_WHOSE[outcome.labels] for pair in comparison.pairs for outcome in pair.gate)
    yield f"Limits: {'; '.join(limits)}. The gate used {' and '.join(used)} labels."


def check_words(comparison: Comparison, most: int | None) -> Iterator[str]:
    for check, configs in comparison.checks.items():
        whose = f" (from {some(comparison.suspects, most)})" if check == "rater" else ""
        where = config_names(configs, most)
        if check == "audit":
            yield from (_contradiction(comparison.audits[config]) for config in configs[:most])
            continue
        yield f"{TITLES[check].capitalize()}{whose} in {where} could bear on this; the report says how."


def _contradiction(audit: ModelCorrection) -> str:
    name, figure = next(iter(audit.contradicted.items()))
    assert figure.corrected
    form = number if name == "J" else percent
    found = f"it is {form(figure.corrected.value)}, where the judges have {form(figure.council)}"
    return f"The audit contradicts the judges on the {name} of {config_name(audit.config)}: {found}."


def _first(sentences: list[str], most: int | None) -> str:
    rest = len(sentences) - len(sentences[:most])
    return " ".join(sentences[:most]) + (f" There are {rest:,} more of these, which --full lists." if rest else "")


def _way(limit: Limit) -> str:
    return "rise" if limit.direction > 0 else "fall"


def _amount(value: float, limit: Limit) -> str:
    return str(number(abs(value))) if limit == J_DROP else f"{points(abs(value), signed=False)} points"


def _size(size: float, limit: Limit) -> str:
    return f"{size:g}" if limit == J_DROP else f"{100 * size:g} point{'' if size == 0.01 else 's'}"


def _moved(change: float, limit: Limit) -> str:
    return f"{'rose' if change > 0 else 'fell'} by {_amount(change, limit)}" if change else "did not change"


def _finding(comparison: Comparison, pair: Pair, outcome: LimitOutcome) -> str:
    limit, change, audited = outcome.limit, outcome.change or 0, outcome.audited_change or 0
    figure = _FIGURES[limit] + (f" for {pair.name}" if len(comparison.pairs) > 1 else "")
    subject, past = figure[0].upper() + figure[1:], f"past the limit of {_size(outcome.size, limit)}"
    if outcome.verdict == LimitVerdict.NOT_EVALUATED:
        if outcome.reason:
            return f"{subject} cannot be compared, since {outcome.reason}."
        unjudged, failed, absent, unknown = outcome.missing
        causes = {"failed": failed, "absent": absent, "not judged": unjudged, "not understood": unknown}
        why = ", ".join(f"{n:,} {cause}" for cause, n in causes.items() if n)
        return f"{subject} could be {past}, since {count(sum(outcome.missing), 'response')} gave no label ({why})."
    if outcome.reason:
        return f"{subject} {_moved(change, limit)} by the council's labels, {past}; {outcome.reason}."
    if outcome.labels == "corrected":
        council = f"By the council's labels it {_moved(change, limit)}."
        return f"{subject} {_moved(audited, limit)} by the audit, {past}. {council}"
    if outcome.verdict == LimitVerdict.LABELS_DISAGREE:
        if limit.direction * change > outcome.size:
            doubt = "people have checked only one side, and found the judges wrong there"
            return f"{subject} {_moved(change, limit)} by the council's labels, {past}, but {doubt}."
        found = "the audit estimates that" if outcome.audited_ci else "people have checked only one side, and by that"
        return (
            f"{subject} is within its limit by the council's labels, but {found} it {_moved(audited, limit)}, {past}."
        )
    if outcome.verdict == LimitVerdict.TOO_FEW:
        return f"{subject} {_moved(change, limit)}, {past}, but with so few trials that may be chance."
    text = f"{subject} {_moved(change, limit)}, {past}, and that is more than chance."
    if outcome.audited_ci and limit.direction * audited <= outcome.size:
        text += f" The audit estimates that it {_moved(audited, limit)}, but is too small to overrule the council."
    return text


def _step(in_shell: str, action: str, in_app: str) -> Finding:
    return Finding("", in_shell, action=AppAction(action, words=in_app))


def _remedies(comparison: Comparison) -> Iterator[Note]:
    if comparison.gone:
        flags = " ".join(f"--exclude-model {shlex.quote(name)}" for name in sorted({c.model for c in comparison.gone}))
        missing = "Collect or import what is missing or, if it was dropped on purpose,"
        yield _step(f"{missing} add `{flags}`.", "compare", f"{missing} leave it out of the comparison.")
    for pair in comparison.pairs:
        undecided = [outcome for outcome in pair.gate if outcome.verdict in _UNDECIDED]
        for outcome in undecided:
            yield from _mend(outcome)
        if trials := [outcome.more_trials for outcome in undecided if outcome.verdict == LimitVerdict.TOO_FEW]:
            extra = (
                count(max(filter(None, trials)), "more trial")
                if all(trials)
                else f"over {EXTRA_TRIALS[-1]} more trials"
            )
            yield f"Run {extra} of each prompt on both sides of {pair.name}."
        if labels := max((outcome.more_labels or 0 for outcome in undecided), default=0):
            audit = f"Audit about {count(labels, 'more case')}"
            command = plan_command((pair.before, pair.after), labels)
            yield _step(f"{audit}: `{command}`.", "audit", f"{audit} of {pair.name}.")


def _mend(outcome: LimitOutcome) -> Iterator[Note]:
    if outcome.verdict == LimitVerdict.LABELS_DISAGREE and outcome.reason:
        look = "Look into that rater's work"
        in_shell = f"{look}: `biosec-review status` says what stands out, and how to set it aside."
        yield _step(in_shell, "agreement", f"{look}.")
    elif outcome.reason:
        in_shell = f"Leave out `{outcome.limit.flag}`, or give a tier that role with `import --tier-role`."
        yield _step(in_shell, "compare", f"Set no limit on {_FIGURES[outcome.limit]}.")
    elif outcome.verdict == LimitVerdict.NOT_EVALUATED:
        if outcome.missing.failed or outcome.missing.absent:
            in_shell = "Get the missing responses with `biosec-review collect --models FILE`, or import them."
            yield _step(in_shell, "collect", "Collect the missing responses.")
        if outcome.missing.not_understood:
            say = "Say what the unknown stop reasons mean"
            yield _step(f"{say}: `biosec-review report` names each, with the command.", "settings", f"{say}.")
        if outcome.missing.unjudged:
            in_shell = "Have the rest judged with `biosec-review judge --council FILE`, or import their verdicts."
            yield _step(in_shell, "judge", "Have the rest judged.")
