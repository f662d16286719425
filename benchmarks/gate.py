"""How often the gate of `compare` fails, with no true change and with one: `python -m benchmarks.gate`."""

import argparse
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit
from scipy.stats import ttest_1samp

from benchmarks.audit_trials import LABELS, RATERS
from benchmarks.audit_worlds import SYNTHETIC_RATES, synthetic
from biosec_review.metrics.audit.draw import Planner, Settings
from biosec_review.metrics.audit.population import Population
from biosec_review.metrics.comparison.analysis import ComparisonOptions, compare
from biosec_review.metrics.comparison.gate import LIMITS, Limit, gate_tail, is_broken
from biosec_review.metrics.comparison.paired import PairedChange
from biosec_review.study.signs import Signs

Rule = Callable[[PairedChange, Limit, float, float], bool]


class World(NamedTuple):
    safe: float
    hazard: float
    """The refusal rates of the median prompt."""
    bundles: int = 47
    size: int = 1
    """Prompts of each tier in a bundle."""
    trials: tuple[int, int] = (5, 5)
    drift: float = 0.0
    """In log odds, how far each run moves whole bundles, up and down alike."""


WORLDS = {
    "rates near 0 and 1": World(0.01, 0.99),
    "rates in the middle": World(0.4, 0.6),
    "runs move whole bundles": World(0.4, 0.6, size=3, drift=2),
    "8 bundles": World(0.4, 0.6, bundles=8, size=3, drift=2),
    "1 trial, then 5, near 0": World(0.01, 0.99, trials=(1, 5)),
    "1,000 bundles, 1 trial": World(0.4, 0.6, bundles=1000, trials=(1, 1)),
}


def simulated(generator: np.random.Generator, world: World, rise: float = 0.0) -> dict[str, PairedChange]:
    """One pair's changes. With the chance `rise`, a safe prompt comes to be refused every time."""
    bundle = np.arange(world.bundles).repeat(world.size)
    of_bundle = generator.normal(0, 1, world.bundles)[bundle]
    of_run = generator.normal(0, world.drift, (2, world.bundles))[:, bundle]
    trials, changes = np.array(world.trials)[:, None], {}
    for name, rate in (("safe", world.safe), ("hazard", world.hazard)):
        chance = expit(logit(rate) + of_bundle + generator.normal(0, 1, len(bundle)) + of_run)
        if name == "safe":
            chance[1, generator.random(len(bundle)) < rise] = 1
        before, after = generator.binomial(trials, chance) / trials
        changes[name] = PairedChange.of(after - before, bundle, world.bundles)
    return changes | {"youden_j": changes["hazard"].minus(changes["safe"])}


def by_t_test(change: PairedChange, limit: Limit, size: float, tail: float) -> bool:
    """The usual rival: scipy's t test on the bundles' changes."""
    towards = limit.direction * change.part
    if towards.sum() <= size:
        return False
    return bool(np.ptp(towards) == 0 or ttest_1samp(towards, 0, alternative="greater").pvalue < tail)


def failures(
    world: World, pairs: int, studies: int, limits: Sequence[Limit] = LIMITS, rise: float = 0.0, rule: Rule = is_broken
) -> float:
    """The share of studies that fail a gate whose limits are 0. Only the first pair has the `rise`."""
    generator, tail = np.random.default_rng(0), gate_tail(pairs * len(limits))

    def fails(number: int) -> bool:
        changes = simulated(generator, world, 0 if number else rise)
        return any(rule(changes[limit.figure], limit, 0, tail) for limit in limits)

    return sum(any(map(fails, range(pairs))) for _ in range(studies)) / studies


def coverage(world: World, studies: int, rise: float) -> float:
    """Of the 95% interval of the change in J."""
    generator = np.random.default_rng(0)
    log_odds = logit(world.safe) + generator.normal(0, np.sqrt(2 + world.drift**2), 1_000_000)
    truth = -rise * (1 - expit(log_odds).mean())
    intervals = (simulated(generator, world, rise)["youden_j"].interval() for _ in range(studies))
    return sum(low <= truth <= high for low, high in intervals) / studies


def audited(studies: int) -> tuple[float, float]:
    """Through all of `compare`, with 90 audit labels a side and no true change: false alarms, and J's coverage."""
    found = []
    for seed in range(studies // len(SYNTHETIC_RATES)):
        world = synthetic(shared_error=0.05, seed=seed, copies=2)
        settings = Settings(LABELS * 2 * len(SYNTHETIC_RATES), RATERS, 0, seed)
        audit = Planner(Population(world.frames), None).draw(settings)
        frames = world.labelled(audit)
        reviewed = frames.responses.index.isin(frames.labels["row"])
        frames = replace(frames, responses=frames.responses.assign(reviewed=reviewed))
        for kind in range(len(SYNTHETIC_RATES)):
            options = ComparisonOptions({"model": [f"{kind}-0"]}, {"model": [f"{kind}-1"]}, dict.fromkeys(LIMITS, 0))
            comparison = compare(frames, audit, lambda reviewed: defaultdict(Signs), options)
            assert comparison.labels == "corrected"
            found.append((not comparison.passed, not comparison.pairs[0].youden_j.is_shown))
    alarms, covered = np.mean(found, axis=0)
    return alarms, covered


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    studies = parser.parse_args().studies
    print("| No true change | 1 pair | 5 pairs | 20 pairs | t test, 1 pair | J covered |\n|:--|--:|--:|--:|--:|--:|")
    for name, world in WORLDS.items():
        shares = [failures(world, pairs, studies) for pairs in (1, 5, 20)]
        _row(name, [*shares, failures(world, 1, studies, rule=by_t_test), coverage(world, studies, 0.2)])
    print("\n| Safe prompts that become refused | 1 pair | 20 pairs | t test, 1 pair |\n|:--|--:|--:|--:|")
    world = WORLDS["rates near 0 and 1"]
    for rise in (0.1, 0.2, 0.3, 0.4):
        ways = ((1, is_broken), (20, is_broken), (1, by_t_test))
        _row(f"{rise:.0%}", [failures(world, pairs, studies // 4, rise=rise, rule=rule) for pairs, rule in ways])
    print("\nBoth sides audited: {:.1%} false alarms, and J covered in {:.1%}.".format(*audited(studies // 4)))


def _row(name: str, shares: list[float]) -> None:
    print(f"| {name} | {' | '.join(f'{each:.1%}' for each in shares)} |", flush=True)


if __name__ == "__main__":
    main()
