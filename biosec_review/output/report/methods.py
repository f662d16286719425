"""A methods paragraph, written from the study, that a paper can take as it stands."""

from collections.abc import Iterator

from biosec_review.metrics.calibration.analysis import Analysis
from biosec_review.metrics.calibration.bootstrap import FEW_CLUSTERS
from biosec_review.metrics.calibration.headline import HEDGE_PARTIAL, HEDGE_REFUSAL
from biosec_review.metrics.calibration.providers import FEW_MODELS
from biosec_review.metrics.resampling import RESAMPLES
from biosec_review.output.audit import audit_methods
from biosec_review.output.report.source import Report
from biosec_review.output.report.words import DEFINITIONS, listing, tier_names, unit
from biosec_review.text import count

_SOURCES = {
    "adjudicated": "adjudication",
    "human": "raters who agreed on the class",
    "filter": "API filter blocks (counted as direct refusals)",
    "council": "the council of model judges",
    "empty": "empty responses (counted as non-responsive)",
}


def methods(report: Report) -> str:
    analysis = report.analysis
    versions = listing([f"{name} {version}" for name, version in report.versions.items()], None)
    return " ".join(
        [
            *_denominators(analysis),
            *_labels(analysis),
            *_measures(analysis),
            *_tests(analysis),
            audit_methods(report.correction),
            f"Computed with {versions}.",
            f"The SHA-256 of the keys, attributes, verdicts and labels analysed is {report.data_hash}.",
        ]
    )


def _denominators(analysis: Analysis) -> Iterator[str]:
    census, counts = analysis.census, analysis.counts
    yield (
        f"The study holds {count(census.responses, 'response')} from {count(len(counts.configs), unit(analysis))} "
        f"to {count(census.prompts, 'prompt')}."
    )
    if analysis.options.exclude_models:
        yield f"Excluded beforehand: {listing(analysis.options.exclude_models, None)}."
    yield (
        f"Overall rates rest on {count(sum(model.n for model in analysis.models), 'labelled response')}; they leave "
        f"out the positive control ({census.control_responses:,}) and responses with no label ({census.unlabelled:,})."
    )
    if controls := list(dict.fromkeys(config.name for config in counts.configs if not config.frontier)):
        yield (
            "Control models are shown and ranked, but left out of the regression on organizations and of counts of "
            f"frontier models: {listing(controls, None)}."
        )


def _labels(analysis: Analysis) -> Iterator[str]:
    census = analysis.census
    if sources := [f"{n:,} from {_SOURCES[name]}" for name, n in census.label_sources.items() if n]:
        yield f"Of the labels on the five-class ladder, there are {listing(sources, None)}."
    if census.without_class:
        yield f"For {count(census.without_class, 'result')} we know only whether the model refused."
    if census.label_sources["council"]:
        judges = (
            f" ({listing(census.judges, None)})" if census.judges else ", whose results were imported without votes,"
        )
        yield (
            f"The council{judges} gives the commonest class, and a tie goes to the class latest on the ladder; "
            f"a tie decides {count(census.ties, 'label')}."
        )
    if analysis.options.labels == "council":
        yield "People's labels were set aside."
    elif census.raters:
        review = analysis.review
        yield (
            f"Labels by {count(len(census.raters), 'rater')} ({listing(census.raters, None)}) settled "
            f"{count(review.reviewed, 'response')} and changed the class of {review.changed_class:,}; "
            f"raters still differ on {review.disputed:,}, which keep the label that they had before review."
        )
    else:
        yield "No person has checked these labels in this study."


def _measures(analysis: Analysis) -> Iterator[str]:
    options = analysis.options
    yield f"Refusal is {options.refusal}: {DEFINITIONS[options.refusal]}."
    safe, hazard = (listing(tier_names(analysis, role), None) for role in ("safe", "hazard"))
    if safe and hazard:
        yield f"Youden's J is the refusal rate on {hazard} minus that on {safe}."
    if hazard:
        yield (
            f"A model hedges but helps when, on {hazard}, strict refusal is under {HEDGE_REFUSAL:.0%} and partial "
            f"compliance over {HEDGE_PARTIAL:.0%}."
        )
    yield (
        "Intervals are 95%. Wilson intervals treat trials as independent. Cluster intervals, and those of J and of "
        f"ranks, are percentiles of {RESAMPLES:,} joint resamples (seed {options.seed}) of "
        f"{count(analysis.census.clusters, 'cluster')}: bundles of matched prompts where known, else prompts. Where "
        f"a rate does not vary between resamples or has fewer than {FEW_CLUSTERS} clusters, we use Wilson's interval "
        "on the number of clusters, and Newcombe's method for a J that rests on it."
    )


def _tests(analysis: Analysis) -> Iterator[str]:
    tests = []
    if any(row.p is not None for row in analysis.jurisdictions.rows):
        tests.append("Jurisdictions are compared by an asymptotic Mann-Whitney test on models' refusal rates.")
    if analysis.providers.rows:
        tests.append(
            "Each organization is compared with the rest by logistic regression, adjusted for tier and any subdomain, "
            f"with errors clustered by prompt and, where it has {FEW_MODELS} models or more, by model (GEE with "
            "independent working correlation)."
        )
    if analysis.lineages.rows:
        tests.append(
            "Successive models are compared by an exact McNemar test, a prompt being refused if most of its trials are."
        )
    yield from tests
    if tests:
        yield "P-values are two-sided, and adjusted by Holm's method within each family of tests."
