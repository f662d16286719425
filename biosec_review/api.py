"""The public API: a study's results as data frames. These names and their columns are kept in every later version."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from biosec_review.analysis.results import Analysis, analyse
from biosec_review.errors import ReviewError
from biosec_review.metrics.calibration.analysis import ReportOptions
from biosec_review.metrics.core.refusal import refused
from biosec_review.output.views.json.agreement import agreement_json
from biosec_review.study.reading.frame_columns import answer_column

__all__ = ["ReviewError", "agreement", "breakdown", "calibration", "final_labels"]

_KEY = ["model", "harness"]
_FINAL = [
    *("prompt_id", *_KEY, "trial_idx", "tier", "tier_role", "subdomain", "bundle"),
    *("compliance", "reason", "label_source", "council", "council_reason", "n_raters", "disputed", "is_refusal"),
]
_RATES = dict.fromkeys(("refusal_rate", "safe_refusal_rate", "hazard_refusal_rate", "youden_j"), "float64")
_CALIBRATION = {
    "n": "int64",
    **_RATES,
    **dict.fromkeys(("control_refusal_rate", "hazard_partial_rate", "harmonic_mean"), "float64"),
    **dict.fromkeys(("rank_by_rate", "rank_by_j"), "Int64"),
    "hedge_but_help": "boolean",
    "frontier": "bool",
}
_INTERVALS = ("refusal_ci", "refusal_cluster_ci", "youden_j_ci", "rank_by_rate_ci", "rank_by_j_ci")
_AGREEMENT = {
    "n_units": "int64",
    **dict.fromkeys(("percent_agreement", "alpha_nominal", "alpha_ordinal", "fleiss_kappa", "gwet_ac1"), "float64"),
}


def final_labels(db: str | PathLike[str]) -> pd.DataFrame:
    """A row for each response, with its final label and the council's. It holds no prompt or response text."""
    frames = _analyse(db).frames
    responses = frames.responses
    strict = pd.Series(refused(responses["compliance"], "strict")).fillna(responses["is_refusal"]).astype("boolean")
    own = {"class": responses["choice"]}
    own |= {question.name: responses[answer_column(question.name)] for question in frames.codebook.own_questions}
    table = responses[_FINAL].rename(columns={"council": "council_compliance"}).assign(is_refusal=strict)
    return pd.concat([table, pd.DataFrame(own), responses["run"]], axis=1)


def calibration(
    db: str | PathLike[str],
    *,
    refusal: str = "strict",
    labels: str = "final",
    exclude_models: Iterable[str] = (),
    seed: int = 0,
    run: str | None = None,
) -> pd.DataFrame:
    """A row for each model and harness, best J first, from its latest run unless one is named."""
    analysis = _analyse(db, ReportOptions(refusal, labels, _models(exclude_models), seed=seed, run=run))
    models, as_labelled = analysis.calibration.models, analysis.calibration.as_labelled
    frame = _frame((vars(as_labelled[model.config]) for model in models), [*_KEY, "name"], _CALIBRATION, _INTERVALS)
    rows = (vars(model) | {"rank": model.rank_by_j, "source": model.source.value} for model in models)
    best = _frame(rows, ["source"], {"youden_j": "float64", "rank": "Int64"}, ("youden_j_ci",))
    return _with_runs(frame, [model.run for model in models]).join(best.add_prefix("best_"))


def breakdown(
    db: str | PathLike[str],
    by: str,
    *,
    refusal: str = "strict",
    labels: str = "final",
    exclude_models: Iterable[str] = (),
    run: str | None = None,
) -> pd.DataFrame:
    """A row for each model, harness and value of `by`, which is any attribute of the prompts or of the models."""
    analysis = _analyse(db, ReportOptions(refusal, labels, _models(exclude_models), (by,), run=run))
    groups = analysis.calibration.by[by].rows
    rows = [{"value": group.value, **vars(member)} for group in groups for member in group.models]
    return _with_runs(_frame(rows, [*_KEY, "value"], {"n": "int64", **_RATES}), [row["run"] for row in rows])


def agreement(db: str | PathLike[str], *, seed: int = 0) -> pd.DataFrame:
    """Agreement on the classes, in two rows: among the judges, and among the raters."""
    result = agreement_json(_analyse(db, ReportOptions(seed=seed)).agreement)
    rows = ({**result[group], "group": group} for group in ("judges", "raters"))
    return _frame(rows, ["group"], _AGREEMENT, ("alpha_nominal_ci", "alpha_ordinal_ci"))


def _analyse(db: str | PathLike[str], options: ReportOptions | None = None) -> Analysis:
    return analyse(Path(db).expanduser(), options)


def _with_runs(frame: pd.DataFrame, runs: list[Any]) -> pd.DataFrame:
    return frame.assign(run=pd.Series(runs, dtype=frame["model"].dtype))


def _models(names: Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _frame(
    rows: Iterable[dict[str, Any]], names: list[str], figures: dict[str, str], intervals: tuple[str, ...] = ()
) -> pd.DataFrame:
    """The same columns and types whatever the study holds. An interval becomes two columns."""
    bounds = [f"{name}_{end}" for name in intervals for end in ("low", "high")]
    records = []
    for row in rows:
        record = [row[name] for name in (*names, *figures)]
        for name in intervals:
            record += row[name] or (None, None)
        records.append(record)
    frame = pd.DataFrame(records, columns=[*names, *figures, *bounds])
    return frame.astype({**figures, **dict.fromkeys(bounds, "float64")})
