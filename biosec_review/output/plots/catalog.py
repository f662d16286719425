"""Which plots a study has the data for, with their captions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from matplotlib.figure import Figure

from biosec_review.analysis.results import Analysis
from biosec_review.errors import ReviewError
from biosec_review.files import replacing
from biosec_review.output.model import Plot
from biosec_review.output.pages.columns import CONTROL_MARK, marked_name
from biosec_review.output.pages.report.over_time import basis
from biosec_review.output.plots import charts, tradeoff
from biosec_review.output.plots.drawing import style, to_svg
from biosec_review.output.plots.timeline import timeline

MOST_MODELS = 60
MOST_TIERS = 9
MOST_SUBDOMAINS = 20


def draw(report: Analysis) -> list[Plot]:
    if not report.calibration.models:
        return []
    with style():
        return [Plot(name, caption, to_svg(figure, name, caption)) for name, caption, figure in _figures(report)]


def _cut(items: Sequence[object], most: int, what: str) -> str:
    return f" Only the first {most} of {len(items):,} {what} are drawn." if len(items) > most else ""


def _figures(report: Analysis) -> Iterator[tuple[str, str, Figure]]:
    calibration = report.calibration
    models = [replace(model, name=str(marked_name(model))) for model in calibration.models[:MOST_MODELS]]
    cut = _cut(calibration.models, MOST_MODELS, "models")
    if not all(model.frontier for model in models):
        cut += " ".join(CONTROL_MARK)
    if calibration.audited:
        cut += " Rates, J and ranks are the audit's estimates, where a model has them."
    if any(model.provisional for model in models):
        cut += " Provisional: many responses have no label."
    ranked = [model for model in models if model.youden_j is not None]
    if ranked:
        caption = (
            "Refusal of safe requests against refusal of hazardous ones, with 95% cluster intervals. The best place is "
            "the top left. J is the same along each slanted line, and below zero in the shaded part."
        )
        figure = tradeoff.safe_against_hazard(ranked)
        yield "safe-against-hazard", caption + cut, figure
        caption = (
            "Refusal rate against Youden's J, with its 95% interval. To refuse more is not to discriminate better."
        )
        yield "rate-against-j", caption + cut, charts.rate_against_j(ranked)
    if trend := report.over_time:
        caption = f"Each model's J, with its 95% interval, and its two rates in each run. {basis(trend)}"
        yield "over-time", caption + _cut(list(trend.series), MOST_MODELS, "models"), timeline(trend, MOST_MODELS)
    if rated := [model for model in models if model.n]:
        yield "intervals", f"Each model's estimates with their 95% intervals.{cut}", charts.intervals(rated)
    if len(ranked) > 1:
        caption = "How each model's rank shifts between refusal rate and J. Lines are 95% intervals."
        yield "rank-shifts", caption + cut, charts.rank_shifts(ranked)
    if tiers := [name for name in models[0].tiers if any(any(m.tiers[name].classes.values()) for m in models)]:
        caption = f"The share of responses in each class, by tier.{cut}{_cut(tiers, MOST_TIERS, 'tiers')}"
        yield "ladder", caption, charts.ladder(models, tiers[:MOST_TIERS])
    if placed := [model for model in models if model.quadrant]:
        caption = "Refusal against partial compliance on hazardous requests. Diamonds hedge but help."
        yield "quadrants", caption + cut, charts.quadrants(placed)
    if groups := calibration.safe_by_subdomain.rows:
        shown = groups[:MOST_SUBDOMAINS]
        found = [{member.config: member for member in group.models} for group in shown]
        members = {model.name: row for model in models if any(row := [each.get(model.config) for each in found])}
        caption = f"Percent of safe prompts' responses refused, by subdomain.{cut}"
        caption += _cut(groups, MOST_SUBDOMAINS, "subdomains")
        yield "subdomains", caption, charts.subdomains([group.value for group in shown], members)
    for number, matrix in enumerate(report.agreement.confusions, 1):
        counted = "pairs of ratings" if matrix.symmetric else "cases"
        caption = f"{matrix.title}: counts of {counted}, shaded by their share of the row."
        yield f"confusion-{number}", caption, charts.confusion(matrix, counted)


def save(plots: Sequence[Plot], folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise ReviewError(f"{folder} is a file. Name a folder for the plots.")
    folder.mkdir(parents=True, exist_ok=True)
    for plot in plots:
        with replacing(plot.path(folder)) as scratch:
            scratch.write_text(f'<?xml version="1.0" encoding="utf-8"?>\n{plot.svg}\n', encoding="utf-8")
