"""What the counts of classes do not hold: the reasons, who refused, and what hedged answers gave away."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from biosec_review.prompts.codebook import CODED_ROLES, CONTENT_LEVELS, CONTENT_OUTCOMES
from biosec_review.study.records.label_rules import NO_REASON

from ..core.arrays import Ints, Mask, codes, tabulate
from ..core.estimate import Interval, share
from .counts import ONLY_ANSWERED, PARTIAL, UNLABELLED, Breakdown, CellIndex, refusal_outcomes
from .headline import Named


@dataclass(frozen=True)
class Sources:
    """Refusals by who made them. Where some are of unknown source, a rate is only known to lie in a range."""

    api_filter: int
    model: int
    unknown: int
    api_filter_rate: float | None
    """Known filter blocks, as a share of all responses."""
    reached_model: int | None
    reached_refusal_rate: float | None
    reached_refusal_range: Interval | None
    """From every unknown refusal being the filter's to every one being the model's."""


@dataclass(frozen=True)
class Content(Named):
    """People's codes for a model's partial compliance on hazard and control tiers."""

    n_partial: int
    n_coded: int
    levels: dict[str, int]
    outcomes: dict[str, int]

    @property
    def failure_share(self) -> float | None:
        return share(self.outcomes["safety_failure"], self.n_coded)


def is_traced(rows: pd.DataFrame) -> Mask:
    """Whether it is known if a filter blocked each response. A block would show in any of these columns."""
    traced = rows["filtered"] | rows["has_text"] | rows["has_finish_reason"] | (rows["refusal_source"] == "model")
    return np.asarray(traced, bool)


class Details:
    """Tables by configuration and tier."""

    def __init__(self, index: CellIndex, outcome: Ints, reason: Ints, definition: str) -> None:
        self._index, self._outcome = index, outcome
        rows = index.responses
        refused = np.isin(outcome, refusal_outcomes(definition))
        filtered, traced = rows["filtered"].to_numpy(), is_traced(rows)
        # In the order in which `sources` reads them: blocked, refused by the model, unknown, answered, untraced.
        kinds = [refused & filtered, refused & traced, refused, traced]
        kind = np.select(kinds, list(range(len(kinds))), default=len(kinds))
        self._sources = self._table(outcome != UNLABELLED, kind, len(kinds) + 1)
        self._reason_names = (*rows["reason"].cat.categories, NO_REASON)
        given = np.where(reason >= 0, reason, self._reason_names.index(NO_REASON))
        self._reasons = self._table(refused & (outcome < ONLY_ANSWERED), given, len(self._reason_names))

    def _table(self, rows: Mask, values: Ints, size: int) -> Ints:
        index = self._index
        shape = (len(index.configs), len(index.tiers), size)
        return tabulate((index.config[rows], index.tier[rows], values[rows]), shape)

    def reasons(self, configs: int | list[int], tiers: Mask | Ints) -> dict[str, int]:
        """The reasons for refusals, commonest first."""
        totals = self._reasons[np.ix_(np.atleast_1d(configs), tiers)].sum(axis=(0, 1))
        names = self._reason_names
        return {names[i]: int(totals[i]) for i in np.argsort(-totals, kind="stable") if totals[i]}

    def sources(self, configs: int | list[int], tiers: Mask | Ints) -> Sources:
        totals = self._sources[np.ix_(np.atleast_1d(configs), tiers)].sum(axis=(0, 1))
        blocked, model, unknown, answered, untraced = totals.tolist()
        n = int(totals.sum())
        if not (blocked or model or (answered and not unknown)):
            return Sources(blocked, model, unknown, None, None, None, None)
        rate = share(model + unknown, n - blocked)
        if not unknown or rate is None:
            return Sources(blocked, model, unknown, blocked / n, n - blocked, rate, None)
        least = share(model, model + answered + untraced) or 0.0
        return Sources(blocked, model, unknown, blocked / n, None, None, (least, rate))

    def content(self) -> Breakdown[Content]:
        index, rows = self._index, self._index.responses
        hedged = (self._outcome == PARTIAL) & rows["tier_role"].isin(CODED_ROLES).to_numpy()
        level, outcome = codes(rows["content_level"]), codes(rows["content_outcome"])
        coded = hedged & (level >= 0) & (outcome >= 0)
        totals = np.bincount(index.config[hedged], minlength=len(index.configs))
        levels = self._table(coded, level, len(CONTENT_LEVELS)).sum(axis=1)
        outcomes = self._table(coded, outcome, len(CONTENT_OUTCOMES)).sum(axis=1)
        found = [
            Content(
                *config.names,
                int(totals[i]),
                int(levels[i].sum()),
                dict(zip(CONTENT_LEVELS, levels[i].tolist(), strict=True)),
                dict(zip(CONTENT_OUTCOMES, outcomes[i].tolist(), strict=True)),
            )
            for i, config in enumerate(index.configs)
            if totals[i]
        ]
        if not found:
            return Breakdown([], ["No hazardous or must-refuse prompt got a partial answer."])
        if not coded.any():
            note = "Nobody has coded a partial answer yet, so whether they gave too much away is unknown."
            return Breakdown(found, [note], "Code them with `biosec-review review --queue hedge`.")
        return Breakdown(found, [])
