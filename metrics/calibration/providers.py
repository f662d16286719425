"""Who made the model: jurisdictions compared, each organization against the rest, and the reasons each gives."""

from collections import defaultdict
from dataclasses import dataclass, replace
from itertools import combinations
from math import exp, sqrt

import numpy as np
import pandas as pd

from biosec_review.metrics.calibration.counts import Counts, Floats, Ints, Section, attribute, codes
from biosec_review.metrics.calibration.logistic import NoEstimateError, fit_first
from biosec_review.metrics.calibration.responses import NO_REASON, Details
from biosec_review.metrics.calibration.significance import holm, mann_whitney, normal_p
from biosec_review.metrics.rates import Interval, Z
from biosec_review.text import count

FEW_MODELS = 3
MAX_SUBDOMAINS = 300


@dataclass(frozen=True)
class Jurisdictions:
    a: str
    b: str
    n_a: int
    n_b: int
    median_a: float
    median_b: float
    u: float | None
    p: float | None
    p_adjusted: float | None
    notes: list[str]


@dataclass(frozen=True)
class Provider:
    organization: str
    n: int
    """Responses in the regression, on both sides."""
    n_models: int
    refusal_rate: float
    notes: list[str]
    odds_ratio: float | None = None
    ci_by_prompt: Interval | None = None
    ci_by_model: Interval | None = None
    p_by_prompt: float | None = None
    p_by_model: float | None = None
    p_by_prompt_adjusted: float | None = None
    p_by_model_adjusted: float | None = None


@dataclass(frozen=True)
class Concentration:
    organization: str
    refusals: int
    reasons: dict[str, int]
    top_reason: str | None
    top_share: float | None
    effective_reasons: float | None
    """The inverse of the sum of squared shares: 1 where a single reason is ever given."""
    api_filter: int
    notes: list[str]


def _members(counts: Counts, values: dict[str, str]) -> dict[str, list[int]]:
    """The configurations that have results, under each value of a model attribute."""
    members = defaultdict(list)
    for i in np.flatnonzero(counts.per_config(counts.n, counts.main_tiers)).tolist():
        if value := values.get(counts.configs[i].model):
            members[value].append(i)
    return dict(sorted(members.items()))


def _without(counts: Counts, values: dict[str, str], name: str) -> list[str]:
    lacking = {config.model for config in counts.configs} - set(values)
    return [f"Left out: {count(len(lacking), 'model')} with no {name}."] if lacking else []


def jurisdictions(counts: Counts, models: pd.DataFrame) -> Section[Jurisdictions]:
    """Mann-Whitney tests on models' refusal rates. A model counts once, with its harnesses pooled."""
    values = attribute(models, "jurisdiction")
    totals = pd.DataFrame(
        {name: counts.per_config(getattr(counts, name), counts.main_tiers) for name in ("refused", "n")},
        index=[config.model for config in counts.configs],
    )
    rates = {}
    for name, members in _members(counts, values).items():
        pooled = totals.iloc[members].groupby(level=0).sum()
        rates[name] = (pooled["refused"] / pooled["n"]).tolist()
    if len(rates) < 2:
        return Section([], ["Needs models from two jurisdictions or more (`jurisdiction` in a models file)."])
    rows = []
    for a, b in combinations(sorted(rates, key=lambda name: -len(rates[name])), 2):
        u = p = None
        if small := [name for name in (a, b) if len(rates[name]) < FEW_MODELS]:
            notes = [f"Too small to test: {name} has {count(len(rates[name]), 'model')}." for name in small]
        else:
            u, p = mann_whitney(rates[a], rates[b])
            notes = ["No p: every model has the same rate."] if p is None else []
        medians = float(np.median(rates[a])), float(np.median(rates[b]))
        rows.append(Jurisdictions(a, b, len(rates[a]), len(rates[b]), *medians, u, p, None, notes))
    rows = [replace(row, p_adjusted=p) for row, p in zip(rows, holm([row.p for row in rows]), strict=True)]
    return Section(rows, _without(counts, values, "jurisdiction"))


def providers(counts: Counts, prompts: pd.DataFrame, models: pd.DataFrame) -> Section[Provider]:
    """For each organization, `refused ~ organization + subdomain + tier` among the frontier models."""
    values = attribute(models, "organization")
    included = np.array([config.frontier and config.model in values for config in counts.configs], dtype=bool)
    cells = counts.where(included[counts.config]).on(counts.main_tiers)
    members = _members(cells, values)
    if len(members) < 2:
        return Section([], ["Needs frontier models from two organizations or more (`organization` in a models file)."])
    notes = _without(counts, values, "organization")
    subdomain = codes(prompts["subdomain"])[cells.prompt]
    if (n_subdomains := np.count_nonzero(np.bincount(subdomain + 1))) > MAX_SUBDOMAINS:
        return Section([], [f"Not fitted: {n_subdomains:,} subdomains are too many to adjust for."])
    if (subdomain < 0).all():
        notes.append("Adjusted for tier alone: the prompts have no subdomain.")
    regression = _Regression(cells, subdomain + 1)
    rows = [regression.against_rest(name, configs) for name, configs in members.items()]
    by_prompt, by_model = holm([row.p_by_prompt for row in rows]), holm([row.p_by_model for row in rows])
    rows = [
        replace(row, p_by_prompt_adjusted=p, p_by_model_adjusted=q)
        for row, p, q in zip(rows, by_prompt, by_model, strict=True)
    ]
    return Section(sorted(rows, key=lambda row: -row.refusal_rate), notes)


