"""How often a 95% interval of agreement holds the true value: `python -m benchmarks.agreement_coverage`.

A simulated rater copies a case's true class, or else draws a class from the same shares. Each cluster has its own
chance of copying. Every alpha and kappa is then the mean square of that chance, and the other figures follow from it.
"""

import argparse
from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
import pandas as pd

from biosec_review.metrics.agreement import coefficients
from biosec_review.metrics.agreement.bootstrap import Draws, PatternCounts
from biosec_review.metrics.agreement.groups import Patterns
from biosec_review.metrics.core.resampling import RESAMPLES

CLUSTERS = (3, 10, 47)
SIZES = ("3 cases", "15 cases", "uneven")
COPYING = ((0.3, 0.7), (0.6, 1), (0.9, 1), (1, 1, 1, 1, 0.5))
"""True alphas of 0.29, 0.68, 0.91 and 0.85. In the last, one cluster in five holds all the disagreement."""
SHARES = ((0.55, 0.15, 0.3), (0.9, 0.03, 0.07))
RATERS = (2, 3)


def coverage(
    clusters: int, size: str, copying: Sequence[float], shares: Sequence[float], raters: int, studies: int
) -> Iterator[tuple[str, float]]:
    """For each coefficient, over the studies in which it is defined. They are computed together, as parts of one."""
    generator, shape = np.random.default_rng(0), (studies, clusters)
    sizes = np.ceil(generator.lognormal(2, 1, shape)) if size == "uneven" else np.full(shape, int(size.split()[0]))
    study, cluster = np.divmod(np.repeat(np.arange(studies * clusters), sizes.ravel().astype(int)), clusters)
    copies = generator.random((len(study), raters)) < generator.choice(copying, shape)[study, cluster, None]
    truth, guesses = generator.choice(3, (len(study), 1), p=shares), generator.choice(3, copies.shape, p=shares)
    patterns = Patterns(np.where(copies, truth, guesses).astype(np.int8), 3)
    counted, counts = PatternCounts(patterns.of_case, cluster, Draws(0, RESAMPLES), study), patterns.counts
    alpha, same = np.mean(np.square(copying)), np.sum(np.square(shares))
    raw, gwets_chance = alpha + (1 - alpha) * same, (1 - same) / 2
    for name, coefficient, true in (
        ("raw agreement", coefficients.raw_agreement(counts), raw),
        ("nominal alpha", coefficients.nominal_alpha(counts), alpha),
        ("ordinal alpha", coefficients.ordinal_alpha(counts), alpha),
        ("Fleiss' kappa", coefficients.fleiss_kappa(counts), alpha),
        ("Cohen's kappa", patterns.cohen_kappa(0, 1), alpha),
        ("Gwet's AC1", coefficients.gwet_ac1(counts), (raw - gwets_chance) / (1 - gwets_chance)),
    ):
        intervals = [estimate.ci for estimate in counted.estimates(coefficient) if estimate.ci]
        yield name, float(np.mean([low <= true <= high for low, high in intervals]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=200, help="for each design")
    parser.add_argument("--clusters", type=int, nargs="+", default=CLUSTERS)
    arguments = parser.parse_args()
    designs = product(arguments.clusters, SIZES, COPYING, SHARES, RATERS)
    found = pd.DataFrame(
        [(*design, *result) for design in designs for result in coverage(*design, arguments.studies)],
        columns=["clusters", "size", "copying", "shares", "raters", "coefficient", "coverage"],
    )
    for by in ("clusters", "coefficient", "copying"):
        print(found.groupby(by)["coverage"].agg(["median", "min"]).round(3), end="\n\n")
    print(found.nsmallest(10, "coverage").round(3).to_string(index=False))


if __name__ == "__main__":
    main()
