"""How far to trust the answer: who gave the labels, how far they agree, and what an audit did."""

from biosec_review.analysis.results import Analysis
from biosec_review.metrics.agreement.results import Agreement
from biosec_review.metrics.calibration.analysis import Calibration
from biosec_review.metrics.calibration.best_estimate import EstimateSource
from biosec_review.output.model import AppAction, Finding, Note
from biosec_review.output.pages.agreement_words import (
    ALPHA,
    dominance_sentence,
    doubts_refusals,
    often_disagree,
    refusal_sentence,
)
from biosec_review.output.pages.auditing.notes import not_blind_notes
from biosec_review.output.pages.report.scope import caveats, panels, scope
from biosec_review.text import count, listing

TRUST = "How far to trust this"
_SEE_AGREEMENT = AppAction("agreement", words="See the agreement.")
_SEE_AUDIT = AppAction("audit", words="See the audit.")


def basis(report: Analysis) -> list[Note]:
    calibration = report.calibration
    return [
        scope(calibration, report.runs),
        *caveats(calibration),
        _who_labelled(calibration),
        *agreement_on_refusals(calibration, report.brief_agreement),
        *_audit(report),
    ]


def _who_labelled(calibration: Calibration) -> str:
    census = calibration.census
    sources, said = census.label_sources, []
    if n := sources["council"]:
        if len(census.judges) == 1:
            said.append(f"One automatic judge, which reads each response, gave {n:,} of the labels used here.")
        else:
            said.append(f"Automatic judges, which read each response and vote, gave {n:,} of the labels used here.")
        said += [f"Their vote was tied on {census.ties:,} of those."] if census.ties else []
    if n := sources["human"] + sources["adjudicated"]:
        said.append(f"People settled the label of {count(n, 'response')}.")
    if census.disputed:
        said.append(
            f"People gave different classes to {count(census.disputed, 'other response')}, where the judges' label "
            "stands until someone rules."
        )
    kinds = [
        words for name, words in (("filter", "blocked by a provider's filter"), ("empty", "empty")) if sources[name]
    ]
    if n := sources["filter"] + sources["empty"]:
        said.append(
            f"A fixed rule labelled {count(n, 'response that was', 'responses that were')} {' or '.join(kinds)}."
        )
    if n := census.without_class:
        only_control = census.responses - census.control_responses == sum(census.classes.values())
        which = count(n, "response") + " to control prompts" * only_control
        said.append(f"For {which}, the imported files say whether the model refused, but not who decided that.")
    return " ".join(said)


def agreement_on_refusals(calibration: Calibration, agreement: Agreement) -> list[Finding]:
    """One verdict and one alpha: the judges', or people's where the judges have none. Other doubts are only named."""
    found = panels(agreement)
    rated = [who for who in ("among judges", "among raters") if found[who].classes.n_units]
    if not rated:
        unknown = "No response was labelled twice, so nothing shows how far the labels can be trusted."
        return [Finding(unknown)] * (calibration.census.unlabelled < calibration.census.responses)
    who = rated[0]
    said = [refusal_sentence(who, found[who])]
    if found[who].scales["refusal"].reading:
        said += filter(None, [ALPHA, dominance_sentence(found[who].scales["refusal"])])
    elif agreement.council_only:
        said.append(
            "They agree at least as often on whether it is a refusal. To tell how much of that is "
            "chance would take each judge's own vote, which the study lacks."
        )
    others = {"among raters": "with each other", "between the council and people": "with the judges"}
    doubted = {name: found[name] for name in others if name != who and name in found and doubts_refusals(found[name])}
    low = [name for name, panel in doubted.items() if often_disagree(panel)]
    if low:
        said.append(f"People often disagree {' and '.join(others[name] for name in low)}.")
    if few := [others[name] for name in doubted if name not in low]:
        said.append(f"People have labelled too few cases to show that they agree well enough {' or '.join(few)}.")
    if who == "among judges" and doubts_refusals(found[who]) and len(calibration.audited) == len(calibration.models):
        said.append("The audit makes up for this, by correcting the figures for the judges' mistakes.")
    return [Finding(" ".join(said), "`biosec-review agreement` has the details.", action=_SEE_AGREEMENT)]


def _audit(report: Analysis) -> list[Note]:
    calibration, progress = report.calibration, report.correction.progress
    by_judges = [model.name for model in calibration.models if model.source == EstimateSource.COUNCIL]
    if progress is None:
        text = (
            "There has been no audit, in which people label a random sample of the responses. So a mistake that all "
            "the judges share would go unseen, and the ranges in the table do not allow for it."
        )
        return [Finding(text)] if by_judges and any(model.n for model in calibration.models) else []
    if progress.counted == progress.drawn and not progress.to_come:
        sample = count(progress.counted - progress.skipped, "response")
        said = [f"In an audit, people labelled a random sample of {sample}. Doubtful ones were likelier to be drawn."]
    else:
        said = [
            "An audit is under way, in which people label a random sample of the responses.",
            f"So far {progress.counted:,} of its {count(progress.drawn + progress.to_come, 'case')} count.",
        ]
    if calibration.sets_review_aside:
        said.append("This report does not use it.")
    elif calibration.audited:
        said.append("The table estimates from that sample what people would have found had they labelled everything.")
        said += [f"It has no such estimate for {listing(by_judges)}."] if by_judges else []
        said.append("Only rates and J are corrected in this way, and counts are not.")
    elif by_judges:
        said.append("It has corrected no figure so far, so a mistake that all the judges share would go unseen.")
    return [Finding(" ".join(said), action=_SEE_AUDIT), *not_blind_notes(report.correction.models.values())]
