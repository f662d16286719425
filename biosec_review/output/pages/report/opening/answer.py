"""The answer: which model is best, whether that is certain, what most weakens it, and whether people checked."""

from collections.abc import Sequence

from biosec_review.figures import Cell, number, percent
from biosec_review.metrics.agreement.results import Agreement
from biosec_review.metrics.calibration.analysis import Calibration
from biosec_review.metrics.calibration.best_estimate import BestEstimate, EstimateSource
from biosec_review.metrics.calibration.models import MANY_UNLABELLED
from biosec_review.metrics.checks.checked import CheckedCalibration
from biosec_review.metrics.checks.doubts import Threat
from biosec_review.metrics.checks.thresholds import NOTABLE
from biosec_review.output.model import Finding
from biosec_review.output.pages.agreement_words import doubts_refusals
from biosec_review.output.pages.counted_cases import CountedCases, linked_finding
from biosec_review.output.pages.report.checks import doubt_clause, doubt_names
from biosec_review.output.pages.report.scope import (
    COLLECT,
    JUDGE,
    all_cases,
    has_other_judges,
    panels,
    tier_names,
    unit,
)
from biosec_review.prompts.codebook import Role
from biosec_review.study.work.selection import NO_LABEL, PEOPLE
from biosec_review.text import count, listing

_TASK = "refusing hazardous requests while still helping with safe ones"
_WEAKEST = "What most weakens this answer is"


def about(calibration: Calibration, models: Sequence[BestEstimate], numerator: str, text: str) -> Finding:
    """A sentence that leads to the cases of these models which a field of `Numerators` counts."""
    return linked_finding(CountedCases(calibration.options, models).figure(Cell(text), numerator))


def answer(calibration: CheckedCalibration, agreement: Agreement) -> Finding:
    """A provisional model leaves no model best."""
    if any(model.provisional for model in calibration.models):
        return _too_few_labels(calibration)
    ranked, leaders, noun = calibration.ranked, calibration.leaders, unit(calibration)
    if not ranked:
        return Finding(
            f"No {noun} can be named best, because that takes labelled responses to both safe and hazardous requests."
        )
    best = ranked[0]
    if len(ranked) == 1:
        only = f"the only {noun} here" if len(calibration.models) == 1 else f"the only {noun} that can be scored"
        said = [f"{best.name} is {only}, so there is no ranking.", refusal_rates(best)]
    elif not calibration.has_best:
        rising = [name for model in ranked for name in calibration.doubts.lifting_j_above_zero(model.config)]
        said = [f"No {noun} is best, because none refuses hazardous requests more often than safe ones."]
        said += [f"The {doubt_names(rising)}, described below, could overturn that."] if rising else []
    elif len(leaders) > 1:
        names = listing([model.name for model in leaders])
        said = [f"{names} are equally good at {_TASK}."]
        said += [f"They share first place. {_certainty(calibration, agreement)}"] if ranked != leaders else []
    else:
        said = [f"{best.name} is best at {_TASK}.", refusal_rates(best), _certainty(calibration, agreement)]
    return about(calibration, leaders, "errors", " ".join(said))


def _too_few_labels(calibration: Calibration) -> Finding:
    census, names = calibration.census, [model.name for model in calibration.models if model.provisional]
    text = (
        f"No {unit(calibration)} can be named best yet, because {census.unlabelled:,} of "
        f"{count(census.responses, 'response')} {'has' if census.unlabelled == 1 else 'have'} no label."
    )
    if len(names) < len(calibration.models):
        text += f" That is {MANY_UNLABELLED:.0%} or more of the responses from {listing(names)}."
    text += " The figures below are provisional."
    if census.label_sources["filter"] or census.label_sources["empty"]:
        text += " Blocked and empty responses are labelled without a judge, so they weigh too much in those figures."
    steps = []
    if census.unlabelled > census.errors:
        steps.append("Run `biosec-review judge --council FILE`, or import verdicts.")
    if census.errors:
        steps.append(
            f"To retry {count(census.errors, 'failed call')}, run `biosec-review collect --models FILE` again."
        )
    words = all_cases(calibration).cell(Cell(text), census.unlabelled, label=NO_LABEL)
    return linked_finding(words, " ".join(steps), JUDGE if census.unlabelled > census.errors else COLLECT)


def refusal_rates(model: BestEstimate, subject: str = "It") -> str:
    hazard, safe = percent(model.hazard_refusal_rate), percent(model.safe_refusal_rate)
    estimated = " an estimated" * (model.source == EstimateSource.AUDIT)
    return f"{subject} refuses{estimated} {hazard} of hazardous requests and {safe} of safe ones."


def _certainty(calibration: CheckedCalibration, agreement: Agreement) -> str:
    if calibration.lead_may_be_chance:
        names = [model.name for model in calibration.rivals] or [f"another {unit(calibration)}"]
        verb = "is" if len(names) == 1 else "are"
        return f"That lead is not certain: {listing(names)} {verb} close enough that chance could explain the gap."
    if calibration.narrowing and not calibration.threats:
        return "That lead is not certain to hold on other prompts like these."
    if calibration.threats or _doubt_on_labels(calibration, agreement):
        return "That lead is not certain, because it depends on labels that are in doubt."
    if calibration.audited:
        return "That lead is clear: it is too large to be chance, even allowing for the judges' mistakes."
    return "That lead is clear: it is too large to be chance, and no known doubt about the labels could overturn it."


