"""From a study and its audit to the corrected figures."""

import numpy as np

from biosec_review.study.reading.frames import Frames
from biosec_review.study.records.identity import Config
from biosec_review.study.work.plans import Audit

from ..core.arrays import Floats, Ints, Mask, totals
from ..core.estimate import width
from ..core.refusal import refusal_by_class
from ..core.subsets import with_responses
from .accuracy import accuracies
from .estimate import Contrast, Measure
from .figures import model_contrasts
from .population import Population, class_indicator
from .prompt_sampling import PromptSampling
from .results import (
    AuditedFigure,
    CorrectedEstimate,
    Correction,
    Gap,
    ModelCorrection,
    Precision,
    Rates,
    Reach,
    SightedLabel,
)
from .sample import Sample, sample_of
from .scope import covers, in_plan, in_rounds
from .shrinkage import toward_predictions

PARTIAL = class_indicator("partial_compliance")


def correct(frames: Frames, audit: Audit | None, *, refusal: str = "strict") -> Correction:
    """Estimate what people would have found. `frames` may lack whole models or runs that the audit has.

    A run or model that no plan covers is left out. No interval here is resampled, so there is no seed.
    """
    audited = np.any([in_plan(frames, plan) for plan in audit.plans] if audit else [], axis=0)
    if audit is None or not audited.any():
        return Correction(refusal)
    population = Population(with_responses(frames, audited))
    sample = sample_of(population, audit)
    return Correction(
        refusal,
        sample.progress,
        reach_of(population, sample),
        {model.config: model for model in _models(population, audit, sample, refusal)},
        *accuracies(population, sample, refusal),
        audit.target_width,
        [config for config in population.configs if covers(audit.plans[-1], config)] or population.configs,
        population.names,
    )


def reach_of(population: Population, sample: Sample) -> Reach:
    unreached = _unreached(population, sample)
    counts = (totals(population.cell, len(population.cells), f) for f in (sample.included, unreached, sample.drawn))
    return Reach(
        responses=int(sample.included.sum()),
        known=int((population.known & (sample.stratum < 0)).sum()),
        without_text=int((unreached & ~population.has_text).sum()),
        not_in_plan=int((unreached & population.has_text).sum()),
        left_out=int((~sample.included).sum()),
        gaps=[
            Gap(config.model, config.harness, config.run, tier, int(size), int(missed), int(drawn))
            for (config, tier, _), size, missed, drawn in zip(population.cells, *counts, strict=True)
            if missed
        ],
    )


def _unreached(population: Population, sample: Sample) -> Mask:
    return sample.included & ~population.known & (sample.stratum < 0)


def _models(population: Population, audit: Audit, sample: Sample, refusal: str) -> list[ModelCorrection]:
    models = model_contrasts(population, sample.included)
    shifts = toward_predictions(population, sample)
    measure = Measure(population, sample, refusal_by_class(refusal))
    wanted = [contrast for m in models for contrast in (*m.rates, m.headline)]
    refusals = _figures(population, measure, refusal_by_class(refusal), wanted, shifts)
    headlines = [m.headline for m in models]
    if len(audit.plans) > 1 and not in_rounds(audit.plans):  # later rounds of a split plan are forecast as growth
        measure = Measure(population, sample_of(population, audit, for_forecast=True), refusal_by_class(refusal))
    expected = dict(zip(headlines, measure.expected(headlines), strict=True))
    del measure  # each is as large as the study, so only one is held at a time
    wanted = [contrast for m in models for contrast in m.rates]
    partials = _figures(population, Measure(population, sample, PARTIAL), PARTIAL, wanted)
    size, drawn, unreached = (
        totals(population.cell, len(population.cells), flags)
        for flags in (sample.included, sample.drawn, _unreached(population, sample))
    )

    audited = np.flatnonzero(sample.counted & population.known)
    not_blind = _not_blind(population, sample)

    def rates(contrast: Contrast) -> Rates:
        return Rates(int(size[list(contrast.plus)].sum()), refusals[contrast], partials[contrast])

    def precision(name: str, contrast: Contrast) -> Precision:
        now, later = refusals[contrast].corrected, expected[contrast]
        return Precision(name, now, width(now.reached_ci) if now else None, width(later.reached_ci), later.informed)

    return [
        ModelCorrection(
            m.config,
            rates(m.overall) if m.overall else None,
            refusals[m.youden_j] if m.youden_j else None,
            {tier: rates(contrast) for tier, contrast in m.tiers.items()},
            {role: rates(contrast) for role, contrast in m.roles.items()},
            int(drawn[m.cells].sum()),
            tuple(population.case_ids[audited[np.isin(population.cell[audited], m.cells)]].tolist()),
            float(unreached[m.cells].sum() / size[m.cells].sum()),
            precision(m.headline_name, m.headline),
            not_blind.get(m.config, []),
        )
        for m in models
    ]


def _not_blind(population: Population, sample: Sample) -> dict[Config, list[SightedLabel]]:
    labels = population.frames.labels
    sighted = labels[labels["votes_shown"] & labels["compliance"].notna() & sample.drawn[population.label_rows]]
    keys = population.frames.responses[["prompt_id", "model", "harness", "trial_idx", "run"]]
    found: dict[Config, list[SightedLabel]] = {}
    for label in sighted.join(keys, on="row").itertuples():
        entry = SightedLabel(label.prompt_id, label.trial_idx, label.rater, label.adjudicated)
        found.setdefault(Config(label.model, label.harness, label.run), []).append(entry)
    return found


def _figures(
    population: Population, measure: Measure, indicator: Floats, contrasts: list[Contrast], shifts: Floats | None = None
) -> dict[Contrast, AuditedFigure]:
    prompts = PromptSampling(population, measure)
    council, final = (
        _plain(population, given, indicator, contrasts) for given in (population.council, population.final)
    )
    figures = {}
    for contrast, result, by_council, by_final in zip(
        contrasts, measure.estimate(contrasts, shifts), council, final, strict=True
    ):
        corrected = None
        if result.informed:
            corrected = CorrectedEstimate(
                value=result.value,
                ci=result.ci,
                total_ci=prompts.total_interval(contrast, result),
                reached_ci=result.reached_ci,
            )
        figures[contrast] = AuditedFigure(by_council, by_final, corrected)
    return figures


def _plain(population: Population, given: Ints, indicator: Floats, contrasts: list[Contrast]) -> list[float | None]:
    """Each contrast by a column of labels, taken as they are."""
    hits, sizes = (
        totals(population.cell, len(population.cells), values).tolist()
        for values in (np.nan_to_num(indicator)[given], given >= 0)
    )

    def rate(cells: tuple[int, ...]) -> float | None:
        size = sum(sizes[cell] for cell in cells)
        return sum(hits[cell] for cell in cells) / size if size else None

    pairs = ((rate(plus), rate(minus) if minus else 0.0) for plus, minus in contrasts)
    return [None if plus is None or minus is None else plus - minus for plus, minus in pairs]
