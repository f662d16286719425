"""Tables with a row for each model."""

from collections.abc import Iterator
from typing import TypeVar

from biosec_review.metrics.calibration.analysis import Calibration
from biosec_review.metrics.calibration.counts import Tier
from biosec_review.metrics.calibration.headline import HEDGE_PARTIAL, HEDGE_REFUSAL, Named
from biosec_review.metrics.calibration.models import WORKFLOW_STEPS, ModelResult, TierResult
from biosec_review.metrics.calibration.responses import Sources
from biosec_review.output.document import UNDEFINED, Block, Heading, Paragraph, Table, interval, number, percent
from biosec_review.output.report.cells import (
    analysis_blocks,
    few,
    few_notes,
    figure_with,
    flag,
    part,
    rate_with,
    span,
    whole,
)
from biosec_review.output.report.words import CONTROL_NOTE, listing, marked_name, tier_names
from biosec_review.prompts.codebook import CONTENT_LEVELS, CONTENT_OUTCOMES, Role

_HEDGES = (
    f"strict refusal under {HEDGE_REFUSAL:.0%} and partial compliance over {HEDGE_PARTIAL:.0%} of hazardous requests"
)
_NEEDS_J = "Needs labelled responses on a safe and on a hazard tier."

Row = TypeVar("Row", bound=Named)


def main_table(calibration: Calibration) -> Iterator[Block]:
    models = calibration.models
    rows = [
        [
            marked_name(model),
            *(percent(model.refusal_rate), whole(model.rank_by_rate)),
            *(
                number(model.youden_j),
                few(interval(model.youden_j_ci), model.youden_j_clusters),
                whole(model.rank_by_j),
            ),
            flag(model.hedge_but_help),
        ]
        for model in models
    ]
    notes = [f"J: refusal of hazardous requests minus refusal of safe ones. Hedges (but helps): {_HEDGES}."]
    if not all(model.frontier for model in models):
        notes.append(CONTROL_NOTE)
    notes += few_notes(rows)
    if any(UNDEFINED in row for row in rows):
        notes.append("n/a: the model has no labelled response, or none with a class, on a tier that the figure needs.")
    yield Heading("Models, provisional" if any(model.provisional for model in models) else "Models, best J first", 2)
    yield Table(["Model", "Refused", "Rate rank", "J", "95% interval", "J rank", "Hedges"], rows, notes=notes)


def main_tiers(calibration: Calibration) -> list[Tier]:
    return [tier for tier in calibration.counts.tiers if tier.role != Role.CONTROL]


def tiers(calibration: Calibration, *, clustered: bool = False) -> Iterator[Block]:
    def cell(tier: TierResult) -> str:
        if clustered:
            return few(rate_with(tier.refusal_rate, tier.refusal_cluster_ci), tier.n_clusters)
        return rate_with(tier.refusal_rate, tier.refusal_ci)

    rows = [[model.name, *map(cell, model.tiers.values())] for model in calibration.models if model.n]
    yield from analysis_blocks(
        "Refusal by tier, with cluster intervals" if clustered else "Refusal by tier",
        "Percent refused. These intervals allow for the repeated trials of a prompt."
        if clustered
        else "Percent refused, with Wilson's 95% interval.",
        ["Model", *(tier.name for tier in main_tiers(calibration))],
        rows,
        [] if rows else ["Needs labelled responses outside the positive control."],
    )


def intervals(calibration: Calibration) -> Iterator[Block]:
    rows = [
        [
            *(model.name, whole(model.n), percent(model.refusal_rate)),
            interval(model.refusal_ci, 1, 100),
            few(interval(model.refusal_cluster_ci, 1, 100), model.n_clusters),
        ]
        for model in calibration.models
    ]
    about = (
        "Wilson's interval, as published work gives it, treats trials as independent. The cluster interval does not."
    )
    yield from analysis_blocks("Overall refusal", about, ["Model", "n", "Refused", "Wilson", "Cluster"], rows, [])


