"""Each rater's record, for `status`, `agreement` and the report."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from biosec_review.figures import Cell, percent, points, seconds, whole
from biosec_review.metrics.raters.rater_quality import (
    RaterRate,
    RaterRecord,
    concern_sentence,
    doubted,
    exclusion_command,
)
from biosec_review.output.model import Cells, Column, Finding, Note, Section, Table, tabulate

_RULINGS = Column("Against rulings", "Rulings are other people's, mostly on hard cases, so expect less there.")
_DRIFT = Column("Drift", "Drift is late minus early agreement with people and the council, in points.")


def marked_name(record: RaterRecord) -> str:
    return record.rater + (" (excluded)" if record.excluded else " (!)" if record.concerns else "")


def _rate(rate: RaterRate | None) -> Cell:
    return percent(rate.value, rate.ci, digits=0) if rate else percent(None)


def _notes(records: Sequence[RaterRecord]) -> Iterator[str]:
    """What the columns do not show."""
    checked = {record.rater: record.check_accuracy for record in records if record.check_accuracy}
    if scores := [f"{name} {round(each.n * each.value):,} of {each.n:,}" for name, each in checked.items()]:
        yield f"Spot checks right: {', '.join(scores)}."
    for record in records:
        if (drift := record.drift) and drift.is_clear and not (record.concerns or record.excluded):
            early, late = (percent(each.value, digits=0) for each in (drift.early, drift.late))
            yield (
                f"{record.rater} went from {early} to {late} agreement, and from {seconds(drift.early_seconds)} to "
                f"{seconds(drift.late_seconds)} a case."
            )


def suspicions(records: Sequence[RaterRecord]) -> Iterator[Note]:
    if named := doubted(records):
        concerns = " ".join(map(concern_sentence, named))
        yield Finding(f"(!) {concerns}", f"`{exclusion_command(named)}` sets that work aside.")


def _table(records: Sequence[RaterRecord], *, counts: bool) -> Table:
    def cells(record: RaterRecord) -> Cells:
        drift = record.drift
        return {
            "Rater": marked_name(record),
            "Labels": whole(record.n) if counts else "",
            _RULINGS: _rate(record.accuracy),
            "Against raters": _rate(record.agreement),
            _DRIFT: points(drift.change, drift.change_ci, digits=0) if drift else points(None),
            "Per case": seconds(record.seconds_per_case) if counts else "",
        }

    table = tabulate(
        "raters",
        records,
        cells,
        key=lambda record: record.rater,
        notes=_notes(records),
        why_missing="too few such cases.",
    )
    return table.with_figures()


def rater_table(records: Sequence[RaterRecord], caption: str = "") -> Table:
    """Someone who only adjudicates has no figures, and is listed only if there is something to say."""
    records = [record for record in records if record.n or record.concerns or record.excluded]
    table = _table(records, counts=True)
    worth_showing = len(table.columns) > 2 or any(record.concerns or record.excluded for record in records)
    notes = [*table.notes, *suspicions(records)]
    return replace(table, rows=table.rows if worth_showing else [], caption=caption, notes=notes)


def each_rater(records: Sequence[RaterRecord]) -> Section:
    return Section("Each rater", [rater_table(records, "Each rater's blind labels, with 95% intervals.")])


def figures_only(records: Sequence[RaterRecord]) -> Table:
    """To go under a table that has the counts and the pace."""
    return _table([record for record in records if record.accuracy or record.agreement or record.drift], counts=False)
