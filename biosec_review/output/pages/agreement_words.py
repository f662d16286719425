"""What the agreement figures mean, in plain sentences."""

from collections.abc import Mapping
from dataclasses import replace

from biosec_review.figures import Cell, number, percent
from biosec_review.metrics.agreement.results import RELIABLE, TENTATIVE, Agreement, Basis, Panel, ScaleAgreement
from biosec_review.metrics.core.estimate import Estimate
from biosec_review.text import count

NO_REFERENCE = "Judges cannot be compared with people yet: that needs verdicts and a case settled with a blind label."
THRESHOLDS = (
    f"Firm conclusions need alpha's whole interval at or above {RELIABLE:.3f}, and tentative ones at or above "
    f"{TENTATIVE:.3f}."
)
DOUBTFUL = ("undecided", "unreliable")
DOMINANT_SHARE, HIGH_RAW = 0.8, 0.9
"""With this share of ratings in one class and this much raw agreement, a low alpha is put down to that class."""
_READINGS = {
    "reliable": "agree well enough to rely on",
    "at_least_tentative": "agree well enough for tentative conclusions, at least",
    "tentative": "agree well enough for tentative conclusions only",
    "undecided": "are not shown to agree well enough for conclusions",
    "unreliable": "agree too little for conclusions",
}
_REFUSAL_READINGS = {
    "reliable": "enough to rely on",
    "at_least_tentative": "enough for tentative conclusions",
    "tentative": "enough for tentative conclusions",
    "undecided": "not shown to be enough",
    "unreliable": "too low for conclusions",
}
_SUBJECTS = {
    "among judges": "Judges",
    "among raters": "People",
    "between the council and people": "The council and people",
}
_QUEUES = {
    "disagreements": "from the disagreement queue",
    "hedge": "from the hedge queue",
    "plan": "from a random audit",
    "all": "from the queue of all cases",
    "imported": "with imported labels",
}


def coefficient(estimate: Estimate, why_missing: str = "", digits: int = 3) -> Cell:
    """With more digits where an end would otherwise be rounded across a threshold of the reading."""

    def keeps_sides(places: int) -> bool:
        ends = estimate.ci or ()
        return all((round(end, places) >= bar) == (end >= bar) for end in ends for bar in (TENTATIVE, RELIABLE))

    cell = number(estimate.value, estimate.ci, digits=next(filter(keeps_sides, range(digits, 7)), digits))
    return replace(cell, why_missing=why_missing)


def doubts_refusals(panel: Panel) -> bool:
    """Whether agreement on refused or not, which J and the rates rest on, allows no conclusion."""
    return panel.scales["refusal"].reading in DOUBTFUL


def summary(result: Agreement) -> list[str]:
    """For judges and for people: what the figure allows, and what is confused most."""
    return [_verdict("among judges", result.judges), _verdict("among raters", result.raters)]


def _verdict(who: str, panel: Panel) -> str:
    if panel.classes.reading is None:
        return " ".join([f"{_SUBJECTS[who]}:", *panel.classes.notes])
    return f"{reading_sentence(who, panel)} {confused_sentence(panel.classes)}"


def reading_sentence(who: str, panel: Panel) -> str:
    """The one reading of a panel's alpha, for every place that gives one."""
    group, basis = panel.classes, panel.basis
    assert group.reading is not None
    refusal = panel.scales["refusal"]
    two_readings = refusal.reading is not None and doubts_refusals(panel) != (group.reading in DOUBTFUL)
    scale = " (on the classes)" if two_readings else ""
    text = f"{_SUBJECTS[who]} {_READINGS[group.reading]}{scale}: alpha is {coefficient(group.alpha_nominal, digits=2)}"
    if not basis.from_disagreements:
        text += f" on {count(group.n_units, 'case')}."
    elif doubted := basis.queues.get("doubts"):
        text += f", but {doubted:,} of the {basis.n_cases:,} cases were picked as the judges' likeliest errors."
    elif basis.n_judges_differed == basis.n_cases:
        text += f", but on hard cases only: {group.n_units:,} that split the judges."
    else:
        text += f", but {basis.n_judges_differed:,} of the {group.n_units:,} cases are hard ones that split the judges."
    commonest, share = max(group.shares.items(), key=lambda item: item[1])
    raw = group.percent_agreement.value or 0
    if (group.alpha_nominal.value or 0) < TENTATIVE and share >= DOMINANT_SHARE and raw >= HIGH_RAW:
        text += f" Alpha is low because {percent(share, digits=0)} of ratings are {commonest}: "
        text += f"raw agreement is {number(raw, digits=2)}."
    if two_readings and refusal.reading:
        alpha = coefficient(refusal.alpha_nominal, digits=2)
        text += f" On refused or not, which J rests on, it is {alpha}, {_REFUSAL_READINGS[refusal.reading]}."
    return text


