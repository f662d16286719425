"""Alpha of a bare table, by the steps that the report takes."""

from biosec_review.metrics.agreement.bootstrap import Draws, PatternCounts
from biosec_review.metrics.agreement.groups import Patterns
from biosec_review.metrics.core.arrays import renumber
from biosec_review.metrics.core.estimate import Estimate
from biosec_review.metrics.core.resampling import RESAMPLES


def bootstrap_alpha(table, cluster, *, ordinal=False, seed=0, resamples=RESAMPLES):
    """Krippendorff's alpha and its interval, for a table of cases by raters that holds 0, 1, ... or -1 for no rating.

    The resamples are those of `times_drawn` over the clusters, in their order, that hold a case rated twice.
    """
    shared = (table >= 0).sum(axis=1) > 1
    if not shared.any():
        return Estimate()
    patterns = Patterns(table[shared], int(table.max()) + 1)
    return patterns.alpha(
        PatternCounts(patterns.of_case, renumber(cluster[shared]), Draws(seed, resamples)), ordinal=ordinal
    )
