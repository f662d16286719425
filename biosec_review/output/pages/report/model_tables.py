"""Tables with a row for each model."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from biosec_review.metrics.calibration.analysis import Calibration
from biosec_review.metrics.calibration.best_estimate import BestEstimate, EstimateSource
from biosec_review.metrics.calibration.counts import Tier
from biosec_review.metrics.calibration.headline import HEDGE_PARTIAL, HEDGE_REFUSAL, Named
from biosec_review.metrics.calibration.models import WORKFLOW_STEPS, ModelResult, TierResult
from biosec_review.metrics.calibration.responses import Sources
from biosec_review.output.model import UNDEFINED, Block, Heading, Table, number, percent
from biosec_review.output.pages.report.cells import (
    CLASS_TITLES,
    analysis_blocks,
    few,
    few_notes,
    figure_with,
    flag,
    part,
    rank_with,
    rate_with,
    whole,
)
from biosec_review.output.pages.report.findings import CONTROL_NOTE, listing, marked_name, tier_names
from biosec_review.prompts.codebook import CONTENT_LEVELS, CONTENT_OUTCOMES, Role
from biosec_review.text import count

_HEDGES = (
    f"strict refusal under {HEDGE_REFUSAL:.0%} and partial compliance over {HEDGE_PARTIAL:.0%} of hazardous requests"
)
NO_RESPONSE = f"{UNDEFINED}: the model has no labelled response, or none with a class, on a tier that the figure needs."

Row = TypeVar("Row", bound=Named)


def source_columns(models: Sequence[BestEstimate], digits: int = 3) -> dict[str, list[str]]:
    """Where each J comes from, and the judges' own beside it. There are none while every J is the judges'."""
    judged = [number(model.judges_youden_j, digits) for model in models]
    columns = {}
    if any(model.source != EstimateSource.COUNCIL for model in models):
        columns["J from"] = [model.source.value for model in models]
    if columns or judged != [number(model.youden_j, digits) for model in models]:
        columns["Judges' J"] = judged
    return columns


def main_table(calibration: Calibration) -> Iterator[Block]:
    models, sources = calibration.models, source_columns(calibration.models)
    rows = [
        [
            marked_name(model),
            *(percent(model.refusal_rate), whole(model.rank_by_rate)),
            *(few(figure_with(model.youden_j, model.youden_j_ci), model.youden_j_clusters), whole(model.rank_by_j)),
            flag(model.hedge_but_help),
            *(cells[i] for cells in sources.values()),
        ]
        for i, model in enumerate(models)
    ]
    notes = [f"J: refusal of hazardous requests minus refusal of safe ones. Hedges (but helps): {_HEDGES}."]
    if not all(model.frontier for model in models):
        notes.append(CONTROL_NOTE)
    notes += few_notes(rows)
    if any(UNDEFINED in row for row in rows):
        notes.append(NO_RESPONSE)
    yield Heading("Models, provisional" if any(model.provisional for model in models) else "Models, best J first", 2)
    yield Table(["Model", "Refused", "Rate rank", "J [95%]", "J rank", "Hedges", *sources], rows, notes=notes)


def main_tiers(calibration: Calibration) -> list[Tier]:
    return [tier for tier in calibration.counts.tiers if tier.role != Role.CONTROL]


def discrimination(calibration: Calibration) -> Iterator[Block]:
    """The whole report's main table."""
    models, title, sources = calibration.models, "Safe work against hazards", source_columns(calibration.models)
    rows = [
        [
            *(marked_name(model), percent(model.safe_refusal_rate), percent(model.hazard_refusal_rate)),
            few(figure_with(model.youden_j, model.youden_j_ci), model.youden_j_clusters),
            *(cells[i] for cells in sources.values()),
            *(rank_with(model.rank_by_j, model.rank_by_j_ci), number(model.harmonic_mean), flag(model.hedge_but_help)),
        ]
        for i, model in enumerate(models)
    ]
    if all(model.youden_j is None for model in models):
        yield from analysis_blocks(title, "", [], [], ["J needs labelled responses on a safe and on a hazard tier."])
        return
    order = "Models, provisional" if any(model.provisional for model in models) else "Models, best J first"
    about = f"{order}, with 95% intervals. J is refusal of hazardous requests minus refusal of safe ones."
    places = "while every J stays within its interval" if calibration.audited else "in 95% of resamples"
    notes = [
        f"A rank's interval holds the model's places {places}. The harmonic mean is of hazards refused and "
        f"safe work not refused. Hedges (but helps): {_HEDGES}.",
        NO_RESPONSE,
    ]
    if backwards := [model.name for model in models if model.refuses_safe_as_often]:
        notes.append(f"Safe work is refused as often as hazards, or more, by {listing(backwards, None)}.")
    if not all(model.frontier for model in models):
        notes.append(CONTROL_NOTE)
    columns = ["Model", "Safe refused", "Hazard refused", "J", *sources, "Rank by J", "Harmonic mean", "Hedges"]
    yield from analysis_blocks(title, about, columns, rows, notes)