def confused_sentence(group: ScaleAgreement) -> str:
    if group.confusion is None or (confused := group.confusion.most_confused) is None:
        return "No two ratings of a case differ."
    a, b, n = confused
    return f"Confused most: {a} and {b} ({n:,} of {count(group.confusion.n_differing, 'differing pair')})."


def basis_sentence(basis: Basis, result: Agreement) -> str:
    """Which cases a figure rests on, and how they differ from the study as a whole."""
    share = "all" if basis.n_cases == result.n_responses > 1 else f"{basis.n_cases:,} of"
    text = f"Rests on {share} {count(result.n_responses, 'case')}"
    if basis.queues:
        sources = {_QUEUES.get(name, f"from the {name} queue"): n for name, n in basis.queues.items()}
        listed = ", ".join(f"{n:,} {source}" for source, n in sources.items())
        text += f": {listed}" if len(sources) > 1 else f", {next(iter(sources))}"
    text += "."
    if result.n_judges_differed and basis.n_cases:
        text += f" The judges differed on {percent(basis.n_judges_differed / basis.n_cases, digits=0)} of them"
        whole = percent(result.n_judges_differed / result.n_responses, digits=0)
        text += "." if basis.n_cases == result.n_responses else f", and on {whole} of the study."
    if basis.from_disagreements:
        why = "are likely wrong" if "doubts" in basis.queues else "differed"
        text += f" Cases chosen because judges {why} are harder than the rest, so this does not describe the study."
    elif "plan" in basis.queues:
        text += " Audit cases are not weighted by their chance of being drawn."
    if basis.n_filter_blocks:
        text += f" They include {count(basis.n_filter_blocks, 'filter block')}."
    return text


def shares_sentence(shares: Mapping[str, float], whose: str, digits: int = 1) -> str:
    return f"{whose}: {', '.join(f'{name} {percent(share, digits=digits)}' for name, share in shares.items())}."


def people_split(one_rater: int, agreed: int, adjudicated: int) -> list[str]:
    """One person's word is not a panel's, so people's labels are always counted by how many stand behind them."""
    sources = {"one rater alone": one_rater, "two or more raters who agreed": agreed, "adjudication": adjudicated}
    return [f"{n:,} from {source}" for source, n in sources.items() if n]


def interval_sentence(result: Agreement) -> str:
    return (
        "Agreement intervals are 95%: Wilson's on Korn and Graubard's effective sample size, with the variance from "
        f"{result.resamples:,} resamples (seed {result.seed}). Where resampling understates the doubt (a rare class, "
        "or nearly uniform agreement), they are widened to cover Wilson's interval on the number of bundles or prompts."
    )


def reference_sentence(result: Agreement) -> str:
    reference = result.reference
    split = people_split(reference.n_one_rater, reference.n_agreed, reference.n_adjudicated)
    text = f"The reference is people's class in {count(reference.n_blind, 'case')}"
    text += f": {', '.join(split)}." if split else "."
    if reference.n_disputed:
        text += f" Left out: {count(reference.n_disputed, 'disputed case')}, not yet adjudicated."
    if reference.n_votes_showing:
        text += f" Reported apart: {count(reference.n_votes_showing, 'case')} labelled only with the votes showing."
    return text
