"""A calibration with its checks, and with each finding that they could overturn marked as such."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import cached_property

import numpy as np

from biosec_review.study.endings import Ending
from biosec_review.study.frames import Frames
from biosec_review.study.identity import Config
from biosec_review.study.signs import Signs
from biosec_review.study.warning_signs import TITLES, raised

from ..calibration import providers, sensitivity
from ..calibration.analysis import Calibration, ReportOptions
from ..calibration.counts import Section
from ..calibration.headline import headlines
from ..calibration.lineages import Step
from ..calibration.providers import Provider
from ..core.estimate import Interval
from . import cut_off, missing, slow_blocks, stale, ties, unequal_review
from .alternatives import Evidence
from .result import Check

_DESCRIBE = {
    "cut_off": cut_off.describe,
    "slow_blocks": slow_blocks.describe,
    "ties": ties.describe,
    "unequal_review": unequal_review.describe,
    "stale": stale.describe,
    "missing": missing.describe,
}


def _names(checks: Iterable[Check]) -> list[str]:
    return list(dict.fromkeys(check.check for check in checks))


def _titles(names: Iterable[str]) -> str:
    return " or ".join(TITLES[name] for name in names)


class CheckedCalibration(Calibration):
    def __init__(
        self, frames: Frames, options: ReportOptions, signs: Mapping[Config, Signs], slow_blocks: Collection[int]
    ) -> None:
        """`slow_blocks` are case ids."""
        super().__init__(frames, options)
        self.signs, self._slow_blocks = signs, slow_blocks
        self._place = {Config(config.model, config.harness): i for i, config in enumerate(self.counts.configs)}

    @cached_property
    def checks(self) -> list[Check]:
        """Gravest first: those that could change which model is best, then by how far they could move J."""
        if not self.signs:
            return []
        figures = {headline.config: headline for headline in headlines(self.counts)}
        evidence = Evidence(self.signs, figures, self.options.refusal)
        js = {config: each.youden_j for config, each in figures.items() if each.youden_j is not None}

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

    def doubts_on_lead(self, ahead: Config, behind: Config) -> list[str]:
        """The checks that together could bring the interval of one model's lead in J over another down to 0."""
        pushes = [(check, check.j_moves[0]) for check in self.checks_of(ahead)]
        pushes += [(check, check.j_moves[1]) for check in self.checks_of(behind)]
        pushes = [(check, push) for check, push in pushes if push > 1e-9]
        if not pushes:
            return []
        j = self._bootstrap.youden_j
        lead = j.take([self._place[ahead]]).minus(j.take([self._place[behind]])).of(0).ci
        if lead is not None and lead[0] > sum(push for _, push in pushes):
            return []
        return _names(check for check, _ in pushes)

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
        old, new = Config(step.from_, step.harness), Config(step.to, step.harness)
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
