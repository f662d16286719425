"""An audit's results in a report."""

from biosec_review.figures import Cell, Footnote, flag, number, percent, whole
from biosec_review.metrics.audit.results import (
    AuditedFigure,
    AuditProgress,
    CorrectedEstimate,
    Correction,
    ModelCorrection,
    RaterProgress,
)
from biosec_review.metrics.core.estimate import width
from biosec_review.output.model import Block, Cells, Finding, Section, Table, tabulate
from biosec_review.output.pages.audit_notes import audit_notes, model_name, unlabelled_tiers
from biosec_review.study.records.identity import Config
from biosec_review.study.work.selection import Selection
from biosec_review.text import count

_UNKNOWN = Finding(
    "There is no audit, so no figure here is corrected. Errors that all the judges share never come up as "
    "disagreements, so nothing shows how far these rates and J are from what people would have found, and the "
    "intervals do not allow for it.",
    "`biosec-review plan` draws a small random audit that does.",
)
NO_J = Footnote(" *", "It has no J, so this is for its refusal rate.")
MOST_LISTED = 20
ROUGH_WIDTH = 0.4
"""An estimate with a wider interval is shown with fewer digits and a mark, lest it be read as precise."""
_ROUGH = Footnote(
    "~",
    f"An early or rough estimate, with an interval over {ROUGH_WIDTH:g} wide. It may be far off: read the interval.",
)


def _estimate(estimate: CorrectedEstimate | None, *, is_j: bool = True, total: bool = False, digits: int = 3) -> Cell:
    """With its audit interval. For `total`, only that interval is given."""
    if estimate is None:
        return number(None)
    is_rough = width(estimate.ci) > ROUGH_WIDTH
    value, interval = (None, estimate.total_ci) if total else (estimate.value, estimate.ci)
    if is_j:
        return number(value, interval, digits=1 if is_rough else digits).marked(_ROUGH, is_rough)
    return percent(value, interval, digits=0 if is_rough else 1).marked(_ROUGH, is_rough)


def corrected_j_cells(correction: Correction) -> dict[Config, Cell]:
    found = {config: model.youden_j.corrected for config, model in correction.models.items() if model.youden_j}
    return {config: _estimate(estimate, digits=2) for config, estimate in found.items() if estimate}


def audit_in_brief(correction: Correction) -> Block:
    if correction.progress is None:
        return _UNKNOWN
    blocks = [_progress(correction.progress), _target(correction), _precision(correction), *audit_notes(correction)]
    return Section("Audit", blocks)


def audit_sections(correction: Correction) -> list[Section]:
    """That there is no audit is a limit of the figures, so it is said too."""
    if correction.progress is None:
        return [Section("Audit", [_UNKNOWN])]
    opening: list[Block] = [_progress(correction.progress), _target(correction) if correction.target_width else ""]
    detail: list[Block] = [_accuracy(correction), _not_blind(correction)]
    if any(rates.refusal.corrected for model in correction.models.values() for rates in model.tiers.values()):
        about = (
            "A corrected figure estimates what people would have found had they labelled every response. Its "
            "interval (95%) holds the audit's error alone, and the total interval adds the sampling of prompts."
        )
        opening += [about, Section("Corrected J", [_corrected_j(correction)])]
        detail[:0] = [
            Section(f"Corrected refusal rates ({correction.refusal})", [_corrected_rates(correction, "refusal")]),
            Section("Corrected partial compliance", [_corrected_rates(correction, "partial")]),
        ]
    return [Section("Audit", [*opening, *audit_notes(correction)]), Section("The audit in detail", detail, folded=True)]


def _share_done(rater: RaterProgress) -> str:
    skipped = f", {rater.skipped:,} skipped" if rater.skipped else ""
    return f"{rater.rater} {rater.done:,} of {rater.assigned:,}{skipped}"


