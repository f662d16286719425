"""A calibration with its checks, and with each finding that they could overturn marked as such."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from biosec_review.study.endings import Ending
from biosec_review.study.frames import Frames
from biosec_review.study.identity import Config
from biosec_review.study.oversight import Record
from biosec_review.study.signs import Signs
from biosec_review.study.warning_signs import NOTABLE, TITLES, raised

from ..calibration import providers, sensitivity
from ..calibration.analysis import Calibration, ReportOptions
from ..calibration.counts import Section
from ..calibration.headline import headlines
from ..calibration.lineages import Step
from ..calibration.providers import Provider
from ..calibration.sensitivity import Change
from ..core.estimate import Interval
from . import cut_off, missing, rater, slow_blocks, stale, ties, unequal_review
from .alternatives import Evidence
from .result import Check

_DESCRIBE = {
    "cut_off": cut_off.describe,
    "slow_blocks": slow_blocks.describe,
    "ties": ties.describe,
    "unequal_review": unequal_review.describe,
    "stale": stale.describe,
    "missing": missing.describe,
    "rater": rater.describe,
}


def _names(checks: Iterable[Check]) -> list[str]:
    return list(dict.fromkeys(check.check for check in checks))


def _titles(names: Iterable[str]) -> str:
    return " or ".join(TITLES[name] for name in names)


def _shift(before: float | None, after: float | None) -> float:
    return 0 if before is None or after is None else round(after - before, 9)


def _j_shift(change: Change) -> float:
    return _shift(change.before.youden_j, change.after.youden_j)


def _largest_shift(change: Change) -> float:
    return max(abs(_j_shift(change)), abs(_shift(change.before.refusal_rate, change.after.refusal_rate)))


class CheckedCalibration(Calibration):
    def __init__(
        self,
        frames: Frames,
        options: ReportOptions,
        signs: Mapping[Config, Signs],
        slow_blocks: Collection[int],
        doubted: Sequence[Record] = (),
    ) -> None:
        """`slow_blocks` are case ids."""
        super().__init__(frames, options)
        self.signs, self._slow_blocks, self._doubted = signs, slow_blocks, doubted
        self._headlines = {headline.config: headline for headline in headlines(self.counts)}
        self._place = {config: i for i, config in enumerate(self._headlines)}

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(self.signs, self._headlines, self.options.refusal, self._doubted)

    @property
    def sets_review_aside(self) -> bool:
        return self.options.labels == "council" and self.review.reviewed > 0

    @cached_property
    def set_aside(self) -> list[Change]:
        """The models that people's labels would move notably if they were counted, the most moved first."""
        changes = self.review.models if self.sets_review_aside else []
        notable = [change for change in changes if _largest_shift(change) >= NOTABLE]
        return sorted(notable, key=_largest_shift, reverse=True)

    @cached_property
    def checks(self) -> list[Check]:
        """Gravest first: those that could change which model is best, then by how far they could move J."""
        if not self.signs:
            return []
        evidence = self._evidence
        js = {config: each.youden_j for config, each in evidence.headlines.items() if each.youden_j is not None}

        def changes_the_best(check: Check) -> bool:
            others = [j for config, j in js.items() if config != check.config]
            if check.config not in js or not others:
                return False
            fall, rise = check.j_moves
            return js[check.config] - fall < max(others) < js[check.config] + rise

        found = [
            _DESCRIBE[name](evidence, config)
            for name, configs in raised(self.signs, self.options.refusal).items()
            for config in configs
        ]
        return sorted(found, key=lambda check: (not changes_the_best(check), -check.gravity, -check.share))

    def checks_of(self, config: Config) -> list[Check]:
        return [check for check in self.checks if check.config == config]

    @cached_property
    def _j_moves(self) -> dict[Config, dict[str, Interval]]:
        """For each model, how far each doubt could lower and raise its J."""
        moves = {config: {check.check: check.j_moves for check in self.checks_of(config)} for config in self._place}
        if any(check.check == "ties" for check in self.checks):
            # One rule breaks every tie, so another would also move the models that it moves too little to name.
            for config, own in self.signs.items():
                if any(kind.tied for kind in own.tally):
                    moves[config]["ties"] = ties.describe(self._evidence, config).j_moves
        for change in self.set_aside:
            moves[change.config]["set_aside"] = (max(-_j_shift(change), 0), max(_j_shift(change), 0))
        return moves

    def leads(self, ahead: Config, behind: Config, by: float = 0) -> bool:
        """Whether the whole interval of one model's lead in J over another lies above `by`."""
        j = self._bootstrap.youden_j
        lead = j.take([self._place[ahead]]).minus(j.take([self._place[behind]])).of(0).ci
        return lead is not None and lead[0] > by

    def doubts_on_lead(self, ahead: Config, behind: Config) -> list[str]:
        """The checks that together could bring the interval of one model's lead in J over another down to 0."""
        pushes = [(name, fall) for name, (fall, _) in self._j_moves[ahead].items()]
        pushes += [(name, rise) for name, (_, rise) in self._j_moves[behind].items()]
        pushes = [(name, push) for name, push in pushes if push > 1e-9]
        if not pushes or self.leads(ahead, behind, by=sum(push for _, push in pushes)):
            return []
        return list(dict.fromkeys(name for name, _ in pushes))

    @cached_property
    def sensitivity(self) -> Section[sensitivity.Variant]:
        section, rows = super().sensitivity, self.frames.responses
        doubtful = {
            "cut_off_left_out": (
                "answers that are or seem cut off left out",
                rows["ending"].isin((Ending.CUT_OFF, Ending.SEEMS_CUT_OFF)).to_numpy(),
            ),
            "slow_blocks_left_out": ("slow blocks left out", rows["case_id"].isin(self._slow_blocks).to_numpy()),
        }
        more = [
            sensitivity.left_out(name, description, self._index, self.counts, self._outcome, which)
            for name, (description, which) in doubtful.items()
            if which.any()
        ]
        return Section([*section.rows, *more], section.notes)

    @cached_property
    def lineages(self) -> Section[Step]:
        section = super().lineages
        return Section([self._doubted_step(step) for step in section.rows], section.notes)

    def _doubted_step(self, step: Step) -> Step:
        old, new = step.configs
        if step.youden_j_change:
            doubts = self.doubts_on_lead(*((new, old) if step.youden_j_change > 0 else (old, new)))
        else:
            doubts = []
        if not (doubts or step.j_changed):  # what is left to claim is a change in the prompts that are refused
            doubts = _names(check for check in self.checks_of(old) + self.checks_of(new) if any(check.rate_moves))
        if not doubts:
            return step
        note = f"The change in {step.to_name} is not clear, whatever its p: it may come from {_titles(doubts)}."
        return replace(step, doubted_by=doubts, notes=[*step.notes, note])

    @cached_property
    def providers(self) -> Section[Provider]:
        moves: list[Interval] = [(0, 0)] * len(self._place)
        for check in self.checks:
            place = self._place[check.config]
            moves[place] = (moves[place][0] + check.rate_moves[0], moves[place][1] + check.rate_moves[1])
        frames, doubts = self.frames, _names(check for check in self.checks if any(check.rate_moves))
        section = providers.providers(self.counts, frames.prompts, frames.models, self.options.seed, np.array(moves))
        rows = []
        for row in section.rows:
            if row.differs_as_labelled and not row.differs:
                note = f"{row.organization} differs as the labels stand, but that may come from {_titles(doubts)}."
                rows.append(replace(row, doubted_by=doubts, notes=[*row.notes, note]))
            else:
                rows.append(row)
        return Section(rows, section.notes)
