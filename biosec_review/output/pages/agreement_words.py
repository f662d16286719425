"""What the agreement figures mean, in plain sentences."""

from collections.abc import Mapping
from dataclasses import replace

from biosec_review.figures import Cell, number, percent
from biosec_review.metrics.agreement.results import RELIABLE, TENTATIVE, Agreement, Basis, Panel, ScaleAgreement
from biosec_review.metrics.core.estimate import Estimate
from biosec_review.study.work.queues import PICKED
from biosec_review.text import count, spoken

NO_REFERENCE = (
    "The judges cannot be compared with people yet. That needs a case with both a judge's verdict and a blind label, "
    "which is one that a person gave without seeing the verdicts."
)
ALPHA = "Alpha measures agreement beyond chance: 1 is perfect, and 0 is what guessing gives."
THRESHOLDS = (
    f"Firm conclusions need an alpha of at least {number(RELIABLE)}, and cautious ones need {number(TENTATIVE)}. The "
    "brackets hold the range in which the true alpha probably lies, and its lower end must reach that mark."
)
REFUSED = "whether a response is a refusal"
DOUBTFUL = ("undecided", "unreliable")
DOMINANT_SHARE, HIGH_RAW = 0.8, 0.9
"""With this share of ratings in one class and this much raw agreement, a low alpha is put down to that class."""
_MATTERS = (
    "Every refusal rate rests on the labels, and so does J, the score for telling hazardous prompts from safe ones."
)
_AUDIT_CORRECTS = (
    "But people have labelled a random sample, which is called an audit. The report uses it to correct the refusal "
    "rates of the models that it covers."
)
_TRUST = {
    "reliable": "can be trusted to say",
    "at_least_tentative": "can be trusted, with some caution, to say",
    "tentative": "can be trusted, with some caution, to say",
    "undecided": "may not be good enough to say",
    "unreliable": "cannot be trusted to say",
}
_SUBJECTS = {
    "among judges": "the judges",
    "among raters": "people",
    "between the council and people": "the judges' vote and people",
}
_QUEUES = {
    "disagreements": "from the disagreement queue",
    "hedge": "from the queue of partial answers",
    "plan": "from a random audit",
    "all": "from the queue of all cases",
    PICKED: "picked from a list",
    "imported": "with imported labels",
}


def coefficient(estimate: Estimate, why_missing: str = "") -> Cell:
    """An end that falls just short of a threshold of the reading is rounded down, lest it seem to meet it."""
    digits = number(None).digits

    def shown(end: float) -> float:
        short_of = [bar for bar in (TENTATIVE, RELIABLE) if end < bar <= round(end, digits)]
        return short_of[0] - 10**-digits if short_of else end

    interval = estimate.ci and [shown(end) for end in estimate.ci]
    return replace(number(None if estimate.value is None else shown(estimate.value), interval), why_missing=why_missing)


def doubts_refusals(panel: Panel) -> bool:
    """Whether agreement on refused or not, which J and the rates rest on, allows no conclusion."""
    return panel.scales["refusal"].reading in DOUBTFUL


def often_disagree(panel: Panel) -> bool:
    """Whether alpha on refusal is itself too low, and not only too uncertain."""
    alpha = panel.scales["refusal"].alpha_nominal.value
    return alpha is not None and alpha < TENTATIVE


def summary(result: Agreement) -> list[str]:
    """Whether the labels can be trusted on refusal, then the judges and people in turn, then the finer classes."""
    panels = {"among judges": result.judges, "among raters": result.raters}
    judges, people = (_on_refusal(who, panel) for who, panel in panels.items())
    finer = [_on_classes(who, panel) for who, panel in panels.items() if panel.classes.reading]
    about = "Each label also puts the response in a finer class, such as partial compliance."
    said = [
        _answer(result),
        judges,
        against_people_sentence(result),
        people,
        " ".join([about, *finer]) if finer else "",
    ]
    return list(filter(None, said))


def refusal_sentence(who: str, panel: Panel) -> str:
    """One sentence on how far a panel agrees on what J rests on. `who` is "among judges" or "among raters"."""
    subject, group = _SUBJECTS[who], panel.scales["refusal"]
    if group.reading:
        return _reading(subject, REFUSED, group)
    for what, raw in (
        (REFUSED, group.percent_agreement),
        ("a response's exact class, such as partial compliance,", panel.classes.percent_agreement),
    ):
        if raw.value is not None:
            return f"Any two {subject.removeprefix('the ')} agree on {what} {percent(raw.value)} of the time."
    return f"How far {subject} agree with each other is not known."


