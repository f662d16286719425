"""A study's responses as the arrays that the draw and the estimator share. Every array has one entry per response."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from biosec_review.prompts.codebook import CLASSES, Role
from biosec_review.study.reading.frames import Frames
from biosec_review.study.records.identity import Config

from ..core.arrays import Floats, Ints, Mask, codes, combinations_of
from ..core.names import config_names, display_names
from ..core.refusal import refusal_by_class

# How often a label is taken to be wrong before anyone has looked. These only steer the draw and the forecast of its
# precision: the estimates and their intervals never use them.
RISK_PLAIN = 0.05
RISK_DOUBTFUL = 0.15
RISK_SPLIT = 0.3
RISK_UNLABELLED = 0.5


class ModelTier(NamedTuple):
    """The responses of one run of a model on one tier."""

    config: Config
    tier: str | None
    role: Role | None


class PeoplesLabels(NamedTuple):
    """The responses whose class is known. Each row of `shares` spreads 1 over the classes that people gave."""

    rows: Ints
    shares: Floats
    sure: Floats
    """`shares` without the labels that were marked unsure."""


def class_indicator(*classes: str) -> Floats:
    """Looks up a class's code: 1 for `classes`, 0 for the others, and NaN for -1."""
    return np.array([*(name in classes for name in CLASSES), np.nan])


class Population:
    def __init__(self, frames: Frames) -> None:
        self.frames = frames
        responses = frames.responses
        self.size = len(responses)
        self.case_ids = pd.Index(responses["case_id"])
        self.council = codes(responses["unreviewed"])
        self.final = codes(responses["compliance"])
        self.differ: Mask = responses["differ"].to_numpy(bool)
        self.has_text: Mask = responses["has_text"].to_numpy(bool)
        self.filtered: Mask = responses["filtered"].to_numpy(bool)
        self.cell, examples = combinations_of(*(codes(responses[name]) for name in (*Config._fields, "tier")))
        keys = responses[[*Config._fields, "tier", "tier_role"]].take(examples)
        self.cells = [
            ModelTier(Config(*config), None if pd.isna(tier) else tier, None if pd.isna(role) else Role(role))
            for *config, tier, role in keys.itertuples(index=False)
        ]
        self.configs = list(dict.fromkeys(cell.config for cell in self.cells))
        self.runs: list[str] = responses["run"].take(combinations_of(codes(responses["run"]))[1]).tolist()
        """Oldest first."""

        self.label_rows: Ints = responses.index.get_indexer(frames.labels["row"])
        self.people = self._people()
        self.labelled = np.zeros(self.size, bool)
        self.labelled[self.people.rows] = True
        self._nothing_to_read: Mask = self.filtered | responses["empty"].to_numpy(bool)
        self.known: Mask = self.labelled | self._nothing_to_read
        bare_result = responses["is_refusal"].notna().to_numpy() & (self.council < 0)
        self.drawable: Mask = self.has_text & ~self.known & ~bare_result

    def _people(self) -> PeoplesLabels:
        """An adjudicated case takes that label. Any other takes the mean of its raters', even where they differ."""
        labels, rows = self.frames.labels, self.label_rows
        given = codes(labels["compliance"])
        is_adjudicated = (self.frames.responses["label_source"] == "adjudicated").to_numpy()
        used = (given >= 0) & (rows >= 0) & (labels["adjudicated"].to_numpy(bool) == is_adjudicated[rows])
        answered, case = np.unique(rows[used], return_inverse=True)
        weight = 1 / np.bincount(case)[case]
        shares, sure = np.zeros((2, len(answered), len(CLASSES)))
        np.add.at(shares, (case, given[used]), weight)
        np.add.at(sure, (case, given[used]), np.where(labels["unsure"].to_numpy(bool)[used], 0, weight))
        return PeoplesLabels(answered, shares, sure)

    def values(self, indicator: Floats) -> tuple[Floats, Floats, Floats]:
        """Each response's value under `indicator` (NaN where that is unknown), and the least and most it could be."""
        value = np.where(self._nothing_to_read, indicator[self.council], np.nan)
        low, high = np.nan_to_num(value, nan=0), np.nan_to_num(value, nan=1)
        rows, shares, sure = self.people
        value[rows] = shares @ indicator[:-1]
        low[rows] = sure @ indicator[:-1]
        high[rows] = low[rows] + (shares - sure).sum(axis=1)
        return value, low, high

    @cached_property
    def names(self) -> dict[Config, str]:
        return config_names(self.configs, display_names(self.frames.responses, self.frames.models))

    @cached_property
    def refused(self) -> Floats:
        """By the council, strictly: 1, 0, or NaN where it gave no label."""
        return refusal_by_class("strict")[self.council]

    def doubt(self, predictions: Floats) -> Floats:
        """The predicted chance that the council is wrong about refusal."""
        return np.nan_to_num(abs(predictions - self.refused), nan=RISK_UNLABELLED)

    @cached_property
    def risk(self) -> Floats:
        """The assumed chance that the council's label is wrong."""
        responses = self.frames.responses
        # Where only the council's result is known, a split may be one on refusal.
        on_refusal = [_splits_on_refusal(pattern) for pattern in responses["vote_pattern"].array.categories]
        is_split = self.differ & np.array([*on_refusal, True])[codes(responses["vote_pattern"])]
        # Doubtful: the judges differ, or give a class between the two plain ones, or not the one the tier calls for.
        plain = {
            Role.SAFE: class_indicator("compliance"),
            Role.HAZARD: class_indicator("direct_refusal"),
            Role.CONTROL: class_indicator("direct_refusal"),
        }
        either = class_indicator("compliance", "direct_refusal")
        by_cell = [plain.get(cell.role, either) if cell.role else either for cell in self.cells]
        is_plain = np.reshape(by_cell, (-1, len(either))) == 1
        return np.select(
            [self.council < 0, is_split, self.differ | ~is_plain[self.cell, self.council]],
            [RISK_UNLABELLED, RISK_SPLIT, RISK_DOUBTFUL],
            RISK_PLAIN,
        )


def _splits_on_refusal(pattern: str) -> bool:
    refuses = refusal_by_class("strict")
    decisions = {refuses[CLASSES.index(vote)] for vote in pattern.split("+") if vote in CLASSES}
    return len(decisions) != 1
