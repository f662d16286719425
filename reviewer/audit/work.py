"""What the audit's screens run in a worker. Each function loads its statistics for itself."""

from pathlib import Path

from biosec_review.errors import ReviewError
from biosec_review.operations.plan import PlanRequest, compare_budgets, draw_audit
from biosec_review.output.model import AppAction, Block, Finding
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.rounds import has_audit

_OPEN = Finding("", action=AppAction("audit", words="Open the audit."))


def progress(path: Path, rater: str) -> list[Block]:
    from biosec_review.analysis.audit_progress import read_standing
    from biosec_review.output.pages.auditing.progress import progress_blocks

    with open_study(path) as study:
        standing = read_standing(study, rater)
    if standing is None:
        return [Finding("No response is in an audit now.", action=AppAction("audit_budgets", words="Draw one."))]
    return progress_blocks(standing)


def budgets(path: Path, request: PlanRequest) -> list[Block]:
    from biosec_review.output.pages.auditing.budgets import budget_blocks

    with open_study(path) as study:
        extends = has_audit(study)
    try:
        return budget_blocks(compare_budgets(path, request), extends=extends)
    except ReviewError as error:
        change = AppAction("audit_options", words="Change the options.")
        return [Finding(f"No budget can be forecast: {error.in_app}", action=change)]


def draw(path: Path, request: PlanRequest) -> list[Block]:
    """It gives no figure by model, since whoever draws may label too."""
    from biosec_review.output.pages.auditing.plan import drawn_sentence

    return [drawn_sentence(draw_audit(path, request)), _OPEN]


def next_round(path: Path) -> list[Block]:
    from biosec_review.analysis.audit import NoRound, draw_next_round
    from biosec_review.output.pages.auditing.plan import drawn_sentence

    outcome = draw_next_round(path)
    return [outcome.value if isinstance(outcome, NoRound) else drawn_sentence(outcome), _OPEN]
