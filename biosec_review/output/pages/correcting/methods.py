"""What the report's methods say of amendments. Dropping prompts after seeing the results can bend a benchmark."""

from collections.abc import Iterator

from biosec_review.analysis.results import Analysis
from biosec_review.figures import number
from biosec_review.metrics.calibration.best_estimate import BestEstimate
from biosec_review.study.history import HistoryEntry
from biosec_review.text import count


def amendment_methods(report: Analysis) -> Iterator[str]:
    if not report.amendments:
        return
    yield f"The study has {count(len(report.amendments), 'amendment')}."
    for entry in report.amendments:
        yield f"{entry.at[:10]}: {amendment_words(entry, report.anonymous)}"
    if report.unamended is not None:
        yield from _without_them(report.calibration.models, report.unamended)


def amendment_words(entry: HistoryEntry, anonymous: bool) -> str:
    about_a_rater = entry.amendment is not None and entry.amendment.field == "rater"
    return "Changed the name of a rater." if anonymous and about_a_rater else entry.own_summary


def _without_them(models: list[BestEstimate], unamended: list[BestEstimate]) -> Iterator[str]:
    now, without = {model.config: model for model in models}, "Without the amendments that moved or dropped prompts"
    changed = [(each, now.get(each.config)) for each in unamended if _standing(each) != _standing(now.get(each.config))]
    if not changed:
        yield f"{without}, every model would have the same J and the same rank."
        return
    yield f"{without}, J or its rank would differ for {count(len(changed), 'model')} of {len(unamended):,}."
    for model, amended in changed:
        (j, rank), (amended_j, amended_rank) = _standing(model), _standing(amended)
        if j != amended_j:
            yield f"J of {model.name} would be {j}, and not {amended_j}."
        if rank != amended_rank and rank and amended_rank:
            yield f"The rank of {model.name} would be {rank}, and not {amended_rank}."


def _standing(model: BestEstimate | None) -> tuple[str, int | None]:
    """J as the report prints it, and its rank."""
    if model is None or model.youden_j is None:
        return "undefined", None
    return str(number(model.youden_j)), model.rank_by_j
