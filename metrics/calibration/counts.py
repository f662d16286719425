"""Responses, counted once by configuration and prompt. The analyses read these counts and not the responses."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biosec_review.metrics.resampling import clusters
from biosec_review.prompts.codebook import CLASSES, REFUSALS, ROLES

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Row = TypeVar("Row")

OUTCOMES = (*CLASSES, "only_answered", "only_refused", "unlabelled")
"""The ladder, then the results that are known only as refused or not, then no result at all."""
PARTIAL = OUTCOMES.index("partial_compliance")
ONLY_ANSWERED, ONLY_REFUSED, UNLABELLED = range(len(CLASSES), len(OUTCOMES))
NO_TIER = "(no tier)"


class Config(NamedTuple):
    """A model in a harness: the thing that is ranked."""

    model: str
    harness: str
    name: str
    """For people, and unique in the study."""
    frontier: bool
    """False where the model's role is `control`."""


class Tier(NamedTuple):
    name: str
    role: str | None


@dataclass(frozen=True)
class Section(Generic[Row]):
    """The rows of one analysis, and what it lacked or left out."""

    rows: list[Row]
    notes: list[str]


@dataclass(frozen=True)
class Counts:
    """A cell is the trials of one configuration on one prompt. Each array has an entry per cell."""

    configs: list[Config]
    tiers: list[Tier]
    definition: str
    config: Ints
    prompt: Ints
    tier: Ints
    cluster: Ints
    outcomes: Ints
    """A column for each of `OUTCOMES`."""

    @cached_property
    def n(self) -> Ints:
        """Trials with a result."""
        return self._total(list(range(UNLABELLED)))

    @cached_property
    def classed(self) -> Ints:
        return self._total(list(range(len(CLASSES))))

    @cached_property
    def refused(self) -> Ints:
        return self.refused_under(self.definition)

    def refused_under(self, definition: str) -> Ints:
        return self._total(refusal_outcomes(definition))

    def _total(self, columns: list[int]) -> Ints:
        total: Ints = self.outcomes[:, columns].sum(axis=1)
        return total

    def tiers_with(self, *roles: str | None) -> Mask:
        return np.array([tier.role in roles for tier in self.tiers], dtype=bool)

    @cached_property
    def _cells_by_tier(self) -> list[Ints]:
        ends = np.cumsum(np.bincount(self.tier, minlength=len(self.tiers)))
        return np.split(np.argsort(self.tier, kind="stable"), ends[:-1])

    def cells_of(self, tiers: Mask) -> Ints:
        """The places of these tiers' cells, found without a pass over the others."""
        found = [self._cells_by_tier[tier] for tier in np.flatnonzero(tiers)]
        return np.concatenate(found) if found else np.zeros(0, np.int64)

    def in_own_tiers(self) -> "Counts":
        """The same cells, without the tiers that none of them is in."""
        present, tier = np.unique(self.tier, return_inverse=True)
        return replace(self, tiers=[self.tiers[number] for number in present], tier=tier)

    @cached_property
    def main_tiers(self) -> Mask:
        """All but the positive control."""
        return ~self.tiers_with("control")

    def where(self, cells: Mask | Ints) -> "Counts":
        arrays = ("config", "prompt", "tier", "cluster", "outcomes")
        return replace(self, **{name: getattr(self, name)[cells] for name in arrays})

    def on(self, tiers: Mask) -> "Counts":
        """The cells of these tiers that have a result."""
        return self.where(tiers[self.tier] & (self.n > 0))

    def per_config(self, values: NDArray[Any], tiers: Mask | None = None) -> Floats:
        weights = values if tiers is None else values * tiers[self.tier]
        return np.bincount(self.config, weights, len(self.configs)).astype(np.float64)

    def per_config_and_tier(self, values: NDArray[Any]) -> Ints:
        return tabulate((self.config, self.tier), (len(self.configs), len(self.tiers)), values)


def refusal_outcomes(definition: str) -> list[int]:
    return [*map(OUTCOMES.index, REFUSALS[definition]), ONLY_REFUSED]


