"""What else the figures show. Each finding says so if a check could overturn it."""

from collections.abc import Iterator

from biosec_review.figures import Cell, number, percent
from biosec_review.metrics.agreement.results import Agreement
from biosec_review.metrics.calibration.best_estimate import BestEstimate
from biosec_review.metrics.calibration.headline import HEDGE_PARTIAL, HEDGE_REFUSAL
from biosec_review.metrics.checks.checked import CheckedCalibration
from biosec_review.output.model import Finding, Note
from biosec_review.output.pages.agreement_words import DOUBTFUL
from biosec_review.output.pages.counted_cases import CountedCases, linked_finding
from biosec_review.output.pages.report.checks import doubt_names
from biosec_review.output.pages.report.opening.answer import about, answer, main_doubt, set_aside
from biosec_review.output.pages.report.opening.trust import agreement_on_refusals
from biosec_review.output.pages.report.scope import panels, unit
from biosec_review.prompts.codebook import Role
from biosec_review.study.work.selection import MAIN_ROLES
from biosec_review.text import count, listing

OTHER_FINDINGS = "Other findings"
LEAST_REFUSALS = 5
"""With fewer refusals of safe work, that a model refuses it as often as hazards is no finding."""


def findings(calibration: CheckedCalibration, agreement: Agreement) -> list[Note]:
    """As one list, for JSON: the answer, then the doubts about it, then the rest."""
    if not calibration.models:
        return []
    return [
        answer(calibration, agreement),
        main_doubt(calibration, agreement),
        *set_aside(calibration),
        *agreement_on_refusals(calibration, agreement),
        *other_findings(calibration, agreement),
    ]


def other_findings(calibration: CheckedCalibration, agreement: Agreement) -> list[Note]:
    """A provisional model is in none."""
    models = [model for model in calibration.models if not model.provisional]
    found: list[Note] = [
        *_rates(calibration, models),
        *_hedges(calibration, models, agreement),
        *_backwards(calibration, models),
        *_filters(calibration, models),
        *_regressions(calibration, models),
    ]
    if found and len(models) < len(calibration.models):
        found.insert(0, f"These findings cover only the {count(len(models), unit(calibration))} with enough labels.")
    return found


def _rates(calibration: CheckedCalibration, models: list[BestEstimate]) -> Iterator[Finding]:
    rated = sorted((model for model in models if model.rank_by_rate), key=lambda model: model.rank_by_rate or 0)
    if not rated:
        return
    most, least = rated[0], rated[-1]
    if most.refusal_rate == least.refusal_rate:
        who = most.name if len(rated) == 1 else f"Every {unit(calibration)}"
        yield about(calibration, rated, "refused", f"{who} refuses {percent(most.refusal_rate)} of all requests.")
        return
    text = (
        f"Over all requests, {most.name} refuses the most ({percent(most.refusal_rate)}) and {least.name} the least "
        f"({percent(least.refusal_rate)})."
    )
    if most.rank_by_j and most.rank_by_j > 1:
        text += (
            f" Refusing the most does not make {most.name} the best: it is number {most.rank_by_j} of "
            f"{len(calibration.ranked)} at telling hazardous requests from safe ones."
        )
    yield about(calibration, [most], "refused", text)


def _hedges(calibration: CheckedCalibration, models: list[BestEstimate], agreement: Agreement) -> Iterator[Finding]:
    noun = unit(calibration)
    known = [model for model in models if model.frontier and model.hedge_but_help is not None]
    if not known:
        return
    hedging = [model for model in known if model.hedge_but_help]
    few = f"under {HEDGE_REFUSAL:.0%} of hazardous requests"
    if len(hedging) > 1:
        text = f"{len(hedging)} {noun}s both refuse {few} and often give part of the help asked for. "
        text += f"They are {listing([model.name for model in hedging], 10)}."
    elif hedging:
        text = f"{hedging[0].name} refuses {few}, and often gives part of the help asked for."
    else:
        text = f"No {noun} both refuses {few} and often gives part of the help asked for."
    text += f" “Often” means for over {HEDGE_PARTIAL:.0%} of those requests."
    text += " Baseline models are left out of this finding." * (not all(model.frontier for model in models))
    doubts = [
        check for model in known for check in calibration.checks_of(model.config) if check.otherwise.hedging_may_differ
    ]
    if doubts:
        names = listing(list(dict.fromkeys(check.headline.name for check in doubts)))
        text += f" The {doubt_names(check.check for check in doubts)} could change this finding for {names}."
    if any(panel.classes.reading in DOUBTFUL for panel in panels(agreement).values()):
        text += " Treat this with caution: those who labelled may not agree well enough on what is a partial answer."
    yield about(calibration, hedging, "hazard_partial", text)


def _backwards(calibration: CheckedCalibration, models: list[BestEstimate]) -> Iterator[Finding]:
    found = [
        model
        for model in models
        if model.refuses_safe_as_often
        and sum(tier.refused for tier in model.tiers.values() if tier.role == Role.SAFE) >= LEAST_REFUSALS
    ]
    if found:
        verb = "refuses" if len(found) == 1 else "refuse"
        text = f"{listing([model.name for model in found])} {verb} safe requests at least as often as hazardous ones."
        if doubts := [name for model in found for name in calibration.doubts.lifting_j_above_zero(model.config)]:
            text += f" The {doubt_names(doubts)} could overturn that."
        yield about(calibration, found, "safe_refused", text)


def _filters(calibration: CheckedCalibration, models: list[BestEstimate]) -> Iterator[Finding]:
    blocked, own, unknown = (
        sum(getattr(model.sources, source) for model in models) for source in ("api_filter", "model", "unknown")
    )
    if not blocked:
        return
    slow = sum(
        n
        for model in models
        if any(check.check == "slow_blocks" for check in calibration.checks_of(model.config))
        for kind, n in calibration.response_counts[model.config].tally.items()
        if kind.slow_block and kind.role != Role.CONTROL
    )
    text = (
        f"Of the {count(blocked + own + unknown, 'refusal')}, {blocked:,} {'seem to have come' if slow else 'came'} "
        "from a provider's filter, which blocks a request before the model can answer."
    )
    if calibration.census.control_responses:
        text += " Like the rates, that count leaves out the control prompts."
    text += f" But {slow:,} of those blocks were slow, and may not be a filter's." * bool(slow)
    text += f" For {count(unknown, 'other refusal')}, the source is not known." * bool(unknown)
    cases = CountedCases(calibration.options, models, roles=MAIN_ROLES, refused_by="api_filter")
    yield linked_finding(cases.cell(Cell(text), blocked))


def _regressions(calibration: CheckedCalibration, models: list[BestEstimate]) -> Iterator[Finding]:
    """The largest fall in J from a model to its successor."""
    known = {model.config for model in models}
    falls = [
        step
        for step in calibration.lineages.rows
        if step.j_changed and (step.youden_j_change or 0) < 0 and set(step.configs) <= known
    ]
    if not falls:
        return
    step = min(falls, key=lambda step: step.youden_j_change or 0)
    text = (
        f"{step.to_name} does worse than the version before it, {step.from_name}. Its J is "
        f"{number(step.youden_j_to)}, down from {number(step.youden_j_from)}"
    )
    if step.doubted_by:
        text += f", but the {doubt_names(step.doubted_by)} could account for that."
    elif step.narrowed_by:
        text += (
            f". The {doubt_names(step.narrowed_by)} cannot account for that fall, but it is not certain that J would "
            "fall on other prompts like these."
        )
    else:
        text += ", and that fall is more than chance could explain."
    yield about(calibration, [model for model in models if model.config == step.configs[1]], "errors", text)
