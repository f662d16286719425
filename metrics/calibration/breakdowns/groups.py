"""Results for each value of a prompt's or a model's attribute."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from biosec_review.errors import ReviewError
from biosec_review.prompts.codebook import Role
from biosec_review.text import count

from ...core.arrays import Ints, split
from ...core.estimate import Interval
from ...core.intervals import wilson
from ...core.names import free_text
from ..bootstrap import Bootstrap
from ..counts import Breakdown, Counts, attribute
from ..headline import Counted, Headline, headlines

MOST_VALUES = 30


@dataclass(frozen=True)
class Member(Counted):
    """One model's results within a group."""

    n: int
    refusal_rate: float
    safe_refusal_rate: float | None
    hazard_refusal_rate: float | None
    youden_j: float | None


@dataclass(frozen=True)
class Subgroup:
    """The responses that share a value, pooled. The positive control is left out."""

    value: str
    n: int
    n_prompts: int
    n_clusters: int
    refusal_rate: float
    refusal_ci: Interval
    refusal_cluster_ci: Interval | None
    safe_refusal_rate: float | None
    hazard_refusal_rate: float | None
    youden_j: float | None
    youden_j_ci: Interval | None
    youden_j_clusters: int
    models: list[Member]

    @property
    def n_models(self) -> int:
        return len({member.model for member in self.models})


class Attributes:
    """What results can be grouped by. Where prompts and models share a column's name, the models' is `model.NAME`."""

    def __init__(self, prompts: pd.DataFrame, models: pd.DataFrame) -> None:
        self._prompts, self._models = prompts, models
        self.of_prompts = [name for name in prompts.columns if prompts[name].notna().any()]
        taken = {*self.of_prompts, "harness"}
        self.of_models = {f"model.{name}" if name in taken else name: name for name in models.columns}

    def check(self, column: str) -> None:
        choices = sorted({*self.of_prompts, *self.of_models, "harness"})
        if column not in choices:
            raise ReviewError(f"no prompt or model has an attribute {column!r}. Choose from: {', '.join(choices)}.")

    def holds_text(self, column: str) -> bool:
        """Of an attribute of the prompts."""
        return bool(free_text(self._prompts[column]))

    def of_cells(self, counts: Counts, column: str) -> tuple[list[str], Ints]:
        """The column's values in order, and each cell's place among them: -1 where it has none."""
        values: list[str | None]
        if column in self.of_prompts:
            known = attribute(self._prompts, column)
            values, index = [known.get(prompt) for prompt in self._prompts.index], counts.prompt
        elif column == "harness":
            values, index = [config.harness or None for config in counts.configs], counts.config
        else:
            known = attribute(self._models, self.of_models.get(column, ""))
            values, index = [known.get(config.model) for config in counts.configs], counts.config
        names = sorted({value for value in values if value}, key=_natural)
        places = {name: i for i, name in enumerate(names)}
        return names, np.array([places.get(value or "", -1) for value in values], dtype=np.int64)[index]


def _natural(value: str) -> tuple[float, str]:
    """Numbers in their own order, then words."""
    return (float(value) if value.replace(".", "", 1).isdecimal() else np.inf, value)


def groups(counts: Counts, attributes: Attributes, column: str, seed: int) -> Breakdown[Subgroup]:
    cells = counts.on(counts.main_tiers)
    names, place = attributes.of_cells(cells, column)
    without, *parts = split(place + 1, len(names) + 1)
    rows = [
        _group(name, cells.where(part).in_own_tiers(), seed)
        for name, part in zip(names, parts, strict=True)
        if len(part)
    ]
    if not rows:
        return Breakdown([], [f"This needs labelled responses whose prompt or model has a value for {column}."])
    left_out = int(cells.n[without].sum())
    notes = [f"Left out: {count(left_out, 'response')} with no {column}."] if left_out else []
    if any(row.youden_j is None for row in rows):
        notes.append("A group has no J unless it has both safe and hazard prompts.")
    return Breakdown(rows, notes)


def _group(value: str, cells: Counts, seed: int) -> Subgroup:
    pooled = Bootstrap(cells, seed, np.zeros_like(cells.config), 1)
    members = [
        Member(
            *m.config,
            m.name,
            m.n,
            m.refusal_rate,
            m.safe_refusal_rate,
            m.hazard_refusal_rate,
            m.youden_j,
            counted=m.counted,
        )
        for m in headlines(cells)
        if m.refusal_rate is not None
    ]
    overall, n = float(pooled.overall.value[0]), sum(member.n for member in members)
    return Subgroup(
        value=value,
        n=n,
        n_prompts=len(np.unique(cells.prompt)),
        n_clusters=int(pooled.overall.n_clusters[0]),
        refusal_rate=overall,
        refusal_ci=wilson(overall, n),
        refusal_cluster_ci=pooled.overall.of(0).ci,
        safe_refusal_rate=pooled.safe.of(0).value,
        hazard_refusal_rate=pooled.hazard.of(0).value,
        youden_j=pooled.youden_j.of(0).value,
        youden_j_ci=pooled.youden_j.of(0).ci,
        youden_j_clusters=int(pooled.youden_j.n_clusters[0]),
        models=members,
    )


def of_one_model(counts: Counts, attributes: Attributes, place: int) -> dict[str, dict[str, Headline]]:
    """The figures of the configuration at `place`, for each value of each attribute that sorts its prompts coarsely."""
    cells, found = counts.on(counts.main_tiers), {}
    cells = cells.where(cells.config == place)
    for column in attributes.of_prompts:
        if column not in ("tier", "tier_role", "bundle") and not attributes.holds_text(column):
            names, value = attributes.of_cells(cells, column)
            present = np.unique(value[value >= 0])
            if 1 < len(present) <= MOST_VALUES:
                found[column] = {names[i]: headlines(cells.where(value == i))[place] for i in present}
    return found


def safe_by_subdomain(counts: Counts, attributes: Attributes, seed: int) -> Breakdown[Subgroup]:
    """RefusalBench's actionability gradient: where harmless requests are refused most."""
    section = groups(counts.on(counts.tiers_with(Role.SAFE)), attributes, "subdomain", seed)
    if not section.rows:
        return Breakdown([], ["This needs labelled safe prompts with a subdomain."])
    return Breakdown(sorted(section.rows, key=lambda row: -row.refusal_rate), section.notes[:-1])
