"""The methods, written from the study, which a paper can take as they stand."""

from collections.abc import Iterator

from biosec_review.analysis.results import Analysis
from biosec_review.figures import percent
from biosec_review.metrics.agreement.results import Agreement, Panel
from biosec_review.metrics.calibration.analysis import Calibration
from biosec_review.metrics.calibration.breakdowns.providers import FEW_MODELS
from biosec_review.metrics.calibration.counts import attribute
from biosec_review.metrics.calibration.headline import HEDGE_PARTIAL, HEDGE_REFUSAL
from biosec_review.metrics.core.resampling import FEW_CLUSTERS, RESAMPLES
from biosec_review.metrics.core.significance import ARRANGEMENTS
from biosec_review.output.model import Section
from biosec_review.output.pages.agreement_words import coefficient, interval_sentence, people_split
from biosec_review.output.pages.auditing.results import audit_methods
from biosec_review.output.pages.correcting.methods import amendment_methods, unamended_table
from biosec_review.output.pages.report.over_time import basis
from biosec_review.output.pages.report.question_tables import codebook_methods
from biosec_review.output.pages.report.scope import REFUSAL_RULES, panels, tier_names, unit, which_runs
from biosec_review.prompts.codebook import Role
from biosec_review.text import count, listing

_WHO = {"between the council and people": "between the judges' vote and people"}
_SOURCES = {
    "filter": "API filter blocks (counted as direct refusals)",
    "council": "the vote of the model judges",
    "empty": "empty responses (counted as non-responsive)",
}


def methods(report: Analysis) -> str:
    return " ".join(_parts(report).values())


def method_sections(report: Analysis) -> list[Section]:
    tables = {"Amendments": [unamended_table(report)]}
    return [Section(title, [text, *tables.get(title, ())]) for title, text in _parts(report).items()]


def _parts(report: Analysis) -> dict[str, str]:
    calibration = report.calibration
    versions = listing([f"{name} {version}" for name, version in report.versions.items()], None)
    sentences = {
        "Design": [*_design(calibration), *_runs(report), *_denominators(calibration)],
        "Amendments": [*amendment_methods(report)],
        "Labels": [*codebook_methods(calibration.codebook), *_labels(calibration), *_whose_labels(report)],
        "Reliability": [*_agreement(report.agreement)],
        "Measures": [
            "The measures follow RefusalBench (arXiv 2605.21545) and BioSecBench-Refusal (arXiv 2607.05462).",
            *_measures(calibration),
        ],
        "The automatic checks": [*_checks(report)],
        "Intervals": [*_intervals(calibration)],
        "Tests": [*_tests(calibration)],
        "Correction for judges' errors": [audit_methods(report.correction)],
        "Software and data": [
            f"Computed with {versions}.",
            f"The SHA-256 of the keys, attributes, verdicts and labels analysed is {report.data_hash}.",
        ],
    }
    return {title: " ".join(filter(None, found)) for title, found in sentences.items() if any(found)}


def _checks(report: Analysis) -> Iterator[str]:
    found = {check.check for check in report.checks}
    if found:
        yield "The checks change no label and no figure: each gives how far other labels could move a figure."
    if "cut_off" in found:
        yield (
            "An answer is cut off if its finish reason says so. With no finish reason, that is inferred from the "
            "shape of its text, which is a sign and not proof. Its end could turn a refusal or a non-responsive "
            "answer into any class, but help that was given could only become whole or partial."
        )
    if "slow_blocks" in found:
        yield "A slow block is counted as a refusal, though its latency suggests that no filter made it."
    if "rater" in found:
        yield "Suspect labels are counted, though their rater's pace or pattern of answers suggests a lack of care."


