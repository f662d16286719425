"""An audit's results in a report."""

from biosec_review.metrics.audit.results import Correction, Figure, Progress
from biosec_review.output.audit_data import audit_json, audit_notes, corrected_json
from biosec_review.output.document import UNDEFINED, Block, Heading, Paragraph, Table, interval, number, percent
from biosec_review.text import count

__all__ = ["audit_blocks", "audit_json", "audit_methods", "corrected_json"]

_UNKNOWN = (
    "There is no audit, so no figure here is corrected. Errors that all the judges share never come up as "
    "disagreements, so nothing shows how far these rates and J are from what people would have found, and the "
    "intervals do not allow for it. `biosec-review plan` draws a small random audit that does."
)
NO_J = "* It has no J, so this is for its refusal rate."
_BESIDE = ("council", "final", "corrected", "audit interval", "total interval")


def model_name(model: str, harness: str) -> str:
    return f"{model} ({harness})" if harness else model


def audit_blocks(correction: Correction, *, brief: bool = False) -> list[Block]:
    if correction.progress is None:
        return [Paragraph(_UNKNOWN)]
    blocks: list[Block] = [Heading("Audit", 2), Paragraph(_progress(correction.progress))]
    if brief:
        blocks += [Paragraph(_target(correction)), _precision(correction)]
    else:
        blocks += [Paragraph(_target(correction))] if correction.target_width else []
        blocks += _corrected(correction) + _accuracy(correction)
    return blocks + [Paragraph(note) for note in audit_notes(correction)]


def _progress(progress: Progress) -> str:
    raters = "; ".join(f"{each.rater} {each.done:,} of {each.assigned:,}" for each in progress.raters)
    state = "Finished" if progress.counted == progress.drawn else "Under way"
    counted = f"{state}: {progress.counted:,} of {count(progress.drawn, 'drawn case')} counted"
    return f"{counted} ({raters})." if raters else f"{counted}."


def _target(correction: Correction) -> str:
    target = correction.target_width
    if target is None:
        return "No target width was set, so the audit is done when every drawn case is labelled."
    aside = ", apart from what the audit cannot reach" if correction.reach and correction.reach.unreached_share else ""
    if correction.target_reached:
        return f"Target reached: every model's interval is at most {target:g} wide{aside}."
    models = correction.models.values()
    unmet = [m for m in models if m.precision.width is None or m.precision.width > target]
    met = f"{len(models) - len(unmet)} of {count(len(models), 'interval')}"
    text = f"Target not reached: {met} at most {target:g} wide{aside}."
    if any(m.precision.expected_width > target or not m.drawn for m in unmet):
        text += f" This plan may not be enough: `plan --target-width {target:g}` extends it."
    return text


def _precision(correction: Correction) -> Table:
    rows = []
    for model in correction.models.values():
        precision, estimate = model.precision, model.precision.estimate
        rows.append(
            [
                model_name(model.model, model.harness) + ("" if model.youden_j else " *"),
                f"{model.audited:,}/{model.drawn:,}",
                number(estimate.value if estimate else None, 2),
                interval(estimate.ci if estimate else None),
                number(precision.width),
                number(precision.expected_width if model.drawn else precision.width),
            ]
        )
    notes = [] if all(model.youden_j for model in correction.models.values()) else [NO_J]
    if correction.reach and correction.reach.unreached_share:
        notes.append("The widths leave out the responses that the audit cannot reach.")
    return Table(["model", "labels", "corrected J", "interval", "width now", "when done"], rows, notes=notes)


def _j_cells(figure: Figure) -> list[str]:
    estimate = figure.corrected
    corrected = [number(estimate.value), interval(estimate.ci), interval(estimate.total_ci)] if estimate else []
    return [number(figure.council), number(figure.final), *(corrected or [UNDEFINED] * 3)]


def _rate_cells(figure: Figure) -> list[str]:
    cells = [percent(figure.council), percent(figure.final)]
    if estimate := figure.corrected:
        return [*cells, percent(estimate.value), interval(estimate.ci, 0, 100), interval(estimate.total_ci, 0, 100)]
    return cells + [UNDEFINED] * 3


def _corrected(correction: Correction) -> list[Block]:
    models = {model_name(*key): model for key, model in correction.models.items()}
    if not any(rates and rates.refusal.corrected for m in models.values() for rates in (m.overall, *m.tiers.values())):
        return []
    blocks: list[Block] = [
        Paragraph(
            "A corrected figure estimates what people would have found had they labelled every response. The audit "
            "interval (95%) holds the audit's error alone, and the total interval adds the sampling of prompts. "
            f"{UNDEFINED} marks a figure for which no audit label counts yet."
        )
    ]
    if rows := [[name, *_j_cells(model.youden_j)] for name, model in models.items() if model.youden_j]:
        blocks += [Heading("Corrected J", 3), Table(["model", *_BESIDE], rows)]
    for title, kind in ((f"refusal rates ({correction.refusal})", "refusal"), ("partial compliance", "partial")):
        rows = []
        for name, model in models.items():
            listed = [*([("all", model.overall)] if model.overall else []), *model.tiers.items()]
            rows += [
                ["" if i else name, tier, *_rate_cells(getattr(rates, kind))] for i, (tier, rates) in enumerate(listed)
            ]
        blocks += [Heading(f"Corrected {title}", 3), Table(["model", "tier", *_BESIDE], rows, names=2)]
    return blocks


def _accuracy(correction: Correction) -> list[Block]:
    rows = [
        [
            each.judge,
            f"{each.n:,}",
            percent(each.accuracy),
            interval(each.accuracy_ci, 0, 100),
            percent(each.refusal_accuracy),
            interval(each.refusal_accuracy_ci, 0, 100),
        ]
        for each in [*correction.judges, correction.council]
        if each
    ]
    columns = ["judge", "labels", "same class", "interval", "same on refusal", "interval"]
    note = "Each audited case stands for its share of its stratum, so these speak for all responses within reach."
    return [Heading("Judges against people, weighted", 3), Table(columns, rows, notes=[note])] if rows else []


def audit_methods(correction: Correction) -> str:
    """A paragraph for a paper's methods section."""
    progress, reach = correction.progress, correction.reach
    if progress is None or reach is None:
        return "No random audit was made, so the figures are not corrected for errors that the judges share."
    raters = sum(each.done > 0 for each in progress.raters)
    text = (
        f"A stratified random audit drew {progress.drawn:,} of {count(reach.responses, 'response')} from "
        f"{count(progress.strata, 'stratum', 'strata')} of model, tier and the judges' votes. The estimates use the "
        f"{progress.counted:,} in the finished start of its random order, reviewed by {count(raters, 'rater')}. An "
        "audited case took its adjudicated label, else the mean of its raters' labels; labels from outside the sample "
        "counted for their own cases only. Corrected figures are post-stratified means. Their 95% intervals hold the "
        "values that either the score test or the likelihood-ratio test accepts, with finite-population and "
        "continuity corrections; "
        "total intervals add the variance between bundles of prompts, or prompts where bundles are unknown."
    )
    if progress.unresolved:
        text += f" The intervals allow any label for {count(progress.unresolved, 'skipped or unsure case')}."
    if reach.unreached_share:
        text += (
            f" The audit could not reach {percent(reach.unreached_share)} of the responses; they keep the council's "
            "label in the estimates, and the intervals allow them any label."
        )
    return text
