"""Each change against its limit, as a table."""

from dataclasses import replace
from typing import NamedTuple

from biosec_review.figures import Cell
from biosec_review.metrics.comparison.gate import J_DROP, Limit, LimitOutcome, LimitVerdict
from biosec_review.metrics.comparison.results import Comparison, Pair
from biosec_review.output.model import Block, Cells, Column, Section, Table, tabulate
from biosec_review.text import listing

from .decision import UNDECIDED
from .room import Room, left_out
from .wording import FIGURES, J_MEANING, beside_limit, both_sides, distance, limit_cell, worst_first

_RESULTS = {
    LimitVerdict.BROKEN: "past the limit",
    LimitVerdict.NOT_EVALUATED: "undecided: labels are missing",
    LimitVerdict.LABELS_DISAGREE: "undecided: labels disagree",
    LimitVerdict.TOO_FEW: "undecided: may be chance",
    LimitVerdict.WITHIN: "within the limit",
}
"""The worst first."""
_DECIDED_BY = {"council": "by the judges", "final": "by people", "corrected": "by the audit"}
_MOST_UNFOLDED = 12
_AUDITED = Column(
    "Change by the audit",
    "The audit's range in brackets answers one question: what change would people find on these same prompts, if they "
    "checked every label? It is a 95% interval.",
)
_ONE_SIDE = Column(
    "Change with people's checks",
    "People checked only one side. The last column is the change after a cautious correction for the judges' mistakes "
    "that they found there. If only that column is past a limit, the result is undecided.",
)


class _CheckedChange(NamedTuple):
    pair: Pair
    outcome: LimitOutcome

    @property
    def change(self) -> Cell:
        outcome = self.outcome
        why = f"The change is not known, since {outcome.reason or 'no prompt has a label on both sides'}."
        cell = beside_limit(outcome.change, outcome.limit, outcome.size)
        return replace(cell, why_missing=why) if outcome.change is None else cell

    @property
    def audited(self) -> Cell:
        outcome = self.outcome
        return replace(beside_limit(outcome.audited_change, outcome.limit, outcome.size), interval=outcome.audited_ci)

    @property
    def result(self) -> str:
        outcome = self.outcome
        if outcome.verdict == LimitVerdict.NOT_EVALUATED and outcome.reason:
            return "undecided: no such prompts"
        at_limit = outcome.change == outcome.limit.direction * outcome.size and outcome.labels != "corrected"
        return "at the limit, which passes" if at_limit and self.passes else _RESULTS[outcome.verdict]

    @property
    def passes(self) -> bool:
        return self.outcome.verdict == LimitVerdict.WITHIN


def _checked_changes(comparison: Comparison) -> list[_CheckedChange]:
    return [
        _CheckedChange(pair, outcome)
        for pair in worst_first(comparison.pairs)
        for outcome in sorted(pair.gate, key=lambda each: list(FIGURES).index(each.limit))
    ]


def limits_sentence(comparison: Comparison) -> str:
    def allowed(limit: Limit) -> str:
        size, way = comparison.limits[limit], "rise" if limit.direction > 0 else "fall"
        how_far = f"may {way} by up to {distance(limit_cell(limit, size))}" if size else f"may not {way} at all"
        return f"{FIGURES[limit].in_sentence} {how_far}"

    rates = [allowed(limit) for limit in FIGURES if limit in comparison.limits and limit != J_DROP]
    j = [allowed(J_DROP)] if J_DROP in comparison.limits else []
    first, *second = filter(None, (listing(rates), listing(j)))
    each = " for each model" * bool(comparison.pairs[1:])
    return " ".join(
        [f"Under the limits that were set{each}, {first}.", *(f"{text}." for text in second), *[J_MEANING] * bool(j)]
    )


def limit_blocks(comparison: Comparison, room: Room) -> list[Block]:
    rows = _checked_changes(comparison)
    if comparison.pairs[1:]:
        rows.sort(key=lambda row: list(_RESULTS).index(row.outcome.verdict))
    notes = ["Changes in refusal are in percentage points." * any(limit != J_DROP for limit in comparison.limits)]
    caption = "Each change on the prompts that both sides were asked, beside its limit."
    if room.is_short:
        shown, hidden = rows[: room.rows], rows[room.rows :]
        rest = left_out(len(rows), room, "changes, the worst first")
        if hidden and all(row.passes for row in hidden):
            rest = "Every other change is within its limit. Add --full to see them all."
        return [_table("limits", comparison, shown, caption, [*notes, rest])]
    open_rows = [row for row in rows if not row.passes]
    if len(rows) <= _MOST_UNFOLDED or len(open_rows) == len(rows):
        return [_table("limits", comparison, rows, caption, notes)]
    caption = "The changes that are past their limits or undecided, on the prompts that both sides were asked."
    within = [row for row in rows if row.passes]
    table = _table("within-limits", comparison, within, "Each change beside its limit.", [] if open_rows else notes)
    return [
        _table("limits", comparison, open_rows, caption, notes),
        Section(f"The changes that are within their limits ({len(within):,})", [table], folded=True),
    ]


def _table(id: str, comparison: Comparison, rows: list[_CheckedChange], caption: str, notes: list[str]) -> Table:
    has_audit = any(row.outcome.audited_change is not None for row in rows)
    sources = {row.outcome.labels for row in rows} | {row.pair.labels for row in rows}
    title = "Change by the judges" if has_audit and "final" not in sources else "Change"

    def cells(row: _CheckedChange) -> Cells:
        outcome, audited = row.outcome, row.audited
        names_source = (has_audit or len(sources) > 1) and outcome.verdict not in UNDECIDED
        return {
            "Model": row.pair.name if comparison.pairs[1:] else "",
            "Figure": FIGURES[outcome.limit].title,
            "Result": f"{row.result} ({_DECIDED_BY[outcome.labels]})" if names_source else row.result,
            "Limit": limit_cell(outcome.limit, outcome.size),
            title: row.change,
            _AUDITED: audited if outcome.audited_ci else "",
            _ONE_SIDE: audited if outcome.audited_change is not None and not outcome.audited_ci else "",
        }

    note = " ".join(filter(None, notes))
    return tabulate(id, rows, cells, cases=lambda row: both_sides(row.pair), caption=caption, notes=[note])
