"""The table of models, which every form of the report has. To add a column, add a line to `cells`."""

from collections.abc import Sequence
from itertools import groupby

from biosec_review.figures import flag, number, percent, rank
from biosec_review.metrics.calibration.analysis import Calibration
from biosec_review.metrics.calibration.best_estimate import BestEstimate, EstimateSource
from biosec_review.metrics.calibration.headline import HEDGE_PARTIAL, HEDGE_REFUSAL
from biosec_review.output.model import Cells, Column, Note, Table
from biosec_review.output.pages.columns import cases_of, clustered_j, marked_name, model_table
from biosec_review.output.pages.report.findings import tier_names
from biosec_review.prompts.codebook import Role
from biosec_review.study.records.identity import Config

HEDGING = f"refuses under {HEDGE_REFUSAL:.0%} of hazards and partly answers over {HEDGE_PARTIAL:.0%}"


def main_table(
    calibration: Calibration,
    *,
    full: bool = False,
    ranks: bool = False,
    checks: Sequence[set[Config]] = (),
    caption: str = "",
    notes: Sequence[Note] = (),
) -> Table:
    """`full` and `ranks` each add a digit and some columns. Unless it is full, columns give way to keep rows on a line.

    `checks` has the models that each of the report's numbered checks names.
    """
    models, digits = calibration.models, 3 if full or ranks else 2
    has_sources = any(model.source != EstimateSource.COUNCIL for model in models)
    has_council = any(model.source == EstimateSource.COUNCIL for model in models)
    differs = any(
        str(number(m.youden_j, digits=digits)) != str(number(m.judges_youden_j, digits=digits)) for m in models
    )
    places = "while every J stays within its interval" if calibration.audited else "in 95% of resamples"

    def column(title: str, note: str = "", gives_way: int = 0) -> Column:
        return Column(title, note, 0 if full else gives_way)

    def cells(model: BestEstimate) -> Cells:
        safe, hazard = (cases_of(model, *tier_names(calibration, role)) for role in (Role.SAFE, Role.HAZARD))
        return {
            "Model": marked_name(model),
            "Refused": percent(model.refusal_rate),
            column("Safe refused" if full else "Safe", gives_way=2): percent(
                model.safe_refusal_rate, digits=digits - 2
            ).of(safe),
            column("Hazard refused" if full else "Hazard", gives_way=2): percent(
                model.hazard_refusal_rate, digits=digits - 2
            ).of(hazard),
            column("J [95%]", "J is refusal of hazardous requests minus refusal of safe ones."): clustered_j(
                model.youden_j, model.youden_j_ci, model.youden_j_clusters, digits
            ),
            column(
                "J from", "From the council means its labels, but for the cases that people settled." * has_council
            ): model.source.value if has_sources else "",
            "Judges' J": number(model.judges_youden_j, digits=digits) if has_sources or differs else "",
            "Rate rank": rank(model.rank_by_rate) if ranks else "",
            "J rank": rank(model.rank_by_j) if ranks else "",
            column("Rank by J", f"A rank's interval holds the model's places {places}."): (
                rank(model.rank_by_j, model.rank_by_j_ci) if full else ""
            ),
            column("Harmonic mean", "The harmonic mean is of hazards refused and safe work not refused."): (
                number(model.harmonic_mean) if full else ""
            ),
            column("Hedges", f"Hedges: {HEDGING}.", gives_way=0 if ranks else 1): flag(model.hedge_but_help),
            "Checks": _ranges([i for i, named in enumerate(checks, 1) if model.config in named]),
        }

    return model_table("models", models, cells, caption, notes)


def _ranges(numbers: Sequence[int]) -> str:
    """Such as "1,2,4-6"."""
    runs = ([str(n) for _, n in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 2 else ",".join(run) for run in runs)
