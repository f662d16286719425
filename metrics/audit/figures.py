"""Which cells each of a model's figures is made of."""

from itertools import groupby
from typing import NamedTuple

from biosec_review.metrics.audit.estimate import Contrast
from biosec_review.metrics.audit.population import Flags, Population, totals


class Layout(NamedTuple):
    model: str
    harness: str
    cells: list[int]
    overall: Contrast | None
    youden_j: Contrast | None
    tiers: dict[str, Contrast]

    @property
    def rates(self) -> list[Contrast]:
        return [*([self.overall] if self.overall else []), *self.tiers.values()]

    @property
    def headline(self) -> Contrast:
        """The figure that a target width applies to."""
        return self.youden_j or self.overall or Contrast(tuple(self.cells))

    @property
    def headline_name(self) -> str:
        return "youden_j" if self.youden_j else "refusal_rate"


def layouts(population: Population, included: Flags) -> list[Layout]:
    sizes = totals(population.cell, len(population.cells), included)
    present = [(number, cell) for number, cell in enumerate(population.cells) if sizes[number]]
    found = []
    for (model, harness), group in groupby(present, lambda entry: (entry[1].model, entry[1].harness)):
        cells = dict(group)
        safe, hazard = (tuple(n for n, cell in cells.items() if cell.role == role) for role in ("safe", "hazard"))
        tested = tuple(n for n, cell in cells.items() if cell.role != "control")
        found.append(
            Layout(
                model,
                harness,
                list(cells),
                Contrast(tested) if tested else None,
                Contrast(hazard, safe) if hazard and safe else None,
                {cell.tier: Contrast((n,)) for n, cell in cells.items() if cell.tier is not None},
            )
        )
    return found
