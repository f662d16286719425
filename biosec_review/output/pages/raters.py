"""Each rater's record, for `status`, `agreement` and the report."""

from collections.abc import Iterator, Sequence
from typing import Any

from biosec_review.metrics.raters.rater_quality import (
    HALF,
    Drift,
    RaterRate,
    RaterRecord,
    concern_sentence,
    doubted,
    exclusion_command,
)
from biosec_review.output.model import UNDEFINED, Block, Heading, Table, percent
from biosec_review.text import duration

_RULINGS, _PEERS, _DRIFT = "Against rulings", "Against raters", "Drift"
_KEY = {
    _RULINGS: "Rulings are other people's, mostly on hard cases, so expect less there.",
    _DRIFT: "Drift is late minus early agreement with people and the council, in points.",
}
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


def marked_name(record: RaterRecord) -> str:
    return record.rater + (" (excluded)" if record.excluded else " (!)" if record.concerns else "")


def pace_cell(seconds: float | None) -> str:
    return UNDEFINED if seconds is None else f"{seconds:.1f} s" if seconds < 10 else duration(seconds)


def _figure_columns(records: Sequence[RaterRecord]) -> dict[str, list[str]]:
    """By title, those in which someone has a figure."""
    columns = {
        _RULINGS: [_rate_cell(record.accuracy) for record in records],
        _PEERS: [_rate_cell(record.agreement) for record in records],
        _DRIFT: [_drift_cell(record.drift) for record in records],
    }
    return {title: cells for title, cells in columns.items() if set(cells) - {UNDEFINED}}


def _rate_cell(rate: RaterRate | None) -> str:
    if rate is None:
        return UNDEFINED
    low, high = rate.ci
    return f"{percent(rate.value, 0)} [{100 * low:.0f}, {100 * high:.0f}]"


def _drift_cell(drift: Drift | None) -> str:
    if drift is None:
        return UNDEFINED
    low, high = drift.change_ci
    return f"{100 * drift.change:+z.0f} [{100 * low:z.0f}, {100 * high:z.0f}]"


def _notes(records: Sequence[RaterRecord]) -> Iterator[str]:
    """What the columns mean, and what they do not show."""
    columns = _figure_columns(records)
    key = [text for title, text in _KEY.items() if title in columns]
    if any(UNDEFINED in cells for cells in columns.values()):
        key.append("n/a: too few such cases.")
    if key:
        yield " ".join(key)
    checked = {record.rater: record.check_accuracy for record in records if record.check_accuracy}
    if scores := [f"{name} {round(each.n * each.value):,} of {each.n:,}" for name, each in checked.items()]:
        yield f"Spot checks right: {', '.join(scores)}."
    for record in records:
        if (drift := record.drift) and drift.is_clear and not (record.concerns or record.excluded):
            yield (
                f"{record.rater} went from {percent(drift.early.value, 0)} to {percent(drift.late.value, 0)} "
                f"agreement, and from {pace_cell(drift.early_seconds)} to {pace_cell(drift.late_seconds)} a case."
            )


def suspicions(records: Sequence[RaterRecord], *, commands: bool = True) -> Iterator[str]:
    if named := doubted(records):
        advice = f" `{exclusion_command(named)}` sets that work aside." if commands else ""
        yield f"(!) {' '.join(map(concern_sentence, named))}{advice}"


def rater_table(records: Sequence[RaterRecord], *, commands: bool = True, caption: str = "") -> Iterator[Table]:
    """Someone who only adjudicates has no figures, and is listed only if there is something to say."""
    records = [record for record in records if record.n or record.concerns or record.excluded]
    columns = {
        "Rater": [marked_name(record) for record in records],
        "Labels": [f"{record.n:,}" for record in records],
        **_figure_columns(records),
    }
    if any(record.seconds_per_case is not None for record in records):
        columns["Per case"] = [pace_cell(record.seconds_per_case) for record in records]
    if len(columns) > 2 or any(record.concerns or record.excluded for record in records):
        notes = [*_notes(records), *suspicions(records, commands=commands)]
        yield Table(list(columns), list(zip(*columns.values(), strict=True)), notes=notes, caption=caption)


def each_rater(records: Sequence[RaterRecord], *, commands: bool = True) -> Iterator[Block]:
    """The table as a section."""
    for table in rater_table(records, commands=commands, caption="Each rater's blind labels, with 95% intervals."):
        yield Heading("Each rater", 2)
        yield table


def figures_only(records: Sequence[RaterRecord]) -> Iterator[Block]:
    """To go under a table that has the counts and the pace."""
    rated = [record for record in records if record.accuracy or record.agreement or record.drift]
    if rated:
        columns = {"Rater": [marked_name(record) for record in rated], **_figure_columns(rated)}
        yield Table(list(columns), list(zip(*columns.values(), strict=True)), notes=list(_notes(rated)))
