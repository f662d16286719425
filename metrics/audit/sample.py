"""Which drawn cases count as a random sample so far."""

from dataclasses import dataclass

import numpy as np

from biosec_review.metrics.audit.population import Flags, Ints, Population, codes, groups, totals
from biosec_review.metrics.audit.results import Progress, RaterProgress
from biosec_review.study.plans import Audit

_NEVER = np.iinfo(np.int64).max


@dataclass(frozen=True)
class Sample:
    stratum: Ints
    """For each response, its place in `Audit.strata`, or -1."""
    drawn: Flags
    counted: Flags
    """Drawn, and in the finished start of the order. Some were skipped, and have no label."""
    included: Flags
    """The responses that corrected figures speak for."""
    progress: Progress


def stratum_of(population: Population, audit: Audit | None) -> Ints:
    stratum = np.full(population.size, -1)
    if audit and audit.strata:
        rows = population.case_ids.get_indexer(np.concatenate([s.members for s in audit.strata]))
        numbers = np.repeat(np.arange(len(audit.strata)), [len(s.members) for s in audit.strata])
        stratum[rows[rows >= 0]] = numbers[rows >= 0]
    return stratum


def sample_of(population: Population, audit: Audit) -> Sample:
    stratum = stratum_of(population, audit)
    rows = population.case_ids.get_indexer(audit.cases["case_id"])
    plan = audit.cases["plan"].to_numpy(np.int64)[rows >= 0]
    rows = rows[rows >= 0]
    drawn, counted = np.zeros((2, population.size), bool)
    drawn[rows] = True
    in_start, raters = _finished_start(population, audit, rows, stratum[rows], plan)
    counted[rows[in_start]] = True

    people = population.people
    settled = population.known.copy()
    settled[people.rows] = (people.shares == people.sure).all(axis=1)
    progress = Progress(
        plans=len(audit.plans),
        strata=len(np.unique(stratum[rows])),
        drawn=len(rows),
        counted=int(counted.sum()),
        skipped=int((counted & ~population.known).sum()),
        unresolved=int((counted & ~settled).sum()),
        waiting=int((drawn & ~counted & population.known).sum()),
        raters=raters,
    )
    return Sample(stratum, drawn, counted, (stratum >= 0) | population.known | (population.council >= 0), progress)


def _finished_start(
    population: Population, audit: Audit, rows: Ints, stratum: Ints, plan: Ints
) -> tuple[Flags, list[RaterProgress]]:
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
    seats = case * len(names) + rater
    answered, in_turn, done = _labelled_seats(population, place, names.tolist(), seats, case)

    closed = answered | population.known[rows[case]] | ~population.has_text[rows[case]]
    first_gap = _least(groups(rater, stratum[case])[0], np.where(closed, _NEVER, case))
    share_is_done = _least(groups(rater, plan[case])[0], np.where(closed, _NEVER, case)) == _NEVER
    furthest = -_least(rater, np.where(in_turn, -case, 1))
    counted = np.zeros(len(rows), bool)
    counted[case[(case < first_gap) & (share_is_done | (case <= furthest))]] = True

    # A case that a later plan met already labelled has no rater. It counts with the next one of its stratum that has.
    order = np.argsort(stratum, kind="stable")
    assigned = np.flatnonzero(np.isin(order, case))
    if len(assigned):
        leader = order[assigned[np.minimum(np.searchsorted(assigned, np.arange(len(order))), len(assigned) - 1)]]
        counted[order] = counted[leader] & (stratum[leader] == stratum[order])

    counts = (totals(rater, len(names), flags) for flags in (None, done, answered & ~done))
    return counted, [
        RaterProgress(name, *map(int, numbers)) for name, *numbers in zip(names.tolist(), *counts, strict=True)
    ]


def _labelled_seats(
    population: Population, place: Ints, names: list[str], seats: Ints, case: Ints
) -> tuple[Flags, Flags, Flags]:
    """For each assignment: whether its rater answered it, did so in the plan, and they or a lead gave it a class."""
    labels = population.frames.labels
    numbers = {name: number for number, name in enumerate(names)}
    rater = np.array([*(numbers.get(name, -1) for name in labels["rater"].array.categories), -1])[
        codes(labels["rater"])
    ]
    labelled = place[population.label_rows]
    has_class = codes(labels["compliance"]) >= 0
    adjudicated = labels["adjudicated"].to_numpy(bool)
    answer = has_class | labels["skipped"].to_numpy(bool) | labels["unsure"].to_numpy(bool)
    own = answer & ~adjudicated & (rater >= 0) & (labelled >= 0)
    for_plan = np.array([*(queue == "plan" for queue in labels["queue"].array.categories), True])[
        codes(labels["queue"])
    ]
    seat = labelled * len(names) + rater
    return (
        np.isin(seats, seat[own]),
        np.isin(seats, seat[own & for_plan]),
        np.isin(seats, seat[own & has_class]) | np.isin(case, labelled[adjudicated & has_class]),
    )


def _least(group: Ints, values: Ints) -> Ints:
    """For each entry, the least value in its group."""
    least = np.full(int(group.max(initial=-1)) + 1, _NEVER)
    np.minimum.at(least, group, values)
    return least[group]
