"""Which labels a pair's figures rest on. People's are used only where both sides have had the same attention."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..audit.correction import PARTIAL
from ..calibration.selection import unread
from ..core.arrays import Floats, Ints, codes
from ..core.refusal import refused_or_bare
from .audited import Audited, AuditedRate


@dataclass(frozen=True)
class Rate:
    values: Floats
    """For each response, from 0 to 1. NaN where it is unknown or does not count."""
    audit: AuditedRate | None = None


@dataclass(frozen=True)
class ComparedLabels:
    name: str
    column: str
    """Of the classes by which prompts flip. An audit corrects rates, and cannot say which prompts."""
    refused: Floats
    """By that column."""
    refusal: Rate
    partial: Rate


class LabelChooser:
    def __init__(self, responses: pd.DataFrame, audited: Audited | None, refusal: str, *, council: bool) -> None:
        """`council` sets people's labels aside."""
        self._responses, self._audited, self._refusal, self._sets_aside = responses, audited, refusal, council
        self._reviewed, self._unread = responses["reviewed"].to_numpy(), unread(responses)

    def choose(self, sides: Sequence[Ints]) -> ComparedLabels:
        """The labels for the responses before and after."""
        rows = np.concatenate(sides)
        if self._sets_aside or not self._reviewed[rows].any():
            return self._council
        if not self._unread[rows].any():
            return self._final
        if (audited := self._audited) and all(map(audited.covers, sides)):
            rates = (Rate(rate.values, rate) for rate in (audited.refused, audited.partial))
            return ComparedLabels("corrected", self._council.column, self._council.refused, *rates)
        return self._council

    @cached_property
    def _council(self) -> ComparedLabels:
        return self._plain("council", "unreviewed")

    @cached_property
    def _final(self) -> ComparedLabels:
        return self._plain("final", "compliance")

    def _plain(self, name: str, column: str) -> ComparedLabels:
        results = refused_or_bare(self._responses, column, self._refusal)
        return ComparedLabels(name, column, results, Rate(results), Rate(PARTIAL[codes(self._responses[column])]))
