"""Whether more review could still change what a study concludes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from math import sqrt

from biosec_review.study.records.identity import Config

from ..core.estimate import Interval
from .results import CorrectedEstimate, Correction


@dataclass(frozen=True)
class Outlook:
    """A conclusion says whether a model's J differs from 0, or from another model's: by total intervals that part."""

    counted: int
    widest: float | None
    """Of the audit intervals that a target applies to. None until every model has one."""
    target_reached: bool | None
    conclusions: int
    open_conclusions: int
    """Those that labelling every response could still turn."""
    skipped: int = 0
    waiting: int = 0
    """Labelled cases that do not count yet, since one before them has no label."""
    unaudited: Sequence[Config] = ()
    """The models that rest on the council's labels, and that no plan is for. No conclusion on them is settled."""

    def widest_after(self, cases: int) -> float | None:
        """Roughly, with as many more counted."""
        if self.widest is None or not self.counted:
            return None
        return self.widest * sqrt(self.counted / (self.counted + cases))


def outlook(correction: Correction) -> Outlook:
    models = correction.models.values()
    widths = [model.precision.width for model in models if model.precision.width is not None]
    zero = CorrectedEstimate(value=0, ci=(0, 0), total_ci=(0, 0), reached_ci=(0, 0))
    pairs = list(combinations([zero, *(model.youden_j.corrected for model in models if model.youden_j)], 2))
    return Outlook(
        correction.progress.counted if correction.progress else 0,
        max(widths) if widths and len(widths) == len(models) else None,
        correction.target_reached,
        len(pairs),
        sum(a is None or b is None or is_open(a, b) for a, b in pairs),
        *((correction.progress.skipped, correction.progress.waiting) if correction.progress else ()),
    )


def is_open(a: CorrectedEstimate, b: CorrectedEstimate) -> bool:
    """They are not told apart now, but would be if each lay at the far end of its audit interval."""
    if a.total_ci[0] > b.total_ci[1] or b.total_ci[0] > a.total_ci[1]:
        return False
    (a_below, a_above), (b_below, b_above) = _prompt_margins(a), _prompt_margins(b)
    return a.ci[1] - a_below > b.ci[0] + b_above or b.ci[1] - b_below > a.ci[0] + a_above


def _prompt_margins(estimate: CorrectedEstimate) -> Interval:
    """What would be left of each side of the total interval without the audit's error."""
    below, above = (
        sqrt(max((total - estimate.value) ** 2 - (audit - estimate.value) ** 2, 0))
        for total, audit in zip(estimate.total_ci, estimate.ci, strict=True)
    )
    return below, above
