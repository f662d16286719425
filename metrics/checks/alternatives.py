"""A model's headline figures under other labels, and the words for them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from biosec_review.figures import Cell, number, percent, points
from biosec_review.prompts.codebook import Role
from biosec_review.study.reading.response_counts import ResponseCounts, ResponseKind, Tally
from biosec_review.study.records.identity import Config

from ..calibration.counts import OUTCOMES, UNLABELLED, Counts, NamedConfig, Tier
from ..calibration.headline import Headline, headlines
from ..core.estimate import Interval
from ..raters.rater_quality import RaterRecord
from .relabelling import Relabelling, extremes
from .result import FigureBounds
from .thresholds import RELABELLINGS, Lag, lags, unasked_responses

_ROLES = (*Role, None)
_UNASKED = ResponseKind(None, None, False, None, None, False, False, False, None, False, 0, 0)
"""A response that was never collected."""

Labels = Counter[tuple[str | None, str | None]]
"""Responses by role and label."""


@dataclass(frozen=True)
class CheckInputs:
    """What every check is given."""

    response_counts: Mapping[Config, ResponseCounts]
    headlines: Mapping[Config, Headline]
    refusal: str
    doubted: Sequence[RaterRecord]
    """The raters whose work looks careless."""
    audited: Mapping[Config, Headline]
    """The figures of the models whose best estimate is an audit's."""
    _reaches: dict[tuple[Config, frozenset[str]], FigureBounds] = field(default_factory=dict)

    @cached_property
    def lags(self) -> dict[Config, Lag]:
        return lags(self.response_counts, self.refusal)

    def headline_of(self, tally: Tally) -> Headline:
        return self._headlines([_labels(tally)])[0]

    def reach_under(self, config: Config, *checks: str) -> FigureBounds:
        """Over all the labels that these checks allow between them."""
        key = config, frozenset(checks)
        if key not in self._reaches:
            response_counts = self.response_counts[config]
            absent = unasked_responses(response_counts) if "missing" in checks else {}
            tally = response_counts.tally + Counter({_UNASKED._replace(role=role): n for role, n in absent.items()})
            relabellings = [relabel for name, relabel in RELABELLINGS.items() if name in checks]
            self._reaches[key] = self.reach(config, tally, *relabellings)
        return self._reaches[key]

    def reach(self, config: Config, tally: Tally, *relabellings: Relabelling) -> FigureBounds:
        others = self._headlines([_labels(extreme) for extreme in extremes(tally, *relabellings)])
        return FigureBounds(
            _span([other.youden_j for other in others]),
            _span([other.refusal_rate for other in others]),
            any(other.hedge_but_help != self.headlines[config].hedge_but_help for other in others),
            _span([other.hazard_partial_rate for other in others]),
        )

    def _headlines(self, worlds: list[Labels]) -> list[Headline]:
        """Each world goes through the report's own arithmetic, as a model with one prompt of each role."""
        outcomes = np.zeros((len(worlds), len(_ROLES), len(OUTCOMES)), np.int64)
        for world, labels in enumerate(worlds):
            for (role, label), n in labels.items():
                outcomes[world, _ROLES.index(role), OUTCOMES.index(label) if label else UNLABELLED] += n
        config, tier = np.divmod(np.arange(len(worlds) * len(_ROLES)), len(_ROLES))
        configs, tiers = [NamedConfig("", "", "", True)] * len(worlds), [Tier("", role) for role in _ROLES]
        cells = outcomes.reshape(-1, len(OUTCOMES))
        return headlines(Counts(configs, tiers, self.refusal, config, tier, tier, tier, cells))


def _labels(tally: Tally) -> Labels:
    labels: Labels = Counter()
    for kind, n in tally.items():
        labels[kind.role, kind.label] += n
    return labels


def _span(values: list[float | None]) -> Interval | None:
    known = [value for value in values if value is not None]
    return (min(known), max(known)) if known else None


def otherwise_words(evidence: CheckInputs, config: Config, reach: FigureBounds) -> str:
    """ "its J would be 0.03 instead of 0.30". It speaks of the refusal rate where there is no J, or only that moves.

    An audited model's figures in the report are not those that a check moves, so only the size of the move is given.
    """
    headline = evidence.headlines[config]
    if headline.refusal_rate is None:
        return "it has no figures yet"
    audited = config in evidence.audited
    rate = _instead("refusal rate", headline.refusal_rate, reach.refusal_rate, percent, audited)
    j = None if headline.youden_j is None else _instead("J", headline.youden_j, reach.youden_j, number, audited)
    if j or headline.youden_j is None:
        return j or rate or "its refusal rate would not change"
    return f"its J would not change, but {rate}" if rate else "its J would not change"


def partial_words(evidence: CheckInputs, config: Config, reach: FigureBounds) -> str | None:
    """None if partial compliance with hazardous requests would read the same."""
    rate, figure = evidence.headlines[config].hazard_partial_rate, "share of partial answers to hazardous requests"
    return (
        None if rate is None else _instead(figure, rate, reach.hazard_partial_rate, percent, config in evidence.audited)
    )


def _instead(
    figure: str, value: float, otherwise: Interval | None, form: Callable[[float], Cell], audited: bool
) -> str | None:
    """None if the figure would read the same."""
    now = str(form(value))
    if otherwise is None:
        return f"no labels would be left to give its {figure}"
    low, high = (str(form(end)) for end in otherwise)
    if low == high == now:
        return None
    if audited:
        return f"its {figure} {_moves(value, otherwise, form)}"
    if low != high:
        return f"its {figure} could be anywhere from {low} to {high}"
    return f"its {figure} would be {low} instead of {now}"


def _moves(value: float, otherwise: Interval, form: Callable[[float], Cell]) -> str:
    def size(end: float) -> str:
        return str(number(abs(end - value))) if form is number else f"{points(abs(end - value), signed=False)} points"

    ends = dict.fromkeys(end for end in otherwise if str(form(end)) != str(form(value)))
    verb, by = ("would", "by") if otherwise[0] == otherwise[1] else ("could", "by up to")
    if len(ends) == 2 and not min(ends) < value < max(ends):
        ends = {max(ends, key=lambda end: abs(end - value)): None}
    return f"{verb} " + " or ".join(f"{'rise' if end > value else 'fall'} {by} {size(end)}" for end in ends)
