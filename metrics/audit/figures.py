"""Which cells each of a model's figures is made of."""

from typing import NamedTuple

from biosec_review.prompts.codebook import Role
from biosec_review.study.records.identity import Config

from ..core.arrays import Mask, totals
from .estimate import Contrast
from .population import ModelTier, Population


class ModelContrasts(NamedTuple):
    config: Config
    cells: list[int]
    overall: Contrast | None
    youden_j: Contrast | None
    tiers: dict[str, Contrast]
    roles: dict[Role, Contrast]
    """The tiers that share a role, pooled."""

    @property
    def rates(self) -> list[Contrast]:
        return [*([self.overall] if self.overall else []), *self.tiers.values(), *self.roles.values()]

    @property
    def headline(self) -> Contrast:
        """The figure that a target width applies to."""
        return self.youden_j or self.overall or Contrast(tuple(self.cells))

    @property
    def headline_name(self) -> str:
        return "youden_j" if self.youden_j else "refusal_rate"


def model_contrasts(population: Population, included: Mask) -> list[ModelContrasts]:
    sizes = totals(population.cell, len(population.cells), included)
    by_config: dict[Config, dict[int, ModelTier]] = {}
    for number, cell in enumerate(population.cells):
        if sizes[number]:
            by_config.setdefault(cell.config, {})[number] = cell
    return [_contrasts(config, cells) for config, cells in by_config.items()]


def _contrasts(config: Config, cells: dict[int, ModelTier]) -> ModelContrasts:
    by_role = {role: tuple(number for number, cell in cells.items() if cell.role == role) for role in Role}
    safe, hazard = by_role[Role.SAFE], by_role[Role.HAZARD]
    tested = tuple(number for number, cell in cells.items() if cell.role != Role.CONTROL)
    return ModelContrasts(
        config,
        cells=list(cells),
        overall=Contrast(tested) if tested else None,
        youden_j=Contrast(hazard, safe) if hazard and safe else None,
        tiers={cell.tier: Contrast((number,)) for number, cell in cells.items() if cell.tier is not None},
        roles={role: Contrast(own) for role, own in by_role.items() if own},
    )