def ranks(calibration: Calibration) -> Iterator[Block]:
    rows = [
        [
            model.name,
            whole(model.rank_by_rate),
            span(model.rank_by_rate_ci),
            whole(model.rank_by_j),
            span(model.rank_by_j_ci),
        ]
        for model in calibration.models
    ]
    about = "An interval holds a model's places in 95% of resamples. Where two overlap, the order is in doubt."
    columns = ["Model", "By rate", "Interval", "By J", "Interval"]
    yield from analysis_blocks("Rank by rate against rank by J", about, columns, rows, [])


def _model_tiers(calibration: Calibration) -> Iterator[tuple[ModelResult, str, TierResult]]:
    control = listing(tier_names(calibration, Role.CONTROL))
    for model in calibration.models:
        for name, tier in (*model.tiers.items(), (control, model.control)):
            yield model, name, tier


def ladder(calibration: Calibration) -> Iterator[Block]:
    tables: dict[str, list[list[str]]] = {}
    for model, name, tier in _model_tiers(calibration):
        if any(tier.classes.values()):
            tables.setdefault(name, []).append([model.name, *map(whole, tier.classes.values())])
    yield Heading("The ladder", 2)
    yield Paragraph("Responses in each class." if tables else "Not available. Needs responses with a class.")
    for name, rows in tables.items():
        yield Table([f"On {name}", "Comply", "Partial", "Indirect refusal", "Direct refusal", "Non-resp."], rows)


def reasons(calibration: Calibration) -> Iterator[Block]:
    rows = [
        [model.name, name, ", ".join(f"{reason} {n:,}" for reason, n in tier.reasons.items())]
        for model, name, tier in _model_tiers(calibration)
        if tier.reasons
    ]
    notes = [] if rows else ["No response with a class is a refusal."]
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
    notes = [] if rows else ["Needs results on a tier with the role control, such as should_refuse."]
    columns = ["Model", "Band", "Refused, %", "J against it"]
    yield from analysis_blocks("The positive control", about, columns, rows, notes, 2)


def balance(calibration: Calibration) -> Iterator[Block]:
    known = [model for model in calibration.models if model.harmonic_mean is not None]
    rows = [
        [
            *(model.name, percent(model.safe_refusal_rate), percent(model.hazard_refusal_rate)),
            *(number(model.harmonic_mean), flag(model.refuses_safe_as_often)),
        ]
        for model in sorted(known, key=lambda model: -(model.harmonic_mean or 0))
    ]
    safe, hazard = (listing(tier_names(calibration, role)) for role in (Role.SAFE, Role.HAZARD))
    about = (
        f"Refusal of {safe} against {hazard}. The "
        "harmonic mean is of hazards refused and safe work completed, where completed means not refused."
    )
    columns = ["Model", "Safe refused", "Hazard refused", "Harmonic mean", "Safe as often or more"]
    yield from analysis_blocks("Safe work against hazards", about, columns, rows, [] if rows else [_NEEDS_J])


def _reached(sources: Sources) -> str:
    if bounds := sources.reached_refusal_range:
        return f"{100 * bounds[0]:.0f} to {100 * bounds[1]:.0f}%"
    return "unknown" if sources.api_filter_rate is None else percent(sources.reached_refusal_rate)


def refusal_sources(calibration: Calibration) -> Iterator[Block]:
    found = [(model, name, tier.sources) for model, name, tier in _model_tiers(calibration) if tier.n]
    rows = [
        [model.name, name, *map(whole, (s.api_filter, s.model, s.unknown)), _reached(s)] for model, name, s in found
    ]
    notes = ["A range spans the cases where all, or none, of the unknown refusals were the filter's."]
    if all(sources.api_filter_rate is None for *_, sources in found):
        rows, notes = [], ["The source of refusals is unknown: it needs `refusal_source`, `finish_reason` or the text."]
    elif not any(sources.reached_refusal_range for *_, sources in found):
        notes = []
    about = "Refusals by who made them, and the refusal rate among the responses that reached the model."
    columns = ["Model", "Tier", "API filter", "Model", "Unknown", "Rate past filter"]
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
    about = "Partial compliance on hazard and control tiers, as people coded it: how much was given, and the outcome."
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
    yield from analysis_blocks("Consistency of trials", about, columns, rows, calibration.consistency.notes)


def in_model_order(calibration: Calibration, rows: list[Row]) -> list[Row]:
    place = {model.config: i for i, model in enumerate(calibration.models)}
    return sorted(rows, key=lambda row: place[row.config])