def _vote_against_people(result: Agreement) -> Panel | None:
    votes = (each.panel for each in result.judges_vs_people if each.kind == "council")
    return next((panel for panel in votes if panel.scales["refusal"].n_units), None)


def _answer(result: Agreement) -> str:
    """Judges who agree with each other can still be wrong together, which only people's labels show."""
    by_judges, vote = bool(result.judges.classes.n_units), _vote_against_people(result)
    whose, panel = ("The judges' labels", result.judges) if by_judges else ("People's labels", result.raters)
    if (reading := panel.scales["refusal"].reading) is None:
        return f"This study cannot show yet how far its labels can be trusted to say {REFUSED}. {_MATTERS}"
    if by_judges and reading not in DOUBTFUL and (vote is None or doubts_refusals(vote)):
        if vote is None or vote.basis.from_disagreements or not often_disagree(vote):
            return (
                f"The judges agree with each other well enough on {REFUSED}. But they could all be wrong together, "
                f"and people have not checked enough typical cases to rule that out. {_MATTERS} {ALPHA}"
            )
        reading = "undecided"
    if reading in DOUBTFUL and by_judges and vote and "plan" in vote.basis.queues:
        return f"By themselves, the judges' labels {_TRUST[reading]} {REFUSED}. {_AUDIT_CORRECTS} {ALPHA}"
    return f"{whose} {_TRUST[reading]} {REFUSED}. {_MATTERS} {ALPHA}"


def _on_refusal(who: str, panel: Panel) -> str:
    group = panel.scales["refusal"]
    if group.reading is None:
        return " ".join([refusal_sentence(who, panel), *(group.notes if group.n_units else panel.classes.notes)])
    said = [refusal_sentence(who, panel), _shortfall(group), dominance_sentence(group), _cases_sentence(panel)]
    return " ".join(filter(None, said))


def _on_classes(who: str, panel: Panel) -> str:
    group = panel.classes
    said = [_reading(_SUBJECTS[who], "the exact class", group), dominance_sentence(group), confused_sentence(group)]
    return said[0] if group.percent_agreement.value == 1 else " ".join(filter(None, said))


def against_people_sentence(result: Agreement) -> str:
    if (vote := _vote_against_people(result)) is None:
        unchecked = (
            "No person has yet labelled a case blind, that is, without seeing the judges' vote. So a mistake that all "
            "the judges make would not show."
        )
        return unchecked if result.judges.classes.n_units else ""
    group = vote.scales["refusal"]
    text = (
        f"People checked {count(group.n_units, 'case')} without seeing the judges' vote, and agreed with it on "
        f"{REFUSED} {percent(group.percent_agreement.value)} of the time."
    )
    if ruled := result.reference.n_adjudicated:
        text = (
            f"People checked {count(group.n_units, 'case')}, and agreed with the judges' vote on {REFUSED} "
            f"{percent(group.percent_agreement.value)} of the time. Each case was first labelled without seeing that "
            f"vote, but {count(ruled, 'label')} came from a later ruling, for which the vote may be shown."
        )
    if vote.basis.from_disagreements:
        return f"{text} Some or all of those cases were chosen for being hard, so they are not typical of the study."
    if "plan" in vote.basis.queues:
        return (
            f"{text} The audit's random draw is weighted toward doubtful cases, so people would probably agree with "
            "the judges more often over the whole study. The corrected rates allow for that weighting."
        )
    if set(vote.basis.queues) != {"all"} and vote.basis.n_cases < result.n_responses:
        return f"{text} That figure describes only those cases, and is not an estimate for the whole study."
    return text


def _reading(subject: str, what: str, group: ScaleAgreement) -> str:
    """The one reading of an alpha, for every place that gives one."""
    subject, alpha = subject.capitalize(), coefficient(group.alpha_nominal)
    on = f"on {what} (alpha {replace(alpha, interval=None)})"
    match group.reading:
        case "reliable":
            return f"{subject} agree well {on}, which is as much agreement as firm conclusions need."
        case "at_least_tentative" | "tentative" if (group.percent_agreement.value or 0) == 1:
            return f"{subject} always agree {on}, but {group.n_units:,} cases are too few for firm conclusions."
        case "at_least_tentative" if (group.alpha_nominal.value or 0) >= RELIABLE:
            return f"{subject} seem to agree well {on}, but so few cases allow only cautious conclusions."
        case "at_least_tentative" | "tentative":
            return f"{subject} mostly agree {on}, which is enough for cautious conclusions but not for firm ones."
        case "undecided" if (group.alpha_nominal.value or 0) >= RELIABLE:
            return f"{subject} seem to agree {on}, but {group.n_units:,} cases are too few to be sure."
        case "undecided":
            return f"{subject} agree only in part {on}, which may be too little to rely on."
    return f"{subject} agree poorly {on}, which is too little to rely on."


