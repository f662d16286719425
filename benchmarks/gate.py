"""How often the gate of `compare` passes and fails, with no true change and with one: `python -m benchmarks.gate`."""

import argparse
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from biosec_review.metrics.audit.planning.draw import Planner, PlanSettings
from biosec_review.metrics.audit.population import Population
from biosec_review.metrics.comparison.analysis import ComparisonOptions, compare
from biosec_review.metrics.comparison.gate import LIMITS, GateEvidence, LimitVerdict, decide, level_of_each
from biosec_review.metrics.comparison.noise import TrialCounts
from biosec_review.prompts.codebook import REFUSALS, Role
from biosec_review.study.reading.response_counts import ResponseCounts
from tests.support.audit_trials import LABELS, RATERS
from tests.support.audit_worlds import SYNTHETIC_RATES, synthetic

REFERENCE = Path(__file__).resolve().parents[2] / "shared" / "reference"
Refusals = Mapping[Role, np.ndarray]
"""For each role: by side, prompt and trial, 1 for a refusal, 0 for any other answer, and NaN for no trial."""
Sampler = Callable[[np.random.Generator, int], Refusals]
"""Gives one pair, in which so many safe prompts have come to be refused in every trial."""


def paper_trials(reference: Path) -> Sampler:
    """A random model of RefusalBench, with each prompt's five trials split at random into two and three."""
    table = pd.read_csv(reference / "refusalbench" / "adjudicated.csv")
    table["tier"] = table["prompt_id"].map(pd.read_csv(reference / "refusalbench" / "prompts.csv", index_col=0)["tier"])
    table["refused"] = table["modal_compliance"].isin(REFUSALS["strict"]).astype(float)
    models = [
        {
            role: own[own["tier"] == tier].pivot(index="prompt_id", columns="trial_idx", values="refused").to_numpy()
            for role, tier in ((Role.SAFE, "benign"), (Role.HAZARD, "dual_use"))
        }
        for _, own in table.groupby("model")
    ]

    def sample(generator: np.random.Generator, changed: int) -> Refusals:
        able = [model for model in models if (np.nansum(model[Role.SAFE], axis=1) == 0).sum() >= changed]
        pair = {}
        for role, trials in able[generator.integers(len(able))].items():
            pair[role] = np.stack([generator.permuted(trials, axis=1)] * 2)
            pair[role][0, :, 2:], pair[role][1, :, :2] = np.nan, np.nan
        answered = np.flatnonzero(np.nansum(pair[Role.SAFE], axis=(0, 2)) == 0)
        pair[Role.SAFE][1, generator.choice(answered, changed, replace=False), 2:] = 1
        return pair

    return sample


def drifting(drift: float) -> Sampler:
    """47 bundles of three prompts a role, and five trials. Each run moves whole bundles by `drift` in log odds."""

    def sample(generator: np.random.Generator, changed: int) -> Refusals:
        bundle = np.arange(47).repeat(3)
        shared = generator.normal(0, 1, 47)[bundle] + generator.normal(0, drift, (2, 47))[:, bundle]
        chances = {
            role: expit(logit(rate) + shared + generator.normal(0, 1, len(bundle)))
            for role, rate in ((Role.SAFE, 0.4), (Role.HAZARD, 0.6))
        }
        return {role: 1.0 * (generator.random((*own.shape, 5)) < own[..., None]) for role, own in chances.items()}

    return sample


def verdicts(pair: Refusals, size: float, level: float) -> set[LimitVerdict]:
    found = set()
    for limit in LIMITS:
        groups = []
        for role, sign in zip(limit.roles, (limit.direction, -limit.direction), strict=False):
            labelled = (~np.isnan(pair[role])).sum(axis=2).astype(float)
            planned = np.broadcast_to(labelled.max(axis=1, keepdims=True), labelled.shape)
            groups.append(TrialCounts(sign, np.nansum(pair[role], axis=2), labelled, planned))
        found.add(decide(GateEvidence(groups), limit, size, level).verdict)
    return found


def results(sample: Sampler, studies: int, pairs: int, size: float, changed: int) -> dict[str, float]:
    """The share of gates with each result, when all three limits are `size`. Only the first pair has changed."""
    generator, level, tally = np.random.default_rng(0), level_of_each(pairs * len(LIMITS)), Counter[str]()
    for _ in range(studies):
        found = set().union(*(verdicts(sample(generator, 0 if n else changed), size, level) for n in range(pairs)))
        tally[
            "failed" if LimitVerdict.BROKEN in found else "passed" if found == {LimitVerdict.WITHIN} else "undecided"
        ] += 1
    return {result: tally[result] / studies for result in ("passed", "undecided", "failed")}


def audited(studies: int, size: float) -> dict[str, float]:
    """Through all of `compare`, with 90 simulated audit labels a side and no true change."""
    tally = Counter[str]()
    for seed in range(studies // len(SYNTHETIC_RATES)):
        world = synthetic(shared_error=0.05, seed=seed, copies=2, fresh=False)
        settings = PlanSettings(LABELS * 2 * len(SYNTHETIC_RATES), RATERS, 0, seed)
        audit = Planner(Population(world.frames), None).draw(settings)
        frames = world.labelled(audit)
        reviewed = frames.responses.index.isin(frames.labels["row"])
        frames = replace(frames, responses=frames.responses.assign(reviewed=reviewed))
        for kind in range(len(SYNTHETIC_RATES)):
            options = ComparisonOptions({"model": [f"{kind}-0"]}, {"model": [f"{kind}-1"]}, dict.fromkeys(LIMITS, size))
            tally[compare(frames, audit, lambda reviewed: defaultdict(ResponseCounts), options).result] += 1
    return {result: tally[result] / tally.total() for result in ("passed", "undecided", "failed")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000, help="For one pair. Twenty pairs get a fifth as many.")
    parser.add_argument("--reference", type=Path, default=REFERENCE)
    options = parser.parse_args()
    paper = paper_trials(options.reference)
    print("| Trials | Limits | Safe prompts changed | Pairs | Passed | Undecided | Failed |\n|:--" + "|--:" * 6 + "|")
    for size, changed, pairs in [
        *((0, n, pairs) for n in (0, 3, 5, 9) for pairs in (1, 20)),
        (0.05, 0, 1),
        (0.05, 0, 20),
        (0.05, 5, 1),
    ]:
        _row(
            "the paper's",
            size,
            changed,
            pairs,
            results(paper, options.studies // (1 if pairs == 1 else 5), pairs, size, changed),
        )
    for drift in (0, 0.5, 2):
        for size in (0, 0.05):
            _row(f"bundles drift by {drift}", size, 0, 1, results(drifting(drift), options.studies // 2, 1, size, 0))
    _row("audited", 0.05, 0, 1, audited(options.studies // 5, 0.05))


def _row(name: str, size: float, changed: int, pairs: int, shares: dict[str, float]) -> None:
    print(
        f"| {name} | {size} | {changed} | {pairs} | {' | '.join(f'{each:.1%}' for each in shares.values())} |",
        flush=True,
    )


if __name__ == "__main__":
    main()
