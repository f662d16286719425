"""Each rater's record, for `status`, `agreement` and the report."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain

from biosec_review.figures import Cell, percent, points, seconds, whole
from biosec_review.metrics.raters.rater_quality import (
    RaterRate,
    RaterRecord,
    concern_sentence,
    doubted,
    exclusion_command,
)
from biosec_review.output.model import AppAction, Cells, Column, Finding, Note, Section, Table, tabulate
from biosec_review.study.work.selection import Selection

_RULINGS = Column(
    "Against rulings",
    "Against rulings is how often a rater's label matches someone else's final ruling, mostly on hard cases.",
)
_OTHERS = Column(
    "Against raters",
    "Against raters is how often another person gave a case the same class. Cases with the very same text count once.",
)
_DRIFT = Column("Drift", "Drift is how many points a rater's agreement with others moved from early to late work.")
RatersCases = Mapping[str, tuple[tuple[int, ...], tuple[int, ...]]]
"""By rater, the ids of the cases that they labelled, and of those that they ruled on."""


def marked_name(record: RaterRecord) -> str:
    return record.rater + (" (excluded)" if record.excluded else " (!)" if record.concerns else "")


def _rate(rate: RaterRate | None) -> Cell:
    return percent(rate.value, rate.ci) if rate else percent(None)


def _notes(records: Sequence[RaterRecord]) -> Iterator[str]:
    """What the columns do not show."""
    checked = {record.rater: record.check_accuracy for record in records if record.check_accuracy}
    if checked:
        scores = [f"{name} got {round(each.n * each.value):,} of {each.n:,} right." for name, each in checked.items()]
        yield " ".join(["A spot check is a case with a known ruling, mixed into a rater's work.", *scores])
    for record in records:
        if (drift := record.drift) and drift.is_clear and not (record.concerns or record.excluded):
            early, late = (percent(each.value) for each in (drift.early, drift.late))
            yield (
                f"{record.rater} went from {early} to {late} agreement with the others. Their time per case went from "
                f"{seconds(drift.early_seconds)} to {seconds(drift.late_seconds)}."
            )


def suspicions(records: Sequence[RaterRecord]) -> Iterator[Note]:
    if named := doubted(records):
        concerns = " ".join(map(concern_sentence, named))
        yield Finding(
            f"(!) {concerns}",
            f"`{exclusion_command(named)}` sets that work aside.",
            action=AppAction("exclude_rater", (named[0].rater,), f"Set the work of {named[0].rater} aside."),
        )


def _table(records: Sequence[RaterRecord], *, counts: bool, cases: RatersCases | None = None) -> Table:
    def opening(n: int, record: RaterRecord, kind: int) -> Cell:
        return whole(n).of(Selection(case_ids=cases[record.rater][kind])) if cases and n else whole(n)

    def cells(record: RaterRecord) -> Cells:
        drift = record.drift
        return {
            "Rater": marked_name(record),
            "Labels": opening(record.n, record, 0) if counts else "",
            "Rulings": opening(record.n_rulings, record, 1) if cases and any(r.n_rulings for r in records) else "",
            _RULINGS: _rate(record.accuracy),
            _OTHERS: _rate(record.agreement),
            _DRIFT._replace(gives_way=bool(cases)): points(drift.change, drift.change_ci) if drift else points(None),
            "Per case": seconds(record.seconds_per_case) if counts else "",
        }

    table = tabulate(
        "raters",
        records,
        cells,
        key=lambda record: record.rater,
        cases=lambda record: Selection(case_ids=tuple({*chain(*cases[record.rater])})) if cases else None,
        notes=_notes(records),
        why_missing="there are too few such cases." + " Only work in the app or in a packet is timed." * bool(cases),
    )
    return table if cases else table.with_figures()


def rater_table(records: Sequence[RaterRecord], caption: str = "") -> Table:
    """Someone who only adjudicates has no figures, and is listed only if there is something to say."""
    records = [record for record in records if record.n or record.concerns or record.excluded]
    table = _table(records, counts=True)
    worth_showing = len(table.columns) > 2 or any(record.concerns or record.excluded for record in records)
    notes = [*table.notes, *suspicions(records)]
    return replace(table, rows=table.rows if worth_showing else [], caption=caption, notes=notes)


def work_table(records: Sequence[RaterRecord], cases: RatersCases) -> Table:
    """Everyone, with rows and counts that open their cases."""
    return _table(records, counts=True, cases=cases)


def each_rater(records: Sequence[RaterRecord]) -> Section:
    return Section("Each rater", [rater_table(records, "Each rater's blind labels, with 95% intervals.")])


def figures_only(records: Sequence[RaterRecord]) -> Table:
    """To go under a table that has the counts and the pace."""
    return _table([record for record in records if record.accuracy or record.agreement or record.drift], counts=False)