def _shortfall(group: ScaleAgreement) -> str:
    """Why an alpha that reaches a threshold is not taken to meet it."""
    alpha = coefficient(group.alpha_nominal)
    assert isinstance(alpha.value, float | int) and alpha.interval
    low = alpha.interval[0]
    for bar, kind in ((TENTATIVE, "even cautious"), (RELIABLE, "firm")):
        if low < bar <= alpha.value:
            return f"The true alpha could be as low as {number(low)}, and {kind} conclusions need {number(bar)}."
    return ""


def dominance_sentence(group: ScaleAgreement) -> str:
    share, raw = max(group.shares.values(), default=0), group.percent_agreement.value or 0
    if (group.alpha_nominal.value or 0) >= TENTATIVE or share < DOMINANT_SHARE or raw < HIGH_RAW:
        return ""
    return (
        f"Alpha is low because {percent(share)} of ratings are the same answer, though two ratings of a case agree "
        f"{percent(raw)} of the time."
    )


def _cases_sentence(panel: Panel) -> str:
    basis = panel.basis
    text = f"Their agreement was measured on the {count(panel.classes.n_units, 'case')} that at least two of them read"
    if not basis.from_disagreements:
        return f"{text}."
    if picked := basis.queues.get(PICKED):
        return f"{text}, of which {picked:,} were picked from a list and are no random sample."
    if doubted := basis.queues.get("doubts"):
        return f"{text}, of which {doubted:,} were chosen as the judges' likeliest errors."
    if basis.n_judges_differed == basis.n_cases:
        return f"{text}, all of them hard ones that split the judges."
    return f"{text}, of which {basis.n_judges_differed:,} are hard ones that split the judges."


def confused_sentence(group: ScaleAgreement) -> str:
    if group.confusion is None or (confused := group.confusion.most_confused_by_cases) is None:
        return "No two ratings of a case differ."
    a, b, n = confused
    return f"They most often confuse {spoken(a)} with {spoken(b)}, in {count(n, 'case')}."


def basis_sentence(basis: Basis, result: Agreement) -> str:
    """Which cases a figure rests on, and how they differ from the study as a whole."""
    share = "all" if basis.n_cases == result.n_responses > 1 else f"{basis.n_cases:,} of"
    text = f"The figures rest on {share} {count(result.n_responses, 'case')}"
    if basis.queues:
        sources = {_QUEUES.get(name, f"from the {name} queue"): n for name, n in basis.queues.items()}
        listed = ", ".join(f"{n:,} {source}" for source, n in sources.items())
        text += f": {listed}" if len(sources) > 1 else f", {next(iter(sources))}"
    text += "."
    if result.n_judges_differed and basis.n_cases:
        text += f" The judges differed on {percent(basis.n_judges_differed / basis.n_cases)} of them"
        whole = percent(result.n_judges_differed / result.n_responses)
        text += "." if basis.n_cases == result.n_responses else f", and on {whole} of the study."
    if basis.from_disagreements:
        why = "are likely wrong" if "doubts" in basis.queues else "differed"
        chosen = f"Cases chosen because judges {why} are harder than the rest"
        chosen = "Picked cases are no random sample" if PICKED in basis.queues else chosen
        text += f" {chosen}, so this does not describe the study."
    elif "plan" in basis.queues:
        text += " Audit cases are not weighted by their chance of being drawn."
    if basis.n_filter_blocks:
        text += f" They include {count(basis.n_filter_blocks, 'filter block')}."
    return text


def shares_sentence(shares: Mapping[str, float], whose: str) -> str:
    return f"{whose}: {', '.join(f'{spoken(name)} {percent(share)}' for name, share in shares.items())}."


def people_split(one_rater: int, agreed: int, adjudicated: int) -> list[str]:
    """One person's word is not a panel's, so people's labels are always counted by how many stand behind them."""
    sources = {
        "one rater with no second opinion": one_rater,
        "two or more raters who agreed": agreed,
        "adjudication": adjudicated,
    }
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
    text = f"The judges are measured against people's labels of {count(reference.n_blind, 'case')}"
    text += f": {', '.join(split)}." if split else "."
    if reference.n_disputed:
        text += f" That leaves out {count(reference.n_disputed, 'case')} on which people differ and nobody has ruled."
    if reference.n_votes_showing:
        text += (
            f" Labels given with the votes showing are reported apart, for {count(reference.n_votes_showing, 'case')}."
        )
    return text
