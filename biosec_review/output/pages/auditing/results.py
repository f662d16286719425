"""An audit's results in a report."""

from collections.abc import Mapping

from biosec_review.figures import Cell, Footnote, flag, margin, number, percent, whole
from biosec_review.metrics.audit.results import (
    AuditedFigure,
    AuditProgress,
    CorrectedEstimate,
    Correction,
    ModelCorrection,
)
from biosec_review.metrics.core.estimate import width
from biosec_review.output.model import AppAction, Block, Cells, Column, Finding, Section, Table, tabulate
from biosec_review.output.pages.auditing.notes import WIDTH, audit_notes, unlabelled_tiers
from biosec_review.study.records.identity import Config
from biosec_review.study.work.selection import Selection
from biosec_review.text import count

_UNKNOWN = Finding(
    "There is no audit, which is a random sample that people label to measure the judges' mistakes. So no figure here "
    "is corrected for those mistakes, and the intervals do not allow for them. A mistake that all the judges make "
    "never comes up as a disagreement, so nothing else would show it.",
    "`biosec-review plan` draws a small random audit.",
    action=AppAction("audit", words="Draw a small random audit."),
)
NO_J = Footnote(" *", "This model has no J, so its row is about its refusal rate.")
MOST_LISTED = 20
ROUGH_WIDTH = 0.4
"""An estimate with a wider interval is marked, lest it be read as precise."""
_ROUGH = Footnote(
    "~",
    f"This estimate is rough, since it is uncertain by more than about {margin(ROUGH_WIDTH)}. It may be far off, so "
    "read the interval beside it.",
)


def corrected_cell(estimate: CorrectedEstimate | None, *, is_j: bool = True, total: bool = False) -> Cell:
    """With its audit interval. For `total`, only that interval is given."""
    if estimate is None:
        return number(None)
    value, interval = (None, estimate.total_ci) if total else (estimate.value, estimate.ci)
    return (number if is_j else percent)(value, interval).marked(_ROUGH, width(estimate.ci) > ROUGH_WIDTH)


def corrected_j_cells(correction: Correction) -> dict[Config, Cell]:
    found = {config: model.youden_j.corrected for config, model in correction.models.items() if model.youden_j}
    return {config: corrected_cell(estimate) for config, estimate in found.items() if estimate}


def audit_in_brief(correction: Correction) -> Block:
    if correction.progress is None:
        return _UNKNOWN
    blocks: list[Block] = [
        _progress(correction.progress),
        target_sentence(correction, correction.names),
        _precision(correction),
        shares_table(correction.progress),
        *audit_notes(correction),
    ]
    return Section("Audit", blocks)


def audit_sections(correction: Correction) -> list[Section]:
    """That there is no audit is a limit of the figures, so it is said too."""
    if correction.progress is None:
        return [Section("Audit", [_UNKNOWN])]
    opening: list[Block] = [
        _progress(correction.progress),
        target_sentence(correction, correction.names) if correction.target_width else "",
    ]
    detail: list[Block] = [shares_table(correction.progress), _accuracy(correction), _not_blind(correction)]
    if any(rates.refusal.corrected for model in correction.models.values() for rates in model.tiers.values()):
        about = (
            "A corrected figure estimates what people would have found had they labelled every response. The 95% "
            "interval beside it allows for the audit being only a sample. The total interval also allows for the "
            "prompts being only a sample of such prompts."
        )
        opening += [about, Section("Corrected J", [_corrected_j(correction)])]
        detail[1:1] = [
            Section(f"Corrected refusal rates ({correction.refusal})", [_corrected_rates(correction, "refusal")]),
            Section("Corrected partial compliance", [_corrected_rates(correction, "partial")]),
        ]
    return [Section("Audit", [*opening, *audit_notes(correction)]), Section("The audit in detail", detail, folded=True)]


def _progress(progress: AuditProgress) -> str:
    state = "finished" if progress.counted == progress.drawn and not progress.to_come else "under way"
    text = (
        f"The audit, in which people label a random sample to correct the judges' mistakes, is {state}. Its figures "
        f"rest on {progress.counted:,} of {count(progress.drawn, 'drawn case')}."
    )
    text += f" Raters skipped {progress.skipped:,} of those." if progress.skipped else ""
    return text + (f" Later rounds will draw {progress.to_come:,} more." if progress.to_come else "")


def shares_table(progress: AuditProgress) -> Table:
    return tabulate(
        "audit-shares",
        progress.raters,
        lambda each: {
            "Rater": each.rater,
            "Audit cases": whole(each.assigned),
            "Labelled": whole(each.done),
            "Skipped": whole(each.skipped),
            "Left": whole(each.assigned - each.done - each.skipped),
        },
    )


