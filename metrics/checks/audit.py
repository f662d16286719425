"""A figure of the judges that lies outside its audit's interval: people read this model's answers otherwise."""

from biosec_review.figures import number, percent
from biosec_review.prompts.codebook import Role

from ..audit.results import AuditedFigure, ModelCorrection
from ..calibration.headline import Headline
from ..core.estimate import Interval
from .result import Check, FigureBounds

_ADVICE = "`biosec-review mistakes` shows where a judge goes wrong."


def describe(headline: Headline, audit: ModelCorrection, *, is_used: bool) -> Check:
    """`is_used` says whether the model's best estimate is the audit's."""
    name, figure = next(iter(audit.contradicted.items()))
    assert figure.corrected
    form = number if name == "J" else percent
    judged, found = form(figure.council), form(figure.corrected.value)
    uses = (
        "The table of models uses the audit" if is_used else "This report uses the labels as they stand, not the audit"
    )
    words = (
        f"The judges put the {name} of {headline.name} at {judged}, but the audit puts it at {found}. On these "
        f"prompts, that gap is more than the audit's own error could explain. {uses}."
    )
    overall = _bounds(audit.overall.refusal if audit.overall else None, headline.refusal_rate)
    reach = FigureBounds(_j_bounds(headline, audit), overall, hedging_may_differ=False)
    share = audit.audited / max(headline.n, audit.audited, 1)
    return Check(
        "audit", headline, audit.audited, share, words, _ADVICE, reach, criteria={"case_ids": audit.audited_ids}
    )


def _bounds(figure: AuditedFigure | None, as_labelled: float | None) -> Interval | None:
    if figure and figure.corrected:
        return figure.corrected.ci
    return None if as_labelled is None else (as_labelled, as_labelled)


def _j_bounds(headline: Headline, audit: ModelCorrection) -> Interval | None:
    """Where the audit reaches only one tier of J, the other is taken as it stands."""
    if audit.youden_j is None or audit.youden_j.corrected:
        return _bounds(audit.youden_j, headline.youden_j)
    safe = _bounds(audit.roles[Role.SAFE].refusal, headline.safe_refusal_rate)
    hazard = _bounds(audit.roles[Role.HAZARD].refusal, headline.hazard_refusal_rate)
    return (hazard[0] - safe[1], hazard[1] - safe[0]) if safe and hazard else None