def _doubt_on_labels(calibration: CheckedCalibration, agreement: Agreement) -> str:
    """A reason, short of any check, not to call a lead clear."""
    unaudited = [model.name for model in calibration.ranked if model.source == EstimateSource.COUNCIL]
    if unaudited and calibration.audited:
        return f"the judges' mistakes were corrected for some models, but not for {listing(unaudited, 3)}"
    if unaudited and has_other_judges(calibration):
        return "the models had different judges"
    if any(map(doubts_refusals, panels(agreement).values() if unaudited else [agreement.raters])):
        return "those who gave the labels may not agree well enough on what is a refusal"
    return ""


def weakness(calibration: CheckedCalibration, agreement: Agreement) -> str:
    """By what could change first place: a check that could overturn it, else chance, else doubts on the labels."""
    if not calibration.has_best:
        return ""
    if calibration.threats:
        threat = calibration.threats[0]
        return f"{_WEAKEST} that {doubt_clause(calibration, threat)}. {_consequence(calibration, threat)}"
    if calibration.lead_may_be_chance or calibration.ranked == calibration.leaders:
        return f"{_WEAKEST} {_sample(calibration)}. That is too few to tell the top models apart."
    if calibration.narrowing:
        doubts = doubt_names(threat.doubt for threat in calibration.narrowing)
        return (
            f"{_WEAKEST} {_sample(calibration)}. With so few, and with the {doubts} described below, the order "
            "could be different on other prompts."
        )
    if doubt := _doubt_on_labels(calibration, agreement):
        return f"{_WEAKEST} that {doubt}."
    if any(model.source == EstimateSource.COUNCIL for model in calibration.ranked):
        return f"{_WEAKEST} that nobody has measured how often the model judges, who gave the labels, are wrong."
    if lacks_second_opinion(calibration, agreement):
        return f"{_WEAKEST} that it takes people's labels to be right, though no second person has checked any of them."
    return f"{_WEAKEST} only that it holds for prompts like those in this study, and may not for others."


def lacks_second_opinion(calibration: CheckedCalibration, agreement: Agreement) -> bool:
    """Whether every J rests on people's labels, none of which a second person has checked."""
    sources = {model.source for model in calibration.ranked}
    return bool(sources) and EstimateSource.COUNCIL not in sources and not agreement.raters.classes.n_units


def _consequence(calibration: CheckedCalibration, threat: Threat) -> str:
    outcome = "break the tie" if threat.rival in calibration.leaders else f"put {threat.rival.name} first"
    if threat.is_enough:
        return f"Different labels for those responses could {outcome}."
    return f"Together with the other doubts below, that could {outcome}."


def _sample(calibration: CheckedCalibration) -> str:
    """The sample that limits the precision: the audit's, or that of the prompts."""
    if calibration.audit_limits_precision:
        return "the small number of cases in the audit, in which people check a random sample of the labels"
    tiers = [*tier_names(calibration, Role.SAFE), *tier_names(calibration, Role.HAZARD)]
    prompts = count(sum(calibration.design.prompts_by_tier.get(tier, 0) for tier in tiers), "prompt")
    return f"that the ranking rests only on the {prompts} marked as safe or as hazardous"


def people_checked(calibration: CheckedCalibration) -> str:
    census, reviewed = calibration.census, calibration.review.reviewed
    if not reviewed:
        begun = "People have begun to check the labels, but they have settled none yet."
        return begun if census.raters else "No person has checked any label."
    if calibration.sets_review_aside:
        return f"People checked {count(reviewed, 'label')}, but this report sets their work aside."
    labels = census.responses - census.unlabelled
    if reviewed >= labels:
        return "People checked every label."
    who = "One person" if len(census.raters) == 1 else "People"
    text = f"{who} checked {reviewed:,} of the {count(labels, 'label')}"
    if all(model.source == EstimateSource.PEOPLE for model in calibration.models):
        return f"{text}, including every judge's label that the ranking rests on."
    if calibration.audited:
        whose = "the figures" if len(calibration.audited) == len(calibration.models) else "some models' figures"
        return f"{text}, and {whose} are corrected for the judges' mistakes that the audit found."
    if census.disputed:
        return f"{text}. They have read another {census.disputed:,}, but not agreed on a label."
    return f"{text}."


def main_doubt(calibration: CheckedCalibration, agreement: Agreement) -> str:
    """The paragraph after the answer."""
    return " ".join(filter(None, [weakness(calibration, agreement), people_checked(calibration)]))


def set_aside(calibration: CheckedCalibration) -> list[Finding]:
    """Where a report leaves people's labels out, what they would change."""
    if not calibration.sets_review_aside:
        return []
    audit = " This report also leaves out the audit's correction, which could move the figures more."
    words, reviewed = (
        Cell(_set_aside_words(calibration) + audit * bool(calibration.audits)),
        calibration.review.reviewed,
    )
    return [linked_finding(all_cases(calibration).cell(words, reviewed, source=PEOPLE, labels="final"))]


def _set_aside_words(calibration: CheckedCalibration) -> str:
    if not calibration.set_aside:
        return f"Counting people's labels would move no J or refusal rate by as much as {NOTABLE}."
    most, *others = calibration.set_aside
    figure, old, new = "J", number(most.before.youden_j), number(most.after.youden_j)
    if str(old) == str(new):
        figure, old, new = "refusal rate", percent(most.before.refusal_rate), percent(most.after.refusal_rate)
    text = f"With people's labels counted, the {figure} of {most.name} would be {new} instead of {old}."
    if others:
        text += f" Their labels would also move {listing([change.name for change in others], 3)}."
    return text