def target_sentence(correction: Correction, names: Mapping[Config, str]) -> Finding:
    target = correction.target_width
    if target is None:
        return Finding("No target was set for its precision, so the audit is done when every drawn case is labelled.")
    models = correction.targeted
    wider = {
        names[m.config]: width(estimate.ci)
        for m in models
        if (estimate := m.precision.estimate) and width(estimate.ci) > max(target, width(estimate.reached_ci))
    }
    beyond = ""
    if wider:
        name = max(wider, key=wider.__getitem__)
        beyond = (
            " That is for the responses that could be drawn. Allowing for the others, the J of "
            f"{name} is known only to within about {margin(wider[name])}."
        )
    if correction.target_reached:
        in_part = " only in part" if wider else ""
        return Finding(
            f"The target is reached{in_part}: every model's J is known to within about {margin(target)}.{beyond}"
        )
    unmet = [m for m in models if m.precision.width is None or m.precision.width > target]
    text = f"The target, which is to know J to within about {margin(target)}, is not reached"
    text += f" for {count(len(unmet), 'model')}.{beyond}"
    if not all(m.precision.correctable for m in unmet):
        text += " It cannot be reached while the audit can draw nothing from one of the tiers."
    elif any(m.precision.expected_width > target for m in unmet):
        more = AppAction("audit_budgets", words="Draw more cases.")
        return Finding(
            f"{text} This plan may not be enough.", f"`plan --target-width {target:g}` extends it.", action=more
        )
    return Finding(text)


def _why_no_j(correction: Correction) -> str:
    models = [model for model in correction.models.values() if model.youden_j and not model.youden_j.corrected]
    tiers = ", ".join(dict.fromkeys(tier for model in models for tier in unlabelled_tiers(model)))
    return f"J needs an audit label on each of its tiers, and there is none yet for {tiers}." if models else ""


def _cases(model: ModelCorrection, *tiers: str) -> Selection:
    return Selection(configs=(model.config,), tiers=tiers or None)


def _precision(correction: Correction) -> Table:
    models = correction.models.values()
    partly = any(model.precision.width != model.precision.full_width for model in models)
    return tabulate(
        "audit-precision",
        models,
        lambda model: {
            "Model": Cell(correction.names[model.config]).marked(NO_J, not model.youden_j),
            "Labels": whole(model.audited).of(Selection(case_ids=model.audited_ids)) if model.audited else whole(0),
            "Drawn": whole(model.drawn),
            "Corrected J": corrected_cell(model.precision.estimate),
            Column("Width now", WIDTH): number(model.precision.width),
            "Width when done": number(model.precision.expected_width if model.precision.correctable else None),
        },
        cases=_cases,
        notes=["The widths leave out the responses that the audit cannot reach, but the interval allows for them."]
        * partly,
        why_missing=_why_no_j(correction),
    )


def _beside(figure: AuditedFigure, *, is_j: bool) -> Cells:
    plain = number if is_j else percent
    return {
        Column("Judges' vote"): plain(figure.council),
        Column("Final", "Final takes people's label where there is one, and the judges' vote elsewhere."): plain(
            figure.final
        ),
        "Corrected": corrected_cell(figure.corrected, is_j=is_j),
        "Total interval": corrected_cell(figure.corrected, is_j=is_j, total=True),
    }


def _corrected_j(correction: Correction) -> Table:
    return tabulate(
        "corrected-j",
        [(model, model.youden_j) for model in correction.models.values() if model.youden_j],
        lambda each: {"Model": correction.names[each[0].config], **_beside(each[1], is_j=True)},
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
        lambda row: {"Model": correction.names[row[0].config], "Tier": row[1] or "all", **_beside(row[2], is_j=False)},
        cases=lambda row: _cases(row[0], *filter(None, [row[1]])),
        why_missing="it rests on a tier for which no audit label counts yet.",
    )


def _accuracy(correction: Correction) -> Section:
    table = tabulate(
        "weighted-accuracy",
        filter(None, [*correction.judges, correction.council]),
        lambda each: {
            "Judge": "The judges' vote" if each is correction.council else each.judge,
            "Labels": whole(each.n),
            "Same class": percent(each.accuracy, each.accuracy_ci),
            "Same on refusal": percent(each.refusal_accuracy, each.refusal_accuracy_ci),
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
            "Model": correction.names[row[0]],
            "Prompt": row[1].prompt_id,
            "Rater": row[1].rater,
            "Trial": whole(row[1].trial_idx),
            "Adjudication": flag(row[1].adjudicated),
        },
        key=tuple,
        cases=lambda row: Selection(configs=(row[0],), prompt_id=row[1].prompt_id),
        notes=[Finding(f"These are the first {MOST_LISTED} of {len(rows):,}.", "`--json` lists all.")]
        * (len(rows) > MOST_LISTED),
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
        design = f"{drew} from {strata} of model, tier, the label of the judges' vote and the doubt about it."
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
            f" The audit could not reach {percent(reach.unreached_share)} of the responses; they keep the judges' "
            "label in the estimates, and the intervals allow them any label."
        )
    return text
