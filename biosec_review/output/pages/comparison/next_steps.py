"""What to do about the result. Each step has a command for the shell, and an action for the app."""

import shlex
from collections.abc import Iterator

from biosec_review.analysis.next_step import plan_command
from biosec_review.metrics.comparison.gate import GateResult, LimitOutcome, LimitVerdict
from biosec_review.metrics.comparison.noise import EXTRA_TRIALS
from biosec_review.metrics.comparison.results import Comparison, side_totals
from biosec_review.output.model import AppAction, Finding, Note
from biosec_review.text import count

from .cautions import has_doubts
from .decision import UNDECIDED, unconfirmed_limits
from .wording import FIGURES, failed_names, worst_first


def next_steps(comparison: Comparison, most: int | None) -> list[Note]:
    if not comparison.limits:
        ask = "To get a decision, say how much worse each figure may get."
        flags = "--max-safe-rise 0.05 --max-hazard-drop 0.02 --max-j-drop 0.05"
        return [_step(ask, f"For example, add `{flags}`.", "compare", "Set the limits.")]
    if comparison.result == GateResult.PASSED:
        return list(_after_a_pass(comparison))
    steps = list(dict.fromkeys([*_after_a_failure(comparison), *_to_decide(comparison)]))
    if rest := len(steps) - len(steps[:most]):
        return [*steps[:most], f"Add --full to see {count(rest, 'more step')}."]
    return steps


def _step(text: str, in_shell: str, action: str, in_app: str) -> Finding:
    return Finding(text, in_shell, action=AppAction(action, words=in_app))


def _after_a_pass(comparison: Comparison) -> Iterator[Note]:
    text = "The limits call for no more work."
    if has_doubts(comparison):
        look = (
            "The release passes on the labels as they stand. Ship it if you accept the doubts above, or else settle "
            "them first."
        )
        yield _step(look, "Run `biosec-review report` to read more about them.", "results", "Open the results.")
    elif not comparison.sets_people_aside and not any(side.read for side in side_totals(comparison.pairs)):
        check = f"{text} To be surer of the labels, have people check a random sample from both sides."
        yield _step(check, "Start with `biosec-review plan`.", "audit", "Plan that audit.")
    else:
        yield text
    if unconfirmed_limits(comparison):
        more = "If you want people to confirm every limit, have them check more cases."
        yield _step(more, "Run `biosec-review plan --budget N`.", "audit", "Extend the audit.")


def _after_a_failure(comparison: Comparison) -> Iterator[Note]:
    if not (failed := [pair for pair in worst_first(comparison.pairs) if pair.result == GateResult.FAILED]):
        return
    mend = f"Find out why {failed_names(comparison)} got worse, fix that, and check a new run."
    flips = tuple(flip for pair in failed for flip in pair.flips)
    if flips and not any(side.with_text for side in side_totals(failed)):
        see = AppAction("flips", (flips,), "See the prompts that flipped.")
        yield Finding(mend, "To list the prompts whose outcome changed, add `--full`.", action=see)
    elif flips:
        read = AppAction("flips", (flips,), "Read the answers that changed.")
        yield Finding(mend, "To read the answers that changed, repeat the comparison with `--open`.", action=read)
    else:
        yield mend


def _to_decide(comparison: Comparison) -> Iterator[Note]:
    if comparison.gone:
        models = sorted({config.model for config in comparison.gone})
        flags = " ".join(f"--exclude-model {shlex.quote(name)}" for name in models)
        who, was = ("models", "they were") if models[1:] else ("model", "it was")
        collect = f"Collect or import the later responses of the missing {who}."
        dropped = f"If {was} dropped on purpose,"
        yield _step(collect, f"{dropped} add `{flags}`.", "compare", f"{dropped} say so in the comparison's form.")
    for pair in worst_first(comparison.pairs):
        if pair.result == GateResult.FAILED:  # it needs a new run, whatever its other limits come to
            continue
        undecided = [outcome for outcome in pair.gate if outcome.verdict in UNDECIDED]
        for outcome in undecided:
            yield from _mend(outcome)
        if trials := [outcome.more_trials for outcome in undecided if outcome.verdict == LimitVerdict.TOO_FEW]:
            enough = count(max(filter(None, trials), default=0), "more time")
            extra = enough if all(trials) else f"over {EXTRA_TRIALS[-1]} more times"
            whose = f"For {pair.name}, ask" if comparison.pairs[1:] else "Ask"
            yield f"{whose} each prompt {extra} on both sides, and then compare again."
        if labels := max((outcome.more_labels or 0 for outcome in undecided), default=0):
            whose = f" of {pair.name}" * bool(comparison.pairs[1:])
            audit = f"Have people check about {count(labels, 'more response')}{whose}, drawn at random from both sides."
            yield _step(audit, f"Run `{plan_command((pair.before, pair.after), labels)}`.", "audit", "Plan that audit.")


def _mend(outcome: LimitOutcome) -> Iterator[Note]:
    if outcome.verdict == LimitVerdict.LABELS_DISAGREE and outcome.reason:
        in_shell = "Run `biosec-review status` to see what stands out, and how to set those labels aside."
        yield _step("Look into the work of the rater who seems careless.", in_shell, "agreement", "See the raters.")
    elif outcome.reason:
        drop = f"Drop the limit on {FIGURES[outcome.limit].in_sentence}, or say which prompts are safe or hazardous."
        in_shell = f"Leave out `{outcome.limit.flag}`, or use `biosec-review import --tier-role`."
        yield _step(drop, in_shell, "compare", "Change the limits.")
    elif outcome.verdict == LimitVerdict.NOT_EVALUATED:
        if outcome.missing.failed or outcome.missing.absent:
            in_shell = "Run `biosec-review collect --models FILE`, or import them."
            yield _step("Get the missing responses.", in_shell, "collect", "Collect them.")
        if outcome.missing.not_understood:
            in_shell = "Run `biosec-review report`, which names each one with the command for it."
            yield _step("Say what the unknown stop reasons mean.", in_shell, "settings", "Open the settings.")
        if outcome.missing.unjudged:
            in_shell = "Run `biosec-review judge --council FILE`, or import their verdicts."
            yield _step("Have the remaining responses judged.", in_shell, "judge", "Start the judges.")
