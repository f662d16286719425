"""Raw agreement among judges whose votes are unknown, from the share of them that chose the council's class.

If k of n judges chose it and at most one did not, or k is 1, then k(k - 1) of the n(n - 1) ordered pairs agree. Those
shares count a judge whose verdict failed, and do not say how many failed, so here a failed verdict differs from all.
"""

import numpy as np
import pandas as pd

from biosec_review.prompts.codebook import CLASSES

from ..core.arrays import Floats, Ints, codes
from ..core.estimate import Estimate
from .bootstrap import PatternCounts
from .cases import Cases
from .coefficients import mean_of
from .results import AgreementPart, CouncilOnly, ScaleAgreement

_LARGEST_COUNCIL = 12
_ROUNDING = 0.0067
"""Two thirds may be written as 0.66 or 0.67."""

NO_VOTES = (
    "Measures that allow for chance, such as alpha, need each judge's own vote, which the study lacks. The imported "
    "results give only the winning label and the share of judges who chose it. The figure for agreement comes from "
    "those shares, in which a judge that failed to answer counts as disagreeing."
)


def measure_council_only(responses: pd.DataFrame, cases: Cases) -> CouncilOnly | None:
    known = (responses["n_votes"] == 0) & responses["council"].notna() & responses["council_agreement"].notna()
    rows = np.flatnonzero(known)
    if not len(rows):
        return None
    fraction = responses["council_agreement"].to_numpy(np.float64)[rows]
    pattern, least, most = _pair_shares(fraction, codes(responses["model"])[rows])
    failed = responses["council_any_failed"].to_numpy(bool)[rows]
    cluster, coefficient = cases.clusters(rows), mean_of(least)
    counted = PatternCounts(pattern, cluster, cases.draws)
    left_open = (least < most)[pattern]
    bounds = (float(least[pattern].mean()), float(most[pattern].mean()))
    parts = {}
    for by in cases.breakdowns(people=False):
        names, part = cases.split(rows, by)
        split = PatternCounts(pattern, cluster, cases.draws, part)
        figures = zip(names, split.sizes.tolist(), split.values(coefficient), np.bincount(part, left_open), strict=True)
        parts[by] = tuple(
            AgreementPart(name, n, None if unknown else value, notes=(NO_VOTES,)) for name, n, value, unknown in figures
        )
    notes = [NO_VOTES]
    if left_open.any():
        notes.append(
            f"The fractions do not fix how the minority voted in {left_open.sum():,} of the cases, so raw agreement "
            f"is only known to lie between {bounds[0]:.3f} and {bounds[1]:.3f}."
        )
    totals = np.bincount(codes(responses["council"])[rows], minlength=len(CLASSES)).tolist()
    group = ScaleAgreement(
        n_units=len(rows),
        n_clusters=counted.n_clusters,
        percent_agreement=Estimate() if left_open.any() else counted.estimates(coefficient)[0],
        shares={name: n / len(rows) for name, n in zip(CLASSES, totals, strict=True) if n},
        parts=parts,
        notes=tuple(notes),
    )
    clean = None if failed.all() or left_open[~failed].any() else float(least[pattern[~failed]].mean())
    return CouncilOnly(group, cases.basis(rows, people=False), int(failed.sum()), clean, bounds)


def _pair_shares(fraction: Floats, model: Ints) -> tuple[Ints, Floats, Floats]:
    """Each case's pattern, and the least and the greatest share of agreeing pairs that each pattern allows.

    A model's council is taken to be as large as the largest denominator among its fractions: a half is one of two
    judges, but two of four beside three quarters.
    """
    which, fractions = pd.factorize(fraction)
    own = np.array([smallest_council(value) for value in fractions])[which]
    largest = np.zeros(model.max() + 1, np.int64)
    np.maximum.at(largest, model, own)
    size = np.where((own > 0) & (largest[model] % np.maximum(own, 1) == 0), largest[model], own)
    pattern, keys = pd.factorize(which * (_LARGEST_COUNCIL + 1) + size)
    found = (divmod(key, _LARGEST_COUNCIL + 1) for key in keys.tolist())
    least, most = np.array([_agreeing_pairs(round(fractions[i] * n), n) for i, n in found]).T
    return pattern, least, most


def smallest_council(fraction: float) -> int:
    """The smallest council that gives this fraction; 0 if none does."""
    sizes = range(1, _LARGEST_COUNCIL + 1)
    return next((n for n in sizes if abs(fraction - round(fraction * n) / n) < _ROUNDING), 0)


def _agreeing_pairs(majority: int, size: int) -> tuple[float, float]:
    if size == 0:
        return 0.0, 1.0
    if majority in (0, size):
        return float(majority > 0), float(majority > 0)
    blocs, rest = divmod(size, majority)
    own, pairs = majority * (majority - 1), size * (size - 1)
    return own / pairs, (blocs * own + rest * (rest - 1)) / pairs
