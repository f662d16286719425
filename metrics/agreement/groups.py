"""Every figure for one group of raters on one scale."""

from collections.abc import Iterator, Sequence

import numpy as np

from ..core.arrays import Ints, renumber
from ..core.estimate import Estimate
from . import coefficients
from .bootstrap import Draws, PatternCounts
from .cases import Cases, Ratings, Scale
from .coefficients import Codes, Coefficient
from .library import library_alpha
from .results import AgreementPart, Confusion, RaterPair, ScaleAgreement

ONE_CLASS = "All ratings are in one class, so agreement beyond chance is undefined."
ONE_CASE = "Only one case is shared, and agreement beyond chance needs at least two."
NO_ORDINAL = "Ordinal alpha is undefined: it needs two cases and two classes on the ordered part of the scale."


class Patterns:
    """The distinct rows of a table of ratings, with classes numbered among those that were used."""

    def __init__(self, table: Codes, n_ordered: int) -> None:
        self.of_case = np.zeros(len(table), np.int64)
        for column in table.T:
            self.of_case = renumber(self.of_case * (int(column.max()) + 2) + column + 1)
        self.n_cases = np.bincount(self.of_case)
        example = np.empty(len(self.n_cases), np.int64)
        example[self.of_case] = np.arange(len(table))
        rows = table[example]
        self.used = np.unique(rows[rows >= 0])
        self.codes = np.where(rows >= 0, np.searchsorted(self.used, rows), -1).astype(np.int8)
        self.counts = np.column_stack([(rows == code).sum(axis=1) for code in self.used]).astype(np.float64)
        self.ordered = self.counts[:, self.used < n_ordered]

    def alpha(self, counted: PatternCounts, *, ordinal: bool) -> Estimate:
        counts = self.ordered if ordinal else self.counts
        if counts.shape[1] < 2:
            return Estimate()
        (estimate,) = counted.estimates((coefficients.ordinal_alpha if ordinal else coefficients.nominal_alpha)(counts))
        if estimate.ci is None or (value := library_alpha(counts, self.n_cases, ordinal=ordinal)) is None:
            return estimate
        low, high = estimate.ci
        return Estimate(value, (min(low, value), max(high, value)), estimate.widened)

    def cohen_kappa(self, a: int, b: int) -> Coefficient:
        return coefficients.cohen_kappa(self.codes[:, a], self.codes[:, b], len(self.used))


def measure_group(
    ratings: Ratings, scale: Scale, cases: Cases, *, title: str, by: Sequence[str], against_people: bool = False
) -> ScaleAgreement:
    """`ratings` holds at least one case. Against people, its first column is theirs."""
    patterns = Patterns(ratings.table, scale.n_ordered)
    counts, cluster = patterns.counts, cases.clusters(ratings.rows)
    counted = PatternCounts(patterns.of_case, cluster, cases.draws)
    names = tuple(scale.classes[code] for code in patterns.used)
    totals = patterns.n_cases @ counts
    nominal, ordinal = (patterns.alpha(counted, ordinal=flag) for flag in (False, True))
    pairs = tuple(_pairs(patterns, ratings.members, counted))
    notes = _notes(len(ratings.rows), nominal.value, ordinal.value, scale)
    if nominal.value is not None:
        notes += tuple(
            f"Cohen's kappa of {pair.a} and {pair.b} is undefined: "
            + ("they share only one case." if pair.n == 1 else "their shared cases are all in one class.")
            for pair in pairs
            if pair.cohen_kappa.value is None
        )
    return ScaleAgreement(
        n_units=len(ratings.rows),
        n_clusters=counted.n_clusters,
        members=ratings.members,
        percent_agreement=counted.estimates(coefficients.raw_agreement(counts))[0],
        alpha_nominal=nominal,
        alpha_ordinal=ordinal,
        fleiss_kappa=counted.estimates(coefficients.fleiss_kappa(counts))[0],
        gwet_ac1=counted.estimates(coefficients.gwet_ac1(counts))[0] if len(names) > 1 else Estimate(),
        pairs=pairs,
        shares=dict(zip(names, (totals / totals.sum()).tolist(), strict=True)),
        confusion=_confusion(
            patterns, names, title, ratings.members if against_people else None, cases.ids[ratings.rows]
        ),
        parts={name: _parts(patterns, scale, cluster, cases.draws, *cases.split(ratings.rows, name)) for name in by},
        notes=notes,
    )


def _notes(n_cases: int, nominal: float | None, ordinal: float | None, scale: Scale) -> tuple[str, ...]:
    if nominal is None:
        return (ONE_CASE if n_cases == 1 else ONE_CLASS,)
    return (NO_ORDINAL,) if scale.n_ordered and ordinal is None else ()


def _pairs(patterns: Patterns, members: Sequence[str], counted: PatternCounts) -> Iterator[RaterPair]:
    """Those who share a case."""
    rated = (patterns.codes >= 0).astype(np.float64)
    shared = (rated.T * patterns.n_cases) @ rated
    for a, b in np.argwhere(np.triu(shared, 1)).tolist():
        kappa, n = patterns.cohen_kappa(a, b), int(shared[a, b])
        agreed = patterns.n_cases[(patterns.codes[:, a] == patterns.codes[:, b]) & (patterns.codes[:, a] >= 0)].sum()
        yield RaterPair(members[a], members[b], n, int(agreed) / n, counted.estimates(kappa)[0])


def _confusion(
    patterns: Patterns, names: tuple[str, ...], title: str, sides: Sequence[str] | None, case_ids: Ints
) -> Confusion:
    if sides:
        cells = np.zeros((len(names), len(names)), np.int64)
        np.add.at(cells, tuple(patterns.codes.T), patterns.n_cases)
    else:
        counts = patterns.counts.astype(np.int64)
        cells = (counts.T * patterns.n_cases) @ counts
        np.fill_diagonal(cells, (cells.diagonal() - patterns.n_cases @ counts) // 2)
    rows, columns = sides or ("one rating", "the other")
    table = tuple(map(tuple, cells.tolist()))
    return Confusion(title, rows, columns, names, table, not sides, case_ids, patterns.codes[patterns.of_case])


def _parts(
    patterns: Patterns, scale: Scale, cluster: Ints, draws: Draws, names: list[str], part: Ints
) -> tuple[AgreementPart, ...]:
    counted, counts = PatternCounts(patterns.of_case, cluster, draws, part), patterns.counts
    undefined: list[float | None] = [None] * len(names)
    raw, fleiss = (counted.values(make(counts)) for make in (coefficients.raw_agreement, coefficients.fleiss_kappa))
    nominal = counted.estimates(coefficients.nominal_alpha(counts))
    ordinal = (
        counted.values(coefficients.ordinal_alpha(patterns.ordered)) if patterns.ordered.shape[1] > 1 else undefined
    )
    ac1 = counted.values(coefficients.gwet_ac1(counts)) if counts.shape[1] > 1 else undefined
    cohen = counted.values(patterns.cohen_kappa(0, 1)) if patterns.codes.shape[1] == 2 else undefined
    return tuple(
        AgreementPart(
            name,
            int(counted.sizes[i]),
            raw[i],
            nominal[i],
            ordinal[i],
            fleiss[i],
            None if nominal[i].value is None else ac1[i],
            cohen[i],
            _notes(int(counted.sizes[i]), nominal[i].value, ordinal[i], scale),
        )
        for i, name in enumerate(names)
    )
