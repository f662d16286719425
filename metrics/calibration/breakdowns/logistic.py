"""Logistic regression on collapsed counts, by statsmodels' GLM, for one coefficient and its clustered errors."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.arrays import Floats, Ints, Mask, combinations_of, totals

_NEGLIGIBLE = 1e-6
"""An expected count this small means that the fit is running off to a probability of 0 or 1."""


class NoEstimateError(Exception):
    """The data do not determine the coefficient. The message says why."""


@dataclass(frozen=True)
class Fit:
    design: Floats
    """With independent columns."""
    informative: Mask
    """The design's rows that are not separated. Only they bear on the coefficient."""
    coefficients: Floats
    parameters: int

    @property
    def coefficient(self) -> float:
        return float(self.coefficients[0])

    def clustered_error(self, row: Ints, successes: Ints, trials: Ints, cluster: Ints) -> float:
        """Liang and Zeger's (1986) sandwich error, as GEE with independent working correlation gives it.

        The counts are finer than the design, and `row` gives each one's row. They are collapsed within clusters.
        """
        used = self.informative[row]
        row, cluster = row[used], cluster[used]
        cell, examples = combinations_of(cluster, row)
        result = _glm(
            self.design[row[examples]],
            totals(cell, len(examples), successes[used]),
            totals(cell, len(examples), trials[used]),
            start_params=self.coefficients,
            cov_type="cluster",
            cov_kwds={"groups": cluster[examples], "use_correction": False},
        )
        return float(np.sqrt(max(result.cov_params()[0, 0], 0)))


def fit_first(design: Floats, successes: Floats, trials: Floats) -> Fit:
    """Estimate the coefficient of the design's first column. The other columns may be collinear or separated.

    Under separation (Albert and Anderson, 1984) GLM still returns a number. So a first fit finds the rows that run off
    to 0 or 1, and the coefficient must be determined by the others.
    """
    seen = trials > 0
    if not _identified(design[seen]):
        raise NoEstimateError("it shares no subdomain and tier with the rest")
    columns = _independent_columns(design[seen])
    fitted = np.zeros(len(design))
    fitted[seen] = _glm(design[np.ix_(seen, columns)], successes[seen], trials[seen]).fittedvalues
    pure = (successes == 0) | (successes == trials)
    informative = seen & ~(pure & (trials * fitted * (1 - fitted) < _NEGLIGIBLE))
    if not _identified(design[informative]):
        raise NoEstimateError("the data are separated (one side always or never refuses), so no odds ratio is finite")
    reduced = design[:, _independent_columns(design[informative])]
    result = _glm(reduced[informative], successes[informative], trials[informative])
    if not result.converged:
        raise NoEstimateError("the fit did not converge")
    return Fit(reduced, informative, result.params, len(columns))


def _glm(design: Floats, successes: Floats, trials: Floats, **options: Any) -> Any:
    from statsmodels.genmod.families import Binomial
    from statsmodels.genmod.generalized_linear_model import GLM

    outcomes = np.column_stack([successes, trials - successes])
    with warnings.catch_warnings(action="ignore"):  # it warns of separation, and of any saturated fit
        return GLM(outcomes, design, family=Binomial()).fit(**options)


def _rank(design: Floats) -> int:
    return int(np.linalg.matrix_rank(design)) if design.size else 0


def _identified(design: Floats) -> bool:
    return _rank(design) > _rank(design[:, 1:])


def _independent_columns(design: Floats) -> Ints:
    """The first column, and as many of the others as are independent."""
    from scipy.linalg import qr

    others = design[:, 1:]
    _, order = qr(others, mode="r", pivoting=True)
    return np.concatenate([[0], np.sort(order[: _rank(others)]) + 1])
