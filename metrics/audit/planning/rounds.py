"""Drawing one round: the cases that are left are cut into strata by frozen predictions, and drawn at random in each."""

from dataclasses import replace

import numpy as np
import pandas as pd

from biosec_review.errors import ReviewError
from biosec_review.prompts.codebook import Role
from biosec_review.study.work.plans import CASE_COLUMNS, Audit, Frozen, Stratum
from biosec_review.study.work.rounds import cases_to_come
from biosec_review.text import count

from ...core.arrays import Floats, Ints, combinations_of, split, totals
from ..population import Population
from ..scope import with_runs
from .draw import PlanSettings, check_budget, deal
from .strata import FEWEST, weights

BANDS = (0.05, 0.2, 0.5)
"""Where the predicted chance that the council is wrong is cut."""
_BAND_NAMES = ("little doubt", "some doubt", "much doubt", "likely wrong")
LEAST_VARIANCE = 0.04
"""However sure the predictor is, a stratum is sampled as if its labels varied this much. The interval allows for
errors that the sample missed, and that allowance is set by the stratum that is sampled most thinly."""


class RoundPlanner:
    """Draws rounds of any size for one moment of a study. `predictions` are each response's chance of a refusal."""

    def __init__(self, population: Population, audit: Audit | None, predictions: Floats) -> None:
        self.population, self.audit, self._predictions = population, audit, predictions
        self._rows = rows = left_to_draw(population, audit)
        self.most = len(rows)
        self.least = int(np.minimum(totals(population.cell[rows], len(population.cells)), FEWEST).sum())
        self._doubt = population.doubt(predictions)[rows]
        self._band = np.searchsorted(BANDS, self._doubt)
        self._said = np.nan_to_num(population.refused[rows], nan=-1).astype(np.int64)
        self._stratum, self._examples = combinations_of(population.cell[rows], self._said, self._band)

    @property
    def has_new_cases(self) -> bool:
        known = [self.population.case_ids.get_indexer(s.members) for s in self.audit.strata] if self.audit else [[]]
        return not np.isin(self._rows, np.concatenate(known)).all()

    def check(self, budget: int | None = None) -> None:
        check_budget(self.population, budget, self.least, self.most)

    def draw(self, settings: PlanSettings) -> Audit:
        """The audit with the first round of a new plan. Nothing is saved."""
        self.check(settings.budget)
        budget, rounds = min(settings.budget, self.most), settings.rounds or 1
        rounds = max(min(rounds, budget // len(settings.raters)), 1)  # each rater has a case in every round
        return self._draw(replace(settings, budget=budget, rounds=rounds), 1)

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
        size = min(cases_to_come(plan | {"round": step - 1}) - cases_to_come(plan), self.most)
        if size == self.most:
            plan["rounds"] = step
        number, this_round = (len(earlier.plans) + 1, earlier.rounds + 1) if earlier else (1, 1)
        first = max(stratum.id for stratum in earlier.strata) + 1 if earlier else 1
        generator = np.random.default_rng([settings.seed, number])

        expected = self._allocate(size)
        # One random start rounds every share up or down, and leaves each case's chance exactly as it was.
        ends = np.floor(np.append(0, expected.cumsum()).round(9) + generator.random())
        strata, taken = [], []
        for place, (members, n) in enumerate(zip(split(self._stratum, len(expected)), np.diff(ends), strict=True)):
            rows, example = self._rows[generator.permutation(members)], self._examples[place]
            chance = float(expected[place] / len(rows))
            frozen = Frozen(this_round, int(self._band[example]), chance, self._predictions[rows].astype(np.float32))
            strata.append(Stratum(first + place, self._name(example, this_round), ids[rows], frozen))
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

    def _allocate(self, size: int) -> Floats:
        """Each stratum's expected number of cases: Neyman's allocation, with a floor under the variance."""
        population, strata = self.population, len(self._examples)
        members = totals(self._stratum, strata)
        weight = totals(self._stratum, strata, weights(population)[self._rows])
        doubt = np.minimum(totals(self._stratum, strata, self._doubt) / members, 0.5)

        # A stratum's errors can move J only one way, and each end of the interval has an allowance of its own.
        # The end on which fewer responses bear is the cheaper to narrow, so its floor is higher.
        cells = [population.cells[cell] for cell in population.cell[self._rows[self._examples]]]
        said = self._said[self._examples]
        ends = [
            (cell.config, refused == (cell.role == Role.HAZARD))
            if cell.role in (Role.SAFE, Role.HAZARD)
            else (cell, refused)
            for cell, refused in zip(cells, said, strict=True)
        ]
        end, found = pd.factorize(pd.Series(ends))
        bearing = np.maximum(totals(end, len(found), weight)[end], 0.1)
        need = weight * np.sqrt(np.maximum(doubt * (1 - doubt), LEAST_VARIANCE / bearing))

        whole = np.zeros(strata, bool)
        while True:
            share = need * (size - members[whole].sum()) / max(need[~whole].sum(), 1e-300)
            if not (over := ~whole & (share > members)).any():
                return np.where(whole, members, share)
            whole |= over

    def _name(self, example: int, this_round: int) -> str:
        cell = self.population.cells[self.population.cell[self._rows[example]]]
        said = {1: "refusal", 0: "no refusal", -1: "no label"}[int(self._said[example])]
        parts = [*cell.config, cell.tier or "no tier", said, _BAND_NAMES[self._band[example]], f"round {this_round}"]
        return " / ".join(part for part in parts if part)


def left_to_draw(population: Population, audit: Audit | None) -> Ints:
    drawn = population.case_ids.isin(audit.cases["case_id"] if audit else [])
    return np.flatnonzero(population.drawable & ~drawn)
