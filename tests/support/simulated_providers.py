"""Simulated studies in which one organization made some of the models."""

import numpy as np
import pandas as pd

from biosec_review.metrics.calibration.breakdowns.providers import Provider, ProviderComparison
from biosec_review.metrics.calibration.counts import OUTCOMES, Counts, NamedConfig, Tier

MODELS, PROMPTS, TRIALS, SUBDOMAINS = 18, 48, 5, 4
TIERS = [Tier("benign", "safe"), Tier("dual_use", "hazard")]


def simulated(generator: np.random.Generator, own: int, effect: float = 0.0) -> Provider:
    """One study's result for an organization with `own` of the models. Models and prompts each vary in their odds."""
    config, prompt = (axis.ravel() for axis in np.indices((MODELS, PROMPTS)))
    tier = prompt % 2
    of_model = generator.normal(0, 1.5, MODELS) + effect * (np.arange(MODELS) < own)
    log_odds = -2 + 2 * tier + of_model[config] + generator.normal(0, 1, PROMPTS)[prompt]
    refused = generator.binomial(TRIALS, 1 / (1 + np.exp(-log_odds)))
    outcomes = np.zeros((len(refused), len(OUTCOMES)), np.int64)
    outcomes[:, OUTCOMES.index("direct_refusal")] = refused
    outcomes[:, OUTCOMES.index("compliance")] = TRIALS - refused
    names = [f"m{i:02}" for i in range(MODELS)]
    configs = [NamedConfig(name, "", name, True) for name in names]
    counts = Counts(configs, TIERS, "strict", config, prompt, tier, prompt, outcomes)
    prompts = pd.DataFrame({"subdomain": pd.Categorical(np.arange(PROMPTS) // 2 % SUBDOMAINS)})
    models = pd.DataFrame({"organization": ["own"] * own + ["rest"] * (MODELS - own)}, index=names)
    rows = ProviderComparison(counts, prompts, models, seed=0).section.rows
    return next(row for row in rows if row.organization == "own")


def rejections(own: int, studies: int, effect: float = 0.0) -> dict[str, float]:
    """The share of studies in which each test gives a p under 0.05."""
    generator = np.random.default_rng(own)
    rows = [simulated(generator, own, effect) for _ in range(studies)]
    return {
        test: sum((p := getattr(row, test)) is not None and p < 0.05 for row in rows) / studies
        for test in ("p_by_model", "p_by_permutation")
    }
