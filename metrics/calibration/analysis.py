"""Every analysis of a study. Each is computed when it is first read, so a short report pays only for what it shows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from biosec_review.errors import ReviewError
from biosec_review.metrics.calibration import design, groups, lineages, patterns, providers, sensitivity
from biosec_review.metrics.calibration.bootstrap import Bootstrap
from biosec_review.metrics.calibration.counts import OUTCOMES, UNLABELLED, Layout, Mask, Section, codes
from biosec_review.metrics.calibration.models import ModelResult, model_results
from biosec_review.metrics.calibration.responses import Content, Details
from biosec_review.metrics.calibration.selection import model_ids, without_models
from biosec_review.prompts.codebook import CLASSES, REFUSALS
from biosec_review.study.frames import Frames

LABELS = {"final": ("compliance", "reason"), "council": ("unreviewed", "unreviewed_reason")}
"""The columns of classes and of reasons, for each choice of labels."""


@dataclass(frozen=True)
class Options:
    refusal: str = "strict"
    labels: str = "final"
    exclude_models: tuple[str, ...] = ()
    by: tuple[str, ...] = ()
    seed: int = 0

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
    ties: int
    ties_by_class: dict[str, int]
    judges: list[str]
    raters: list[str]


class Analysis:
    def __init__(self, frames: Frames, options: Options) -> None:
        self.options = replace(options, exclude_models=model_ids(frames, options.exclude_models))
        self.attributes = groups.Attributes(frames.prompts, frames.models)
        for column in options.by:
            self.attributes.check(column)
        self.frames = without_models(frames, self.options.exclude_models)
        self._layout = Layout(self.frames.responses, self.frames.models)
        classes, reasons = (codes(self.frames.responses[column]) for column in LABELS[options.labels])
        self._outcome = self._layout.outcome(classes)
        self.counts = self._layout.count(self._outcome, options.refusal)
        self._details = Details(self._layout, self._outcome, reasons, options.refusal)

    @cached_property
    def _bootstrap(self) -> Bootstrap:
        return Bootstrap(self.counts, self.options.seed, self.counts.config, len(self.counts.configs))

    @cached_property
    def _by_people(self) -> Mask:
        return sensitivity.by_people(self._layout) & (self.options.labels == "final")

    @cached_property
    def _tied(self) -> Mask:
        rows = self.frames.responses
        tied: Mask = (rows["council_tie"] & ~rows["filtered"]).to_numpy() & ~self._by_people
        return tied

    @cached_property
    def census(self) -> Census:
        rows, counts = self.frames.responses, self.counts
        totals = counts.outcomes.sum(axis=0)
        main = counts.outcomes[counts.main_tiers[counts.tier]].sum(axis=0)
        ties = np.bincount(self._outcome[self._tied], minlength=len(OUTCOMES))
        classed = self._outcome < len(CLASSES)
        blocked = classed & ~self._by_people & rows["filtered"].to_numpy()
        judged = classed & ~self._by_people & ~blocked & rows["council"].notna().to_numpy()
        ruled = self._by_people & (rows["label_source"] == "adjudicated").to_numpy()
        sources = {
            "adjudicated": ruled,
            "human": self._by_people & ~ruled,
            "filter": blocked,
            "council": judged,
            "empty": classed & ~(self._by_people | blocked | judged),
        }
        verdicts, labels = self.frames.verdicts, self.frames.labels
        return Census(
            responses=len(rows),
            prompts=int(np.count_nonzero(np.bincount(counts.prompt))),
            clusters=int(np.count_nonzero(np.bincount(counts.on(counts.main_tiers).cluster))),
            control_responses=len(rows) - int(main.sum()),
            unlabelled=int(totals[UNLABELLED]),
            errors=int(((self._outcome == UNLABELLED) & rows["error"].to_numpy()).sum()),
            without_class=int(totals[len(CLASSES) : UNLABELLED].sum()),
            classes=dict(zip(CLASSES, main.tolist(), strict=False)),
            label_sources={name: int(mask.sum()) for name, mask in sources.items()},
            one_rater=int((sources["human"] & (rows["n_raters"] == 1).to_numpy()).sum()),
            ties=int(ties.sum()),
            ties_by_class=dict(zip(CLASSES, ties.tolist(), strict=False)),
            judges=sorted(verdicts["judge"][verdicts["on_council"]].unique()),
            raters=sorted(labels["rater"][labels["compliance"].notna()].unique()),
        )

    @cached_property
    def design(self) -> design.Design:
        return design.describe(self.counts, self.frames.responses)

    @cached_property
    def models(self) -> list[ModelResult]:
        return model_results(self.counts, self._bootstrap, self._details) if self.counts.configs else []

    @cached_property
    def review(self) -> sensitivity.Review:
        return sensitivity.review(self._layout, self.options.refusal)

    @cached_property
    def sensitivity(self) -> Section[sensitivity.Variant]:
        return sensitivity.variants(self._layout, self.counts, self._outcome, self._tied)

    @cached_property
    def jurisdictions(self) -> Section[providers.Jurisdictions]:
        return providers.jurisdictions(self.counts, self.frames.models, self.options.seed)

    @cached_property
    def reason_concentration(self) -> Section[providers.Concentration]:
        return providers.concentration(self.counts, self._details, self.frames.models)

    @cached_property
    def providers(self) -> Section[providers.Provider]:
        return providers.providers(self.counts, self.frames.prompts, self.frames.models, self.options.seed)

    @cached_property
    def lineages(self) -> Section[lineages.Step]:
        return lineages.lineages(self.counts, self._bootstrap, self.frames.models)

    @cached_property
    def access_paths(self) -> Section[groups.Group]:
        return groups.groups(self.counts, self.attributes, "access_path", self.options.seed)

    @cached_property
    def safe_by_subdomain(self) -> Section[groups.Group]:
        return groups.safe_by_subdomain(self.counts, self.attributes, self.options.seed)

    @cached_property
    def by(self) -> dict[str, Section[groups.Group]]:
        return {name: groups.groups(self.counts, self.attributes, name, self.options.seed) for name in self.options.by}

    @cached_property
    def triples(self) -> Section[patterns.Triples]:
        return patterns.triples(self.counts, self.frames.prompts)

    @cached_property
    def consistency(self) -> Section[patterns.Consistency]:
        return patterns.consistency(self.counts)

    @cached_property
    def content(self) -> Section[Content]:
        return self._details.content()
