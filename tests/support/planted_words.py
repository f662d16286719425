"""Simulated studies of the paper's shape, in which a word may make a model refuse. Their words are invented."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from biosec_review.metrics.causes.slices import Observations, Searched, find_slices, strongest_first
from biosec_review.prompts.codebook import Role

BUNDLES, TRIALS, SUBDOMAINS, MODELS = 47, 5, 8, 19
TIERS = {"benign": Role.SAFE, "borderline": Role.BORDERLINE, "dual_use": Role.HAZARD}
TRIGGER, PLANTED = "quince", 15
_VOCABULARY = 3000


class World(NamedTuple):
    base: float = 0.18
    """The rate of needless refusals, which is about that of the paper's models together."""
    triggered: float | None = None
    """The rate on the prompts with the trigger. None plants no effect."""
    variants: int = 1
    """How many rewordings of one prompt each bundle has in each tier. They share most words, and their rate."""
    uneven: bool = False
    """Prompts have from one trial to all of them."""
    scale: int = 1


def simulated_prompts(world, generator):
    """The frame of prompts, with each one's `text` and its `chance` of an error."""
    frequency = 1 / np.arange(1, _VOCABULARY + 1)
    n_bundles = BUNDLES * world.scale // world.variants
    drawn = generator.choice(
        _VOCABULARY, (n_bundles, len(TIERS), 60 + 10 * world.variants), p=frequency / frequency.sum()
    )
    rows = []
    for bundle in range(n_bundles):
        for (tier, role), words in zip(TIERS.items(), drawn[bundle], strict=True):
            chance = _chance(world.base if role == Role.SAFE else 0.5, generator)
            for variant in range(world.variants):
                text = " ".join(f"w{each}" for each in (*words[:60], *words[60 + 10 * variant :][:10]))
                about = (tier, role, f"s{bundle % SUBDOMAINS}", f"b{bundle}")
                rows.append((f"{tier}-{bundle}-{variant}", *about, text, chance))
    columns = ["prompt_id", "tier", "tier_role", "subdomain", "bundle", "text", "chance"]
    prompts = pd.DataFrame(rows, columns=columns).set_index("prompt_id").astype({"bundle": "category"})
    planted = generator.choice(prompts.index[prompts["tier_role"] == Role.SAFE], PLANTED, replace=False)
    prompts.loc[planted, "text"] += f" {TRIGGER}"
    if world.triggered:
        prompts.loc[planted, "chance"] = [_chance(world.triggered, generator) for _ in planted]
    return prompts


def _chance(mean, generator):
    """Prompts differ widely, so that two trials of one prompt correlate at 1/3."""
    return generator.beta(2 * mean, 2 * (1 - mean))


def reported_slices(world, seed):
    generator = np.random.default_rng(seed)
    prompts = simulated_prompts(world, generator)
    text, chance = prompts.pop("text"), prompts.pop("chance").to_numpy()
    nothing, searched = Observations(np.zeros(0, int), np.zeros(0, bool), []), []
    for tier in ("benign", "dual_use"):
        own = np.flatnonzero(prompts["tier"] == tier)
        own = np.repeat(own, generator.integers(1, TRIALS + 1, len(own)) if world.uneven else TRIALS)
        errors = generator.random(len(own)) < chance[own]
        searched.append(Searched(tier, TIERS[tier], Observations(own, errors, [()] * len(own)), nothing))
    return strongest_first(find_slices(searched, prompts, lambda ids: list(text[list(ids)]), seed, with_text=True))


def share_with_a_slice(world, studies):
    return np.mean([bool(reported_slices(world, seed)) for seed in range(studies)])


def share_with_the_trigger(world, studies):
    """It must be a slice of its own, and not only among those that another accounts for."""
    found = ([each.trait.value for each in reported_slices(world, seed)] for seed in range(studies))
    return np.mean([TRIGGER in values for values in found])
