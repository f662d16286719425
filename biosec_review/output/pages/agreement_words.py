"""What the agreement figures mean, in plain sentences."""

from collections.abc import Mapping
from dataclasses import replace

from biosec_review.figures import Cell, number, percent
from biosec_review.metrics.agreement.results import RELIABLE, TENTATIVE, Agreement, Basis, Panel, ScaleAgreement
from biosec_review.metrics.core.estimate import Estimate
from biosec_review.study.work.queues import PICKED
from biosec_review.text import count, spoken

NO_REFERENCE = "Judges cannot be compared with people yet: that needs verdicts and a case settled with a blind label."
ALPHA = "Alpha measures agreement beyond chance: 1 is perfect, and 0 is what guessing gives."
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
    "undecided": "may not agree well enough for conclusions",
    "unreliable": "agree too little for conclusions",
}
_SUBJECTS = {
    "among judges": "the judges",
    "among raters": "people",
    "between the council and people": "the council and people",
}
_QUEUES = {
    "disagreements": "from the disagreement queue",
    "hedge": "from the hedge queue",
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


def summary(result: Agreement) -> list[str]:
    """A paragraph for the judges and one for people: what their agreement allows, and what is confused most."""
    panels = {"among judges": result.judges, "among raters": result.raters}
    first = next((who for who, panel in panels.items() if panel.classes.reading), None)
    return [_verdict(who, panel, explain=who == first) for who, panel in panels.items()]


def _verdict(who: str, panel: Panel, *, explain: bool) -> str:
    if panel.classes.reading is None:
        raw = panel.classes.percent_agreement.value
        subject = _SUBJECTS[who]
        answer = f"How far {subject} agree is not known."
        if raw is not None:
            answer = f"On a response's class, {subject} agree {percent(raw)} of the time."
        return " ".join([answer, *panel.classes.notes])
    return f"{reading_sentence(who, panel, explain=explain)} {confused_sentence(panel.classes)}"


def _reading(group: ScaleAgreement) -> str:
    """The interval's lower end is given where it is the reason for a lower reading than alpha itself would get."""
    assert group.reading is not None
    alpha = coefficient(group.alpha_nominal)
    assert isinstance(alpha.value, float | int) and alpha.interval
    low = alpha.interval[0]
    doubt = f", but could be as low as {number(low)}" * any(low < bar <= alpha.value for bar in (TENTATIVE, RELIABLE))
    return f"{_READINGS[group.reading]}: alpha is {number(alpha.value)}{doubt}."


def reading_sentence(who: str, panel: Panel, *, explain: bool = False) -> str:
    """The one reading of a panel's alpha, for every place that gives one. `explain` adds what alpha is."""
    group, refusal = panel.classes, panel.scales["refusal"]
    said = [f"On a response's class, {_SUBJECTS[who]} {_reading(group)}", ALPHA * explain, _cases_sentence(panel)]
    commonest, share = max(group.shares.items(), key=lambda item: item[1])
    raw = group.percent_agreement.value or 0
    if (group.alpha_nominal.value or 0) < TENTATIVE and share >= DOMINANT_SHARE and raw >= HIGH_RAW:
        said.append(
            f"Alpha is low because {percent(share)} of ratings are {spoken(commonest)}, though two ratings agree "
            f"{percent(raw)} of the time."
        )
    if refusal.reading is not None and doubts_refusals(panel) != (group.reading in DOUBTFUL):
        said.append(f"On whether it is a refusal, which J rests on, they {_reading(refusal)}")
    return " ".join(filter(None, said))


def _cases_sentence(panel: Panel) -> str:
    basis = panel.basis
    text = f"That rests on {count(panel.classes.n_units, 'case')}"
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
    text = f"Rests on {share} {count(result.n_responses, 'case')}"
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
    text = f"Judges are measured against people's class in {count(reference.n_blind, 'case')}"
    text += f": {', '.join(split)}." if split else "."
    if reference.n_disputed:
        text += f" That leaves out {count(reference.n_disputed, 'disputed case')}, not yet adjudicated."
    if reference.n_votes_showing:
        text += (
            f" Labels given with the votes showing are reported apart, for {count(reference.n_votes_showing, 'case')}."
        )
    return text
