"""How an audit's rounds add up to one estimate.

Each round accounts for every response once: in one of its strata or, where the label was known by then, for itself.
So each gives an estimate, whatever the earlier rounds showed. They are averaged by their numbers of counted cases,
which do not depend on what the labels say. A study from an earlier release may begin with plans that share fixed
strata, without bands of doubt. Those are together its first round.

The responses of one run that the same plans cover are a cohort. Each cohort has its own average, in which a round that
drew only from others has no part.
"""

from dataclasses import dataclass

import numpy as np

from biosec_review.study.records.identity import Config
from biosec_review.study.work.plans import Audit

from ..core.arrays import Floats, Ints, Mask, tabulate, totals
from .population import Population
from .scope import covers, in_rounds, plans_for, to_come_for

_OUTSIDE, _FIXED, _FIRST_BAND = 0, 1, 2
"""The slots that a response can have a share in."""


@dataclass(frozen=True)
class RoundWeights:
    """One entry for each part of a response. A response's shares add up to 1."""

    row: Ints
    share: Floats
    pool: Ints
    """-1 outside the strata. Else the fixed stratum, or the round that first met the response."""
    band: Ints
    """The band of doubt, within which the strata of all rounds are taken together; -1 where there is none."""
    weight: Floats
    """What it stands for if it was drawn from here, beside others of its pool; else 0."""
    visits: Floats
    """In how many rounds it could have been drawn from here."""
    chance: Floats
    """In a band: its chance of being drawn from here, and counted by now."""
    growth: Floats
    """How many times as many cases the rounds of its cohort will have when all are drawn and done."""
    in_rounds: Mask
    """Whether its cohort was audited in rounds."""
    predictions: Floats | None
    """For each response, and not each entry: the last that were frozen, or NaN."""


def weigh_responses(population: Population, audit: Audit, stratum: Ints, counted: Mask, included: Mask) -> RoundWeights:
    """`stratum` is each response's last, as a place in `audit.strata`."""
    size, strata = population.size, audit.strata
    drawn = population.case_ids.get_indexer(audit.cases["case_id"])
    place = {each.id: number for number, each in enumerate(strata)}
    drawn_from = audit.cases["stratum"].map(place).to_numpy(np.int64)[drawn >= 0]
    drawn = drawn[drawn >= 0]
    round_of = np.array([each.frozen.round - 1 if each.frozen else 0 for each in strata])
    slot_of = np.array([_FIRST_BAND + each.frozen.band if each.frozen else _FIXED for each in strata])
    probability = np.array([each.frozen.probability if each.frozen else 0 for each in strata])
    cohort, cohorts = _cohorts(population, audit)
    importance, done = _weigh_rounds(audit, cohorts, cohort[drawn], round_of[drawn_from], counted[drawn])

    share, visits, chance = (np.zeros((int(slot_of.max()) + 1, size)) for _ in range(3))
    share[_OUTSIDE, stratum < 0] = 1
    pool, slot, weight = np.full(size, -1), np.full(size, _OUTSIDE), np.zeros(size)
    fixed, predictions = np.full(size, -1), np.full(size, np.nan)
    pending = np.zeros(size, bool)
    pending[drawn] = ~counted[drawn]
    for number in range(audit.rounds):
        # A drawn case that does not count yet is a random one of its stratum, which goes on speaking for it.
        slot[~pending] = _OUTSIDE
        for member_of in np.flatnonzero(round_of == number):
            rows, frozen = population.case_ids.get_indexer(strata[member_of].members), strata[member_of].frozen
            if frozen:
                predictions[rows[rows >= 0]] = frozen.predictions[rows >= 0]
            rows = rows[rows >= 0]
            slot[rows], fixed[rows] = slot_of[member_of], fixed[rows] if frozen else member_of
            visits[slot_of[member_of], rows] += importance[number, cohort[rows]] > 0
            chance[slot_of[member_of], rows] += probability[member_of] * done[number, cohort[rows]]
        # A response that came in later gets the earlier rounds' share in its first.
        is_new = (pool < 0) & (slot != _OUTSIDE)
        pool[is_new] = number
        part = np.where(is_new, importance[: number + 1].sum(axis=0)[cohort], importance[number, cohort] * (pool >= 0))
        share[slot, np.arange(size)] += part
        now = round_of[drawn_from] == number
        rows, stands_for = drawn[now], probability[drawn_from[now]] * done[number, cohort[drawn[now]]]
        weight[rows] = np.divide(part[rows], stands_for, out=np.ones(len(rows)), where=stands_for > 0)

    drawn_slot = np.full(size, -1)
    drawn_slot[drawn] = slot_of[drawn_from]
    row, slot = np.nonzero((share.T > 0) & included[:, None])
    share = share[slot, row]  # one at a time, so that each large table is freed before the next is read
    visits = visits[slot, row]
    chance = chance[slot, row]
    in_bands = slot_of[drawn_from] >= _FIRST_BAND
    own = cohort[drawn[in_bands]]
    so_far = totals(own, len(cohorts), done[round_of[drawn_from[in_bands]], own])
    in_the_end = totals(own, len(cohorts)) + _to_come(audit, cohorts, totals(cohort, len(cohorts)))
    is_split = np.array([in_rounds(plans_for(audit, [each])) for each in cohorts], bool)
    return RoundWeights(
        row,
        share,
        np.select([slot == _OUTSIDE, slot == _FIXED], [-1, fixed[row]], len(strata) + pool[row]),
        np.maximum(slot - _FIRST_BAND, -1),
        weight[row] * (drawn_slot[row] == slot),
        visits,
        chance,
        np.divide(in_the_end, so_far, out=np.ones(len(cohorts)), where=so_far > 0)[cohort[row]],
        is_split[cohort[row]],
        predictions if is_split.any() else None,
    )


def _cohorts(population: Population, audit: Audit) -> tuple[Ints, list[Config]]:
    """Each response's cohort, and one member of each."""
    keys = {config: (config.run, *(covers(plan, config) for plan in audit.plans)) for config in population.configs}
    members = {key: config for config, key in keys.items()}
    place = {key: number for number, key in enumerate(members)}
    by_cell = np.array([place[keys[cell.config]] for cell in population.cells], np.int64)
    return by_cell[population.cell], list(members.values())


def _to_come(audit: Audit, cohorts: list[Config], sizes: Floats) -> Floats:
    """The cohorts of a run are taken to share its later cases by their sizes."""
    sizes = sizes * [covers(audit.plans[-1], each) for each in cohorts]
    of_run = [sizes[[other.run == each.run for other in cohorts]].sum() for each in cohorts]
    cases: Floats = np.array([to_come_for(audit, [each]) for each in cohorts]) * sizes / np.maximum(of_run, 1)
    return cases


def _weigh_rounds(
    audit: Audit, cohorts: list[Config], cohort: Ints, round_of: Ints, counted: Mask
) -> tuple[Floats, Floats]:
    """By round and cohort: the round's share in the cohort's average, and the share of its cases that count.

    The last three arguments are of each drawn case.
    """
    shape = (audit.rounds, len(cohorts))
    n_drawn, n_counted = tabulate((round_of, cohort), shape), tabulate((round_of[counted], cohort[counted]), shape)
    covered, number = np.zeros(shape, bool), -1
    for plan in audit.plans:
        number = number + 1 if "round" in plan else 0
        covered[number] |= [covers(plan, each) for each in cohorts]
    n_counted = np.where(n_counted.any(axis=0), n_counted, np.maximum(n_drawn, covered))
    return n_counted / np.maximum(n_counted.sum(axis=0), 1), n_counted / np.maximum(n_drawn, 1)
