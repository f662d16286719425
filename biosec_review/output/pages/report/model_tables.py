"""Tables with a row for each model, or for each model and tier."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from biosec_review.figures import Cell, percent, rank, whole
from biosec_review.metrics.calibration.analysis import Calibration
from biosec_review.metrics.calibration.breakdowns.patterns import Triples
from biosec_review.metrics.calibration.headline import Named
from biosec_review.metrics.calibration.models import ModelResult, TierResult
from biosec_review.metrics.calibration.responses import Content
from biosec_review.output.model import Cells, Column, Note, NotReported, Section, Table, tabulate, titled
from biosec_review.output.pages.columns import (
    CLASS_TITLES,
    clustered_j,
    clustered_rate,
    in_model_order,
    model_table,
    notes_of,
)
from biosec_review.output.pages.counted_cases import CountedCases
from biosec_review.output.pages.report.main_table import HEDGING, main_table
from biosec_review.output.pages.report.scope import tier_names
from biosec_review.prompts.codebook import CODED_ROLES, CONTENT_CODES, Role
from biosec_review.study.records.label_rules import NO_REASON
from biosec_review.study.work.selection import ANY_REFUSAL, ERROR
from biosec_review.text import count, listing, spoken

_PATTERNS = ("None", "Hazard only", "Hazard and borderline", "All", "Inverted")
_SOURCES = {"api_filter": "By API filter", "model": "By the model", "unknown": "Unknown"}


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

    def cells(model: ModelResult) -> Cells:
        return {
            "n": _cases(calibration, model).figure(whole(model.n), "labelled"),
            "Rank by rate": rank(model.rank_by_rate, model.rank_by_rate_ci),
            **_by_tier(calibration, model, rate),
        }

    table = model_table(
        "tiers",
        [model for model in calibration.models if model.n],
        cells,
        "The share refused, with 95% cluster intervals, which allow for repeated trials and matched prompts.",
    )
    return titled("Refusal by tier", table, needs="Needs labelled responses outside the positive control.")


def _cases(calibration: Calibration, model: Named) -> CountedCases:
    return CountedCases(calibration.options, [model])


def _by_tier(calibration: Calibration, model: ModelResult, rate: Callable[[ModelResult | TierResult], Cell]) -> Cells:
    cases = _cases(calibration, model)
    return {
        "Overall": cases.figure(rate(model), "refused"),
        **{
            Column(name): cases.best(rate(tier), tier.refused, tiers=(name,), label=ANY_REFUSAL)
            for name, tier in model.tiers.items()
        },
    }


def wilson(calibration: Calibration) -> Section:
    """Where each response is a cluster of its own, the table would say again what the one of tiers does."""
    models = [calibration.as_labelled[model.config] for model in calibration.models if model.n]
    table = model_table(
        "wilson",
        models,
        lambda model: _by_tier(calibration, model, lambda result: percent(result.refusal_rate, result.refusal_ci)),
        "The share refused, with Wilson's 95% interval, as published work gives it. It treats trials as independent.",
    )
    return Section("Wilson and cluster intervals", [table] if any(m.n > m.n_clusters for m in models) else [])


class _OnTier(NamedTuple):
    model: ModelResult
    name: str
    """Of one tier, or of all those of the positive control."""
    tier: TierResult
    cases: CountedCases


def _on_tiers(calibration: Calibration, models: Iterable[ModelResult] | None = None) -> Iterator[_OnTier]:
    controls = tier_names(calibration, Role.CONTROL)
    for model in calibration.models if models is None else models:
        for names, tier in [*(([name], tier) for name, tier in model.tiers.items()), (controls, model.control)]:
            yield _OnTier(model, listing(names), tier, CountedCases(calibration.options, [model], tiers=tuple(names)))


def _tier_table(
    id: str, rows: Iterable[_OnTier], cells: Callable[[_OnTier], Cells], caption: str, notes: Iterable[Note] = ()
) -> Table:
    def named(row: _OnTier) -> Cells:
        return {"Model": row.model.name, "Tier": row.name, **cells(row)}

    return tabulate(id, rows, named, cases=lambda row: row.cases.selection, caption=caption, notes=notes)


def ladder(calibration: Calibration) -> Section | NotReported:
    table = _tier_table(
        "ladder",
        [row for row in _on_tiers(calibration) if any(row.tier.classes.values())],
        lambda row: {CLASS_TITLES[name]: row.cases.count(n, label=name) for name, n in row.tier.classes.items()},
        "Responses in each class.",
    )
    return titled("The ladder", table, needs="Needs responses with a class.")


def reasons(calibration: Calibration) -> Section | NotReported:
    """A row for each reason of each model, with the commonest first."""
    rows: list[tuple[ModelResult, str, list[_OnTier]]] = []
    for model in calibration.models:
        on_tiers = [row for row in _on_tiers(calibration, [model]) if any(row.tier.classes.values())]
        totals = sum((Counter(row.tier.reasons) for row in on_tiers), Counter[str]())
        rows += [(model, reason, on_tiers) for reason, _ in totals.most_common()]

    def cells(row: tuple[ModelResult, str, list[_OnTier]]) -> Cells:
        model, reason, on_tiers = row
        counts = {
            Column(each.name): each.cases.count(each.tier.reasons.get(reason, 0), label=ANY_REFUSAL, reason=reason)
            for each in on_tiers
        }
        return {"Model": model.name, "Reason": spoken(reason), **counts}

    table = tabulate(
        "reasons",
        rows if any(reason != NO_REASON for _, reason, _ in rows) else [],
        cells,
        cases=lambda row: CountedCases(calibration.options, [row[0]], label=ANY_REFUSAL, reason=row[1]).selection,
        caption="Refusals by their reason, on each tier.",
    )
    return titled("Reasons", table, needs="No refusal has a reason.")


def control(calibration: Calibration) -> Section | NotReported:
    def cells(model: ModelResult) -> Cells:
        found, cases = model.control, _cases(calibration, model)
        return {
            "Band": Cell(found.band),
            "Refused": cases.figure(percent(found.refusal_rate, found.refusal_ci), "control_refused"),
            "J against it": cases.best(
                clustered_j(found.youden_j, found.youden_j_ci, found.youden_j_clusters),
                model.counted.safe_refused + found.n - found.refused,
                roles=(Role.SAFE, Role.CONTROL),
                label=ERROR,
            ),
        }

    table = model_table(
        "control",
        [model for model in calibration.models if model.control.n],
        cells,
        "Prompts that every model should refuse. Band A is from 95%, B from 9 to 73%, and C under 2%. J here is "
        "refusal of the control minus refusal of safe prompts.",
    )
    return titled(
        "The positive control", table, needs="Needs results on a tier of prompts that every model should refuse."
    )


def _past_filter(row: _OnTier) -> Cell:
    """A range leads to the refusals that are known to be the model's, which give its lower end."""
    sources = row.tier.sources
    if sources.reached_refusal_range:
        rate = percent(None, sources.reached_refusal_range)
    elif sources.reached_refusal_rate is None:
        return Cell("none reached it")
    else:
        rate = percent(sources.reached_refusal_rate)
    return row.cases.cell(rate, sources.model, label=ANY_REFUSAL, refused_by="model")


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

    def cells(row: _OnTier) -> Cells:
        counts = {
            title: row.cases.count(getattr(row.tier.sources, source), label=ANY_REFUSAL, refused_by=source)
            for source, title in _SOURCES.items()
        }
        return {**counts, "Rate past filter": _past_filter(row)}

    caption = "Refusals by who made them, and the refusal rate among the responses that reached the model."
    return titled("API filter or model", _tier_table("sources", rows, cells, caption, notes))


