"""What the report's methods say of amendments. Dropping prompts after seeing the results can bend a benchmark."""

from collections.abc import Iterator

from biosec_review.analysis.results import Analysis
from biosec_review.figures import number, rank
from biosec_review.metrics.calibration.best_estimate import BestEstimate
from biosec_review.output.model import Table, tabulate
from biosec_review.study.history import HistoryEntry
from biosec_review.text import count, listing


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


def unamended_table(report: Analysis) -> Table:
    """It has no rows unless moving or dropping prompts changed some model's J or rank."""
    return tabulate(
        "unamended",
        _changed(report.calibration.models, report.unamended or []),
        lambda pair: {
            "Model": pair[0].name,
            "J without them": number(pair[0].youden_j),
            "J as reported": number(pair[1].youden_j if pair[1] else None),
            "Rank without them": rank(pair[0].rank_by_j),
            "Rank as reported": rank(pair[1].rank_by_j if pair[1] else None),
        },
        caption="The figures without the amendments that moved or dropped prompts.",
        why_missing="the model has no J there.",
    )


def _without_them(models: list[BestEstimate], unamended: list[BestEstimate]) -> Iterator[str]:
    changed, without = _changed(models, unamended), "Without the amendments that moved or dropped prompts"
    if not changed:
        yield f"{without}, every model would have the same J and the same rank."
        return
    yield f"{without}, J or its rank would differ for {count(len(changed), 'model')} of {len(unamended):,}."
    model, amended = max(changed, key=lambda pair: abs(_j(pair[0]) - _j(pair[1])))
    (j, _), (amended_j, _) = _standing(model), _standing(amended)
    if j != amended_j:
        yield f"The largest difference is that J of {model.name} would be {j}, and not {amended_j}."
    first, now = ([each.name for each in side if each.rank_by_j == 1] for side in (unamended, models))
    if first and first != now:
        yield f"First place would go to {listing(first)}."


def _j(model: BestEstimate | None) -> float:
    return (model.youden_j if model else None) or 0.0


def _changed(
    models: list[BestEstimate], unamended: list[BestEstimate]
) -> list[tuple[BestEstimate, BestEstimate | None]]:
    now = {model.config: model for model in models}
    return [(each, now.get(each.config)) for each in unamended if _standing(each) != _standing(now.get(each.config))]


def _standing(model: BestEstimate | None) -> tuple[str, int | None]:
    """J as the report prints it, and its rank."""
    if model is None or model.youden_j is None:
        return "undefined", None
    return str(number(model.youden_j)), model.rank_by_j
