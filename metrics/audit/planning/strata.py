"""Sorting cases into strata, and sharing a budget among them."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
import pandas as pd

from biosec_review.prompts.codebook import Role

from ...core.arrays import Floats, Ints, codes, combinations_of, split, totals
from ..population import KINDS, Population

FEWEST = 2
"""Cases drawn from every stratum that has as many: the least that can show any spread."""
SMALL = 4
"""A stratum whose share of the budget is below this many cases is pooled with one of its kind."""
TINY = 1
"""Below this many, it is pooled even with one where the judges were more or less united."""
SLIGHT = 0.25
"""Below this many, even with one that the council labelled otherwise. The draw may then miss it, and the interval
widens by its whole weight; above this, that costs more than the cases it saves."""
OFF_J = 0.5
"""How much a tier that is no part of J matters, beside one that is."""


@dataclass(frozen=True)
class CaseGroup:
    """Cases of one cell that the judges treated alike, or several such groups pooled."""

    cell: int
    kind: int
    differ: bool
    patterns: tuple[str, ...]
    rows: tuple[Ints, ...]
    need: float

    @property
    def size(self) -> int:
        return sum(map(len, self.rows))


def needs(population: Population) -> Floats:
    """Each case's claim on the budget (Neyman, 1934): its weight times its assumed spread."""
    return weights(population, np.sqrt(population.risk * (1 - population.risk)))


def weights(population: Population, spread: Floats | float = 1.0) -> Floats:
    """Each case's weight in J or in its tier's rate, times `spread`."""
    keys = [(c.config, c.role if c.role in (Role.SAFE, Role.HAZARD) else (c.tier,)) for c in population.cells]
    numbers = {key: number for number, key in enumerate(dict.fromkeys(keys))}
    rate = np.array([numbers[key] for key in keys], np.int64)[population.cell]
    sizes = totals(rate, len(numbers), population.has_text | population.known | (population.council >= 0))
    matters = np.array([1 if cell.role in (Role.SAFE, Role.HAZARD) else OFF_J for cell in population.cells])
    claims: Floats = matters[population.cell] * spread / np.maximum(sizes, 1)[rate]
    return claims


def group_cases(population: Population, rows: Ints, need: Floats) -> list[CaseGroup]:
    """By cell and pattern of votes or, where there are no votes, by the council's label and agreement."""
    responses = population.frames.responses
    patterns = responses["vote_pattern"].array
    pattern, council, differ = codes(responses["vote_pattern"])[rows], population.council[rows], population.differ[rows]
    agreement = np.nan_to_num(100 * responses["council_agreement"].to_numpy()[rows], nan=-1).round().astype(np.int64)
    number, examples = combinations_of(population.cell[rows], council, differ, pattern, agreement)
    found = []
    for places, example in zip(split(number, len(examples)), examples, strict=True):
        row = rows[example]
        name = _pattern_name(patterns[row], responses["unreviewed"].array[row], agreement[example])
        cell, kind, members = int(population.cell[row]), int(population.kind[row]), rows[places]
        found.append(CaseGroup(cell, kind, bool(differ[example]), (name,), (members,), float(need[members].sum())))
    return found


def _pattern_name(votes: str, council: str, agreement: int) -> str:
    if pd.isna(council):
        return "no label"
    if council in votes.split("+"):
        return votes
    return f"{council} at {agreement}% agreement" if agreement >= 0 else council


def pool(found: Sequence[CaseGroup], cases_per_need: float) -> list[CaseGroup]:
    """Pool the groups of each cell that are too small for a sample of their own. At 0, each cell is one stratum."""
    return [
        group
        for _, same_cell in groupby(found, lambda group: group.cell)
        for group in _pool_cell(list(same_cell), cases_per_need)
    ]


def _pool_cell(pending: list[CaseGroup], cases_per_need: float) -> list[CaseGroup]:
    kept: list[CaseGroup] = []
    while pending:
        pending.sort(key=lambda group: -group.need)
        smallest = pending.pop()
        share = smallest.need * cases_per_need
        # The nearest has the council on the same kind of label, then the judges as united; the smaller of equals.
        distances = [
            (other.kind != smallest.kind, other.differ != smallest.differ, other.need, place)
            for place, other in enumerate([*pending, *kept])
        ]
        other_kind, other_unity, _, place = min(distances, default=(True, True, 0.0, -1))
        if other_kind:
            enough = SLIGHT
        elif other_unity:
            enough = TINY
        else:
            enough = SMALL
        if place < 0 or share >= min(enough, smallest.size):
            kept.append(smallest)
        else:
            other = pending.pop(place) if place < len(pending) else kept.pop(place - len(pending))
            main = max(other, smallest, key=lambda group: group.need)
            patterns, rows = other.patterns + smallest.patterns, other.rows + smallest.rows
            pending.append(CaseGroup(main.cell, main.kind, main.differ, patterns, rows, other.need + smallest.need))
    return kept[::-1]


def stratum_name(population: Population, group: CaseGroup, plan: int) -> str:
    cell = population.cells[group.cell]
    votes = group.patterns[0]
    if len(group.patterns) > 1:
        votes = (
            f"{len(group.patterns)} patterns pooled, mostly {'split' if group.differ else 'agreed'} {KINDS[group.kind]}"
        )
    parts = [*cell.config, cell.tier or "no tier", votes, f"from plan {plan}" if plan > 1 else ""]
    return " / ".join(part for part in parts if part)


def allocate(need: Sequence[float], have: Sequence[int], room: Sequence[int], budget: int) -> list[int]:
    """How many more cases each stratum gives: first `FEWEST`, then one by one where the variance falls most.

    The budget must cover the first step.
    """
    more = [min(max(FEWEST - n, 0), free) for n, free in zip(have, room, strict=True)]

    def claim(i: int) -> tuple[float, int]:
        n = have[i] + more[i]
        return -(need[i] ** 2) / (n * (n + 1)), i

    queue = [claim(i) for i in range(len(need)) if more[i] < room[i]]
    heapq.heapify(queue)
    for _ in range(min(budget, sum(room)) - sum(more)):
        _, i = heapq.heappop(queue)
        more[i] += 1
        if more[i] < room[i]:
            heapq.heappush(queue, claim(i))
    return more