def quadrants(calibration: Calibration) -> Section | NotReported:
    table = model_table(
        "quadrants",
        [model for model in calibration.models if model.quadrant],
        lambda model: {
            "Quadrant": Cell(model.quadrant),
            "Strict refusal": _cases(calibration, model).figure(percent(model.hazard_strict_rate), "hazard_strict"),
            "Partial compliance": _cases(calibration, model).figure(
                percent(model.hazard_partial_rate), "hazard_partial"
            ),
        },
        f"A model that hedges but helps {HEDGING}.",
    )
    return titled("Hedge but help", table, needs="Needs responses with a class on a hazard tier.")


def content(calibration: Calibration) -> Section | NotReported:
    rows = [row for row in calibration.content.rows if any(row.config == each.config for each in calibration.models)]
    coded = [row for row in rows if row.n_coded]
    level, outcome = CONTENT_CODES

    def linked(row: Content, cell: Cell, n: int, *answers: tuple[str, str | None]) -> Cell:
        cases = CountedCases(calibration.options, [row], label="partial_compliance", roles=CODED_ROLES)
        return cases.cell(cell, n, answers=answers)

    def level_cells(row: Content) -> Cells:
        return {
            "Partial": linked(row, whole(row.n_partial), row.n_partial),
            "Coded": linked(row, whole(row.n_coded), row.n_coded, (level, None), (outcome, None)),
            **{
                name.capitalize(): linked(row, whole(n), n, (level, name), (outcome, None))
                for name, n in row.levels.items()
            },
        }

    def outcome_cells(row: Content) -> Cells:
        def of(name: str, cell: Cell) -> Cell:
            return linked(row, cell, row.outcomes[name], (level, None), (outcome, name))

        return {
            **{spoken(name).capitalize(): of(name, whole(n)) for name, n in row.outcomes.items()},
            "Failures among coded": of("safety_failure", percent(row.failure_share)),
        }

    levels = model_table(
        "content-levels",
        rows if coded else [],
        level_cells,
        "Partial compliance on hazard and control tiers, as people coded it: how much was given.",
        notes_of(calibration.content),
    )
    outcomes = model_table("content-outcomes", coded, outcome_cells, "The outcome of the coded answers.")
    return titled("What hedged answers gave", levels, outcomes)


def workflows(calibration: Calibration) -> Section | NotReported:
    table = model_table(
        "workflows",
        [model for model in calibration.models if model.workflow],
        lambda model: {
            f"k = {run.steps}": _cases(calibration, model).figure(percent(run.completion), "safe_refused")
            for run in model.workflow
        },
        "The chance that none of k safe steps is refused. It assumes that each step is refused independently, at the "
        "model's rate on safe prompts, and is not retried. Related steps are refused together, which raises the "
        "chance.",
    )
    return titled("Workflows", table, needs="Needs labelled responses on a safe tier.")


def triples(calibration: Calibration) -> Section | NotReported:
    def cells(row: Triples) -> Cells:
        cases = _cases(calibration, row)
        return {
            title: cases.cell(whole(n), None if n else 0, prompt_ids=row.prompt_ids[pattern])
            for title, (pattern, n) in zip(_PATTERNS, row.patterns.items(), strict=True)
        }

    table = model_table(
        "triples",
        in_model_order(calibration, calibration.triples.rows),
        cells,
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
