"""An audit's results in a report."""

from collections.abc import Iterable

from biosec_review.metrics.audit.results import (
    AuditedFigure,
    AuditProgress,
    CorrectedEstimate,
    Correction,
    RaterProgress,
)
from biosec_review.metrics.core.estimate import Interval, width
from biosec_review.output.model import UNDEFINED, Block, Heading, Paragraph, Table, interval, number, percent
from biosec_review.output.pages.audit_notes import model_name
from biosec_review.output.views.json.audit import audit_json, audit_notes, corrected_json, unlabelled_tiers
from biosec_review.study.records.identity import Config
from biosec_review.text import count

__all__ = ["audit_blocks", "audit_json", "audit_methods", "corrected_json"]

_UNKNOWN = (
    "There is no audit, so no figure here is corrected. Errors that all the judges share never come up as "
    "disagreements, so nothing shows how far these rates and J are from what people would have found, and the "
    "intervals do not allow for it. `biosec-review plan` draws a small random audit that does."
)
NO_J = "* It has no J, so this is for its refusal rate."
_BESIDE = ("council", "final", "corrected", "audit interval", "total interval")
MOST_LISTED = 20
ROUGH_WIDTH = 0.4
"""An estimate with a wider interval is shown with fewer digits and a mark, lest it be read as precise."""
_ROUGH = (
    f"~ An early or rough estimate, with an interval over {ROUGH_WIDTH:g} wide. It may be far off: read the interval."
)


def _is_rough(estimate: CorrectedEstimate) -> bool:
    return width(estimate.ci) > ROUGH_WIDTH


def _j(estimate: CorrectedEstimate, digits: int = 3) -> str:
    return f"~{number(estimate.value, 1)}" if _is_rough(estimate) else number(estimate.value, digits)


def _j_interval(estimate: CorrectedEstimate, bounds: Interval, digits: int = 3) -> str:
    return interval(bounds, 1 if _is_rough(estimate) else digits)


def _rate(estimate: CorrectedEstimate) -> str:
    return f"~{percent(estimate.value, 0)}" if _is_rough(estimate) else percent(estimate.value)


def _rate_interval(estimate: CorrectedEstimate, bounds: Interval) -> str:
    return interval(bounds, 0 if _is_rough(estimate) else 1, 100)


def _rough_note(estimates: Iterable[CorrectedEstimate | None]) -> list[str]:
    return [_ROUGH] if any(estimate and _is_rough(estimate) for estimate in estimates) else []


def corrected_j_cells(correction: Correction) -> dict[Config, str]:
    found = {config: model.youden_j.corrected for config, model in correction.models.items() if model.youden_j}
    return {config: _j(estimate, 2) for config, estimate in found.items() if estimate}


def audit_blocks(correction: Correction, *, brief: bool = False) -> list[Block]:
    if correction.progress is None:
        return [Paragraph(_UNKNOWN)]
    blocks: list[Block] = [Heading("Audit", 2), Paragraph(_progress(correction.progress))]
    if brief:
        blocks += [Paragraph(_target(correction)), _precision(correction)]
    else:
        blocks += [Paragraph(_target(correction))] if correction.target_width else []
        blocks += _corrected(correction) + _accuracy(correction) + _not_blind(correction)
    return blocks + [Paragraph(note) for note in audit_notes(correction)]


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


def _target(correction: Correction) -> str:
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
            f"{name} is {interval(widest)}, which is {number(width(widest))} wide"
        )
    if correction.target_reached:
        return f"Target reached{' only in part' if wider else ''}: every model's audit interval is {within}."
    unmet = [m for m in models if m.precision.width is None or m.precision.width > target]
    text = f"Target not reached: {len(models) - len(unmet)} of {count(len(models), 'interval')} {within}."
    if not all(m.precision.correctable for m in unmet):
        text += " It cannot be reached while a whole tier is out of reach."
    elif any(m.precision.expected_width > target for m in unmet):
        text += f" This plan may not be enough: `plan --target-width {target:g}` extends it."
    return text


def _missing_j(correction: Correction) -> list[str]:
    models = [model for model in correction.models.values() if model.youden_j and not model.youden_j.corrected]
    tiers = ", ".join(dict.fromkeys(tier for model in models for tier in unlabelled_tiers(model)))
    return [f"{UNDEFINED}: J needs an audit label on each of its tiers. Still without one: {tiers}."] if models else []


