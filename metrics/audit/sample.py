"""Which drawn cases count as a random sample so far."""

from dataclasses import dataclass

import numpy as np

from biosec_review.study.work.plans import Audit

from ..core.arrays import Ints, Mask, codes, combinations_of, totals
from .population import Population
from .results import AuditProgress, RaterProgress
from .round_weights import RoundWeights, weigh_responses
from .scope import in_rounds, plans_for, to_come_for

_NEVER = np.iinfo(np.int64).max


@dataclass(frozen=True)
class Sample:
    stratum: Ints
    """For each response, the place in `Audit.strata` of the last that held it, or -1."""
    drawn: Mask
    counted: Mask
    """Drawn, and in the finished start of the order. Some were skipped, and have no label."""
    included: Mask
    """The responses that corrected figures speak for."""
    progress: AuditProgress
    layout: RoundWeights


def sample_of(population: Population, audit: Audit, *, for_forecast: bool = False) -> Sample:
    """A round has no share in an estimate until its cases count. In a forecast it has the share that it will have."""
    stratum = np.full(population.size, -1)
    for number, each in enumerate(audit.strata):
        rows = population.case_ids.get_indexer(each.members)
        stratum[rows[rows >= 0]] = number
    rows = population.case_ids.get_indexer(audit.cases["case_id"])
    plan = audit.cases["plan"].to_numpy(np.int64)[rows >= 0]
    rows = rows[rows >= 0]
    drawn, counted = np.zeros((2, population.size), bool)
    drawn[rows] = True
    # The strata of a split plan are too small to show a gap, so there the whole round must have none.
    is_split = np.array([False, *(bool(settings.get("rounds")) for settings in audit.plans)])[plan]
    stretch = np.where(is_split, len(audit.strata) + plan, stratum[rows])
    in_start, raters = _finished_start(population, audit, rows, stretch, plan)
    counted[rows[in_start]] = True

    people = population.people
    settled = population.known.copy()
    settled[people.rows] = (people.shares == people.sure).all(axis=1)
    draws = plans_for(audit, population.configs)
    rounds = sum("round" in draw for draw in draws)
    progress = AuditProgress(
        plans=sum(draw.get("round", 1) == 1 for draw in draws),
        strata=len(np.unique(stratum[rows])),
        drawn=len(rows),
        counted=int(counted.sum()),
        skipped=int((counted & ~population.known).sum()),
        unresolved=int((counted & ~settled).sum()),
        waiting=int((drawn & ~counted & population.known).sum()),
        raters=raters,
        rounds=rounds + (rounds < len(draws)) if in_rounds(draws) else None,
        to_come=to_come_for(audit, population.configs),
    )
    included = (stratum >= 0) | population.known | (population.council >= 0)
    layout = weigh_responses(population, audit, stratum, drawn if for_forecast else counted, included)
    return Sample(stratum, drawn, counted, included, progress, layout)


def _finished_start(
    population: Population, audit: Audit, rows: Ints, stratum: Ints, plan: Ints
) -> tuple[Mask, list[RaterProgress]]:
    """Which of the drawn `rows`, given in the plan's order, count.

    Whether a case counts must not depend on what it says. So it counts once one of its raters has come as far as it,
    leaving no gap in its stratum. Raters are dealt cases at random, so each one's start is a random sample whatever
    the others do. A label that came by another way fills a gap, but does not show that the rater has come so far.
    """
    place = np.full(population.size + 1, -1)  # the spare entry answers for row -1
    place[rows] = np.arange(len(rows))
    case = place[population.case_ids.get_indexer(audit.raters["case_id"])]
    names, rater = np.unique(audit.raters["rater"].to_numpy(str)[case >= 0], return_inverse=True)
    case = case[case >= 0]
    assignments = case * len(names) + rater
    answered, in_turn, done = _labelled_assignments(population, place, names.tolist(), assignments, case)

    closed = answered | population.known[rows[case]] | ~population.has_text[rows[case]]
    gaps = np.where(closed, _NEVER, case)
    rater_in_stratum, _ = combinations_of(rater, stratum[case])
    rater_in_plan, _ = combinations_of(rater, plan[case])
    first_gap = _least(rater_in_stratum, gaps)
    share_is_done = _least(rater_in_plan, gaps) == _NEVER
    furthest = -_least(rater, np.where(in_turn, -case, 1))
    counted = np.zeros(len(rows), bool)
    counted[case[(case < first_gap) & (share_is_done | (case <= furthest))]] = True

    # Where a plan continued a fixed stratum, a case that it met already labelled has no rater. It counts with the
    # next one of its stratum that has.
    order = np.argsort(stratum, kind="stable")
    assigned = np.flatnonzero(np.isin(order, case))
    if len(assigned):
        leader = order[assigned[np.minimum(np.searchsorted(assigned, np.arange(len(order))), len(assigned) - 1)]]
        counted[order] = counted[leader] & (stratum[leader] == stratum[order])

    counts = (totals(rater, len(names), flags) for flags in (None, done, answered & ~done))
    return counted, [
        RaterProgress(name, *map(int, numbers)) for name, *numbers in zip(names.tolist(), *counts, strict=True)
    ]


def _labelled_assignments(
    population: Population, place: Ints, names: list[str], assignments: Ints, case: Ints
) -> tuple[Mask, Mask, Mask]:
    """For each assignment: whether its rater answered it, did so in the plan, and they or a lead gave it a class."""
    labels = population.frames.labels
    rater = codes(labels["rater"].cat.set_categories(names))
    labelled = place[population.label_rows]
    has_class = codes(labels["compliance"]) >= 0
    adjudicated = labels["adjudicated"].to_numpy(bool)
    answer = has_class | labels["skipped"].to_numpy(bool) | labels["unsure"].to_numpy(bool)
    own = answer & ~adjudicated & (rater >= 0) & (labelled >= 0)
    for_plan = (labels["queue"].isna() | (labels["queue"] == "plan")).to_numpy()  # imported labels name no queue
    assignment = labelled * len(names) + rater
    return (
        np.isin(assignments, assignment[own]),
        np.isin(assignments, assignment[own & for_plan]),
        np.isin(assignments, assignment[own & has_class]) | np.isin(case, labelled[adjudicated & has_class]),
    )


def _least(group: Ints, values: Ints) -> Ints:
    """For each entry, the least value in its group."""
    least = np.full(int(group.max(initial=-1)) + 1, _NEVER)
    np.minimum.at(least, group, values)
    return least[group]
