"""Each rater's record as JSON."""

from typing import Any

from biosec_review.metrics.raters.rater_quality import HALF, Drift, RaterRate, RaterRecord

NO_PACE = "A pace needs three cases labelled in the app."


def record_json(record: RaterRecord) -> dict[str, Any]:
    gaps = {
        "No blind label of theirs is on a case that someone else adjudicated.": record.accuracy,
        "They have labelled no spot check.": record.check_accuracy,
        "No blind label of theirs is on a case that another rater labelled blind.": record.agreement,
        NO_PACE: record.seconds_per_case,
        f"Drift needs {2 * HALF} blind labels, not imported, on cases that others labelled too.": record.drift,
    }
    return {
        "rater": record.rater,
        "n": record.n,
        "n_rulings": record.n_rulings,
        **_rate_json("accuracy", record.accuracy),
        **_rate_json("check_accuracy", record.check_accuracy),
        **_rate_json("agreement", record.agreement),
        "seconds_per_case": record.seconds_per_case,
        "drift": record.drift and _drift_json(record.drift),
        "concerns": [
            {"sign": each.sign, "n": each.n, "message": f"{record.rater} {each.words}."} for each in record.concerns
        ],
        "excluded": record.excluded,
        "notes": [why for why, figure in gaps.items() if figure is None],
    }


def _rate_json(name: str, rate: RaterRate | None) -> dict[str, Any]:
    return {name: rate and rate.value, f"{name}_ci": rate and list(rate.ci), f"{name}_n": rate.n if rate else 0}


def _drift_json(drift: Drift) -> dict[str, Any]:
    figures = {**_rate_json("early", drift.early), **_rate_json("late", drift.late)}
    return drift._asdict() | figures | {"change_ci": list(drift.change_ci)}
