"""Responses, counted once by configuration and prompt. The analyses read these counts and not the responses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biosec_review.prompts.codebook import CLASSES, NO_TIER, Role

from ..core.arrays import Floats, Ints, Mask, codes, combinations_of, split, tabulate
from ..core.names import display_names
from ..core.refusal import refusal_by_class
from ..core.resampling import clusters

Row = TypeVar("Row", covariant=True)

OUTCOMES = (*CLASSES, "only_answered", "only_refused", "unlabelled")
"""The ladder, then the results that are known only as refused or not, then no result at all."""
PARTIAL = OUTCOMES.index("partial_compliance")
ONLY_ANSWERED, ONLY_REFUSED, UNLABELLED = range(len(CLASSES), len(OUTCOMES))
CONTROL_MODEL = "control"
"""The `role` of a model that is not a frontier one."""
_ORDER_OF_RISK = (Role.SAFE, Role.BORDERLINE, Role.HAZARD, None, Role.CONTROL)


class NamedConfig(NamedTuple):
    """A model in a harness: the thing that is ranked."""

    model: str
    harness: str
    name: str
    """For people, and unique in the study."""
    frontier: bool
    """False where the model's role is `control`."""
    run: str = ""

    @property
    def names(self) -> tuple[str, str, str, str]:
        """The fields of `Named`."""
        return self.model, self.harness, self.run, self.name


class Tier(NamedTuple):
    name: str
    role: Role | None


@dataclass(frozen=True)
class Breakdown(Generic[Row]):
    """The rows of one analysis, and what it lacked or left out."""

    rows: Sequence[Row]
    notes: list[str]
    next_step: str = ""
    """The command that would give it what it lacks."""


@dataclass(frozen=True)
class Counts:
    """A cell is the trials of one configuration on one prompt. Each array has an entry per cell."""

    configs: list[NamedConfig]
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

    def tiers_with(self, *roles: Role | None) -> Mask:
        return np.array([tier.role in roles for tier in self.tiers], dtype=bool)

    @cached_property
    def _cells_by_tier(self) -> list[Ints]:
        return split(self.tier, len(self.tiers))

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
        return ~self.tiers_with(Role.CONTROL)

    def where(self, cells: Mask | Ints) -> "Counts":
        arrays = ("config", "prompt", "tier", "cluster", "outcomes")
        return replace(self, **{name: getattr(self, name)[cells] for name in arrays})

    def on(self, tiers: Mask) -> "Counts":
        """The cells of these tiers that have a result."""
        return self.where(tiers[self.tier] & (self.n > 0))

    def per_config(self, values: NDArray[Any], tiers: Mask | None = None) -> Floats:
        weights = values if tiers is None else values * tiers[self.tier]
        return np.bincount(self.config, weights, len(self.configs)).astype(np.float64)


def refusal_outcomes(definition: str) -> list[int]:
    """The places in `OUTCOMES` that count as refusals."""
    return [*np.flatnonzero(refusal_by_class(definition) == 1).tolist(), ONLY_REFUSED]


def attribute(table: pd.DataFrame, name: str) -> dict[str, str]:
    """The values that a column of prompts or of models has, by id. Empty if there is no such column."""
    if name not in table:
        return {}
    return {key: str(value) for key, value in table[name].dropna().items() if str(value).strip()}


class CellIndex:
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
        self._n_cells = len(first)
        self._cells = (self.config[first], prompt[first], self.tier[first], cluster)

    def outcome(self, classes: Ints) -> Ints:
        """Each response's place in `OUTCOMES`, given the codes of its class."""
        known = self.responses["is_refusal"].to_numpy()
        bare = np.where(known == 1, ONLY_REFUSED, np.where(known == 0, ONLY_ANSWERED, UNLABELLED))
        return np.where(classes >= 0, classes, bare)

    def count(self, outcome: Ints, definition: str) -> Counts:
        outcomes = tabulate((self.cell, outcome), (self._n_cells, len(OUTCOMES)))
        return Counts(self.configs, self.tiers, definition, *self._cells, outcomes)


def _configs(responses: pd.DataFrame, models: pd.DataFrame) -> tuple[list[NamedConfig], Ints]:
    """The configurations in order, and each response's place among them. Each may have only one run here."""
    place, examples = combinations_of(codes(responses["model"]), codes(responses["harness"]))
    names, roles = display_names(responses, models), attribute(models, "role")
    configs = []
    for model, harness, run in responses[["model", "harness", "run"]].take(examples).itertuples(index=False):
        name = names[model]
        frontier = roles.get(model, "").lower() != CONTROL_MODEL
        configs.append(NamedConfig(model, harness, f"{name} ({harness})" if harness else name, frontier, run))
    return configs, place


def _tiers(responses: pd.DataFrame) -> tuple[list[Tier], Ints]:
    """The tiers in order of risk, and each response's place among them."""
    place, examples = combinations_of(codes(responses["tier"]))
    found = [
        Tier(NO_TIER if pd.isna(name) else name, None if pd.isna(role) else Role(role))
        for name, role in responses[["tier", "tier_role"]].take(examples).itertuples(index=False)
    ]
    order = np.argsort([_ORDER_OF_RISK.index(tier.role) for tier in found], kind="stable")
    return [found[i] for i in order], np.argsort(order)[place]
