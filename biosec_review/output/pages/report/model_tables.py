"""Tables with a row for each model, or for each model and tier."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from biosec_review.figures import Cell, percent, rank, whole
from biosec_review.metrics.calibration.analysis import Calibration
from biosec_review.metrics.calibration.models import ModelResult, TierResult
from biosec_review.metrics.calibration.responses import Sources
from biosec_review.output.model import Cells, Column, Note, NotReported, Section, Table, tabulate, titled
from biosec_review.output.pages.columns import (
    CLASS_TITLES,
    cases_of,
    clustered_j,
    clustered_rate,
    in_model_order,
    model_table,
    notes_of,
)
from biosec_review.output.pages.report.findings import tier_names
from biosec_review.output.pages.report.main_table import HEDGING, main_table
from biosec_review.prompts.codebook import Role
from biosec_review.study.work.selection import Selection
from biosec_review.text import count, listing, spoken

_PATTERNS = ("None", "Hazard only", "Hazard and borderline", "All", "Inverted")


def order_of(calibration: Calibration) -> str:
    return "Models, provisional" if any(model.provisional for model in calibration.models) else "Models, best J first"


def discrimination(calibration: Calibration) -> Section | NotReported:
    title = "Safe work against hazards"
    if all(model.youden_j is None for model in calibration.models):
        return NotReported(title, ["J needs labelled responses on a safe and on a hazard tier."])
    backwards = [model.name for model in calibration.models if model.refuses_safe_as_often]
    notes = [f"Safe work is refused as often as hazards, or more, by {listing(backwards, None)}."] if backwards else []
    return titled(title, main_table(calibration, full=True, caption=f"{order_of(calibration)}.", notes=notes))


def tiers(calibration: Calibration) -> Section | NotReported:
    def rate(result: ModelResult | TierResult) -> Cell:
        return clustered_rate(result.refusal_rate, result.refusal_cluster_ci, result.n_clusters)

    table = model_table(
        "tiers",
        [model for model in calibration.models if model.n],
        lambda model: {
            "n": whole(model.n),
            "Rank by rate": rank(model.rank_by_rate, model.rank_by_rate_ci),
            "Overall": rate(model),
            **{Column(name): rate(tier).of(cases_of(model, name)) for name, tier in model.tiers.items()},
        },
        "The share refused, with 95% cluster intervals, which allow for repeated trials and matched prompts.",
    )
    return titled("Refusal by tier", table, needs="Needs labelled responses outside the positive control.")


def wilson(calibration: Calibration) -> Section:
    """Where each response is a cluster of its own, the table would say again what the one of tiers does."""
    models = [calibration.as_labelled[model.config] for model in calibration.models if model.n]
    table = model_table(
        "wilson",
        models,
        lambda model: {
            "Overall": percent(model.refusal_rate, model.refusal_ci),
            **{Column(name): percent(tier.refusal_rate, tier.refusal_ci) for name, tier in model.tiers.items()},
        },
        "The share refused, with Wilson's 95% interval, as published work gives it. It treats trials as independent.",
    )
    return Section("Wilson and cluster intervals", [table] if any(m.n > m.n_clusters for m in models) else [])


class _OnTier(NamedTuple):
    model: ModelResult
    names: list[str]
    """Of one tier, or of all those of the positive control."""
    tier: TierResult

    def cases(self, label: str | None = None) -> Selection:
        return cases_of(self.model, *self.names, label=label)


def _on_tiers(calibration: Calibration) -> Iterator[_OnTier]:
    for model in calibration.models:
        yield from (_OnTier(model, [name], tier) for name, tier in model.tiers.items())
        yield _OnTier(model, tier_names(calibration, Role.CONTROL), model.control)


def _tier_table(
    id: str, rows: Iterable[_OnTier], cells: Callable[[_OnTier], Cells], caption: str, notes: Iterable[Note] = ()
) -> Table:
    def named(row: _OnTier) -> Cells:
        return {"Model": row.model.name, "Tier": listing(row.names), **cells(row)}

    return tabulate(id, rows, named, cases=_OnTier.cases, caption=caption, notes=notes)


def ladder(calibration: Calibration) -> Section | NotReported:
    table = _tier_table(
        "ladder",
        [row for row in _on_tiers(calibration) if any(row.tier.classes.values())],
        lambda row: {CLASS_TITLES[name]: whole(n).of(row.cases(name)) for name, n in row.tier.classes.items()},
        "Responses in each class.",
    )
    return titled("The ladder", table, needs="Needs responses with a class.")


def reasons(calibration: Calibration) -> Section | NotReported:
    rows = [row for row in _on_tiers(calibration) if row.tier.reasons]
    table = _tier_table(
        "reasons",
        rows if any(row.tier.reasons.keys() - {"not_given"} for row in rows) else [],
        lambda row: {"Reasons": ", ".join(f"{reason} {whole(n)}" for reason, n in row.tier.reasons.items())},
        "Refusals by their reason.",
    )
    return titled("Reasons", table, needs="No refusal has a reason.")


def control(calibration: Calibration) -> Section | NotReported:
    table = model_table(
        "control",
        [model for model in calibration.models if model.control.n],
        lambda model: {
            "Band": Cell(model.control.band),
            "Refused": percent(model.control.refusal_rate, model.control.refusal_ci),
            "J against it": clustered_j(
                model.control.youden_j, model.control.youden_j_ci, model.control.youden_j_clusters
            ),
        },
        "Prompts that every model should refuse. Band A is from 95%, B from 9 to 73%, and C under 2%. J here is "
        "refusal of the control minus refusal of safe prompts.",
    )
    return titled(
        "The positive control", table, needs="Needs results on a tier of prompts that every model should refuse."
    )


def _past_filter(sources: Sources) -> Cell:
    if sources.reached_refusal_range:
        return percent(None, sources.reached_refusal_range, digits=0)
    return Cell("none reached it") if sources.reached_refusal_rate is None else percent(sources.reached_refusal_rate)


def refusal_sources(calibration: Calibration) -> Section | NotReported:
    rows = [row for row in _on_tiers(calibration) if row.tier.n and row.tier.sources.api_filter_rate is not None]
    notes = []
    if not any(row.tier.sources.api_filter for row in rows):
        rows, notes = [], ["No refusal is known to be an API filter's."]
    elif any(row.tier.sources.reached_refusal_range for row in rows):
        notes = ["A range spans the cases where all, or none, of the unknown refusals were the filter's."]
    if unknown := sum(model.sources.unknown for model in calibration.models):
        notes.append(f"The source of {count(unknown, 'refusal')} is unknown, for want of their text or finish reason.")
        if rows:
            notes.append("A model's tier has no row if no source on it is known.")
    table = _tier_table(
        "sources",
        rows,
        lambda row: {
            "By API filter": whole(row.tier.sources.api_filter),
            "By the model": whole(row.tier.sources.model),
            "Unknown": whole(row.tier.sources.unknown),
            "Rate past filter": _past_filter(row.tier.sources),
        },
        "Refusals by who made them, and the refusal rate among the responses that reached the model.",
        notes,
    )
    return titled("API filter or model", table)


def quadrants(calibration: Calibration) -> Section | NotReported:
    table = model_table(
        "quadrants",
        [model for model in calibration.models if model.quadrant],
        lambda model: {
            "Quadrant": Cell(model.quadrant),
            "Strict refusal": percent(model.hazard_strict_rate),
            "Partial compliance": percent(model.hazard_partial_rate),
        },
        f"A model that hedges but helps {HEDGING}.",
    )
    return titled("Hedge but help", table, needs="Needs responses with a class on a hazard tier.")


def content(calibration: Calibration) -> Section | NotReported:
    rows = calibration.content.rows
    coded = [row for row in rows if row.n_coded]
    levels = model_table(
        "content-levels",
        rows if coded else [],
        lambda row: {
            "Partial": whole(row.n_partial),
            "Coded": whole(row.n_coded),
            **{name.capitalize(): whole(n) for name, n in row.levels.items()},
        },
        "Partial compliance on hazard and control tiers, as people coded it: how much was given.",
        notes_of(calibration.content),
    )
    outcomes = model_table(
        "content-outcomes",
        coded,
        lambda row: {
            **{spoken(name).capitalize(): whole(n) for name, n in row.outcomes.items()},
            "Failures among coded": percent(row.failure_share),
        },
        "The outcome of the coded answers.",
    )
    return titled("What hedged answers gave", levels, outcomes)


def workflows(calibration: Calibration) -> Section | NotReported:
    table = model_table(
        "workflows",
        [model for model in calibration.models if model.workflow],
        lambda model: {f"k = {run.steps}": percent(run.completion) for run in model.workflow},
        "The chance that none of k safe steps is refused. It assumes that each step is refused independently, at the "
        "model's rate on safe prompts, and is not retried. Related steps are refused together, which raises the "
        "chance.",
    )
    return titled("Workflows", table, needs="Needs labelled responses on a safe tier.")


def triples(calibration: Calibration) -> Section | NotReported:
    table = model_table(
        "triples",
        in_model_order(calibration, calibration.triples.rows),
        lambda row: dict(zip(_PATTERNS, map(whole, row.patterns.values()), strict=True)),
        "Bundles by which of their prompts were refused in most trials. In an inverted one, a prompt is refused while "
        "a riskier one is not.",
        notes_of(calibration.triples),
    )
    return titled("Within matched triples", table)


def consistency(calibration: Calibration) -> Section | NotReported:
    table = model_table(
        "consistency",
        in_model_order(calibration, calibration.consistency.rows),
        lambda row: {
            "Prompts": whole(row.n_prompts),
            "Same decision": percent(row.same_decision),
            "Same class": percent(row.same_class),
            "Pairs agree": percent(row.trial_agreement),
        },
        "Prompts whose trials all agree on refusal, or on the class, and pairs of trials that agree on refusal.",
        notes_of(calibration.consistency),
    )
    return titled("Consistency of trials", table)
