"""The two rates that make up J, each with its cluster interval. Tiers that share a role are pooled, as in J."""

from typing import NamedTuple

from biosec_review.prompts.codebook import Role
from biosec_review.study.identity import Config

from ..core.estimate import Estimate
from .bootstrap import Bootstrap
from .counts import Counts


class RoleRates(NamedTuple):
    safe: Estimate
    hazard: Estimate


def role_rates(counts: Counts, seed: int) -> dict[Config, RoleRates]:
    bootstrap = Bootstrap(counts, seed, counts.config, len(counts.configs))
    safe, hazard = (bootstrap.rate(counts.tiers_with(role)) for role in (Role.SAFE, Role.HAZARD))
    return {
        Config(config.model, config.harness, config.run): RoleRates(safe.of(i), hazard.of(i))
        for i, config in enumerate(counts.configs)
    }
