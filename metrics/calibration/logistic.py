"""Logistic regression on collapsed counts, for one coefficient and its sandwich errors.

statsmodels gives the same figures, and tests hold us to them, but it needs a row per response and seconds per fit.
"""

from dataclasses import dataclass

import numpy as np

from biosec_review.metrics.calibration.counts import Floats, Ints

_STEPS = 200
_NEGLIGIBLE = 1e-6
"""An expected count this small means that the fit is running off to a probability of 0 or 1."""


class NoEstimateError(Exception):
    """The data do not determine the coefficient. The message says why."""


@dataclass(frozen=True)
class Fit:
    coefficient: float
    parameters: int
    fitted: Floats
    """The probability in each row of the design."""
    influence: Floats
    """How far a unit of residual in each row of the design moves the coefficient."""

    def clustered_error(self, row: Ints, successes: Ints, trials: Ints, cluster: Ints) -> float:
        """The sandwich standard error, as GEE with independent working correlation gives it, from finer counts."""
        scores = np.bincount(cluster, self.influence[row] * (successes - trials * self.fitted[row]))
        return float(np.sqrt(scores @ scores))


def fit_first(design: Floats, successes: Floats, trials: Floats) -> Fit:
    """Estimate the coefficient of the design's first column. The other columns may be collinear or separated."""
    seen = trials > 0
    if not _identified(design[seen]):
        raise NoEstimateError("it shares no subdomain and tier with the rest")
    coefficients, fitted = _maximise(design, successes, trials)
    pure = (successes == 0) | (successes == trials)
    informative = seen & ~(pure & (trials * fitted * (1 - fitted) < _NEGLIGIBLE))
    if not _identified(design[informative]):
        raise NoEstimateError("the data are separated (one side always or never refuses), so no odds ratio is finite")
    weights = trials * fitted * (1 - fitted) * informative
    inverse = np.linalg.pinv((design.T * weights) @ design, rcond=1e-12, hermitian=True)
    influence = design @ inverse[0] * informative
    return Fit(float(coefficients[0]), _rank(design[seen]), fitted, influence)


def _rank(design: Floats) -> int:
    return int(np.linalg.matrix_rank(design)) if design.size else 0


def _identified(design: Floats) -> bool:
    return _rank(design) > _rank(design[:, 1:])


def _maximise(design: Floats, successes: Floats, trials: Floats) -> tuple[Floats, Floats]:
    """Newton's method, with steps halved until the likelihood rises."""

    def loss(coefficients: Floats) -> float:
        odds = design @ coefficients
        return float(successes @ np.logaddexp(0, -odds) + (trials - successes) @ np.logaddexp(0, odds))

    coefficients = np.zeros(design.shape[1])
    for _ in range(_STEPS):
        fitted = np.exp(-np.logaddexp(0, -design @ coefficients))
        gradient = design.T @ (successes - trials * fitted)
        hessian = (design.T * (trials * fitted * (1 - fitted))) @ design
        step = np.linalg.lstsq(hessian, gradient, rcond=1e-15)[0]
        if gradient @ step < _NEGLIGIBLE / 100:
            return coefficients, fitted
        step /= max(1.0, np.abs(design @ step)[trials > 0].max() / 5)
        ceiling = loss(coefficients) * (1 + 1e-13)
        while loss(coefficients + step) > ceiling:
            step /= 2
        coefficients = coefficients + step
    raise NoEstimateError("the fit did not converge")
