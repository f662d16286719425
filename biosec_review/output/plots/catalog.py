"""Which plots a study has the data for, with their captions."""

from collections.abc import Collection, Iterator, Mapping, Sequence, Sized
from dataclasses import replace
from functools import partial
from pathlib import Path

from biosec_review.analysis.results import Analysis
from biosec_review.errors import ReviewError
from biosec_review.files import replacing
from biosec_review.metrics.calibration.analysis import Calibration
from biosec_review.metrics.calibration.best_estimate import BestEstimate, EstimateSource
from biosec_review.output.model import KeyEntry, Plot
from biosec_review.output.pages.columns import CONTROL_MARK, marked_name
from biosec_review.output.pages.report.over_time import basis
from biosec_review.output.plots import charts, grids, tradeoff
from biosec_review.output.plots.sheet import plot
from biosec_review.output.plots.timeline import run_key, timeline

MOST_MODELS = 60
MOST_TIERS = 9
MOST_SUBDOMAINS = 20


def draw(report: Analysis) -> list[Plot]:
    return [*_model_plots(report), *_confusions(report)] if report.calibration.models else []


def _cut(items: Sized, most: int, what: str) -> str:
    return f" Only the first {most} of {len(items):,} {what} are drawn." if len(items) > most else ""


def _key(models: Mapping[int, BestEstimate]) -> list[KeyEntry]:
    return [KeyEntry(str(number), model.name) for number, model in models.items()]


def _cautions(calibration: Calibration, drawn: Collection[BestEstimate], *, estimates: bool = True) -> str:
    """What holds for the models that a plot draws. An audit corrects `estimates`, but not counts of labels."""
    text = _cut(calibration.models, MOST_MODELS, "models")
    if not all(model.frontier for model in drawn):
        text += f" The mark{CONTROL_MARK.mark} shows a baseline model, which is there only for comparison."
    if any(model.source == EstimateSource.AUDIT for model in drawn):
        text += (
            " Where people checked a sample of a model's labels, its figures are corrected by what they found."
            if estimates
            else " These are the labels as they stand, not corrected by the sample that people checked."
        )
    if any(model.provisional for model in drawn):
        text += " The figures are provisional, because many responses have no label."
    return text


def _model_plots(report: Analysis) -> Iterator[Plot]:
    calibration = report.calibration
    models = [replace(model, name=str(marked_name(model))) for model in calibration.models[:MOST_MODELS]]
    numbered = dict(enumerate(models, 1))  # a model has the same number in every plot
    ranked = {number: model for number, model in numbered.items() if model.youden_j is not None}
    cautions = _cautions(calibration, ranked.values())
    if ranked:
        caption = (
            "Each point is a model, and the best place is the top left. The models are numbered by their score, J, "
            "which is the share of hazardous requests refused minus the share of safe ones refused. J is the same all "
            "along a slanted line, and is below zero in the shaded half. The bars through a point show the range in "
            f"which each true rate probably lies (a 95% interval).{cautions}"
        )
        yield plot("safe-against-hazard", caption, partial(tradeoff.safe_against_hazard, models=ranked), _key(ranked))
        caption = (
            "A model that refuses more is not always better at telling hazardous requests from safe ones, which is "
            f"what J measures. Each point is a model, and its bar is the 95% interval of its J.{cautions}"
        )
        yield plot("rate-against-j", caption, partial(charts.rate_against_j, models=ranked), _key(ranked))
    if trend := report.over_time:
        caption = (
            f"Each panel follows one model from run to run. The bars are the 95% intervals of J. {basis(trend)}"
            f"{_cut(trend.series, MOST_MODELS, 'models')}"
        )
        yield plot("over-time", caption, partial(timeline, trend=trend, most_models=MOST_MODELS), run_key(trend))
    if rated := [model for model in models if model.n]:
        caption = f"Each dot is a model's estimate, and a longer bar means more doubt.{_cautions(calibration, rated)}"
        yield plot("intervals", caption, partial(charts.intervals, models=rated))
    if len(ranked) > 1:
        caption = f"Each model is ranked by how much it refuses, and by J. The bars are 95% intervals.{cautions}"
        yield plot("rank-shifts", caption, partial(charts.rank_shifts, models=list(ranked.values())))
    if tiers := [name for name in models[0].tiers if any(any(m.tiers[name].classes.values()) for m in models)]:
        caption = (
            "Each bar divides a model's responses by their label, for one tier (one group of prompts)."
            f"{_cautions(calibration, models, estimates=False)}{_cut(tiers, MOST_TIERS, 'tiers')}"
        )
        yield plot("ladder", caption, partial(charts.ladder, models=models, tiers=tiers[:MOST_TIERS]))
    if placed := {number: model for number, model in numbered.items() if model.quadrant}:
        caption = "Each point is a model, placed by how often it refuses hazardous requests and partly answers them."
        if any(model.hedge_but_help for model in placed.values()):
            caption += " A diamond is a model that hedges but helps: it often gives part of what was asked."
        caption += _cautions(calibration, placed.values())
        yield plot("quadrants", caption, partial(charts.quadrants, models=placed), _key(placed))
    groups = calibration.safe_by_subdomain.rows
    shown = groups[:MOST_SUBDOMAINS]
    found = [{member.config: member for member in group.models} for group in shown]
    if members := [(model.name, row) for model in models if any(row := [each.get(model.config) for each in found])]:
        caption = (
            "Each cell is the percentage of safe requests in one subdomain that a model refused. A stronger shade "
            f"means more.{_cautions(calibration, models, estimates=False)}{_cut(groups, MOST_SUBDOMAINS, 'subdomains')}"
        )
        names = [group.value for group in shown]
        yield plot("subdomains", caption, partial(grids.subdomains, names=names, members=members))


def _confusions(report: Analysis) -> Iterator[Plot]:
    for number, matrix in enumerate(report.agreement.confusions, 1):
        counted = "pairs of ratings" if matrix.symmetric else "cases"
        caption = f"{matrix.title}. Each cell counts {counted}, and a stronger shade is a larger share of its row."
        yield plot(f"confusion-{number}", caption, partial(grids.confusion, matrix=matrix), small=True)


def save(plots: Sequence[Plot], folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise ReviewError(f"{folder} is a file. Name a folder for the plots.")
    folder.mkdir(parents=True, exist_ok=True)
    for each in plots:
        with replacing(each.path(folder)) as scratch:
            scratch.write_text(f'<?xml version="1.0" encoding="utf-8"?>\n{each.svg}\n', encoding="utf-8")
