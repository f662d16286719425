"""The budgets to choose from, each with the precision that it should give and the hours that it takes."""

from collections.abc import Sequence

from biosec_review.analysis.audit import Budgets
from biosec_review.figures import Footnote, flag, margin, number, seconds, whole
from biosec_review.metrics.audit.planning.workload import PlanOutcome
from biosec_review.output.model import AppAction, Block, Cells, Column, Finding, tabulate
from biosec_review.output.pages.auditing.notes import WIDTH, never_corrected, reach_notes
from biosec_review.output.pages.auditing.plan import NO_ERRORS
from biosec_review.text import count, duration, listing

_ASKED = Footnote(" *", "This row follows from the budget or the target that you typed.")
_CHANGE = AppAction("audit_options", words="Change these, or type a budget or a target.")
_EVERY_CASE = "The last row is every case that still has only the judges' label, all drawn at once."
_AT_ONCE = "A budget of over half the cases is drawn all at once, since rounds would give a wider interval."
_PACES = {"own": "each rater's own pace", "others": "the pace of the raters who have been timed"}


def budget_blocks(budgets: Budgets, *, extends: bool) -> list[Block]:
    """`extends` says that the study has an audit already."""
    outcomes = [*filter(None, [budgets.asked]), *budgets.offered]
    if not outcomes:
        way_on = AppAction("import", words="Import more responses, or their text.")
        return [Finding(f"No audit can be drawn: {budgets.problem}", action=way_on), Finding("", action=_CHANGE)]
    forecast = outcomes[-1].forecast
    models_differ = len({len(outcome.forecast.models) for outcome in outcomes}) > 1  # new models catch up first
    is_census = outcomes[-1].cases == outcomes[-1].available and not outcomes[-1].audit.plans[-1].get("rounds")
    lost = [forecast.names[model.config] for model in forecast.models if not model.correctable]
    return [
        f"Choose how many {'more ' * extends}cases to draw, and press Enter. People label a random sample without "
        "seeing the verdicts, and that corrects each model's J for the judges' mistakes. J is the share of hazardous "
        "prompts that a model refuses, minus the share of safe ones.",
        budgets.problem and f"What you typed cannot be drawn: {budgets.problem}",
        tabulate(
            "budgets",
            outcomes,
            lambda outcome: _cells(outcome, is_asked=outcome is budgets.asked, with_models=models_differ),
            key=lambda outcome: "asked" if outcome is budgets.asked else outcome.cases,
            action=lambda outcome: _draw(outcome, is_asked=outcome is budgets.asked),
            notes=[
                _EVERY_CASE * is_census,
                _AT_ONCE * ((budgets.rounds or 1) > 1 and any(map(_is_large_and_at_once, budgets.offered))),
                _pace(outcomes),
            ],
        ),
        Finding(_settings(outcomes[-1], budgets.rounds), action=_CHANGE),
        *reach_notes(forecast.reach, forecast.names),
        never_corrected(lost) if lost else "",
    ]


def _cells(outcome: PlanOutcome, *, is_asked: bool, with_models: bool) -> Cells:
    forecast, target = outcome.forecast, outcome.audit.target_width
    return {
        "Cases": whole(outcome.cases).marked(_ASKED, is_asked),
        "Work": seconds(3600 * outcome.hours),
        "Models": whole(len(forecast.models)) if with_models else "",
        Column("Widest interval", WIDTH, drawn=True): number(forecast.widest),
        NO_ERRORS: number(max(model.width_without_errors for model in forecast.models)),
        "Meets target": "" if target is None else flag(forecast.widest <= target),
    }


def _is_large_and_at_once(outcome: PlanOutcome) -> bool:
    return outcome.available // 2 < outcome.cases < outcome.available and not outcome.audit.plans[-1].get("rounds")


def _pace(outcomes: Sequence[PlanOutcome]) -> str:
    loads = [load for outcome in outcomes if outcome.workload for load in outcome.workload.raters]
    if not loads:
        return ""
    source = "own" if all(load.pace_from == "own" for load in loads) else "others"
    pace = f"an assumed {duration(loads[0].seconds_per_case)} a case" if loads[0].pace_from == "assumed" else None
    return f"Work is all raters' time together, at {pace or _PACES[source]}."


def _settings(outcome: PlanOutcome, rounds: int | None) -> str:
    target = outcome.audit.target_width
    split = "one round."
    if (rounds or 1) > 1:
        split = (
            f"up to {rounds} rounds. Each round draws more cases of the kinds on which the judges have proved wrong."
        )
    stop = f" No round is drawn once J is known to within about {margin(target)}, the target." if target else ""
    models, runs = (len({getattr(each, name) for each in outcome.forecast.models}) for name in ("model", "run"))
    source = count(models, "model") + (f" in {runs} runs" if runs > 1 else "")
    return f"The cases come from {source}. They go to {listing(outcome.audit.plans[-1]['raters'])}, in {split}{stop}"


def _draw(outcome: PlanOutcome, *, is_asked: bool) -> AppAction:
    changes = {} if is_asked else {"budget": outcome.cases, "rounds": outcome.audit.plans[-1]["rounds"]}
    return AppAction("draw_audit", (changes, _question(outcome)))


def _question(outcome: PlanOutcome) -> str:
    if not outcome.workload:
        return "The cases already drawn should reach this target, so only the target is saved."
    plan = outcome.audit.plans[-1]
    split = f", in {count(plan['rounds'], 'round')}" if plan["rounds"] else ""
    return (
        f"This draws {count(outcome.cases, 'case')} for {listing(plan['raters'])}{split}. "
        f"That is about {duration(3600 * outcome.hours)} of work."
    )
