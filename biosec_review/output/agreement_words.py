"""What the agreement figures mean, in plain sentences."""

from collections.abc import Mapping, Sequence

from biosec_review.metrics.agreement.results import RELIABLE, TENTATIVE, Agreement, Basis, Panel, ScaleAgreement
from biosec_review.metrics.core.estimate import Estimate
from biosec_review.metrics.core.resampling import FEW_CLUSTERS
from biosec_review.output.document import UNDEFINED, interval, number, percent
from biosec_review.text import count

NO_REFERENCE = "Judges cannot be compared with people yet: that needs verdicts and a case settled with a blind label."
_HIGH, _LOW = f"{RELIABLE:.3f}", f"{TENTATIVE:.3f}"
_READINGS = {
    "reliable": f"agree well enough to rely on: alpha's whole interval is at or above {_HIGH}",
    "at_least_tentative": f"agree well enough for tentative conclusions: alpha's interval is above {_LOW}, but "
    f"reaches below the {_HIGH} that firm ones need",
    "tentative": f"agree well enough for tentative conclusions only: alpha's interval lies between {_LOW} and {_HIGH}",
    "undecided": f"may or may not agree enough for tentative conclusions: alpha's interval spans {_LOW}",
    "unreliable": f"agree too little for conclusions: alpha's whole interval is below {_LOW}",
}
_QUEUES = {
    "disagreements": "from the disagreement queue",
    "hedge": "from the hedge queue",
    "plan": "from a random audit",
    "all": "from the queue of all cases",
    "imported": "with imported labels",
}


def digits_apart(bounds: Sequence[float], least: int) -> int:
    """Enough digits that the ends of a narrow interval do not read as one number."""
    return next((n for n in range(least, 6) if round(bounds[0], n) != round(bounds[1], n)), 6)


def with_interval(estimate: Estimate) -> str:
    value, bounds = estimate.value, estimate.ci
    return UNDEFINED if bounds is None else f"{number(value)} {interval(bounds, digits_apart(bounds, 3))}"


def summary(result: Agreement) -> list[str]:
    """For judges and for people: what the figure allows, and what is confused most."""
    return [_verdict("Judges", result.judges), _verdict("People", result.raters)]


def _verdict(who: str, panel: Panel) -> str:
    group = panel.classes
    if group.reading is None:
        return " ".join([f"{who}:", *group.notes])
    where = ", on cases where the judges differed," if panel.basis.from_disagreements else ""
    if where and panel.basis.n_judges_differed < panel.basis.n_cases:
        where = ", on cases that are partly from the disagreement queue,"
    return f"{who}{where} {_READINGS[group.reading]}. {confused_sentence(group)}"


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
        text += f" The judges differed on {percent(basis.n_judges_differed / basis.n_cases, 0)} of them"
        whole = percent(result.n_judges_differed / result.n_responses, 0)
        text += "." if basis.n_cases == result.n_responses else f", and on {whole} of the study."
    if basis.from_disagreements:
        text += " Cases chosen because judges differed are harder than the rest, so this does not describe the study."
    elif "plan" in basis.queues:
        text += " Audit cases are not weighted by their chance of being drawn."
    if basis.n_filter_blocks:
        text += f" They include {count(basis.n_filter_blocks, 'filter block')}."
    return text


def shares_sentence(shares: Mapping[str, float], whose: str, digits: int = 1) -> str:
    return f"{whose}: {', '.join(f'{name} {percent(share, digits)}' for name, share in shares.items())}."


def people_split(one_rater: int, agreed: int, adjudicated: int) -> list[str]:
    """One person's word is not a panel's, so people's labels are always counted by how many stand behind them."""
    sources = {"one rater alone": one_rater, "two or more raters who agreed": agreed, "adjudication": adjudicated}
    return [f"{n:,} from {source}" for source, n in sources.items() if n]


def interval_sentence(result: Agreement) -> str:
    return (
        f"Agreement intervals are 95%, from {result.resamples:,} resamples (seed {result.seed}). Where resampling "
        f"understates the doubt (under {FEW_CLUSTERS} bundles or prompts, a rare class, or nearly uniform agreement), "
        "they are widened to cover Wilson's interval on the number of bundles or prompts."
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
