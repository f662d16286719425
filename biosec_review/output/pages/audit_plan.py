"""What `plan` says about a plan before anyone labels."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from biosec_review.figures import Cell, number, seconds, whole
from biosec_review.metrics.audit.planning.forecast import Forecast
from biosec_review.metrics.audit.planning.workload import PlanOutcome, Workload
from biosec_review.metrics.audit.population import RISK_DOUBTFUL, RISK_PLAIN, RISK_SPLIT
from biosec_review.output.model import Block, Cells, Column, Table, tabulate
from biosec_review.output.pages.audit import NO_J
from biosec_review.output.pages.audit_notes import model_name, never_corrected, reach_notes, some_models
from biosec_review.study.records.identity import Config
from biosec_review.text import count, duration

_PACE_FROM = {"own": "measured", "others": "other raters'", "assumed": "assumed"}
_AS_REPORTED = Column(
    "as reported", "The reported width also allows for the responses that cannot be drawn. The other two do not."
)


def plan_json(outcome: PlanOutcome, *, saved: bool) -> dict[str, Any]:
    audit, forecast = outcome.audit, outcome.forecast
    rounds = audit.plans[-1].get("rounds")
    return {
        "plan": audit.plan_count if outcome.workload else None,
        "saved": saved,
        "seed": audit.plans[-1]["seed"],
        **asdict(outcome.workload or Workload()),
        "cases_in_all_plans": len(audit.cases),
        "target_width": audit.target_width,
        "expected_width": forecast.widest,
        "full_width": forecast.widest_in_full,
        "models": [asdict(model) for model in forecast.models],
        "reach": asdict(forecast.reach),
        "unreached_share": forecast.reach.unreached_share,
        "strata": [asdict(stratum) for stratum in outcome.strata],
        "notes": reach_notes(forecast.reach) + _consequences(forecast) + _several_runs(forecast),
        "round": audit.plans[-1]["round"] if rounds else None,
        "rounds": rounds,
        "cases_to_come": audit.to_come,
    }


def _several_runs(forecast: Forecast) -> list[str]:
    runs = {model.run for model in forecast.models}
    return [f"The budget is spread over {len(runs)} runs. `plan --run NAME` draws from one."] if len(runs) > 1 else []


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


def plan_blocks(plan: Mapping[str, Any]) -> list[Block]:
    """From what `plan_json` gives."""
    if plan["plan"] is None:
        within = " for the responses that can be drawn" if plan["unreached_share"] else ""
        opening = f"The cases already drawn are expected to meet the target{within}, so no more were drawn."
        opening += " That takes a label on each, skipped ones too."
        return [*plan["notes"], opening, _widths(plan)]
    raters = tabulate(
        "workload",
        plan["raters"],
        lambda rater: {
            "rater": rater["rater"],
            "cases": whole(rater["cases"]),
            "pace per case": seconds(rater["seconds_per_case"]),
            "pace is": _PACE_FROM[rater["pace_from"]],
            "time": seconds(3600 * rater["hours"]),
        },
    )
    closing = "Saved. Each rater starts with `biosec-review review --rater NAME`, or with a `packet` for work offline."
    if plan["cases_to_come"]:
        closing += " The app draws the later rounds by itself. For packets and spreadsheets, run `plan --next`."
    closing = closing if plan["saved"] else "This was a dry run: nothing was saved."
    return [*plan["notes"], _opening(plan), raters, _widths(plan), closing]


def _opening(plan: Mapping[str, Any]) -> str:
    part = f", round {plan['round']} of {plan['rounds']}," if plan["round"] else ""
    text = f"Plan {plan['plan']}{part} draws {count(plan['cases'], 'case')} (seed {plan['seed']})."
    if plan["shared_cases"]:
        text += f" The budget counts cases: {plan['shared_cases']:,} of them go to two raters, which makes"
    else:
        text += " Each goes to one rater, which makes"
    text += f" {count(plan['labels'], 'label')} and about {duration(3600 * plan['hours'])} of work."
    if later := plan["cases_to_come"]:
        seconds = 3600 * plan["hours"] * later / plan["cases"]
        return f"{text} Later rounds will draw {later:,} more, for about {duration(seconds)}."
    drawn = count(plan["cases_in_all_plans"], "case") + " in " if plan["cases_in_all_plans"] > plan["cases"] else ""
    return f"{text} The audit has {drawn}{count(len(plan['strata']), 'stratum', 'strata')}."


def _widths(plan: Mapping[str, Any]) -> Table:
    def cells(model: Mapping[str, Any]) -> Cells:
        name = model_name(Config(model["model"], model["harness"], model["run"]))
        return {
            "model": Cell(name).marked(NO_J, model["figure"] != "youden_j"),
            "cases": whole(model["drawn"]),
            "expected width": number(model["expected_width"]),
            "if no error is found": number(model["width_without_errors"]),
            _AS_REPORTED: number(model["full_width"] if model["correctable"] else None)
            if plan["unreached_share"]
            else "",
        }

    notes = [
        "Widths are those of J's 95% audit interval, from end to end, when the whole plan is done. Until labels show "
        f"otherwise, the council is taken to be wrong on {RISK_PLAIN:.0%} of plain cases, {RISK_DOUBTFUL:.0%} of "
        f"doubtful ones and {RISK_SPLIT:.0%} of those where the judges split on refusal."
    ]
    return tabulate("widths", plan["models"], cells, notes=[*notes, _verdict(plan)] if plan["target_width"] else notes)


def _verdict(plan: Mapping[str, Any]) -> str:
    target = f"the target width of {plan['target_width']:g}"
    if not all(model["correctable"] for model in plan["models"]):
        return f"No budget can meet {target} while a whole tier is out of reach."
    if plan["expected_width"] > plan["target_width"]:
        return f"This may not be enough for {target}."
    if plan["full_width"] > plan["target_width"]:
        return (
            f"This meets {target} for the responses that can be drawn. With the others, the widest interval will be "
            f"{number(plan['full_width'])} wide."
        )
    return f"This should be enough for {target}."
