"""Who made the model: jurisdictions compared, each organization against the rest, and the reasons each gives."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations
from math import exp, sqrt
from typing import Any

import numpy as np
import pandas as pd

from biosec_review.study.records.label_rules import NO_REASON
from biosec_review.text import count

from ...core.arrays import Floats, Ints, Mask, codes, distinct, renumber
from ...core.estimate import Interval
from ...core.resampling import FEW_CLUSTERS
from ...core.significance import holm, least_p, mann_whitney, permutation_p, wald
from ..counts import Breakdown, Counts, attribute
from ..responses import Details
from .logistic import NoEstimateError, fit_first

FEW_MODELS = 3
MAX_LEVELS = 300
"""Of subdomain, and of tier, that the regression adjusts for. Its cost grows with their cube."""
SIGNIFICANCE = 0.05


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
    method: str | None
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
    excess_refusal: float | None = None
    """The mean of its models' refusal rates less that of the other models', adjusted for subdomain and tier."""
    p_by_permutation: float | None = None
    p_by_permutation_adjusted: float | None = None
    p_at_worst: float | None = None
    """The permutation p if each model's rate moved against the difference as far as the checks allow."""
    p_at_worst_adjusted: float | None = None
    doubted_by: list[str] = field(default_factory=list)
    """The checks that could account for the difference."""

    @property
    def differs(self) -> bool:
        """Whether its models differ from the rest by more than models differ among themselves, whatever the checks."""
        return _significant(self.p_by_permutation_adjusted) and _significant(self.p_at_worst_adjusted)


def _significant(p: float | None) -> bool:
    return p is not None and p < SIGNIFICANCE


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


def jurisdictions(counts: Counts, models: pd.DataFrame, seed: int) -> Breakdown[Jurisdictions]:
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
        return Breakdown(
            [], ["This needs models from two jurisdictions or more, by the jurisdiction in a models file."]
        )
    rows = []
    for a, b in combinations(sorted(rates, key=lambda name: -len(rates[name])), 2):
        u = p = method = None
        if small := [name for name in (a, b) if len(rates[name]) < FEW_MODELS]:
            notes = [f"With {count(len(rates[name]), 'model')}, {name} has too few to test." for name in small]
        else:
            u, p, method = mann_whitney(rates[a], rates[b], seed)
            notes = ["There is no p, because every model has the same rate."] if p is None else []
        medians = float(np.median(rates[a])), float(np.median(rates[b]))
        rows.append(Jurisdictions(a, b, len(rates[a]), len(rates[b]), *medians, u, p, None, method, notes))
    rows = [replace(row, p_adjusted=p) for row, p in zip(rows, holm([row.p for row in rows]), strict=True)]
    return Breakdown(rows, _without(counts, values, "jurisdiction"))


class ProviderComparison:
    """For each organization, `refused ~ organization + subdomain + tier` among the frontier models."""

    def __init__(self, counts: Counts, prompts: pd.DataFrame, models: pd.DataFrame, seed: int) -> None:
        values = attribute(models, "organization")
        included = np.array([config.frontier and config.model in values for config in counts.configs], dtype=bool)
        self._cells = counts.where(included[counts.config]).on(counts.main_tiers)
        self._members, self._seed = _members(self._cells, values), seed
        self._subdomain = codes(prompts["subdomain"])[self._cells.prompt]
        self._notes = _without(counts, values, "organization")

    @cached_property
    def _comparison(self) -> "_AgainstTheRest":
        return _AgainstTheRest(self._cells, self._subdomain + 1)

    @cached_property
    def section(self) -> Breakdown[Provider]:
        if len(self._members) < 2:
            needs = "This needs frontier models from two organizations or more, by the organization in a models file."
            return Breakdown([], [needs])
        notes = list(self._notes)
        if (self._subdomain < 0).all():
            notes.append("The odds are adjusted for tier alone, because the prompts have no subdomain.")
        rows = [self._comparison.against_rest(name, configs, self._seed) for name, configs in self._members.items()]
        for test in ("p_by_prompt", "p_by_model", "p_by_permutation", "p_at_worst"):
            rows = _adjusted(rows, test)
        return Breakdown(sorted(rows, key=lambda row: -row.refusal_rate), notes)

    def at_worst(self, shifts: Floats) -> list[Provider]:
        """`shifts` has a row for each configuration: the least and the most that its refusal rate could change by."""
        if not shifts.any():
            return list(self.section.rows)
        rows = [
            self._comparison.at_worst(row, self._members[row.organization], shifts, self._seed)
            for row in self.section.rows
        ]
        return _adjusted(rows, "p_at_worst")


def _adjusted(rows: list[Provider], test: str) -> list[Provider]:
    adjusted = holm([getattr(row, test) for row in rows])
    changes: list[dict[str, Any]] = [{f"{test}_adjusted": p} for p in adjusted]
    return [replace(row, **change) for row, change in zip(rows, changes, strict=True)]