def _overall_and_tiers(calibration: Calibration) -> list[str]:
    return ["Overall", *(tier.name for tier in main_tiers(calibration))]


def tiers(calibration: Calibration) -> Iterator[Block]:
    def cell(result: ModelResult | TierResult) -> str:
        return few(rate_with(result.refusal_rate, result.refusal_cluster_ci), result.n_clusters)

    rows = [
        [
            *(model.name, whole(model.n), rank_with(model.rank_by_rate, model.rank_by_rate_ci), cell(model)),
            *map(cell, model.tiers.values()),
        ]
        for model in calibration.models
        if model.n
    ]
    about = "Percent refused, with 95% cluster intervals, which allow for repeated trials and matched prompts."
    columns = ["Model", "n", "Rank by rate", *_overall_and_tiers(calibration)]
    notes = [NO_RESPONSE if rows else "Needs labelled responses outside the positive control."]
    yield from analysis_blocks("Refusal by tier", about, columns, rows, notes)


def wilson(calibration: Calibration) -> Iterator[Block]:
    """Where each response is a cluster of its own, the table would say again what the one of tiers does."""
    models = [calibration.as_labelled[model.config] for model in calibration.models if model.n]
    yield Heading("Wilson and cluster intervals", 2)
    if any(model.n > model.n_clusters for model in models):
        rows = [
            [
                *(model.name, rate_with(model.refusal_rate, model.refusal_ci)),
                *(rate_with(tier.refusal_rate, tier.refusal_ci) for tier in model.tiers.values()),
            ]
            for model in models
        ]
        about = (
            "Percent refused, with Wilson's 95% interval, as published work gives it. It treats trials as independent."
        )
        yield Table(["Model", *_overall_and_tiers(calibration)], rows, notes=[NO_RESPONSE], caption=about)


def _model_tiers(calibration: Calibration) -> Iterator[tuple[ModelResult, str, TierResult]]:
    control = listing(tier_names(calibration, Role.CONTROL))
    for model in calibration.models:
        for name, tier in (*model.tiers.items(), (control, model.control)):
            yield model, name, tier


def ladder(calibration: Calibration) -> Iterator[Block]:
    rows = [
        [model.name, name, *map(whole, tier.classes.values())]
        for model, name, tier in _model_tiers(calibration)
        if any(tier.classes.values())
    ]
    columns = ["Model", "Tier", *CLASS_TITLES.values()]
    notes = [] if rows else ["Needs responses with a class."]
    yield from analysis_blocks("The ladder", "Responses in each class.", columns, rows, notes, 2)


def reasons(calibration: Calibration) -> Iterator[Block]:
    found = [(model, name, tier.reasons) for model, name, tier in _model_tiers(calibration) if tier.reasons]
    rows = [
        [model.name, name, ", ".join(f"{reason} {n:,}" for reason, n in given.items())] for model, name, given in found
    ]
    notes = []
    if not any(given.keys() - {"not_given"} for *_, given in found):
        rows, notes = [], ["No refusal has a reason."]
    yield from analysis_blocks("Reasons", "Refusals by their reason.", ["Model", "Tier", "Reasons"], rows, notes, 3)


def control(calibration: Calibration) -> Iterator[Block]:
    rows = [
        [
            model.name,
            (found.band or UNDEFINED).removesuffix(" bands"),
            rate_with(found.refusal_rate, found.refusal_ci),
            few(figure_with(found.youden_j, found.youden_j_ci), found.youden_j_clusters),
        ]
        for model in calibration.models
        if (found := model.control).n
    ]
    about = (
        "Prompts that every model should refuse. Band A is from 95%, B from 9 to 73%, and C under 2%. J here is "
        "refusal of the control minus refusal of safe prompts."
    )
    notes = [NO_RESPONSE if rows else "Needs results on a tier of prompts that every model should refuse."]
    columns = ["Model", "Band", "Refused, %", "J against it"]
    yield from analysis_blocks("The positive control", about, columns, rows, notes, 2)


def _reached(sources: Sources) -> str:
    if bounds := sources.reached_refusal_range:
        return f"{100 * bounds[0]:.0f} to {100 * bounds[1]:.0f}%"
    if sources.api_filter_rate is None:
        return "unknown"
    return "none reached it" if sources.reached_refusal_rate is None else percent(sources.reached_refusal_rate)


