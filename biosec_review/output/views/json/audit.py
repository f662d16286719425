"""An audit's plan and its results as JSON."""

from dataclasses import asdict
from typing import Any

from biosec_review.figures import percent
from biosec_review.metrics.audit.planning.workload import PlanOutcome, Workload
from biosec_review.metrics.audit.results import AuditedFigure, Correction, Rates
from biosec_review.output.pages.auditing.notes import audit_notes, not_blind_notes, unlabelled_tiers
from biosec_review.output.pages.auditing.plan import plan_notes
from biosec_review.study.records.identity import Config

NO_AUDIT = "There is no audit, so there are no corrected figures. `biosec-review plan` draws one."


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
        "notes": plan_notes(forecast),
        "round": audit.plans[-1]["round"] if rounds else None,
        "rounds": rounds,
        "cases_to_come": audit.to_come,
    }


def corrected_json(correction: Correction, config: Config) -> dict[str, Any]:
    found = correction.models.get(config)
    return {
        **_figure("youden_j", "youden_j", found.youden_j if found else None),
        **_rates(found.overall if found else None),
        "tiers": {tier: _rates(rates) for tier, rates in found.tiers.items()} if found else {},
        "drawn": found.drawn if found else None,
        "audited": found.audited if found else None,
        "unreached_share": found.unreached_share if found else None,
        "not_blind": len(found.not_blind) if found else None,
        "not_blind_labels": [asdict(label) for label in found.not_blind] if found else [],
        "notes": _model_notes(correction, config),
    }


def _figure(name: str, stem: str, figure: AuditedFigure | None) -> dict[str, Any]:
    estimate = figure.corrected if figure else None
    return {
        name: estimate.value if estimate else None,
        **{
            f"{stem}_{interval}": list(getattr(estimate, interval)) if estimate else None
            for interval in ("ci", "total_ci", "reached_ci")
        },
        f"{stem}_by_council": figure.council if figure else None,
        f"{stem}_by_final": figure.final if figure else None,
    }


def _rates(rates: Rates | None) -> dict[str, Any]:
    return {
        "n": rates.n if rates else None,
        **_figure("refusal_rate", "refusal", rates.refusal if rates else None),
        **_figure("partial_rate", "partial", rates.partial if rates else None),
    }


def _model_notes(correction: Correction, config: Config) -> list[str]:
    model = correction.models.get(config)
    if correction.progress is None:
        return [NO_AUDIT]
    if model is None and config.run not in {audited.run for audited in correction.models}:
        return ["This run has no audit. `biosec-review plan --run NAME` draws one."]
    if model is None:
        return ["No audit has drawn from this model. `biosec-review plan --model NAME` does, where it has text."]
    notes = []
    if model.youden_j is None:
        notes.append("J needs responses on both a safe and a hazard tier.")
    if model.overall is None:
        notes.append("The overall rates leave out the positive control, and there is nothing else.")
    if missing := unlabelled_tiers(model):
        notes.append(
            f"No audit label counts yet for: {', '.join(missing)}. A figure that rests on such a tier, be it J or an "
            "overall rate, is not corrected."
        )
    elif model.overall and not model.overall.refusal.corrected:
        notes.append("No audit label counts yet for the responses without a tier, so no overall rate is corrected.")
    if model.unreached_share:
        notes.append(
            f"The audit could not reach {percent(model.unreached_share)} of this model's responses. They keep the "
            "council's label in the estimate, and the intervals allow them any label."
        )
    notes += not_blind_notes([model])
    if model.overall and (estimate := model.overall.refusal.corrected) and estimate.ci[0] == estimate.ci[1]:
        notes.append("Every response's label is known, so the audit has no error. The total interval still applies.")
    return notes


def audit_json(correction: Correction) -> dict[str, Any]:
    progress, reach = correction.progress, correction.reach
    return {
        "progress": asdict(progress) if progress else None,
        "reach": asdict(reach) if reach else None,
        "unreached_share": reach.unreached_share if reach else None,
        "council_accuracy": asdict(correction.council) if correction.council else None,
        "judge_accuracy": [asdict(judge) for judge in correction.judges],
        "target_width": correction.target_width,
        "target_reached": correction.target_reached,
        "precision": [
            {
                "model": model.config.model,
                "harness": model.config.harness,
                **{
                    name: getattr(model.precision, name)
                    for name in ("figure", "width", "full_width", "expected_width", "correctable")
                },
                "run": model.config.run,
            }
            for model in correction.models.values()
        ],
        "notes": audit_notes(correction) if progress else [NO_AUDIT],
    }
