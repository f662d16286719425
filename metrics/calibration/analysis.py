"""Every analysis of calibration. Each is computed when first read, so a short report pays only for what it shows."""

from collections.abc import Mapping
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from biosec_review.errors import ReviewError
from biosec_review.prompts.codebook import CLASSES, REFUSALS, Role
from biosec_review.study.reading.frames import Frames
from biosec_review.study.records.identity import Config

from ..audit.results import ModelCorrection
from ..core.arrays import Mask, codes, distinct, totals
from . import design, sensitivity
from .best_estimate import BestEstimate, EstimateSource, with_best_estimates
from .bootstrap import Bootstrap
from .breakdowns import groups, lineages, patterns, providers
from .breakdowns.questions import CodebookResults, codebook_results
from .counts import OUTCOMES, UNLABELLED, Breakdown, CellIndex
from .headline import Headline
from .models import ModelResult, model_results
from .responses import Content, Details
from .selection import unread


class LabelColumns(NamedTuple):
    """Where the frames hold one choice of labels, as `label_rules.final_label` gave them."""

    compliance: str
    reason: str
    source: str
    choice: str


LABELS = {
    "final": LabelColumns("compliance", "reason", "label_source", "choice"),
    "council": LabelColumns("unreviewed", "unreviewed_reason", "unreviewed_source", "unreviewed_choice"),
}


@dataclass(frozen=True)
class ReportOptions:
    refusal: str = "strict"
    labels: str = "final"
    exclude_models: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    seed: int = 0
    run: str | None = None
    """None stands for every run."""

    def __post_init__(self) -> None:
        for name, value, choices in (("refusal", self.refusal, REFUSALS), ("labels", self.labels, LABELS)):
            if value not in choices:
                raise ReviewError(f"{name} must be {' or '.join(choices)}, not {value!r}.")
        if self.seed < 0:
            raise ReviewError("the seed must not be negative.")


@dataclass(frozen=True)
class Census:
    """What the figures rest on. The positive control is in all of it but `classes`."""

    responses: int
    prompts: int
    clusters: int
    control_responses: int
    unlabelled: int
    errors: int
    """Unlabelled responses whose call failed."""
    without_class: int
    """Results that say only refused or not."""
    classes: dict[str, int]
    label_sources: dict[str, int]
    one_rater: int
    """Those of the `human` labels that only one person gave."""
    disputed: int
    """Responses on which people differ and nobody has ruled."""
    ties: int
    ties_by_class: dict[str, int]
    judges: list[str]
    raters: list[str]