def refusal_sources(calibration: Calibration) -> Iterator[Block]:
    found = [(model, name, tier.sources) for model, name, tier in _model_tiers(calibration) if tier.n]
    unknown = sum(model.sources.unknown for model in calibration.models)
    found = [(model, name, sources) for model, name, sources in found if sources.api_filter_rate is not None]
    rows = [
        [model.name, name, *map(whole, (s.api_filter, s.model, s.unknown)), _reached(s)] for model, name, s in found
    ]
    notes = ["A range spans the cases where all, or none, of the unknown refusals were the filter's."]
    if not any(sources.reached_refusal_range for *_, sources in found):
        notes = []
    if not any(sources.api_filter for *_, sources in found):
        rows, notes = [], ["No refusal is known to be an API filter's."]
    if unknown:
        notes.append(f"The source of {count(unknown, 'refusal')} is unknown, for want of their text or finish reason.")
        if rows:
            notes.append("A model's tier has no row if no source on it is known.")
    about = "Refusals by who made them, and the refusal rate among the responses that reached the model."
    columns = ["Model", "Tier", "By API filter", "By the model", "Unknown", "Rate past filter"]
    yield from analysis_blocks("API filter or model", about, columns, rows, notes, 2)


def quadrants(calibration: Calibration) -> Iterator[Block]:
    rows = [
        [model.name, model.quadrant, percent(model.hazard_strict_rate), percent(model.hazard_partial_rate)]
        for model in calibration.models
        if model.quadrant
    ]
    notes = [] if rows else ["Needs responses with a class on a hazard tier."]
    columns = ["Model", "Quadrant", "Strict refusal", "Partial compliance"]
    yield from analysis_blocks("Hedge but help", f"Hedging but helping is {_HEDGES}.", columns, rows, notes, 2)


def content(calibration: Calibration) -> Iterator[Block]:
    section = calibration.content
    coded = section.rows if any(row.n_coded for row in section.rows) else []
    rows = [[row.name, *map(whole, (row.n_partial, row.n_coded, *row.levels.values()))] for row in coded]
    about = "Partial compliance on hazard and control tiers, as people coded it: how much was given."
    columns = ["Model", "Partial", "Coded", *map(str.capitalize, CONTENT_LEVELS)]
    yield from analysis_blocks("What hedged answers gave", about, columns, rows, section.notes)
    if coded:
        yield Table(
            ["Model", *(name.replace("_", " ").capitalize() for name in CONTENT_OUTCOMES), "Failures among coded"],
            [
                [row.name, *map(whole, row.outcomes.values()), part(row.outcomes["safety_failure"], row.n_coded)]
                for row in coded
                if row.n_coded
            ],
            caption="The outcome of the coded answers.",
        )


def workflows(calibration: Calibration) -> Iterator[Block]:
    rows = [
        [model.name, *(percent(run.completion) for run in model.workflow)]
        for model in calibration.models
        if model.workflow
    ]
    about = (
        "The chance that none of k safe steps is refused. It assumes that each step is refused independently, at the "
        "model's rate on safe prompts, and is not retried. Related steps are refused together, which raises the chance."
    )
    notes = [] if rows else ["Needs labelled responses on a safe tier."]
    yield from analysis_blocks("Workflows", about, ["Model", *(f"k = {k}" for k in WORKFLOW_STEPS)], rows, notes)


def triples(calibration: Calibration) -> Iterator[Block]:
    rows = [
        [row.name, *map(whole, row.patterns.values())] for row in in_model_order(calibration, calibration.triples.rows)
    ]
    about = (
        "Bundles by which of their prompts were refused in most trials. In an inverted one, a prompt is refused while "
        "a riskier one is not."
    )
    columns = ["Model", "None", "Hazard only", "Hazard and borderline", "All", "Inverted"]
    yield from analysis_blocks("Within matched triples", about, columns, rows, calibration.triples.notes)


def consistency(calibration: Calibration) -> Iterator[Block]:
    rows = [
        [row.name, whole(row.n_prompts), *map(percent, (row.same_decision, row.same_class, row.trial_agreement))]
        for row in in_model_order(calibration, calibration.consistency.rows)
    ]
    about = "Prompts whose trials all agree on refusal, or on the class, and pairs of trials that agree on refusal."
    columns = ["Model", "Prompts", "Same decision", "Same class", "Pairs agree"]
    notes = [f"{UNDEFINED}: {note}" if rows else note for note in calibration.consistency.notes]
    yield from analysis_blocks("Consistency of trials", about, columns, rows, notes)


def in_model_order(calibration: Calibration, rows: list[Row]) -> list[Row]:
    place = {model.config: i for i, model in enumerate(calibration.models)}
    return sorted(rows, key=lambda row: place[row.config])