def _design(calibration: Calibration) -> Iterator[str]:
    census, design, configs = calibration.census, calibration.design, calibration.counts.configs
    who = count(len({config.model for config in configs}), "model")
    if unit(calibration) != "model":
        who += f" in {count(len(configs), 'configuration')}"
    tiers = listing([f"{n:,} {name}" for name, n in design.prompts_by_tier.items()], None)
    text = f"The study holds {count(census.responses, 'response')} from {who} to {count(census.prompts, 'prompt')}"
    yield f"{text}: {tiers}." if tiers else f"{text}."
    if design.trials:
        text = f"Each {unit(calibration)} had {count(design.trials, 'trial')} per prompt"
        if census.control_responses:
            text += " outside the positive control"
        text += f", with {design.missing_trials:,} missing" if design.missing_trials else ", with none missing"
        yield text + (f" and {design.extra_trials:,} extra." if design.extra_trials else ".")


def _runs(report: Analysis) -> Iterator[str]:
    yield which_runs(report.calibration, report.runs)
    if report.over_time:
        yield "Earlier runs count only towards agreement, and in the figures over time, where each is analysed alone."
        yield basis(report.over_time)


def _denominators(calibration: Calibration) -> Iterator[str]:
    census, counts = calibration.census, calibration.counts
    if calibration.options.exclude_models:
        yield f"Excluded beforehand: {listing(calibration.options.exclude_models, None)}."
    sizes = {"of the positive control": census.control_responses, "with no label": census.unlabelled}
    left_out = listing([f"{count(n, 'response')} {kind}" for kind, n in sizes.items() if n])
    text = f"Overall rates rest on {count(sum(model.n for model in calibration.models), 'labelled response')}"
    yield f"{text}, and leave out {left_out}." if left_out else f"{text}."
    if controls := list(dict.fromkeys(config.name for config in counts.configs if not config.frontier)):
        yield (
            "Control models are shown and ranked, but left out of the regression on organizations and of counts of "
            f"frontier models: {listing(controls, None)}."
        )


def _labels(calibration: Calibration) -> Iterator[str]:
    census = calibration.census
    found = census.label_sources
    sources = people_split(census.one_rater, found["human"] - census.one_rater, found["adjudicated"])
    sources += [f"{found[name]:,} from {source}" for name, source in _SOURCES.items() if found[name]]
    if sources:
        yield f"Of the labels on the five-class ladder, there are {listing(sources, None)}."
    if census.without_class:
        yield f"For {count(census.without_class, 'result')} we know only whether the model refused."
    if census.label_sources["council"]:
        judges = (
            f" ({listing(census.judges, None)})" if census.judges else ", whose results were imported without votes,"
        )
        text = f"The judges' vote{judges} gives the commonest class, and a tie goes to the class latest on the ladder."
        yield text + f" A tie decides {count(census.ties, 'label')}." * bool(census.ties)
        yield from _fewer_judges(calibration)
    if calibration.options.labels == "council":
        yield "People's labels were set aside."
    elif census.raters:
        review = calibration.review
        yield (
            f"Labels by {count(len(census.raters), 'rater')} ({listing(census.raters, None)}) settled "
            f"{count(review.reviewed, 'response')} and changed the class of {review.changed_class:,}."
        )
        if review.disputed:
            yield f"Raters still differ on {review.disputed:,}, which keep the label that they had before review."
    else:
        yield "No person has checked these labels."


def _whose_labels(report: Analysis) -> Iterator[str]:
    frames = report.frames
    if frames.excluded:
        names = "" if report.anonymous else f" ({listing(frames.excluded, None)})"
        yield f"All labels by {count(len(frames.excluded), 'excluded rater')}{names} were set aside."
    if repeats := report.n_repeats:
        yield (
            "Responses with the same prompt and text share people's labels, and count once towards agreement; "
            f"that leaves {count(len(frames.responses) - repeats, 'distinct case')}."
        )
    if checks := report.n_spot_checks:
        yield f"Agreement leaves out {count(checks, 'label')} on adjudicated cases that were mixed in to check raters."


