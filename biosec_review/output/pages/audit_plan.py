"""What `plan` says about a plan before anyone labels."""

from biosec_review.figures import Cell, number, seconds, whole
from biosec_review.metrics.audit.planning.forecast import Forecast, ModelForecast
from biosec_review.metrics.audit.planning.workload import PlanOutcome, Workload
from biosec_review.metrics.audit.population import RISK_DOUBTFUL, RISK_PLAIN, RISK_SPLIT
from biosec_review.output.model import Block, Cells, Column, Table, tabulate
from biosec_review.output.pages.audit import NO_J
from biosec_review.output.pages.audit_notes import model_name, never_corrected, reach_notes, some_models
from biosec_review.study.work.plans import Audit
from biosec_review.text import count, duration

_PACE_FROM = {"own": "measured", "others": "other raters'", "assumed": "assumed"}
_AS_REPORTED = Column(
    "as reported", "The reported width also allows for the responses that cannot be drawn. The other two do not."
)


def plan_notes(forecast: Forecast) -> list[str]:
    notes = reach_notes(forecast.reach) + _consequences(forecast)
    if len(runs := {model.run for model in forecast.models}) > 1:
        notes.append(f"The budget is spread over {len(runs)} runs. `plan --run NAME` draws from one.")
    return notes


def _consequences(forecast: Forecast) -> list[str]:
    """What the responses out of reach do to the figure that the plan is for."""
    notes = []
    if lost := [model_name(m.config) for m in forecast.models if not m.correctable]:
        widest = max(m.full_width for m in forecast.models if not m.correctable)
        notes.append(f"{never_corrected(lost)} An honest interval would be up to {number(widest, digits=2)} wide.")
    if wider := [m for m in forecast.models if m.correctable and round(m.full_width, 3) != round(m.expected_width, 3)]:
        notes.append(
            f"For {some_models([model_name(m.config) for m in wider])}, the reported interval will be up to "
            f"{number(max(m.full_width for m in wider), digits=2)} wide. It allows for responses that cannot be drawn, "
            "and no label narrows that part."
        )
    if notes and forecast.reach.without_text:
        notes[-1] += " To mend this, import the missing text and run `plan` again before anyone labels."
    return notes


def plan_blocks(outcome: PlanOutcome, *, saved: bool) -> list[Block]:
    notes, work = plan_notes(outcome.forecast), outcome.workload
    if work is None:
        within = " for the responses that can be drawn" if outcome.forecast.reach.unreached_share else ""
        opening = f"The cases already drawn are expected to meet the target{within}, so no more were drawn."
        return [*notes, f"{opening} That takes a label on each, skipped ones too.", _widths(outcome)]
    raters = tabulate(
        "workload",
        work.raters,
        lambda load: {
            "rater": load.rater,
            "cases": whole(load.cases),
            "pace per case": seconds(load.seconds_per_case),
            "pace is": _PACE_FROM[load.pace_from],
            "time": seconds(3600 * load.hours),
        },
    )
    closing = "Saved. Each rater starts with `biosec-review review --rater NAME`, or with a `packet` for work offline."
    if outcome.audit.to_come:
        closing += " The app draws the later rounds by itself. For packets and spreadsheets, run `plan --next`."
    closing = closing if saved else "This was a dry run: nothing was saved."
    return [*notes, _opening(outcome.audit, work), raters, _widths(outcome), closing]


def _opening(audit: Audit, work: Workload) -> str:
    plan = audit.plans[-1]
    part = f", round {plan['round']} of {plan['rounds']}," if plan["rounds"] else ""
    text = f"Plan {audit.plan_count}{part} draws {count(work.cases, 'case')} (seed {plan['seed']})."
    if work.shared_cases:
        text += f" The budget counts cases: {work.shared_cases:,} of them go to two raters, which makes"
    else:
        text += " Each goes to one rater, which makes"
    text += f" {count(work.labels, 'label')} and about {duration(3600 * work.hours)} of work."
    if later := audit.to_come:
        time = duration(3600 * work.hours * later / work.cases)
        return f"{text} Later rounds will draw {later:,} more, for about {time}."
    drawn = count(len(audit.cases), "case") + " in " if len(audit.cases) > work.cases else ""
    return f"{text} The audit has {drawn}{count(len(audit.strata), 'stratum', 'strata')}."


def _widths(outcome: PlanOutcome) -> Table:
    forecast, target = outcome.forecast, outcome.audit.target_width

    def cells(model: ModelForecast) -> Cells:
        reported = number(model.full_width if model.correctable else None)
        return {
            "model": Cell(model_name(model.config)).marked(NO_J, model.figure != "youden_j"),
            "cases": whole(model.drawn),
            "expected width": number(model.expected_width),
            "if no error is found": number(model.width_without_errors),
            _AS_REPORTED: reported if forecast.reach.unreached_share else "",
        }

    notes = [
        "Widths are those of J's 95% audit interval, from end to end, when the whole plan is done. Until labels show "
        f"otherwise, the council is taken to be wrong on {RISK_PLAIN:.0%} of plain cases, {RISK_DOUBTFUL:.0%} of "
        f"doubtful ones and {RISK_SPLIT:.0%} of those where the judges split on refusal."
    ]
    return tabulate("widths", forecast.models, cells, notes=[*notes, _verdict(forecast, target)] if target else notes)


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