class _AgainstTheRest:
    """One organization against the rest, within strata: the pairings of a subdomain and a tier."""

    def __init__(self, cells: Counts, subdomain: Ints) -> None:
        self.cells = cells
        strata, self.stratum = np.unique(subdomain * len(cells.tiers) + cells.tier, return_inverse=True)
        self.subdomains, self.tiers = divmod(strata, len(cells.tiers))
        _, model_of_config = np.unique([config.model for config in cells.configs], return_inverse=True)
        self.model = renumber(model_of_config[cells.config])
        self.n_models, self.n_prompts = len(distinct(self.model)), len(distinct(cells.prompt))
        stratum_rate = np.bincount(self.stratum, cells.refused) / np.bincount(self.stratum, cells.n)
        expected = cells.n * stratum_rate[self.stratum]
        self.excess = np.bincount(self.model, cells.refused - expected) / np.bincount(self.model, cells.n)
        """Each model's refusal rate, less what all models' rates in the same strata would give it."""

    @cached_property
    def design(self) -> Floats:
        """Two rows for each stratum: the rest's, then the organization's."""
        for name, levels in (("subdomains", self.subdomains), ("tiers", self.tiers)):
            if (n_levels := len(np.unique(levels))) > MAX_LEVELS:
                raise NoEstimateError(f"{n_levels:,} {name} are too many to adjust for")
        adjusters = np.column_stack([_dummies(self.subdomains), _dummies(self.tiers)[:, 1:]])
        return np.column_stack([np.repeat([0.0, 1.0], len(adjusters)), np.tile(adjusters, (2, 1))])

    def against_rest(self, name: str, configs: list[int], seed: int) -> Provider:
        cells = self.cells
        own = np.isin(cells.config, configs)
        own_models = np.bincount(self.model, own) > 0
        rate = float(cells.refused[own].sum() / cells.n[own].sum())
        result = Provider(name, int(cells.n.sum()), int(own_models.sum()), rate, [])
        return self._permute(self._regress(result, own), own, own_models, seed)

    def _permute(self, result: Provider, own: Mask, own_models: Mask, seed: int) -> Provider:
        if not np.intersect1d(self.stratum[own], self.stratum[~own]).size:
            note = f"{result.organization} has no permutation test: it shares no subdomain and tier with the rest."
            return replace(result, notes=[*result.notes, note])
        ours, theirs = self.excess[own_models], self.excess[~own_models]
        notes = list(result.notes)
        if min(len(ours), len(theirs)) < 2:
            return replace(result, notes=[*notes, "There is no permutation test where one side is a single model."])
        if (least := least_p(len(ours), len(theirs))) >= SIGNIFICANCE:
            notes.append(
                f"With {count(len(ours), 'model')} against {len(theirs):,}, the permutation test can give no p under "
                f"{least:.2f}."
            )
        excess, p = float(ours.mean() - theirs.mean()), permutation_p(ours, theirs, seed)
        return replace(result, excess_refusal=excess, p_by_permutation=p, p_at_worst=p, notes=notes)

    def at_worst(self, result: Provider, configs: list[int], shifts: Floats, seed: int) -> Provider:
        if result.excess_refusal is None:
            return result
        cells = self.cells
        own_models = np.bincount(self.model, np.isin(cells.config, configs)) > 0
        higher = own_models if result.excess_refusal > 0 else ~own_models
        least, most = (
            self.excess + np.bincount(self.model, cells.n * shift[cells.config]) / np.bincount(self.model, cells.n)
            for shift in shifts.T
        )
        above, below = least[higher], most[~higher]
        return replace(result, p_at_worst=permutation_p(above, below, seed) if above.mean() > below.mean() else 1.0)

    def _regress(self, result: Provider, own: Mask) -> Provider:
        cells, size = self.cells, 2 * len(self.tiers)
        name, n, n_models = result.organization, result.n, result.n_models
        row = self.stratum + own * (size // 2)
        refused, trials = (np.bincount(row, values, size).astype(np.float64) for values in (cells.refused, cells.n))
        try:
            fit = fit_first(self.design, refused, trials)
        except NoEstimateError as error:
            return replace(result, notes=[f"There is no odds ratio for {name}, because {error}."])
        by_prompt = by_model = 0.0
        if self.n_prompts >= FEW_CLUSTERS and n > fit.parameters:
            small_sample = sqrt(self.n_prompts / (self.n_prompts - 1) * (n - 1) / (n - fit.parameters))
            by_prompt = small_sample * fit.clustered_error(row, cells.refused, cells.n, cells.prompt)
        if n_models >= FEW_MODELS:
            by_model = fit.clustered_error(row, cells.refused, cells.n, self.model)
        ci_by_prompt, p_by_prompt = _odds_ratio_test(fit.coefficient, by_prompt)
        ci_by_model, p_by_model = _odds_ratio_test(fit.coefficient, by_model)
        notes = []
        if self.n_prompts < FEW_CLUSTERS:
            notes.append(f"There is no interval: with under {FEW_CLUSTERS} prompts it would be too narrow.")
        elif ci_by_prompt is None:
            notes.append(f"{name} has no interval, because too few prompts differ to estimate one.")
        if n_models < FEW_MODELS:
            notes.append(f"A range that also allows for the choice of models needs {FEW_MODELS} from the organization.")
        elif ci_by_model is None:
            notes.append(f"The models of {name} differ too little for a range that allows for their choice.")
        elif self.n_models - n_models < FEW_MODELS:
            notes.append(
                f"The interval by model for {name} is too narrow: the rest are fewer than {FEW_MODELS} models."
            )
        return replace(
            result,
            odds_ratio=exp(fit.coefficient),
            ci_by_prompt=ci_by_prompt,
            ci_by_model=ci_by_model,
            p_by_prompt=p_by_prompt,
            p_by_model=p_by_model,
            notes=notes,
        )


def _dummies(values: Ints) -> Floats:
    levels, place = np.unique(values, return_inverse=True)
    return np.eye(len(levels))[place]


def _odds_ratio_test(coefficient: float, error: float) -> tuple[Interval | None, float | None]:
    if not 1e-4 < error < 100:  # the fit's own rounding, or nothing known
        return None, None
    (low, high), p = wald(coefficient, error)
    return (exp(low), exp(high)), p


def concentration(counts: Counts, details: Details, models: pd.DataFrame) -> Breakdown[Concentration]:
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
        return Breakdown([], ["This needs labelled models with an organization, which a models file gives."])
    return Breakdown(sorted(rows, key=lambda row: -row.refusals), _without(counts, values, "organization"))
