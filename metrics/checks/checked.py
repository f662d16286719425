"""A calibration with its checks, and with each finding that they could overturn marked as such."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import product

import numpy as np

from biosec_review.study.reading.frames import Frames
from biosec_review.study.reading.response_counts import ResponseCounts
from biosec_review.study.records.identity import Config

from ..audit.results import ModelCorrection
from ..calibration.analysis import Calibration, ReportOptions
from ..calibration.best_estimate import BestEstimate, EstimateSource, difference
from ..calibration.breakdowns.lineages import Step
from ..calibration.breakdowns.providers import SIGNIFICANCE, Provider, ProviderComparison
from ..calibration.counts import Breakdown
from ..calibration.headline import Headline, headlines
from ..calibration.sensitivity import HeadlineChange
from ..core.estimate import Estimate, width
from ..raters.rater_quality import RaterRecord
from . import audit, cut_off, missing, not_understood, rater, slow_blocks, stale, ties, unequal_review
from .alternatives import CheckInputs
from .doubts import Doubts, Names, Threat, responsible, widest
from .result import Check, Figure
from .thresholds import NOTABLE, TITLES, raised

_DESCRIBE = {
    "cut_off": cut_off.describe,
    "slow_blocks": slow_blocks.describe,
    "ties": ties.describe,
    "unequal_review": unequal_review.describe,
    "stale": stale.describe,
    "missing": missing.describe,
    "not_understood": not_understood.describe,
    "rater": rater.describe,
}


def _titles(names: Iterable[str]) -> str:
    return "the " + " and ".join(TITLES[name] for name in names)


def _shift(before: float | None, after: float | None) -> float:
    return 0 if before is None or after is None else round(after - before, 9)


def _largest_shift(change: HeadlineChange) -> float:
    before, after = change.before, change.after
    return max(abs(_shift(before.youden_j, after.youden_j)), abs(_shift(before.refusal_rate, after.refusal_rate)))


class CheckedCalibration(Calibration):
    def __init__(
        self,
        frames: Frames,
        options: ReportOptions,
        response_counts: Mapping[Config, ResponseCounts],
        doubted: Sequence[RaterRecord] = (),
        audits: Mapping[Config, ModelCorrection] | None = None,
    ) -> None:
        super().__init__(frames, options, audits)
        self.response_counts, self._doubted = response_counts, doubted
        self._headlines = {headline.config: headline for headline in headlines(self.counts)}
        self._place = {config: i for i, config in enumerate(self._headlines)}

    @cached_property
    def _evidence(self) -> CheckInputs:
        audited = {config: self._best[config] for config in self.audited}
        return CheckInputs(self.response_counts, self._headlines, self.options.refusal, self._doubted, audited)

    @property
    def sets_review_aside(self) -> bool:
        return self.options.labels == "council" and self.review.reviewed > 0

    @cached_property
    def set_aside(self) -> list[HeadlineChange]:
        """The models that people's labels would move notably if they were counted, the most moved first."""
        changes = self.review.models if self.sets_review_aside else []
        notable = [change for change in changes if _largest_shift(change) >= NOTABLE]
        return sorted(notable, key=_largest_shift, reverse=True)

    @cached_property
    def checks(self) -> list[Check]:
        """Worst first: those that could change which model is best, then by how far they could move J."""
        if not self.response_counts:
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
            for name, configs in raised(self.response_counts, self.options.refusal).items()
            for config in configs
        ]
        found += [
            audit.describe(self._headlines[config], correction, is_used=config in self.audited)
            for config, correction in self.audits.items()
            if correction.contradicted and self._best[config].source != EstimateSource.PEOPLE
        ]
        return sorted(found, key=lambda check: (not changes_the_best(check), -check.gravity, -check.share))

    def checks_of(self, config: Config) -> list[Check]:
        return [check for check in self.checks if check.config == config]

    @cached_property
    def doubts(self) -> Doubts:
        """On the best estimates."""
        return self._doubts(self._evidence.audited)

    def _doubts(self, audited: Mapping[Config, Headline]) -> Doubts:
        return Doubts(
            self._evidence, self.checks, self.review.models if self.set_aside else [], self.set_aside, audited
        )

    @cached_property
    def _best(self) -> dict[Config, BestEstimate]:
        return {model.config: model for model in self.models}

    def _lead(self, ahead: Config, behind: Config) -> Estimate:
        if self.audited & {ahead, behind}:
            return difference(self._best[ahead].j, self._best[behind].j)
        j = self._bootstrap.youden_j
        return j.take([self._place[ahead]]).minus(j.take([self._place[behind]])).of(0)

    def leads(self, ahead: Config, behind: Config) -> bool:
        """Whether the whole interval of one model's lead in J over another lies above 0."""
        lead = self._lead(ahead, behind).ci
        return lead is not None and lead[0] > 0

    @property
    def ranked(self) -> list[BestEstimate]:
        return [model for model in self.models if model.youden_j is not None]

    @property
    def leaders(self) -> list[BestEstimate]:
        return [model for model in self.ranked if model.rank_by_j == 1]

    @property
    def has_best(self) -> bool:
        """Whether first place means anything: several models have a J and enough labels, and the best J is above 0."""
        ranked = self.ranked
        return len(ranked) > 1 and (ranked[0].youden_j or 0) > 0 and not any(each.provisional for each in self.models)

    @cached_property
    def rivals(self) -> list[BestEstimate]:
        """The models that are behind first place by no more than sampling error."""
        leaders = self.leaders
        rest = self.ranked[len(leaders) :]
        return [
            model
            for model in rest
            if (model.rank_by_j_ci and model.rank_by_j_ci[0] == 1)
            or not all(self.leads(each.config, model.config) for each in leaders)
        ]

    @property
    def lead_may_be_chance(self) -> bool:
        leaders = self.leaders
        return bool(self.rivals) or any((each.rank_by_j_ci or (0, 0))[1] > len(leaders) for each in leaders)

    @property
    def audit_limits_precision(self) -> bool:
        """Whether the audit's error, and not the sampling of prompts, is most of the variance of the top models' J."""
        top = [model.config for model in (*self.leaders, *self.rivals) if model.config in self.audited]
        js = [j.corrected for config in top if (j := self.audits[config].youden_j) and j.corrected]
        return 2 * sum(width(j.ci) ** 2 for j in js) > sum(width(j.total_ci) ** 2 for j in js)

    @cached_property
    def threats(self) -> list[Threat]:
        """The doubts under which a leader's J is no longer above another model's, the strongest first."""
        return self._threats(lambda lead: lead.value)

    @cached_property
    def narrowing(self) -> list[Threat]:
        """The doubts that could bring a lead for first place within sampling error, the strongest first."""
        return self._threats(lambda lead: lead.ci[0] if lead.ci and lead.ci[0] > 0 else None)

    def _threats(self, gap_of: Callable[[Estimate], float | None]) -> list[Threat]:
        found = [
            threat
            for leader, other in product(self.leaders, self.ranked)
            if other is not leader and (gap := gap_of(self._lead(leader.config, other.config))) is not None
            for threat in self.doubts.threats(leader.config, other, gap)
        ]
        return sorted(found, key=lambda threat: -threat.excess)

    def could_narrow_lead(self, ahead: Config, behind: Config) -> list[str]:
        """The doubts under which a lead in J shrinks by as much as its interval lies above 0."""
        lead = self._lead(ahead, behind).ci
        return [] if lead is None or lead[0] <= 0 else self.doubts.closing(ahead, behind, "youden_j", lead[0])

    @cached_property
    def lineages(self) -> Breakdown[Step]:
        section = super().lineages
        return Breakdown([self._doubted_step(self._best_step(step)) for step in section.rows], section.notes)

    def _best_step(self, step: Step) -> Step:
        old, new = step.configs
        change, js = self._lead(new, old), (self._best[old].youden_j, self._best[new].youden_j)
        return replace(
            step, youden_j_from=js[0], youden_j_to=js[1], youden_j_change=change.value, youden_j_change_ci=change.ci
        )

    def _doubted_step(self, step: Step) -> Step:
        """The finding is the change in J, unless only the change in the prompts that are refused is beyond chance."""
        only_refusals = not step.j_changed and step.mcnemar_p is not None and step.mcnemar_p < SIGNIFICANCE
        figure: Figure = "refusal_rate" if only_refusals or step.youden_j_change is None else "youden_j"
        old, new = step.configs
        change = _shift(getattr(self._best[old], figure), getattr(self._best[new], figure))
        if not change:
            return step
        ahead, behind = (new, old) if change > 0 else (old, new)
        subject = f"The change in the {'J' if figure == 'youden_j' else 'refusal rate'} of {step.to_name}"
        if doubts := self.doubts.closing(ahead, behind, figure, abs(change)):
            note = f"{subject} is not clear, whatever its p: {_titles(doubts)} could account for it."
            return replace(step, doubted_by=doubts, notes=[*step.notes, note])
        if step.j_changed and (doubts := self.could_narrow_lead(ahead, behind)):
            note = (
                f"{subject} keeps its direction, but {_titles(doubts)} could shrink it until chance could explain it."
            )
            return replace(step, narrowed_by=doubts, notes=[*step.notes, note])
        return step

    @cached_property
    def providers(self) -> Breakdown[Provider]:
        """The test is on the labels as they stand, so here an audit that contradicts them is one more doubt."""
        on_labels = self._doubts({})

        @cache
        def under(names: Names) -> dict[str, Provider]:
            shifts = np.array([on_labels.shift(config, "refusal_rate", names) for config in self._place])
            return {row.organization: row for row in comparison.at_worst(shifts)}

        def vanishes(organization: str, names: Names) -> bool:
            return not under(names)[organization].differs

        comparison = ProviderComparison(self.counts, self.frames.prompts, self.frames.models, self.options.seed)
        section, raised_here = comparison.section, on_labels.on(self._place)
        rows = []
        for row in section.rows:
            name = row.organization
            worst = max((under(names)[name] for names in widest(raised_here)), key=_p_at_worst)
            if row.differs and not worst.differs:
                doubts = responsible(raised_here, partial(vanishes, name))
                note = f"{name} differs as the labels stand, but {_titles(doubts)} could bring that within chance."
                worst = replace(worst, doubted_by=doubts, notes=[*row.notes, note])
            rows.append(worst)
        return Breakdown(rows, section.notes)


def _p_at_worst(row: Provider) -> tuple[float, float]:
    return row.p_at_worst_adjusted or 0, row.p_at_worst or 0
