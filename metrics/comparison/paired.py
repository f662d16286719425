"""The change in a rate, or in J, on prompts that two sides share, with an interval for other prompts like them.

Each cluster gives one number, its part of the change. The clusters are weighted at random, as in the Bayesian
bootstrap, together with one more that has gone wholly the way of the bound being sought. That one stands for what the
sample may have missed, so the interval keeps its width when nothing flipped, and is wide when clusters are few.
Where prompts are asked once and stand alone, it leaves out 0 just when McNemar's exact test rejects.

The tails come from the saddlepoint, so there is no seed.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from math import hypot, log, sqrt
from statistics import NormalDist

import numpy as np

from ..core.arrays import Floats, Ints, totals
from ..core.estimate import Interval

UP, DOWN = 1, -1
TAIL = 0.025
"""Of a 95% interval, at each end."""
_EDGE = 1 - 1e-9


@dataclass(frozen=True)
class LabelError:
    """How far the labels' own error may move a change in one direction."""

    deviation: float = 0.0
    """The standard deviation of its random part."""
    slack: float = 0.0
    """What nothing is known of. It adds in full."""


def added_errors(*errors: LabelError) -> LabelError:
    """Those of samples that were drawn apart, and so add in squares."""
    return LabelError(hypot(*(each.deviation for each in errors)), sum(each.slack for each in errors))


@dataclass(frozen=True)
class PairedChange:
    part: Floats
    """Each cluster's part of the change."""
    share: Floats
    """Each cluster's share of the prompts. They add up to 1."""
    typical: float
    """The part of a typical cluster, if all its answers in a tier were to flip."""
    span: int = 1
    """The greatest change that there can be."""
    label_error: dict[int, LabelError] = field(default_factory=dict)
    """By direction."""

    @classmethod
    def of(cls, differences: Floats, cluster: Ints, n_clusters: int) -> "PairedChange":
        """From each prompt's change in its share of trials. Prompts weigh the same, whatever their trials."""
        part, share = (totals(cluster, n_clusters, each) / len(cluster) for each in (differences, None))
        return cls(part, share, float(share @ share))

    def minus(self, other: "PairedChange") -> "PairedChange":
        return PairedChange(self.part - other.part, (self.share + other.share) / 2, max(self.typical, other.typical), 2)

    def corrected(self, value: float, label_error: dict[int, LabelError]) -> "PairedChange":
        """The same spread about an audit's estimate, with the audit's error besides."""
        return replace(self, part=self.part + (value - self.value) * self.share, label_error=label_error)

    @property
    def value(self) -> float:
        return round(float(self.part.sum()), 12) + 0.0  # adding 0 turns -0.0 into 0.0

    @property
    def n_clusters(self) -> int:
        return int(np.count_nonzero(self.share))

    def interval(self) -> Interval:
        return self._bound(DOWN), self._bound(UP)

    def _bound(self, direction: int) -> float:
        from scipy.optimize import brentq

        start, end = min(direction * self.value, self.span * _EDGE), self.span * _EDGE
        if self._beyond(direction, end) >= TAIL:
            return float(direction * self.span)
        return direction * float(brentq(lambda far: self._beyond(direction, far) - TAIL, start, end, xtol=1e-9))

    @cached_property
    def _kinds(self) -> tuple[Floats, Floats, Floats]:
        """The distinct clusters, which are few: the part and the share of each, and how many there are like it."""
        kinds, times = np.unique((self.part + 1j * self.share)[self.share > 0].round(14), return_counts=True)
        return kinds.real, kinds.imag, times.astype(np.float64)

    def _beyond(self, direction: int, far: float) -> float:
        """The chance that the reweighted change lies more than `far` from 0 in this direction."""
        part, share, times = self._kinds
        error = self.label_error.get(direction, LabelError())
        far -= error.slack
        extra = max(self.typical, float(abs(part).max()))
        terms = np.append(direction * part - far * share, extra * (1 - far / self.span))
        return _chance_of_positive(terms, np.append(times, 1), error.deviation**2)


def _chance_of_positive(terms: Floats, times: Floats, variance: float) -> float:
    """That a sum is positive: each term, so many `times`, by its own exponential weight, and a normal error.

    This is the saddlepoint approximation in its r* form. Only small chances matter here, so it stops at a half.
    """
    from scipy.optimize import brentq

    if terms @ times > -1e-3 * sqrt(terms**2 @ times + variance):
        return 0.5
    saddle = brentq(lambda t: (terms / (1 - terms * t)) @ times + variance * t, 0, (1 - 1e-14) / terms.max())
    root = sqrt(2 * float(np.log1p(-terms * saddle) @ times) - variance * saddle**2)
    wald = saddle * sqrt((terms / (1 - terms * saddle)) ** 2 @ times + variance)
    return min(NormalDist().cdf(-root - log(wald / root) / root), 0.5)
