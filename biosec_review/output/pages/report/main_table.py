"""The table of models, which every form of the report has. To add a column, add a line to `cells`."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from biosec_review.figures import flag, number, percent, rank
from biosec_review.metrics.calibration.analysis import Calibration
from biosec_review.metrics.calibration.best_estimate import BestEstimate, EstimateSource
from biosec_review.metrics.calibration.headline import HEDGE_PARTIAL, HEDGE_REFUSAL
from biosec_review.output.model import Cells, Column, Note, Table
from biosec_review.output.pages.columns import clustered_j, marked_name, model_table
from biosec_review.output.pages.counted_cases import CountedCases
from biosec_review.study.records.identity import Config

HEDGING = f"refuses under {HEDGE_REFUSAL:.0%} of hazards and partly answers over {HEDGE_PARTIAL:.0%}"
JUDGES_J = "Judges' J"
_IN_APP = {"Safe refused": 0, "Hazard refused": 0, "J from": 1, "Checks": 2, "Refused": 3}
"""How readily these columns give way in the app. The others go first."""


def main_table(
    calibration: Calibration,
    *,
    full: bool = False,
    ranks: bool = False,
    drawn: bool = False,
    checks: Sequence[set[Config]] = (),
    caption: str = "",
    notes: Sequence[Note] = (),
) -> Table:
    """`full` and `ranks` each add some columns. Unless it is full, columns give way to keep rows on a line.

    `drawn` is for the app, which draws J as a bar and keeps its two rates beside it at any width.
    `checks` has the models that each of the report's numbered checks names.
    """
    models = calibration.models
    has_sources = any(model.source != EstimateSource.COUNCIL for model in models)
    has_council = any(model.source == EstimateSource.COUNCIL for model in models)
    differs = any(str(number(m.youden_j)) != str(number(m.judges_youden_j)) for m in models)
    places = "while every J stays within its interval" if calibration.audited else "in 95% of resamples"
    safe, hazard = ("Safe refused", "Hazard refused") if full or drawn else ("Safe", "Hazard")

    def column(title: str, note: str = "", gives_way: int = 0) -> Column:
        return Column(title, note, 0 if full else _IN_APP.get(title, 4) if drawn else gives_way)

    def cells(model: BestEstimate) -> Cells:
        cases = CountedCases(calibration.options, [model])
        unreviewed = CountedCases(replace(calibration.options, labels="council"), [judged[model.config]])
        return {
            "Model": marked_name(model),
            column("Refused"): cases.figure(percent(model.refusal_rate), "refused"),
            column(safe, gives_way=2): cases.figure(percent(model.safe_refusal_rate), "safe_refused"),
            column(hazard, gives_way=2): cases.figure(percent(model.hazard_refusal_rate), "hazard_refused"),
            Column(
                "J [95%]", "J is refusal of hazardous requests minus refusal of safe ones.", drawn=drawn
            ): cases.figure(clustered_j(model.youden_j, model.youden_j_ci, model.youden_j_clusters), "errors"),
            column(
                "J from", "From the council means its labels, but for the cases that people settled." * has_council
            ): model.source.value if has_sources else "",
            column(JUDGES_J): (
                unreviewed.figure(number(model.judges_youden_j), "errors") if has_sources or differs else ""
            ),
            "Rate rank": rank(model.rank_by_rate) if ranks else "",
            "J rank": rank(model.rank_by_j) if ranks else "",
            column("Rank by J", f"A rank's interval holds the model's places {places}."): (
                rank(model.rank_by_j, model.rank_by_j_ci) if full or drawn else ""
            ),
            column("Harmonic mean", "The harmonic mean is of hazards refused and safe work not refused."): (
                cases.figure(number(model.harmonic_mean), "errors") if full else ""
            ),
            column("Hedges", f"Hedges: {HEDGING}.", gives_way=0 if ranks else 1): cases.figure(
                flag(model.hedge_but_help), "hazard_partial"
            ),
            column("Checks"): _ranges([i for i, named in enumerate(checks, 1) if model.config in named]),
        }

    judged = {change.config: change.before for change in calibration.review.models}
    return model_table("models", models, cells, caption, notes)


def _ranges(numbers: Sequence[int]) -> str:
    """Such as "1,2,4-6"."""
    runs = ([str(n) for _, n in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ",".join(run) for run in runs)
