"""Gathering what the gate decides on: the trials of each prompt, what is missing, and what people found."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from biosec_review.prompts.codebook import Role
from biosec_review.study.records.endings.rule import Ending

from ..calibration.selection import unread
from ..core.arrays import Floats, Ints, codes, totals
from ..core.refusal import refused_or_bare
from .audited import Audited, SideShift
from .gate import AuditedShift, GateEvidence, Limit, MissingResponses
from .noise import TrialCounts
from .paired import DOWN, UP, LabelError, added_errors


class _Group(NamedTuple):
    """The prompts of one role that the earlier side was asked."""

    n_prompts: int
    rows: list[Ints]
    """Each side's responses to them."""
    prompt: list[Ints]
    """The prompt of each of those responses, numbered from 0."""

    def totals(self, values: Floats | None = None) -> Floats:
        sides = zip(self.prompt, self.rows, strict=True)
        return np.array([totals(own, self.n_prompts, None if values is None else values[rows]) for own, rows in sides])

    def planned(self) -> Floats:
        """A prompt with fewer trials than most on its side has lost some."""
        asked = self.totals()
        usual = [np.bincount(side[side > 0].astype(np.int64), minlength=2)[1:].argmax() + 1 for side in asked]
        planned: Floats = np.maximum(asked, np.array(usual)[:, None])
        return planned

    def counts(self, values: Floats, sign: int) -> TrialCounts:
        known = (~np.isnan(values)).astype(np.float64)
        return TrialCounts(sign, self.totals(np.nan_to_num(values)), self.totals(known), self.planned())


class EvidenceReader:
    def __init__(self, responses: pd.DataFrame, refusal: str, audited: Audited | None, *, council: bool) -> None:
        """`council` sets people's labels aside."""
        self._responses, self._audited = responses, audited
        self._prompt, self._unread = codes(responses["prompt_id"]), unread(responses)
        self._reviewed = responses["reviewed"].to_numpy() & (not council)
        self._council, self._final = (
            refused_or_bare(responses, name, refusal) for name in ("unreviewed", "compliance")
        )

    def of(self, sides: Sequence[Ints], limit: Limit, *, suspect: bool) -> GateEvidence:
        """`sides` has the responses before and after."""
        groups = [self._group(sides, role) for role in limit.roles]
        signs = (limit.direction, -limit.direction)

        def counts(values: Floats) -> list[TrialCounts]:
            return [group.counts(values, sign) for group, sign in zip(groups, signs, strict=False)]

        rows = np.concatenate([own for group in groups for own in group.rows])
        council, people, audit = counts(self._council), None, None
        if self._reviewed[rows].any() and not self._unread[rows].any():
            people = counts(self._final)
        elif self._reviewed[rows].any():
            shifts = [self._shift([group.rows[side] for group in groups]) for side in (0, 1)]
            expected = self._audited.expected if self._audited else self._final
            audit = _together(shifts, limit.direction, counts(expected), int(self._unread[rows].sum()))
        missing = self._missing(rows, self._final if people else self._council, groups)
        return GateEvidence(council, missing, people, audit, suspect)

    def _group(self, sides: Sequence[Ints], role: Role) -> _Group:
        before = sides[0][(self._responses["tier_role"].iloc[sides[0]] == role).to_numpy()]
        prompts = np.unique(self._prompt[before])
        rows = [before, sides[1][np.isin(self._prompt[sides[1]], prompts)]]
        return _Group(len(prompts), rows, [np.searchsorted(prompts, self._prompt[own]) for own in rows])

    def _shift(self, groups: list[Ints]) -> SideShift | None:
        """What people's labels do to one side's figure. None unless that side is audited or read in full."""
        rows = np.concatenate(groups)
        if not all((~np.isnan(self._council[own])).any() for own in groups):
            return None
        if self._unread[rows].any():
            return self._audited.shift(groups) if self._audited else None
        shifts = [np.nanmean(self._final[own]) - np.nanmean(self._council[own]) for own in groups]
        exact = float(np.subtract.reduce(shifts))
        return SideShift(exact, exact, {UP: LabelError(), DOWN: LabelError()}, 0)

    def _missing(self, rows: Ints, values: Floats, groups: Sequence[_Group]) -> MissingResponses:
        endings = self._responses["ending"].take(rows[np.isnan(values[rows])])
        failed, unknown = (int((endings == ending).sum()) for ending in (Ending.FAILED, Ending.NOT_UNDERSTOOD))
        absent = sum(group.planned().sum() for group in groups) - len(rows)
        return MissingResponses(len(endings) - failed - unknown, failed, int(absent), unknown)


def _together(
    shifts: Sequence[SideShift | None], direction: int, trials: Sequence[TrialCounts], unread: int
) -> AuditedShift | None:
    """The two sides' shifts as that of the change, which is positive where it goes in `direction`."""
    before, after = shifts
    if before and after:
        errors = {
            way: added_errors(before.errors[-way * direction], after.errors[way * direction]) for way in (UP, DOWN)
        }
        estimate, by_sample = (direction * (new - old) for old, new in zip(before[:2], after[:2], strict=True))
        return AuditedShift(estimate, by_sample, errors, True, trials, before.counted + after.counted, unread)
    if not (known := before or after):
        return None
    least = direction * known.least * (1 if after else -1)
    return AuditedShift(least, least, {UP: LabelError(), DOWN: LabelError()}, False, trials, known.counted, unread)
