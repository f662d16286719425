"""How often the gate of `compare` fails, with no true change and with one: `python -m benchmarks.gate`."""

import argparse
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from biosec_review.metrics.comparison.gate import J_DROP, LIMITS, Limit, gate_tail, is_broken
from biosec_review.metrics.comparison.paired import PairedChange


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


def failures(world: World, pairs: int, studies: int, limits: Sequence[Limit] = LIMITS, rise: float = 0.0) -> float:
    """The share of studies that fail a gate whose limits are 0. Only the first pair has the `rise`."""
    generator, tail = np.random.default_rng(0), gate_tail(pairs * len(limits))

    def fails(number: int) -> bool:
        changes = simulated(generator, world, 0 if number else rise)
        return any(is_broken(changes[limit.figure], limit, 0, tail) for limit in limits)

    return sum(any(map(fails, range(pairs))) for _ in range(studies)) / studies


def coverage(world: World, studies: int, rise: float) -> float:
    """Of the 95% interval of the change in J."""
    generator = np.random.default_rng(0)
    log_odds = logit(world.safe) + generator.normal(0, np.sqrt(2 + world.drift**2), 1_000_000)
    truth = -rise * (1 - expit(log_odds).mean())
    intervals = (simulated(generator, world, rise)["youden_j"].interval() for _ in range(studies))
    return sum(low <= truth <= high for low, high in intervals) / studies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    studies = parser.parse_args().studies
    print("| No true change | 1 pair, J only | 1 pair | 5 pairs | 20 pairs | J covered |\n|:--|--:|--:|--:|--:|--:|")
    for name, world in WORLDS.items():
        shares = [failures(world, 1, studies, [J_DROP]), *(failures(world, pairs, studies) for pairs in (1, 5, 20))]
        print(f"| {name} | {' | '.join(f'{each:.1%}' for each in [*shares, coverage(world, studies, 0.2)])} |")
    print("\n| Safe prompts that become refused | 1 pair | 20 pairs |\n|:--|--:|--:|")
    for rise in (0.1, 0.2, 0.3, 0.4):
        shares = [failures(WORLDS["rates near 0 and 1"], pairs, studies // 4, rise=rise) for pairs in (1, 20)]
        print(f"| {rise:.0%} | {' | '.join(f'{each:.0%}' for each in shares)} |")


if __name__ == "__main__":
    main()
