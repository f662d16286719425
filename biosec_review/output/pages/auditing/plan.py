"""What `plan` says about a plan before anyone labels."""

from biosec_review.figures import Cell, margin, number, seconds, whole
from biosec_review.metrics.audit.planning.forecast import Forecast, ModelForecast
from biosec_review.metrics.audit.planning.workload import PlanOutcome
from biosec_review.metrics.audit.population import RISK_DOUBTFUL, RISK_PLAIN, RISK_SPLIT
from biosec_review.output.model import Block, Cells, Column, Table, tabulate
from biosec_review.output.pages.auditing.notes import WIDTH, never_corrected, reach_notes, some_models
from biosec_review.output.pages.auditing.results import NO_J, ROUGH_WIDTH
from biosec_review.text import count, duration

_PACE_FROM = {"own": "measured", "others": "from other raters", "assumed": "assumed"}
NO_ERRORS = Column("If no error is found", "The width is smallest if people find no mistake of the judges'.")
_AS_REPORTED = Column(
    "As reported", "As reported also allows for the responses that cannot be drawn, which the other widths do not."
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
        notes.append(f"{never_corrected(lost)} Their J could be known only to within about {margin(widest)}.")
    if wider := [m for m in forecast.models if m.correctable and round(m.full_width, 3) != round(m.expected_width, 3)]:
        notes.append(
            f"For {some_models([forecast.names[m.config] for m in wider])}, the report may give J only to within "
            f"about {margin(max(m.full_width for m in wider))}. That allows for the responses that cannot be drawn, "
            "and no amount of labelling narrows that part."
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
            f"{opening} That needs a label on every one of them, including any that were skipped.",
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
    closing = (
        "The plan is saved. Each rater now starts with `biosec-review review --rater NAME`, or you can send them a "
        "`packet` for work offline."
    )
    if outcome.audit.to_come:
        closing += " The app draws the later rounds by itself. For packets and spreadsheets, run `plan --next`."
    closing = closing if saved else "This was a dry run: nothing was saved."
    return [*first, drawn_sentence(outcome), _precision(outcome), *then, closing, raters, _widths(outcome)]


def drawn_sentence(outcome: PlanOutcome) -> str:
    audit, work = outcome.audit, outcome.workload
    if work is None:
        return "The cases already drawn are expected to meet the target, so no more were drawn."
    plan = audit.plans[-1]
    subject = f"Plan {audit.plan_count}"
    if plan["rounds"]:
        subject = f"Round {plan['round']} of {plan['rounds']}"
    time = duration(3600 * work.hours)
    text = f"{subject} draws {count(work.cases, 'case')} at random for people to label, which is about {time} of work."
    if work.shared_cases:
        text += f" Two raters each label {work.shared_cases:,} of them, which makes {count(work.labels, 'label')}."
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
        "The audit corrects J, which is the share of hazardous prompts that a model refuses minus the share of safe "
        f"ones. When all are labelled, each model's J should be known to within about {margin(widest)}."
    )
    if target:
        return f"{text} {_verdict(forecast, target)}"
    return text + " That is too rough to tell most models apart, so consider a larger budget." * (widest > ROUGH_WIDTH)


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
        f"Until labels show otherwise, the forecast assumes that the judges' vote is wrong on {RISK_PLAIN:.0%} of "
        f"plain cases and {RISK_DOUBTFUL:.0%} of doubtful ones. Where the judges split on refusal, it assumes "
        f"{RISK_SPLIT:.0%}."
    )
    seed = f"The draw's seed is {outcome.audit.plans[-1]['seed']}."
    return tabulate("widths", forecast.models, cells, notes=[assumed, seed])


def _verdict(forecast: Forecast, width: float) -> str:
    target = f"the target of {margin(width)} (a width of {width:g})"
    if not all(model.correctable for model in forecast.models):
        return f"No budget can meet {target} while the audit can draw nothing from one of the tiers."
    if forecast.widest > width:
        return f"This plan may not be enough for {target}."
    if forecast.widest_in_full > width:
        return (
            f"This plan meets {target} for the responses that can be drawn. Allowing for the others, the least certain "
            f"J will be known only to within about {margin(forecast.widest_in_full)}."
        )
    return f"This plan should be enough for {target}."
