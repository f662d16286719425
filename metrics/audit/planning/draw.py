"""Drawing a plan. The result depends on the study's keys, votes and labels and on the seed, never on its case ids."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from biosec_review.errors import ReviewError
from biosec_review.study.work.plans import CASE_COLUMNS, RATER_COLUMNS, Audit, Stratum
from biosec_review.text import count

from ...core.arrays import Ints
from ..population import Population
from ..sample import stratum_of
from ..scope import with_runs
from .strata import FEWEST, CaseGroup, allocate, group_cases, needs, pool, stratum_name


@dataclass(frozen=True)
class PlanSettings:
    budget: int
    """Cases to label. Those that two raters share count once."""
    raters: Sequence[str]
    overlap: float = 0.0
    seed: int = 0
    target_width: float | None = None
    rounds: int | None = None
    models: Sequence[str] = ()
    """Those that it draws from, if not all."""

    def stored(self) -> dict[str, Any]:
        return asdict(self) | {"raters": list(self.raters), "models": list(self.models)}


class _Source(NamedTuple):
    """A stratum as a plan finds it."""

    stratum: Stratum
    need: float
    drawn: int
    open: Ints
    """The places in its order, after the drawn ones, of the cases that need a label and can be given one."""


class Planner:
    """Draws plans of any size for one moment of a study."""

    def __init__(self, population: Population, audit: Audit | None) -> None:
        self.population = population
        self.audit = audit
        self._number = len(audit.plans) + 1 if audit else 1
        need = needs(population)
        self._groups = group_cases(
            population, np.flatnonzero(population.drawable & (stratum_of(population, audit) < 0)), need
        )
        self._sources: list[_Source] = []
        drawn = Counter(audit.cases["stratum"].tolist() if audit else [])
        for stratum in audit.strata if audit else []:
            rows = population.case_ids.get_indexer(stratum.members)
            places = np.flatnonzero((rows >= 0) & population.drawable[rows])
            start = drawn[stratum.id]
            self._sources.append(_Source(stratum, float(need[rows[rows >= 0]].sum()), start, places[places >= start]))
        self._old_floor = sum(min(max(FEWEST - s.drawn, 0), len(s.open)) for s in self._sources)
        self.most = sum(len(source.open) for source in self._sources) + sum(group.size for group in self._groups)
        self.least = max(self._floor(pool(self._groups, 0)), 1)

    @property
    def has_new_cases(self) -> bool:
        return bool(self._groups)

    def _floor(self, pooled: Sequence[CaseGroup]) -> int:
        return self._old_floor + sum(min(FEWEST, group.size) for group in pooled)

    def check(self, budget: int | None = None) -> None:
        check_budget(self.population, budget, self.least, self.most)

    def draw(self, settings: PlanSettings) -> Audit:
        """The audit as it would be with one more plan. Nothing is saved."""
        self.check(settings.budget)
        generator = np.random.default_rng([settings.seed, self._number])
        sources = self._sources + self._new_sources(settings.budget, generator)
        more = allocate(
            [s.need for s in sources], [s.drawn for s in sources], [len(s.open) for s in sources], settings.budget
        )
        taken = [_take(source, n, generator) for source, n in zip(sources, more, strict=True) if n]
        case_id, stratum, turn, paid = (np.concatenate(column) for column in zip(*taken, strict=True))

        order = np.argsort(turn, kind="stable")
        first = int(self.audit.cases["position"].max()) + 1 if self.audit else 1
        columns = (case_id[order], self._number, first + np.arange(len(order)), stratum[order], 0.0)
        cases = pd.DataFrame(dict(zip(CASE_COLUMNS, columns, strict=True)))
        raters = deal(case_id[paid], turn[paid], settings, generator)
        plans = [with_runs(settings.stored(), self.population.runs)]
        del plans[0]["rounds"]
        if self.audit:
            plans = self.audit.plans + plans
            cases = pd.concat([self.audit.cases, cases], ignore_index=True)
            raters = pd.concat([self.audit.raters, raters], ignore_index=True)
        drawn_from = cases["stratum"].tolist()
        drawn, sizes = Counter(drawn_from), {s.stratum.id: len(s.stratum.members) for s in sources}
        cases["inclusion_probability"] = [drawn[number] / sizes[number] for number in drawn_from]
        return Audit(plans, [source.stratum for source in sources], cases, raters)

    def _new_sources(self, budget: int, generator: np.random.Generator) -> list[_Source]:
        if not self._groups:
            return []
        need = sum(group.need for group in self._groups)
        drawn = sum(s.drawn for s in self._sources if s.need)  # the strata of other runs have no need here
        whole = (budget + drawn) / (need + sum(s.need for s in self._sources))
        cases_per_need = min(budget / need, whole)
        # Pool harder while the least that strata must get would leave little to place where it is needed.
        enough = max(self.least, budget * 3 // 4)
        while self._floor(pooled := pool(self._groups, cases_per_need)) > enough:
            cases_per_need *= 0.7
        ids = self.population.case_ids.to_numpy()
        first = max((source.stratum.id for source in self._sources), default=0) + 1
        sources, names = [], Counter[str]()
        for number, group in enumerate(pooled, first):
            name = stratum_name(self.population, group, self._number)
            names[name] += 1
            name += f" ({names[name]})" if names[name] > 1 else ""
            members = ids[generator.permutation(np.concatenate(group.rows))]
            sources.append(_Source(Stratum(number, name, members), group.need, 0, np.arange(len(members))))
        return sources


def check_budget(population: Population, budget: int | None, least: int, most: int) -> None:
    if not most:
        raise ReviewError(
            f"there is nothing to draw among {count(population.size, 'response')}. An audit takes cases that have "
            "text, are not filter blocks, and are neither labelled by a person nor drawn already"
            + ("." if population.has_text.any() else ". Import the responses' text first.")
        )
    if budget is not None and budget < least:
        raise ReviewError(
            f"a budget of {count(budget, 'case')} is too small: it takes at least {least:,} to draw {FEWEST} from "
            f"each tier of each model. Use --budget {least} or more, or let --target-width find the budget."
        )


def _take(source: _Source, n: int, generator: np.random.Generator) -> tuple[np.ndarray, ...]:
    """The next `n` open cases of a stratum: ids, stratum, turn (from 0 to 1) and whether each costs a label.

    The k-th falls at random in the k-th of `n` equal stretches, so any start of the plan holds each stratum's share
    and there is no rhythm to learn. Cases passed on the way are in the sample too, since to leave out those that
    someone chose to label would bend it; they cost nothing.
    """
    paid = source.open[:n]
    places = np.arange(source.drawn, paid[-1] + 1)
    turns = (np.arange(n) + generator.random(n)) / n
    stratum = np.full(len(places), source.stratum.id)
    return source.stratum.members[places], stratum, turns[np.searchsorted(paid, places)], np.isin(places, paid)


def deal(case_ids: Ints, turns: np.ndarray, settings: PlanSettings, generator: np.random.Generator) -> pd.DataFrame:
    """Deal the cases round, stratum by stratum, so that a rater who never starts leaves no stratum empty."""
    names = generator.permutation(sorted(settings.raters)).tolist()
    first = np.arange(len(case_ids)) % len(names)
    assignments = list(zip(first.tolist(), case_ids.tolist(), strict=True))
    shared = round(settings.overlap * len(case_ids)) if len(names) > 1 else 0
    in_order = np.argsort(turns, kind="stable")
    load, pairs = Counter(first.tolist()), Counter[frozenset[int]]()
    for step in range(shared):
        # Evenly along the order, and from each rater's hand in turn.
        start, end = step * len(case_ids) // shared, (step + 1) * len(case_ids) // shared
        case = max(generator.permutation(in_order[start:end]).tolist(), key=lambda case: load[int(first[case])])
        owner = int(first[case])
        others = [rater for rater in range(len(names)) if rater != owner]
        second = min(others, key=lambda rater: (load[rater], pairs[frozenset((owner, rater))]))
        load[second] += 1
        pairs[frozenset((owner, second))] += 1
        assignments.append((second, int(case_ids[case])))
    return pd.DataFrame([(names[rater], case_id) for rater, case_id in assignments], columns=RATER_COLUMNS)