class Calibration:
    def __init__(
        self, frames: Frames, options: ReportOptions, audits: Mapping[Config, ModelCorrection] | None = None
    ) -> None:
        """`frames` have one run of each model, and are already without the models that `options` exclude."""
        self.frames, self.options, self.audits = frames, options, audits or {}
        self.attributes = groups.Attributes(frames.prompts, frames.models)
        for column in options.by:
            self.attributes.check(column)
        rows, columns = frames.responses, LABELS[options.labels]
        self._index = CellIndex(rows, frames.models)
        self._outcome = self._index.outcome(codes(rows[columns.compliance]))
        self._source = rows[columns.source]
        self._tied: Mask = (rows["council_tie"] & (self._source == "council")).to_numpy()
        self.counts = self._index.count(self._outcome, options.refusal)
        self._details = Details(self._index, self._outcome, codes(rows[columns.reason]), options.refusal)

    @cached_property
    def _bootstrap(self) -> Bootstrap:
        return Bootstrap(self.counts, self.options.seed, self.counts.config, len(self.counts.configs))

    @property
    def bundled_share(self) -> float:
        """The share of responses, outside the positive control, whose prompt is in a bundle."""
        rows = self.frames.responses
        return float(rows["bundle"][rows["tier_role"] != Role.CONTROL].notna().mean())

    @cached_property
    def census(self) -> Census:
        rows, counts = self.frames.responses, self.counts
        outcomes = counts.outcomes.sum(axis=0)
        main = counts.outcomes[counts.main_tiers[counts.tier]].sum(axis=0)
        ties = np.bincount(self._outcome[self._tied], minlength=len(OUTCOMES))
        verdicts, labels = self.frames.verdicts, self.frames.labels
        return Census(
            responses=len(rows),
            prompts=len(distinct(counts.prompt)),
            clusters=len(distinct(counts.on(counts.main_tiers).cluster)),
            control_responses=len(rows) - int(main.sum()),
            unlabelled=int(outcomes[UNLABELLED]),
            errors=int(((self._outcome == UNLABELLED) & rows["error"].to_numpy()).sum()),
            without_class=int(outcomes[len(CLASSES) : UNLABELLED].sum()),
            classes=dict(zip(CLASSES, main.tolist(), strict=False)),
            label_sources={name: int(n) for name, n in self._source.value_counts(sort=False).items()},
            one_rater=int(((self._source == "human") & (rows["n_raters"] == 1)).sum()),
            disputed=int(rows["disputed"].sum()),
            ties=int(ties.sum()),
            ties_by_class=dict(zip(CLASSES, ties.tolist(), strict=False)),
            judges=sorted(verdicts["judge"][verdicts["on_council"]].unique()),
            raters=sorted(labels["rater"][labels["compliance"].notna()].unique()),
        )

    @cached_property
    def design(self) -> design.Design:
        return design.describe(self.counts, self.frames.responses)

    @cached_property
    def councils(self) -> dict[Config, tuple[str, ...]]:
        found = design.seated_judges(self.frames.verdicts, self._index.config, len(self.counts.configs))
        return {
            Config(each.model, each.harness, each.run): own
            for each, own in zip(self.counts.configs, found, strict=True)
        }

    @cached_property
    def as_labelled(self) -> dict[Config, ModelResult]:
        """The figures of the labels as they stand, which no audit has corrected."""
        found = model_results(self.counts, self._bootstrap, self._details) if self.counts.configs else []
        return {model.config: model for model in found}

    @cached_property
    def models(self) -> list[BestEstimate]:
        """The best J comes first."""
        judged = {change.config: (i, change.before.youden_j) for i, change in enumerate(self.review.models)}
        found = []
        for config, model in self.as_labelled.items():
            i, by_judges = judged[config]
            safe, hazard, source = self._bootstrap.safe.of(i), self._bootstrap.hazard.of(i), EstimateSource.COUNCIL
            found.append(
                BestEstimate(**vars(model), source=source, judges_youden_j=by_judges, safe=safe, hazard=hazard)
            )
        if self.options.labels == "council":
            return found
        return with_best_estimates(found, self._read_in_full, self.audits)

    def showing_only(self, config: Config) -> Self:
        """The same analysis with one entry in `models`. Its ranks are still those among all the models."""
        models = [model for model in self.models if model.config == config]
        narrowed = copy(self)
        narrowed.models = models
        return narrowed

    @property
    def audited(self) -> set[Config]:
        """The models whose best estimate is the audit's."""
        return {model.config for model in self.models if model.source == EstimateSource.AUDIT} if self.audits else set()

    @cached_property
    def _read_in_full(self) -> set[Config]:
        """The models of which people have read every answer that counts in J or, where there is no J, in the rate."""
        rows, results = self.frames.responses, [self.as_labelled[each.config] for each in self.review.models]
        has_j = np.array([model.youden_j is not None for model in results], bool)[self._index.config]
        counts = np.where(has_j, rows["tier_role"].isin((Role.SAFE, Role.HAZARD)), rows["tier_role"] != Role.CONTROL)
        read, left = (
            totals(self._index.config, len(results), counts & each) for each in (rows["reviewed"], unread(rows))
        )
        return {model.config for model, some, rest in zip(results, read, left, strict=True) if some and not rest}

    @cached_property
    def review(self) -> sensitivity.Review:
        return sensitivity.review(self._index, self.options.refusal)

    @cached_property
    def sensitivity(self) -> Breakdown[sensitivity.Variant]:
        return sensitivity.variants(self._index, self.counts, self._outcome, self._tied)

    @cached_property
    def jurisdictions(self) -> Breakdown[providers.Jurisdictions]:
        return providers.jurisdictions(self.counts, self.frames.models, self.options.seed)

    @cached_property
    def reason_concentration(self) -> Breakdown[providers.Concentration]:
        return providers.concentration(self.counts, self._details, self.frames.models)

    @cached_property
    def providers(self) -> Breakdown[providers.Provider]:
        return providers.ProviderComparison(
            self.counts, self.frames.prompts, self.frames.models, self.options.seed
        ).section

    @cached_property
    def lineages(self) -> Breakdown[lineages.Step]:
        return lineages.lineages(self.counts, self._bootstrap, self.frames.models)

    @cached_property
    def access_paths(self) -> Breakdown[groups.Subgroup]:
        return groups.groups(self.counts, self.attributes, "access_path", self.options.seed)

    @cached_property
    def safe_by_subdomain(self) -> Breakdown[groups.Subgroup]:
        return groups.safe_by_subdomain(self.counts, self.attributes, self.options.seed)

    @cached_property
    def by(self) -> dict[str, Breakdown[groups.Subgroup]]:
        return {name: groups.groups(self.counts, self.attributes, name, self.options.seed) for name in self.options.by}

    def by_attributes(self, config: Config) -> dict[str, dict[str, Headline]]:
        place = [Config(each.model, each.harness, each.run) for each in self.counts.configs].index(config)
        return groups.of_one_model(self.counts, self.attributes, place)

    @cached_property
    def triples(self) -> Breakdown[patterns.Triples]:
        return patterns.triples(self.counts, self.frames.prompts)

    @cached_property
    def consistency(self) -> Breakdown[patterns.Consistency]:
        return patterns.consistency(self.counts)

    @cached_property
    def content(self) -> Breakdown[Content]:
        section, book = self._details.content(), self.frames.codebook
        if book.own_questions == book.questions and not any(row.n_coded for row in section.rows):
            return Breakdown([], ["The study's codebook does not ask for content codes."])
        return section

    @cached_property
    def codebook(self) -> CodebookResults:
        choice = self.frames.responses[LABELS[self.options.labels].choice]
        return codebook_results(self._index, self.frames.codebook, choice, self._outcome < len(CLASSES))
