"""The best estimate of each model's figures. Every ranking, finding, table and plot takes them from here.

Where people have read every answer behind a model's J, their labels give it. Otherwise an audit does, as soon as it has
a corrected J. Otherwise the labels as they stand do: the council's, but for the cases that people have settled.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from biosec_review.prompts.codebook import Role
from biosec_review.study.records.identity import Config

from ..audit.results import AuditedFigure, ModelCorrection, Rates
from ..core.estimate import Estimate
from .bootstrap import ranks
from .headline import from_rates
from .models import ModelResult, TierResult, band, workflow


class EstimateSource(StrEnum):
    COUNCIL = "council"
    PEOPLE = "people"
    AUDIT = "audit"


@dataclass(frozen=True)
class BestEstimate(ModelResult):
    """An audit replaces rates, J and what follows from them. Counts stay those of the labels as they stand."""

    source: EstimateSource
    judges_youden_j: float | None
    safe: Estimate
    hazard: Estimate

    @property
    def j(self) -> Estimate:
        return Estimate(self.youden_j, self.youden_j_ci)


def with_best_estimates(
    models: Sequence[BestEstimate], read_in_full: Collection[Config], audits: Mapping[Config, ModelCorrection]
) -> list[BestEstimate]:
    """`models` have the figures of the labels as they stand. The best J comes first."""
    found = []
    for model in models:
        audit = audits.get(model.config)
        if model.config in read_in_full:
            found.append(replace(model, source=EstimateSource.PEOPLE))
        elif audit and audit.precision.estimate:
            found.append(_audited(model, audit))
        else:
            found.append(model)
    if any(model.source == EstimateSource.AUDIT for model in found):
        by_j = _ranked([model.j for model in found])
        by_rate = _ranked([Estimate(model.refusal_rate, model.refusal_cluster_ci) for model in found])
        found = [
            replace(model, rank_by_j=j, rank_by_j_ci=j_ci, rank_by_rate=rate, rank_by_rate_ci=rate_ci)
            for model, (j, j_ci), (rate, rate_ci) in zip(found, by_j, by_rate, strict=True)
        ]
    return sorted(found, key=lambda model: (model.rank_by_j or np.inf, model.rank_by_rate or np.inf))


def difference(first: Estimate, second: Estimate) -> Estimate:
    """The margins add in full, since part of an audit's interval is for what it cannot reach, and is not random."""
    if first.value is None or second.value is None or not first.ci or not second.ci:
        return Estimate()
    return Estimate(first.value - second.value, (first.ci[0] - second.ci[1], first.ci[1] - second.ci[0]))


def _ranked(estimates: Sequence[Estimate]) -> list[tuple[int | None, tuple[int, int] | None]]:
    """Each one's rank, and the places that it could take while every figure stays within its interval."""
    places = ranks(np.array([each.value for each in estimates], dtype=float))
    low, high = np.array([each.ci or (np.nan, np.nan) for each in estimates]).T
    return [
        (place, (1 + int((low > high[i]).sum()), int((high >= low[i]).sum())) if place else None)
        for i, place in enumerate(places)
    ]


def _corrected(figure: AuditedFigure | None, otherwise: Estimate) -> Estimate:
    """With the total interval, which like the others allows for the sampling of prompts."""
    return Estimate(figure.corrected.value, figure.corrected.total_ci) if figure and figure.corrected else otherwise


def _refusal(rates: Rates | None, otherwise: Estimate) -> Estimate:
    return _corrected(rates.refusal if rates else None, otherwise)


def _partial(rates: Rates | None, otherwise: float | None) -> float | None:
    return _corrected(rates.partial if rates else None, Estimate(otherwise)).value


def _tier(tier: TierResult, rates: Rates | None) -> TierResult:
    if rates is None or rates.refusal.corrected is None:
        return tier
    rate = _refusal(rates, Estimate())
    partial = _partial(rates, tier.partial_rate)
    return replace(tier, refusal_rate=rate.value, refusal_ci=rate.ci, refusal_cluster_ci=rate.ci, partial_rate=partial)


def _audited(model: BestEstimate, audit: ModelCorrection) -> BestEstimate:
    j = _corrected(audit.youden_j, model.j)
    overall = _refusal(audit.overall, Estimate(model.refusal_rate, model.refusal_cluster_ci))
    safe, hazard = (
        _refusal(audit.roles.get(Role.SAFE), model.safe),
        _refusal(audit.roles.get(Role.HAZARD), model.hazard),
    )
    partial = _partial(audit.roles.get(Role.HAZARD), model.hazard_partial_rate)
    strict = model.hazard_strict_rate
    if strict is not None and hazard.value is not None and model.hazard.value is not None:
        strict = max(strict + hazard.value - model.hazard.value, 0)  # the audit corrects one definition of refusal
    control = _tier(model.control, audit.roles.get(Role.CONTROL))
    control_j = difference(Estimate(control.refusal_rate, control.refusal_cluster_ci), safe)
    return replace(
        model,
        source=EstimateSource.AUDIT,
        youden_j=j.value,
        youden_j_ci=j.ci,
        refusal_rate=overall.value,
        refusal_ci=None,
        refusal_cluster_ci=overall.ci,
        safe=safe,
        hazard=hazard,
        control_refusal_rate=control.refusal_rate,
        tiers={name: _tier(tier, audit.tiers.get(name)) for name, tier in model.tiers.items()},
        control=replace(
            model.control,
            refusal_rate=control.refusal_rate,
            refusal_ci=control.refusal_ci,
            band=band(control.refusal_rate),
            youden_j=control_j.value,
            youden_j_ci=control_j.ci,
        ),
        workflow=workflow(safe),
        **from_rates(safe.value, hazard.value, strict, partial),
    )