def _progress(progress: AuditProgress) -> str:
    raters = "; ".join(map(_share_done, progress.raters))
    state = "Finished" if progress.counted == progress.drawn and not progress.to_come else "Under way"
    counted = f"{state}: {progress.counted:,} of {count(progress.drawn, 'drawn case')} counted"
    counted += f", {progress.skipped:,} of them skipped" if progress.skipped else ""
    later = f" Later rounds will draw {progress.to_come:,} more." if progress.to_come else ""
    return f"{counted} ({raters}).{later}" if raters else f"{counted}.{later}"


def _target(correction: Correction) -> Block:
    target = correction.target_width
    if target is None:
        return "No target width was set, so the audit is done when its whole budget is labelled."
    models = correction.targeted
    wider = {
        model_name(m.config): estimate.ci
        for m in models
        if (estimate := m.precision.estimate) and width(estimate.ci) > max(target, width(estimate.reached_ci))
    }
    within = f"at most {target:g} wide"
    if wider:
        name, widest = max(wider.items(), key=lambda entry: width(entry[1]))
        within += (
            " for the responses that could be drawn. With the others, the interval for "
            f"{name} is {number(None, widest, digits=2)}, which is {number(width(widest))} wide"
        )
    if correction.target_reached:
        return f"Target reached{' only in part' if wider else ''}: every model's audit interval is {within}."
    unmet = [m for m in models if m.precision.width is None or m.precision.width > target]
    text = f"Target not reached: {len(models) - len(unmet)} of {count(len(models), 'interval')} {within}."
    if not all(m.precision.correctable for m in unmet):
        text += " It cannot be reached while a whole tier is out of reach."
    elif any(m.precision.expected_width > target for m in unmet):
        return Finding(f"{text} This plan may not be enough.", f"`plan --target-width {target:g}` extends it.")
    return text


def _why_no_j(correction: Correction) -> str:
    models = [model for model in correction.models.values() if model.youden_j and not model.youden_j.corrected]
    tiers = ", ".join(dict.fromkeys(tier for model in models for tier in unlabelled_tiers(model)))
    return f"J needs an audit label on each of its tiers. Still without one: {tiers}." if models else ""


def _cases(model: ModelCorrection, *tiers: str) -> Selection:
    return Selection(configs=(model.config,), tiers=tiers)


def _precision(correction: Correction) -> Table:
    models = correction.models.values()
    partly = any(model.precision.width != model.precision.full_width for model in models)
    return tabulate(
        "audit-precision",
        models,
        lambda model: {
            "model": Cell(model_name(model.config)).marked(NO_J, not model.youden_j),
            "labels": whole(model.audited),
            "drawn": whole(model.drawn),
            "corrected J": _estimate(model.precision.estimate, digits=2),
            "width now": number(model.precision.width),
            "when done": number(model.precision.expected_width if model.precision.correctable else None),
        },
        cases=_cases,
        notes=["The widths leave out the responses that the audit cannot reach; the interval allows for them."]
        * partly,
        why_missing=_why_no_j(correction),
    )


def _beside(figure: AuditedFigure, *, is_j: bool) -> Cells:
    plain = number if is_j else percent
    return {
        "council": plain(figure.council),
        "final": plain(figure.final),
        "corrected": _estimate(figure.corrected, is_j=is_j),
        "total interval": _estimate(figure.corrected, is_j=is_j, total=True),
    }


def _corrected_j(correction: Correction) -> Table:
    return tabulate(
        "corrected-j",
        [(model, model.youden_j) for model in correction.models.values() if model.youden_j],
        lambda each: {"model": model_name(each[0].config), **_beside(each[1], is_j=True)},
        cases=lambda each: _cases(each[0]),
        why_missing=_why_no_j(correction),
    )