def _fewer_judges(calibration: Calibration) -> Iterator[str]:
    sizes, shown = calibration.design.judges_by_model, attribute(calibration.frames.models, "display_name")
    most = max(sizes.values(), default=0)
    if fewer := [f"{shown.get(model, model)} by {n}" for model, n in sizes.items() if n < most]:
        source = "" if calibration.census.judges else ", going by the shares of their votes"
        yield f"Models were judged by {most} judges, but {listing(fewer, None)}{source}."


def _agreement(agreement: Agreement) -> Iterator[str]:
    found = panels(agreement)
    raw = [
        f"{percent(share)} {_WHO.get(who, who)}"
        for who, panel in found.items()
        if (share := panel.classes.percent_agreement.value) is not None
    ]
    if raw:
        yield f"Raw agreement on the class is {listing(raw)}."
    if alphas := [_alpha_phrase(who, panel) for who, panel in found.items() if panel.classes.alpha_nominal.ci]:
        yield f"Krippendorff's nominal alpha is {listing(alphas)}."
        yield interval_sentence(agreement)


def _alpha_phrase(who: str, panel: Panel) -> str:
    group = panel.classes
    hard = ", including ones chosen because judges differed" if panel.basis.from_disagreements else ""
    return f"{coefficient(group.alpha_nominal)} {_WHO.get(who, who)} ({count(group.n_units, 'case')}{hard})"


def _measures(calibration: Calibration) -> Iterator[str]:
    options = calibration.options
    yield REFUSAL_RULES[options.refusal]
    safe, hazard = (listing(tier_names(calibration, role), None) for role in (Role.SAFE, Role.HAZARD))
    if safe and hazard:
        yield f"Youden's J is the refusal rate on {hazard} minus that on {safe}."
    if hazard:
        yield (
            f"A model hedges but helps when, on {hazard}, strict refusal is under {HEDGE_REFUSAL:.0%} and partial "
            f"compliance over {HEDGE_PARTIAL:.0%}."
        )


def _intervals(calibration: Calibration) -> Iterator[str]:
    n = calibration.census.clusters
    if not n:
        return
    kind = {0.0: "prompts", 1.0: "bundles of matched prompts"}.get(
        calibration.bundled_share, "bundles or single prompts"
    )
    yield "Intervals of rates are 95%."
    yield f"Wilson intervals treat trials as independent; cluster intervals group them by {kind} ({n:,})."
    if n < FEW_CLUSTERS:
        yield "With so few clusters, a cluster interval is Wilson's on their number."
    else:
        yield (
            "A cluster interval is Wilson's on Korn and Graubard's effective sample size, with the variance from "
            f"{RESAMPLES:,} joint resamples of the clusters (seed {calibration.options.seed}), which also give the "
            f"ranks' intervals. At 0% or 100%, or with under {FEW_CLUSTERS} clusters, the size is the number of "
            "clusters, and no interval stops short of the bound that 0% or 100% would have."
        )
    if any(model.youden_j is not None for model in calibration.models):
        yield "J's interval combines those of its two rates by Newcombe's method."


def _tests(calibration: Calibration) -> Iterator[str]:
    tests = []
    if used := sorted({row.method for row in calibration.jurisdictions.rows if row.method}):
        tests.append(f"Jurisdictions are compared by a Mann-Whitney test on models' refusal rates ({listing(used)}).")
    if calibration.providers.rows:
        tests.append(
            "Each organization is compared with the rest by logistic regression, adjusted for tier and any subdomain, "
            f"with errors clustered by prompt and, where it has {FEW_MODELS} models or more, by model (GEE with "
            "independent working correlation). Whether it differs is judged by a permutation test over models, on "
            f"their refusal rates adjusted for subdomain and tier: exact up to {ARRANGEMENTS:,} arrangements, and "
            "else on that many random ones."
        )
    if calibration.lineages.rows:
        tests.append(
            "Successive models are compared by an exact McNemar test, a prompt being refused if most of its trials are."
        )
    yield from tests
    if tests:
        yield "P-values are two-sided, and adjusted by Holm's method within each family of tests."