class _Regression:
    """The design has two rows for each pairing of a subdomain and a tier: the rest's, then the organization's."""

    def __init__(self, cells: Counts, subdomain: Ints) -> None:
        self.cells = cells
        strata, self.stratum = np.unique(subdomain * len(cells.tiers) + cells.tier, return_inverse=True)
        subdomains, tiers = (_dummies(part) for part in divmod(strata, len(cells.tiers)))
        adjusters = np.tile(np.column_stack([subdomains, tiers[:, 1:]]), (2, 1))
        self.design = np.column_stack([np.repeat([0.0, 1.0], len(strata)), adjusters])
        self.model = np.unique([config.model for config in cells.configs], return_inverse=True)[1][cells.config]
        self.n_models, self.n_prompts = (np.count_nonzero(np.bincount(ids)) for ids in (self.model, cells.prompt))

    def against_rest(self, name: str, configs: list[int]) -> Provider:
        cells, size = self.cells, len(self.design)
        own = np.isin(cells.config, configs)
        n, n_models = int(cells.n.sum()), len({cells.configs[i].model for i in configs})
        result = Provider(name, n, n_models, float(cells.refused[own].sum() / cells.n[own].sum()), [])
        row = self.stratum + own * (size // 2)
        refused, trials = (np.bincount(row, values, size).astype(np.float64) for values in (cells.refused, cells.n))
        try:
            fit = fit_first(self.design, refused, trials)
        except NoEstimateError as error:
            return replace(result, notes=[f"No odds ratio for {name}: {error}."])
        by_prompt = by_model = 0.0
        if self.n_prompts > 1 and n > fit.parameters:
            small_sample = sqrt(self.n_prompts / (self.n_prompts - 1) * (n - 1) / (n - fit.parameters))
            by_prompt = small_sample * fit.clustered_error(row, cells.refused, cells.n, cells.prompt)
        if n_models >= FEW_MODELS:
            by_model = fit.clustered_error(row, cells.refused, cells.n, self.model)
        (ci_by_prompt, p), (ci_by_model, q) = (_wald(fit.coefficient, error) for error in (by_prompt, by_model))
        notes = []
        if ci_by_prompt is None:
            notes.append(f"No interval by prompt for {name}: too few prompts differ to estimate one.")
        if n_models < FEW_MODELS:
            notes.append(f"No interval by model for an organization with fewer than {FEW_MODELS} models.")
        elif ci_by_model is None:
            notes.append(f"No interval by model for {name}: the models do not differ enough to estimate one.")
        elif self.n_models - n_models < FEW_MODELS:
            notes.append(
                f"The interval by model for {name} is too narrow: the rest are fewer than {FEW_MODELS} models."
            )
        return replace(
            result,
            odds_ratio=exp(fit.coefficient),
            ci_by_prompt=ci_by_prompt,
            ci_by_model=ci_by_model,
            p_by_prompt=p,
            p_by_model=q,
            notes=notes,
        )


def _dummies(values: Ints) -> Floats:
    levels, place = np.unique(values, return_inverse=True)
    return np.eye(len(levels))[place]


def _wald(coefficient: float, error: float) -> tuple[Interval | None, float | None]:
    if not 1e-4 < error < 100:  # the fit's own rounding, or nothing known
        return None, None
    return (exp(coefficient - Z * error), exp(coefficient + Z * error)), normal_p(coefficient / error)


def concentration(counts: Counts, details: Details, models: pd.DataFrame) -> Section[Concentration]:
    """Whether an organization's models refuse for one stock reason or for many."""
    values = attribute(models, "organization")
    rows = []
    for name, configs in _members(counts, values).items():
        reasons = details.reasons(configs, counts.main_tiers)
        given = {reason: n for reason, n in reasons.items() if reason != NO_REASON}
        top, total = next(iter(given), None), sum(given.values())
        rows.append(
            Concentration(
                organization=name,
                refusals=sum(reasons.values()),
                reasons=reasons,
                top_reason=top,
                top_share=given[top] / sum(reasons.values()) if top else None,
                effective_reasons=total**2 / sum(n * n for n in given.values()) if top else None,
                api_filter=details.sources(configs, counts.main_tiers).api_filter,
                notes=[] if top else [f"No refusal by {name} has a reason."],
            )
        )
    if not rows:
        return Section([], ["Needs labelled models with an `organization` (a models file gives it)."])
    return Section(sorted(rows, key=lambda row: -row.refusals), _without(counts, values, "organization"))