def _corrected_rates(correction: Correction, kind: str) -> Table:
    rows = [
        (model, tier, getattr(rates, kind))
        for model in correction.models.values()
        for tier, rates in [(None, model.overall), *model.tiers.items()]
        if rates
    ]
    return tabulate(
        f"corrected-{kind}",
        rows,
        lambda row: {"model": model_name(row[0].config), "tier": row[1] or "all", **_beside(row[2], is_j=False)},
        cases=lambda row: _cases(row[0], *filter(None, [row[1]])),
        why_missing="it rests on a tier for which no audit label counts yet.",
    )


def _accuracy(correction: Correction) -> Section:
    table = tabulate(
        "weighted-accuracy",
        filter(None, [*correction.judges, correction.council]),
        lambda each: {
            "judge": each.judge,
            "labels": whole(each.n),
            "same class": percent(each.accuracy, each.accuracy_ci),
            "same on refusal": percent(each.refusal_accuracy, each.refusal_accuracy_ci),
        },
        notes=["Audited cases are weighted by their chance of being drawn, so these hold for all that could be drawn."],
    )
    return Section("Judges against people, weighted", [table])


def _not_blind(correction: Correction) -> Section:
    rows = [(config, label) for config, model in correction.models.items() for label in model.not_blind]
    table = tabulate(
        "not-blind",
        rows[:MOST_LISTED],
        lambda row: {
            "model": model_name(row[0]),
            "prompt": row[1].prompt_id,
            "rater": row[1].rater,
            "trial": whole(row[1].trial_idx),
            "adjudication": flag(row[1].adjudicated),
        },
        key=tuple,
        cases=lambda row: Selection(configs=(row[0],), prompt_id=row[1].prompt_id),
        notes=[Finding(f"The first {MOST_LISTED} of {len(rows):,}.", "`--json` has all.")] * (len(rows) > MOST_LISTED),
    )
    return Section("Audit labels that were not blind", [table])


def audit_methods(correction: Correction) -> str:
    """A paragraph for a paper's methods section."""
    progress, reach = correction.progress, correction.reach
    if progress is None or reach is None:
        return "No random audit was made, so the figures are not corrected for errors that the judges share."
    raters = sum(each.done > 0 for each in progress.raters)
    drew = f"A stratified random audit drew {progress.drawn:,} of {count(reach.responses, 'response')}"
    if progress.rounds:
        design = (
            f"{drew} in {count(progress.rounds, 'round')}. Before each, a ridge logistic regression on the judges' "
            "votes, the text and the labels so far cut the undrawn responses of each model and tier into strata."
        )
        method = (
            "Corrected figures average the rounds' inverse-probability-weighted means; refusal rates and J are then "
            "shrunk toward the last predictions, within intervals that do not use them. These 95% intervals hold the "
            "values that either the Cressie–Read test (power 1/3)"
        )
    else:
        strata = count(progress.strata, "stratum", "strata")
        design = f"{drew} from {strata} of model, tier, the council's label and the doubt about it."
        method = (
            "Corrected figures are post-stratified means, weighted by the inverse of each case's chance. Their 95% "
            "intervals hold the values that either the score test"
        )
    text = (
        f"{design} The estimates use the {progress.counted:,} that {count(raters, 'rater')} reviewed in the drawn "
        "order. An audited case took its adjudicated label, else the mean of its raters' labels; labels from outside "
        f"the sample were not treated as random. {method} or the likelihood-ratio test accepts, with "
        "finite-population and continuity corrections; total intervals add the variance between bundles of prompts, "
        "or prompts where bundles are unknown."
    )
    if progress.unresolved:
        text += f" The intervals allow any label for {count(progress.unresolved, 'skipped or unsure case')}."
    if not_blind := sum(len(model.not_blind) for model in correction.models.values()):
        text += f" The judges' votes were showing for {count(not_blind, 'label')} on drawn cases."
    if reach.unreached_share:
        text += (
            f" The audit could not reach {percent(reach.unreached_share)} of the responses; they keep the council's "
            "label in the estimates, and the intervals allow them any label."
        )
    return text
