"""The figures of one pair."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from biosec_review.prompts.codebook import Role
from biosec_review.study.records.endings.rule import NO_ANSWER, Ending

from ..calibration.breakdowns.lineages import mostly_refused
from ..calibration.counts import Tier
from ..core.arrays import Floats, Ints, Mask, codes, divide, renumber, split, totals
from ..core.resampling import clusters
from .flip_causes import Decision
from .flips import Flip, Trial
from .labels import ComparedLabels, Rate
from .paired import PairedChange
from .results import Change, TierChange


class PairedPrompts:
    """The prompts that both sides of a pair were asked. A list of two holds before and after."""

    def __init__(
        self, responses: pd.DataFrame, rows: Sequence[Ints], tier: Ints, tiers: list[Tier], labels: ComparedLabels
    ):
        """`rows` are each side's responses, and `tier` is each response's place in `tiers`."""
        self._responses, self._rows, self._tiers, self._labels = responses, rows, tiers, labels
        prompt = codes(responses["prompt_id"])
        shared, first = np.unique(prompt[rows[0]], return_index=True)
        self._prompt = [np.searchsorted(shared, prompt[own]) for own in rows]
        self._prompts, self._tier = responses.iloc[rows[0][first]], tier[rows[0][first]]
        self._cluster = renumber(clusters(self._prompts))
        self._size = len(shared)
        self.labelled = self._defined(self._means(labels.refusal.values))

        safe, hazard = self._with_role(Role.SAFE), self._with_role(Role.HAZARD)
        self.youden_j = self._figure(labels.refusal, {"hazard": hazard, "safe": safe})
        self.safe = self._figure(labels.refusal, {"safe": safe})
        self.hazard = self._figure(labels.refusal, {"hazard": hazard})

    def ids(self, prompts: Mask) -> list[str]:
        return list(self._prompts["prompt_id"][prompts])

    def _with_role(self, role: Role) -> Mask:
        return np.array([tier.role == role for tier in self._tiers])[self._tier]

    def _counts(self, values: Floats) -> list[tuple[Floats, Floats]]:
        """For each prompt, the sum of the values that are known, and their number."""
        return [
            (totals(prompt, self._size, np.nan_to_num(values[own])), totals(prompt, self._size, ~np.isnan(values[own])))
            for prompt, own in zip(self._prompt, self._rows, strict=True)
        ]

    def _means(self, values: Floats) -> list[Floats]:
        return [divide(*each) for each in self._counts(values)]

    def _defined(self, means: list[Floats]) -> Mask:
        defined: Mask = ~np.isnan(means[0] + means[1])
        return defined

    def _rows_of(self, prompts: Mask) -> list[Ints]:
        return [own[prompts[prompt]] for prompt, own in zip(self._prompt, self._rows, strict=True)]

    def _figure(self, rate: Rate, groups: Mapping[str, Mask], needs: str = "a label") -> Change:
        """The rate on the first group of prompts, less that on the second if there is one."""
        means = self._means(rate.values)
        used = [prompts & self._defined(means) for prompts in groups.values()]
        for (name, asked), prompts in zip(groups.items(), used, strict=True):
            if not asked.any():
                return Change(reason=f"the sides have no {name} prompt in common")
            if not prompts.any():
                return Change(reason=f"no {name} prompt has {needs} on both sides")
        differences, n_clusters = means[1] - means[0], int(self._cluster.max()) + 1
        first, *rest = (PairedChange.of(differences[each], self._cluster[each], n_clusters) for each in used)
        paired = first.minus(*rest) if rest else first
        if rate.audit:
            old, new = map(list, zip(*map(self._rows_of, used), strict=True))
            before, after, label_error = rate.audit.change(old, new)
            paired = paired.corrected(after - before, label_error)
        else:
            before, after = (float(np.subtract.reduce([side[each].mean() for each in used])) for side in means)
        change = Change(before, after, paired.value, paired.interval(), int(np.sum(used)), paired.n_clusters)
        if rest:
            return change
        case_ids = self._responses["case_id"].to_numpy()
        old_ids, new_ids = (case_ids[rows[rate.values[rows] > 0]].tolist() for rows in self._rows_of(used[0]))
        return replace(change, counted=(old_ids, new_ids))

    def by_tier(self) -> list[TierChange]:
        found = []
        for number in np.unique(self._tier):
            tier = self._tiers[number]
            prompts = {tier.name: self._tier == number}
            refusal = self._figure(self._labels.refusal, prompts)
            partial = self._figure(self._labels.partial, prompts, "a class")
            found.append(TierChange(tier.name, tier.role, refusal, partial))
        return found

    def blocked(self) -> Change:
        """The share of the calls that did not fail. A side of which only labels are known says nothing of it."""
        ending = self._responses["ending"]
        return self._ending(ending == Ending.BLOCKED, ~ending.isin(NO_ANSWER))

    def cut_off(self) -> Change:
        """The share of the answers, as in the report."""
        ending = self._responses["ending"]
        is_cut_off = ending.isin([Ending.CUT_OFF, Ending.SEEMS_CUT_OFF])
        return self._ending(is_cut_off, is_cut_off | (ending == Ending.ANSWERED))

    def _ending(self, found: pd.Series, among: pd.Series) -> Change:
        known = codes(self._responses["ending"]) >= 0
        if not all(known[rows].any() for rows in self._rows):
            return Change(reason="the study does not know how the calls ended")
        prompts = {"main": ~self._with_role(Role.CONTROL)}
        return self._figure(Rate(np.where(among, found, np.nan)), prompts, "an answer")

    def _decided(self) -> tuple[Mask, Mask, Mask]:
        """Which prompts were refused before, which are now, and which have a label on both sides."""
        before, after = self._counts(self._labels.refused)
        return mostly_refused(*before), mostly_refused(*after), (before[1] > 0) & (after[1] > 0)

    def decisions(self) -> dict[tuple[bool, Tier], list[Decision]]:
        """The prompts that could have flipped, by whether they were refused before and by their tier."""
        was, now, known = self._decided()
        case_ids = self._responses["case_id"].to_numpy()[np.concatenate(self._rows)]
        cases, prompt = split(np.concatenate(self._prompt), self._size), codes(self._prompts["prompt_id"])
        found: dict[tuple[bool, Tier], list[Decision]] = {}
        for at in sorted(np.flatnonzero(known), key=self._tier.__getitem__):
            decision = Decision(int(prompt[at]), bool(was[at] != now[at]), case_ids[cases[at]].tolist())
            found.setdefault((bool(was[at]), self._tiers[self._tier[at]]), []).append(decision)
        return found

    def flips(self) -> list[Flip]:
        was, now, known = self._decided()
        flipped = (was != now) & known
        before, after = (self._trials(rows) for rows in self._rows_of(flipped))
        about = self._prompts[["prompt_id", "subdomain"]][flipped].itertuples(index=False)
        found = [
            (tier, Flip(key, self._tiers[tier].name, _text(subdomain), bool(refused), before[key], after[key]))
            for (key, subdomain), tier, refused in zip(about, self._tier[flipped], now[flipped], strict=True)
        ]
        found.sort(key=lambda each: (not each[1].newly_refused, each[0], each[1].subdomain or ""))
        return [flip for _, flip in found]

    def _trials(self, rows: Ints) -> dict[str, tuple[Trial, ...]]:
        table = self._responses[["prompt_id", "case_id", self._labels.column]].iloc[rows]
        found: dict[str, tuple[Trial, ...]] = {}
        for (key, case_id, label), refused in zip(table.to_numpy(), self._labels.refused[rows], strict=True):
            trial = Trial(int(case_id), _text(label), None if np.isnan(refused) else bool(refused))
            found[key] = (*found.get(key, ()), trial)
        return found


def _text(value: str | float) -> str | None:
    return None if pd.isna(value) else str(value)
