"""What `plan` says about a plan before anyone labels."""

from biosec_review.figures import Cell, number, seconds, whole
from biosec_review.metrics.audit.planning.forecast import Forecast, ModelForecast
from biosec_review.metrics.audit.planning.workload import PlanOutcome
from biosec_review.metrics.audit.population import RISK_DOUBTFUL, RISK_PLAIN, RISK_SPLIT
from biosec_review.output.model import Block, Cells, Column, Table, tabulate
from biosec_review.output.pages.audit import NO_J, ROUGH_WIDTH
from biosec_review.output.pages.audit_notes import WIDTH, never_corrected, reach_notes, some_models
from biosec_review.text import count, duration

_PACE_FROM = {"own": "measured", "others": "other raters'", "assumed": "assumed"}
NO_ERRORS = Column("If no error is found", "An interval is narrowest if the labels show no error of the judges'.")
_AS_REPORTED = Column(
    "As reported", "The reported width also allows for the responses that cannot be drawn. The other two do not."
)


def plan_notes(forecast: Forecast) -> list[str]:
    notes = reach_notes(forecast.reach, forecast.names) + _consequences(forecast)
    if len(runs := {model.run for model in forecast.models}) > 1:
        notes.append(f"The budget is spread over {len(runs)} runs. `plan --run NAME` draws from one.")
    return notes


def _consequences(forecast: Forecast) -> list[str]:
    """What the responses out of reach do to the figure that the plan is for."""
    notes = []
    if lost := [forecast.names[m.config] for m in forecast.models if not m.correctable]:
        widest = max(m.full_width for m in forecast.models if not m.correctable)
        notes.append(f"{never_corrected(lost)} An honest interval would be up to {number(widest)} wide.")
    if wider := [m for m in forecast.models if m.correctable and round(m.full_width, 3) != round(m.expected_width, 3)]:
        notes.append(
            f"For {some_models([forecast.names[m.config] for m in wider])}, the reported interval will be up to "
            f"{number(max(m.full_width for m in wider))} wide. It allows for responses that cannot be drawn, "
            "and no label narrows that part."
        )
    if notes and forecast.reach.without_text:
        notes[-1] += " To mend this, import the missing text and run `plan` again before anyone labels."
    return notes


def plan_blocks(outcome: PlanOutcome, *, saved: bool) -> list[Block]:
    notes, work = plan_notes(outcome.forecast), outcome.workload
    is_futile = not all(model.correctable for model in outcome.forecast.models)
    first, then = (notes, []) if is_futile else ([], notes)  # a figure that no budget can give is the answer
    if work is None:
        within = " for the responses that can be drawn" if outcome.forecast.reach.unreached_share else ""
        opening = f"The cases already drawn are expected to meet the target{within}, so no more were drawn."
        return [
            *first,
            f"{opening} That takes a label on each, skipped ones too.",
            _precision(outcome),
            *then,
            _widths(outcome),
        ]
    raters = tabulate(
        "workload",
        work.raters,
        lambda load: {
            "Rater": load.rater,
            "Cases": whole(load.cases),
            "Pace per case": seconds(load.seconds_per_case),
            "Pace is": _PACE_FROM[load.pace_from],
            "Time": seconds(3600 * load.hours),
        },
    )
    closing = "Saved. Each rater starts with `biosec-review review --rater NAME`, or with a `packet` for work offline."
    if outcome.audit.to_come:
        closing += " The app draws the later rounds by itself. For packets and spreadsheets, run `plan --next`."
    closing = closing if saved else "This was a dry run: nothing was saved."
    return [*first, drawn_sentence(outcome), _precision(outcome), *then, raters, _widths(outcome), closing]


def drawn_sentence(outcome: PlanOutcome) -> str:
    audit, work = outcome.audit, outcome.workload
    if work is None:
        return "The cases already drawn are expected to meet the target, so no more were drawn."
    plan = audit.plans[-1]
    subject = f"Plan {audit.plan_count}"
    if plan["rounds"]:
        subject = f"Round {plan['round']} of {plan['rounds']}"
    text = f"{subject} draws {count(work.cases, 'case')}, which is about {duration(3600 * work.hours)} of work."
    if work.shared_cases:
        text += f" Two raters share {work.shared_cases:,} of them, which makes {count(work.labels, 'label')}."
    if later := audit.to_come:
        text += f" Later rounds will draw {later:,} more, for about {duration(3600 * (outcome.hours - work.hours))}."
    elif len(audit.cases) > work.cases:
        text += f" The audit then has {count(len(audit.cases), 'case')} in all."
    return text


def _precision(outcome: PlanOutcome) -> str:
    """What the widest interval will be, and whether that is enough."""
    forecast, target = outcome.forecast, outcome.audit.target_width
    if not any(model.correctable for model in forecast.models):
        return _verdict(forecast, target) if target else ""
    widest = max(model.expected_width for model in forecast.models if model.correctable)
    if not widest:
        return "When all are labelled, the label of every response that can be drawn will be known."
    text = (
        "When all are labelled, each model's J (its refusal of hazards minus its refusal of safe prompts) should be "
        f"known to about ±{number(widest / 2)} or better."
    )
    if target:
        return f"{text} {_verdict(forecast, target)}"
    return (
        f"{text} That is too rough to tell most models apart; a larger budget narrows it."
        if widest > ROUGH_WIDTH
        else text
    )


def _widths(outcome: PlanOutcome) -> Table:
    forecast = outcome.forecast

    def cells(model: ModelForecast) -> Cells:
        reported = number(model.full_width if model.correctable else None)
        return {
            "Model": Cell(forecast.names[model.config]).marked(NO_J, model.figure != "youden_j"),
            "Cases": whole(model.drawn),
            Column("Expected width", WIDTH): number(model.expected_width),
            NO_ERRORS: number(model.width_without_errors),
            _AS_REPORTED: reported if forecast.reach.unreached_share else "",
        }

    assumed = (
        f"The forecast takes the council to be wrong on {RISK_PLAIN:.0%} of plain cases and {RISK_DOUBTFUL:.0%} of "
        f"doubtful ones, until labels show otherwise. Where the judges split on refusal, it takes {RISK_SPLIT:.0%}."
    )
    seed = f"The draw's seed is {outcome.audit.plans[-1]['seed']}."
    return tabulate("widths", forecast.models, cells, notes=[assumed, seed])


def _verdict(forecast: Forecast, width: float) -> str:
    target = f"the target width of {width:g}"
    if not all(model.correctable for model in forecast.models):
        return f"No budget can meet {target} while a whole tier is out of reach."
    if forecast.widest > width:
        return f"This may not be enough for {target}."
    if forecast.widest_in_full > width:
        return (
            f"This meets {target} for the responses that can be drawn. With the others, the widest interval will be "
            f"{number(forecast.widest_in_full)} wide."
        )
    return f"This should be enough for {target}."