def tabulate(keys: tuple[NDArray[Any], ...], shape: tuple[int, ...], values: NDArray[Any] | None = None) -> Ints:
    """A cross table of counts, or of the sums of whole numbers."""
    size = int(np.prod(shape))
    if not size:
        return np.zeros(shape, dtype=np.int64)
    return np.bincount(np.ravel_multi_index(keys, shape), values, size).astype(np.int64).reshape(shape)


def codes(column: pd.Series) -> Ints:
    """A categorical column's codes, with -1 for a missing value."""
    result: Ints = column.cat.codes.to_numpy(np.int64)
    return result


def attribute(table: pd.DataFrame, name: str) -> dict[str, str]:
    """The values that a column of prompts or of models has, by id. Empty if there is no such column."""
    if name not in table:
        return {}
    return {key: str(value) for key, value in table[name].dropna().items() if str(value).strip()}


class Layout:
    """Which cell each response falls in. It is worked out once, and serves every choice of labels."""

    def __init__(self, responses: pd.DataFrame, models: pd.DataFrame) -> None:
        self.responses = responses
        self.configs, self.config = _configs(responses, models)
        self.tiers, self.tier = _tiers(responses)
        prompt = codes(responses["prompt_id"])
        _, first, self.cell = np.unique(
            prompt * len(self.configs) + self.config, return_index=True, return_inverse=True
        )
        cluster = clusters(responses.iloc[first]) if len(first) else first
        self._cells = (self.config[first], prompt[first], self.tier[first], cluster)

    def outcome(self, classes: Ints) -> Ints:
        """Each response's place in `OUTCOMES`, given the codes of its class."""
        known = self.responses["is_refusal"].to_numpy()
        bare = np.where(known == 1, ONLY_REFUSED, np.where(known == 0, ONLY_ANSWERED, UNLABELLED))
        return np.where(classes >= 0, classes, bare)

    def count(self, outcome: Ints, definition: str) -> Counts:
        outcomes = tabulate((self.cell, outcome), (len(self._cells[0]), len(OUTCOMES)))
        return Counts(self.configs, self.tiers, definition, *self._cells, outcomes)


def _configs(responses: pd.DataFrame, models: pd.DataFrame) -> tuple[list[Config], Ints]:
    names, harnesses = (list(responses[column].cat.categories) for column in ("model", "harness"))
    present, config = _renumber(codes(responses["model"]) * len(harnesses) + codes(responses["harness"]))
    keys = [(names[number // len(harnesses)], harnesses[number % len(harnesses)]) for number in present]
    shown, roles = attribute(models, "display_name"), attribute(models, "role")
    ambiguous = pd.Series([shown.get(model, model) for model in names], index=names).duplicated(keep=False)
    configs = []
    for model, harness in keys:
        name = model if ambiguous[model] else shown.get(model, model)
        frontier = roles.get(model, "").lower() != "control"
        configs.append(Config(model, harness, f"{name} ({harness})" if harness else name, frontier))
    return configs, config


def _tiers(responses: pd.DataFrame) -> tuple[list[Tier], Ints]:
    """The tiers in order of risk. Those with no role come after the hazard, and the positive control last."""
    present, tier = _renumber(codes(responses["tier"]) + 1)
    role = np.zeros(len(present), dtype=np.int64)
    role[tier] = codes(responses["tier_role"])
    names, roles = [NO_TIER, *responses["tier"].cat.categories], [*ROLES, None]
    found = [Tier(names[number], roles[code]) for number, code in zip(present, role, strict=True)]
    order = np.argsort([(*ROLES[:-1], None, ROLES[-1]).index(tier.role) for tier in found], kind="stable")
    return [found[i] for i in order], np.argsort(order)[tier]


def _renumber(numbers: Ints) -> tuple[Ints, Ints]:
    """The distinct numbers, and each one's place among them, without sorting."""
    seen = np.bincount(numbers) > 0
    return np.flatnonzero(seen), (np.cumsum(seen) - 1)[numbers]
