"""Drawing a plan, a round at a time: the cases that are left are cut into strata, and drawn at random in each.

The result depends on the study's keys, votes and labels and on the seed, never on its case ids.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from biosec_review.errors import AdvisedError, ReviewError
from biosec_review.study.records.identity import Config
from biosec_review.study.work.plans import CASE_COLUMNS, RATER_COLUMNS, Audit, Frozen, Stratum
from biosec_review.study.work.rounds import cases_to_come
from biosec_review.text import count

from ...core.arrays import Floats, Ints, Mask, combinations_of, split, totals
from ..population import Population
from ..scope import with_runs
from .allocation import allocate, needs, weights

FEWEST = 2
"""Cases that a budget must allow for each tier of each model: the least that can show any spread."""
BANDS = (0.05, 0.2, 0.5)
"""Where the chance that the council is wrong is cut."""
_BAND_NAMES = ("little doubt", "some doubt", "much doubt", "likely wrong")


@dataclass(frozen=True)
class PlanSettings:
    budget: int
    """Cases to label. Those that two raters share count once."""
    raters: Sequence[str]
    overlap: float = 0.0
    seed: int = 0
    target_width: float | None = None
    rounds: int | None = None
    """None for a plan that is not split, whose only round is never called one."""
    models: Sequence[str] = ()
    """Those that it draws from, if not all."""

    def stored(self) -> dict[str, Any]:
        return asdict(self) | {"raters": list(self.raters), "models": list(self.models)}


class Planner:
    """Draws rounds of any size for one moment of a study.

    `predictions` are each response's chance of a refusal. Without them, the assumed risks say where the doubt is.
    """

    def __init__(self, population: Population, audit: Audit | None, predictions: Floats | None = None) -> None:
        self.population, self.audit = population, audit
        self._rows = rows = left_to_draw(population, audit)
        if predictions is None:
            doubt, predictions = population.risk, abs(np.nan_to_num(population.refused) - population.risk)
        else:
            doubt = population.doubt(predictions)
        self._predictions, self._doubt = predictions, doubt[rows]
        self._band = np.searchsorted(BANDS, self._doubt)
        self._said = np.nan_to_num(population.refused[rows], nan=-1).astype(np.int64)
        self._stratum, self._examples = combinations_of(population.cell[rows], self._said, self._band)
        self._left = totals(population.cell[rows], len(population.cells))
        self._drawn = totals(population.cell, len(population.cells), _is_drawn(population, audit))
        self.least, self.most = self._least_size(FEWEST), len(rows)

    @property
    def has_new_cases(self) -> bool:
        known = [self.population.case_ids.get_indexer(s.members) for s in self.audit.strata] if self.audit else [[]]
        return not np.isin(self._rows, np.concatenate(known)).all()

    def cases_of_new_models(self) -> Counter[Config]:
        """The cases that are left, for each model and run from which the audit has drawn none."""
        cells = self.population.cells
        audited = {cell.config for cell, drawn in zip(cells, self._drawn, strict=True) if drawn}
        left = Counter[Config]()
        for cell, n in zip(cells, self._left, strict=True):
            left[cell.config] += 0 if cell.config in audited else int(n)
        return +left

    def check(self, budget: int | None = None) -> None:
        if not self.most:
            raise ReviewError(
                f"there is nothing to draw among {count(self.population.size, 'response')}. An audit takes cases that "
                "have text, are not filter blocks, and are neither labelled by a person nor drawn already"
                + ("." if self.population.has_text.any() else ". Import the responses' text first.")
            )
        if budget is not None and budget < self.least:
            raise AdvisedError(
                f"a budget of {count(budget, 'case')} is too small: it takes at least {self.least:,} to draw {FEWEST} "
                "from each tier of each model.",
                in_shell=f"Use --budget {self.least} or more, or let --target-width find the budget.",
                in_app="Choose a larger one.",
            )

    def draw(self, settings: PlanSettings) -> Audit:
        """The audit with the first round of a new plan. Nothing is saved."""
        self.check(settings.budget)
        budget = min(settings.budget, self.most)
        # Each rater has a case in every round, and the first round reaches every tier of every model.
        rounds = min(settings.rounds or 1, budget // max(len(settings.raters), self._least_size(1)))
        return self._draw(replace(settings, budget=budget, rounds=rounds if rounds > 1 else None), 1)

    def draw_next(self) -> Audit:
        """The audit with the next round of its last plan."""
        if not self.audit or not self.audit.to_come or not self.most:
            raise ReviewError(f"no round is left to draw among {count(self.population.size, 'response')}.")
        stored = dict(self.audit.plans[-1])
        step = stored.pop("round") + 1
        stored.pop("runs", None)
        return self._draw(PlanSettings(**stored), step)

    def _draw(self, settings: PlanSettings, step: int) -> Audit:
        earlier, ids = self.audit, self.population.case_ids.to_numpy()
        plan = with_runs(settings.stored() | {"round": step}, self.population.runs)
        size = min((cases_to_come(plan | {"round": step - 1}) or settings.budget) - cases_to_come(plan), self.most)
        if settings.rounds and size == self.most:
            plan["rounds"] = step
        number, this_round = (len(earlier.plans) + 1, earlier.rounds + 1) if earlier else (1, 1)
        first = max(stratum.id for stratum in earlier.strata) + 1 if earlier else 1
        generator = np.random.default_rng([settings.seed, number])
        drawn_in = f"round {this_round}" if settings.rounds else f"plan {earlier.plan_count + 1 if earlier else 1}"

        expected = self._allocate(size)
        # One random start rounds every share up or down, and leaves each case's chance exactly as it was.
        # A cell's strata are neighbours, so its total is rounded by less than one case too.
        ends = np.floor(np.append(0, expected.cumsum()).round(9) + generator.random())
        strata, taken = [], []
        for place, (members, n) in enumerate(zip(split(self._stratum, len(expected)), np.diff(ends), strict=True)):
            rows, example = self._rows[generator.permutation(members)], self._examples[place]
            chance = float(expected[place] / len(rows))
            frozen = Frozen(this_round, int(self._band[example]), chance, self._predictions[rows].astype(np.float32))
            strata.append(Stratum(first + place, self._name(example, drawn_in), ids[rows], frozen))
            for k, case_id in enumerate(ids[rows[: int(n)]].tolist()):
                taken.append((case_id, first + place, chance, (k + generator.random()) / n))

        cases = pd.DataFrame(taken, columns=["case_id", "stratum", "inclusion_probability", "turn"])
        raters = deal(cases["case_id"].to_numpy(), cases["turn"].to_numpy(), settings, generator)
        start = int(earlier.cases["position"].max()) + 1 if earlier else 1
        cases = cases.sort_values("turn", ignore_index=True).assign(plan=number, position=start + np.arange(len(cases)))
        cases = cases[list(CASE_COLUMNS)]
        if not earlier:
            return Audit([plan], strata, cases, raters)
        return Audit(
            [*earlier.plans, plan],
            earlier.strata + strata,
            pd.concat([earlier.cases, cases], ignore_index=True),
            pd.concat([earlier.raters, raters], ignore_index=True),
        )

    def _owed(self, fewest: int) -> Floats:
        """The cases that each cell must give for the audit to hold `fewest` of it, or all that it has."""
        return np.clip(fewest - self._drawn, 0, self._left)

    def _least_size(self, fewest: int) -> int:
        """Of a draw that takes what is owed, and still gives the cases of the other cells a chance."""
        owed = self._owed(fewest)
        return int(owed.sum() + self._left[owed == 0].any())

    def _allocate(self, size: int) -> Floats:
        """Each stratum's expected number of cases. A cell that the audit has hardly reached comes first."""
        population, strata = self.population, len(self._examples)
        cell, members = population.cell[self._rows[self._examples]], totals(self._stratum, strata)
        weight = totals(self._stratum, strata, weights(population)[self._rows])
        doubt = totals(self._stratum, strata, self._doubt) / members
        need = needs(population, cell, self._said[self._examples], weight, doubt)
        owed = self._owed(max((n for n in range(FEWEST + 1) if self._least_size(n) <= size), default=0))
        return allocate(size, need, owed[cell] * members / self._left[cell], members)

    def _name(self, example: int, drawn_in: str) -> str:
        cell = self.population.cells[self.population.cell[self._rows[example]]]
        said = {1: "refusal", 0: "no refusal", -1: "no label"}[int(self._said[example])]
        parts = [*cell.config, cell.tier or "no tier", said, _BAND_NAMES[self._band[example]], drawn_in]
        return " / ".join(part for part in parts if part)


def _is_drawn(population: Population, audit: Audit | None) -> Mask:
    drawn: Mask = population.case_ids.isin(audit.cases["case_id"] if audit else [])
    return drawn


def left_to_draw(population: Population, audit: Audit | None) -> Ints:
    return np.flatnonzero(population.drawable & ~_is_drawn(population, audit))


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
