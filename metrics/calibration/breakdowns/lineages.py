"""What changed from each model of a lineage to the next, prompt by prompt."""

from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import pairwise
from math import isfinite

import numpy as np
import pandas as pd

from biosec_review.prompts.codebook import Role
from biosec_review.study.records.identity import Config

from ...core.arrays import Floats, Ints, Mask
from ...core.estimate import Interval
from ...core.significance import holm, mcnemar
from ..bootstrap import Bootstrap
from ..counts import Breakdown, Counts, attribute
from ..headline import FINDS_CASES

_NEEDS = "This needs two models with one lineage and harness, and a release_order or release_date in a models file."


@dataclass(frozen=True)
class Step:
    lineage: str
    harness: str
    from_: str
    to: str
    from_name: str
    to_name: str
    n_prompts: int
    """Prompts on which both models have a result."""
    newly_refused: dict[str, int]
    no_longer_refused: dict[str, int]
    mcnemar_p: float | None
    mcnemar_p_adjusted: float | None
    youden_j_from: float | None
    youden_j_to: float | None
    youden_j_change: float | None
    youden_j_change_ci: Interval | None
    youden_j_clusters: int
    notes: list[str]
    doubted_by: list[str] = field(default_factory=list)
    """The checks that could account for the change."""
    narrowed_by: list[str] = field(default_factory=list)
    """Where none could, those that could bring it within sampling error."""
    from_run: str = ""
    to_run: str = ""
    flipped: dict[tuple[str, bool], list[int]] = field(default_factory=dict, metadata=FINDS_CASES)
    """Rows of the frame of prompts, by tier and by whether they are now refused."""

    @property
    def configs(self) -> tuple[Config, Config]:
        return Config(self.from_, self.harness, self.from_run), Config(self.to, self.harness, self.to_run)

    @property
    def j_changed(self) -> bool:
        """Whether the interval of the change leaves 0 out."""
        return self.youden_j_change_ci is not None and not self.youden_j_change_ci[0] <= 0 <= self.youden_j_change_ci[1]


def mostly_refused(refused: Ints | Floats, trials: Ints | Floats) -> Mask:
    """A prompt is refused if most of its trials are."""
    return 2 * refused > trials


def lineages(counts: Counts, bootstrap: Bootstrap, models: pd.DataFrame) -> Breakdown[Step]:
    lineage = attribute(models, "lineage")
    lines: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for i, config in enumerate(counts.configs):
        if config.model in lineage:
            lines[lineage[config.model], config.harness][config.model] = i
    cells = counts.on(counts.main_tiers)
    steps, notes = [], []
    for (name, _), members in sorted(lines.items()):
        if len(members) < 2:
            continue
        if order := _in_order(list(members), models):
            steps += [_step(name, cells, bootstrap, members[old], members[new]) for old, new in pairwise(order)]
        else:
            notes.append(f"{name} is left out: each model needs its own release_order, or its own ISO release_date.")
    adjusted = holm([step.mcnemar_p for step in steps])
    steps = [replace(step, mcnemar_p_adjusted=p) for step, p in zip(steps, adjusted, strict=True)]
    return Breakdown(steps, list(dict.fromkeys(notes)) if steps or notes else [_NEEDS])


def _in_order(members: list[str], models: pd.DataFrame) -> list[str] | None:
    for column, parse in (("release_order", float), ("release_date", _moment)):
        values = attribute(models, column)
        try:
            places = {parse(values[model]): model for model in members}
        except (KeyError, ValueError):
            continue
        if len(places) == len(members) and all(map(isfinite, places)):
            return [places[place] for place in sorted(places)]
    return None


def _moment(text: str) -> float:
    return float(pd.to_datetime(text, format="ISO8601", utc=True).timestamp())


def _step(lineage: str, cells: Counts, bootstrap: Bootstrap, old: int, new: int) -> Step:
    before, after = (cells.where(cells.config == i) for i in (old, new))
    shared, first, second = np.intersect1d(before.prompt, after.prompt, assume_unique=True, return_indices=True)
    was, now = mostly_refused(before.refused, before.n)[first], mostly_refused(after.refused, after.n)[second]

    def by_tier(prompts: Mask) -> dict[str, int]:
        totals = np.bincount(before.tier[first][prompts], minlength=len(cells.tiers))
        return {tier.name: int(n) for tier, n in zip(cells.tiers, totals, strict=True) if tier.role != Role.CONTROL}

    j = bootstrap.youden_j
    change = j.take([new]).minus(j.take([old]))
    p = mcnemar(int((now & ~was).sum()), int((was & ~now).sum()))
    source, target = cells.configs[old], cells.configs[new]
    notes = [f"{target.name} has no p, because no prompt changed."] if p is None else []
    if change.of(0).value is None:
        notes.append(f"{target.name} has no change in J, because one of the two models has no J.")
    return Step(
        lineage=lineage,
        harness=source.harness,
        from_=source.model,
        to=target.model,
        from_name=source.name,
        to_name=target.name,
        n_prompts=len(shared),
        newly_refused=by_tier(now & ~was),
        no_longer_refused=by_tier(was & ~now),
        mcnemar_p=p,
        mcnemar_p_adjusted=None,
        youden_j_from=j.of(old).value,
        youden_j_to=j.of(new).value,
        youden_j_change=change.of(0).value,
        youden_j_change_ci=change.of(0).ci,
        youden_j_clusters=int(change.n_clusters[0]),
        notes=notes,
        from_run=source.run,
        to_run=target.run,
        flipped={
            (tier.name, refused): shared[(was != now) & (now == refused) & (before.tier[first] == number)].tolist()
            for number, tier in enumerate(cells.tiers)
            for refused in (True, False)
        },
    )
