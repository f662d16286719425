"""The shape of a study, as its methods paragraph gives it."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..agreement.council_only import smallest_council
from ..core.arrays import Ints, codes, tabulate
from .counts import Counts


@dataclass(frozen=True)
class Design:
    prompts_by_tier: dict[str, int]
    trials: int | None
    """The commonest number for a model and prompt. Like the next two, it leaves the positive control out."""
    missing_trials: int
    extra_trials: int
    judges_by_model: dict[str, int]
    """The most votes on any one response. A model is absent where that is unknown."""


def describe(counts: Counts, responses: pd.DataFrame) -> Design:
    _, first_cells = np.unique(counts.prompt, return_index=True)
    sizes = np.bincount(counts.tier[first_cells], minlength=len(counts.tiers))
    prompts = {tier.name: int(size) for tier, size in zip(counts.tiers, sizes, strict=True)}
    main = counts.where(counts.main_tiers[counts.tier])
    if not len(main.prompt):
        return Design(prompts, None, 0, 0, _judges(responses))
    trials = main.outcomes.sum(axis=1)
    usual = int(pd.Series(trials).mode().max())
    planned = usual * len(np.unique(main.prompt)) * len(np.unique(main.config))
    within = int(np.minimum(trials, usual).sum())
    return Design(prompts, usual, planned - within, int(trials.sum()) - within, _judges(responses))


def _judges(responses: pd.DataFrame) -> dict[str, int]:
    """Without votes, the council's shares show its size, unless it never split."""
    names, size = responses["model"].cat.categories, responses["n_votes"].to_numpy(np.int64, copy=True)
    shares = responses["council_agreement"].to_numpy(np.float64)
    split = (size == 0) & (shares < 1)
    which, fractions = pd.factorize(shares[split])
    size[split] = np.array([smallest_council(fraction) for fraction in fractions], dtype=np.int64)[which]
    most = np.zeros(len(names), np.int64)
    np.maximum.at(most, codes(responses["model"]), size)
    return {name: int(n) for name, n in zip(names, most, strict=True) if n}


def seated_judges(verdicts: pd.DataFrame, group: Ints, n_groups: int) -> list[tuple[str, ...]]:
    """Who judged each group of responses. A name carries its prompt's version wherever the study has more than one."""
    names, seated = verdicts["judge"].cat.categories, verdicts["on_council"].to_numpy(bool)
    rows = verdicts["row"].to_numpy(np.int64)[seated]
    table = tabulate((group[rows], codes(verdicts["judge"])[seated]), (n_groups, len(names)))
    return [tuple(sorted(names[counts > 0])) for counts in table]


def differ(councils: Iterable[tuple[str, ...]]) -> bool:
    """Among those that are known."""
    return len(set(filter(None, councils))) > 1