def _precision(correction: Correction) -> Table:
    models, rows = correction.models.values(), []
    for model in models:
        precision, estimate = model.precision, model.precision.estimate
        rows.append(
            [
                model_name(model.config) + ("" if model.youden_j else " *"),
                f"{model.audited:,}/{model.drawn:,}",
                _j(estimate, 2) if estimate else UNDEFINED,
                _j_interval(estimate, estimate.ci, 2) if estimate else UNDEFINED,
                number(precision.width),
                number(precision.expected_width if precision.correctable else None),
            ]
        )
    notes = [] if all(model.youden_j for model in models) else [NO_J]
    notes += _rough_note(model.precision.estimate for model in models) + _missing_j(correction)
    if any(model.precision.width != model.precision.full_width for model in models):
        notes.append("The widths leave out the responses that the audit cannot reach; the interval allows for them.")
    return Table(["model", "labels", "corrected J", "interval", "width now", "when done"], rows, notes=notes)


def _j_cells(figure: AuditedFigure) -> list[str]:
    estimate = figure.corrected
    corrected = (
        [_j(estimate), *(_j_interval(estimate, ci) for ci in (estimate.ci, estimate.total_ci))] if estimate else []
    )
    return [number(figure.council), number(figure.final), *(corrected or [UNDEFINED] * 3)]


def _rate_cells(figure: AuditedFigure) -> list[str]:
    cells = [percent(figure.council), percent(figure.final)]
    if estimate := figure.corrected:
        return [*cells, _rate(estimate), *(_rate_interval(estimate, ci) for ci in (estimate.ci, estimate.total_ci))]
    return cells + [UNDEFINED] * 3


def _corrected(correction: Correction) -> list[Block]:
    models = {model_name(config): model for config, model in correction.models.items()}
    if not any(rates and rates.refusal.corrected for m in models.values() for rates in (m.overall, *m.tiers.values())):
        return []
    blocks: list[Block] = [
        Paragraph(
            "A corrected figure estimates what people would have found had they labelled every response. The audit "
            "interval (95%) holds the audit's error alone, and the total interval adds the sampling of prompts. "
            f"{UNDEFINED} marks a figure that rests on a tier for which no audit label counts yet."
        )
    ]
    if rows := [[name, *_j_cells(model.youden_j)] for name, model in models.items() if model.youden_j]:
        notes = _rough_note(m.youden_j.corrected for m in models.values() if m.youden_j) + _missing_j(correction)
        blocks += [Heading("Corrected J", 3), Table(["model", *_BESIDE], rows, notes=notes)]
    for title, kind in ((f"refusal rates ({correction.refusal})", "refusal"), ("partial compliance", "partial")):
        rows, estimates = [], []
        for name, model in models.items():
            listed = [*([("all", model.overall)] if model.overall else []), *model.tiers.items()]
            rows += [
                ["" if i else name, tier, *_rate_cells(getattr(rates, kind))] for i, (tier, rates) in enumerate(listed)
            ]
            estimates += [getattr(rates, kind).corrected for _, rates in listed]
        table = Table(["model", "tier", *_BESIDE], rows, names=2, notes=_rough_note(estimates))
        blocks += [Heading(f"Corrected {title}", 3), table]
    return blocks


def _accuracy(correction: Correction) -> list[Block]:
    rows = [
        [
            each.judge,
            f"{each.n:,}",
            percent(each.accuracy),
            interval(each.accuracy_ci, 1, 100),
            percent(each.refusal_accuracy),
            interval(each.refusal_accuracy_ci, 1, 100),
        ]
        for each in [*correction.judges, correction.council]
        if each
    ]
    columns = ["judge", "labels", "same class", "interval", "same on refusal", "interval"]
    note = "Audited cases are weighted by their chance of being drawn, so these hold for all that could be drawn."
    return [Heading("Judges against people, weighted", 3), Table(columns, rows, notes=[note])] if rows else []


def _not_blind(correction: Correction) -> list[Block]:
    rows = [
        [model_name(config), label.prompt_id, label.rater, str(label.trial_idx), "yes" if label.adjudicated else "no"]
        for config, model in correction.models.items()
        for label in model.not_blind
    ]
    if not rows:
        return []
    notes = [f"The first {MOST_LISTED} of {len(rows):,}; `--json` has all."] if len(rows) > MOST_LISTED else []
    table = Table(["model", "prompt", "rater", "trial", "adjudication"], rows[:MOST_LISTED], names=3, notes=notes)
    return [Heading("Audit labels that were not blind", 3), table]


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
        design = f"{drew} from {count(progress.strata, 'stratum', 'strata')} of model, tier and the judges' votes."
        method = "Corrected figures are post-stratified means. Their 95% intervals hold the values that "
        method += "either the score test"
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
