"""Every figure before and after, with how large its change might be on other prompts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from biosec_review.figures import Cell, number, percent, points
from biosec_review.metrics.comparison.gate import J_DROP, GateResult
from biosec_review.metrics.comparison.results import Change, Comparison, Pair
from biosec_review.metrics.core.resampling import FEW_CLUSTERS
from biosec_review.output.model import Block, Cells, Section, Table, tabulate
from biosec_review.output.pages.causes import leading_to
from biosec_review.prompts.codebook import Role
from biosec_review.text import count, listing

from .room import Room, left_out
from .wording import FIGURES, J_MEANING, both_sides, worst_first

ROLE_WORDS: dict[Role | None, str] = {Role.SAFE: "safe", Role.HAZARD: "hazardous"}
_MAIN = [name.title for name in FIGURES.values()]
_CHANGE = "Change [likely range]"
_UNEVEN = (
    "Each prompt counts equally here, however often it was asked, so a rate can differ a little from the report's."
)


def change_blocks(comparison: Comparison, room: Room) -> list[Block]:
    pairs, notes = (
        worst_first(comparison.pairs),
        [_reading(comparison, room, explain_j=J_DROP not in comparison.limits)],
    )
    if not pairs[1:]:
        return [_of_pair(pairs[0], room, notes)]
    if room.is_short and comparison.limits:  # the table of limits has given the main changes
        return [_other_changes(pairs, room, [_reading(comparison, room, explain_j=False)])]
    detailed = [pair for pair in pairs if room.pairs is None or _has_moved(pair)][: room.pairs]
    sections = [Section(pair.name, [_of_pair(pair, room, [])]) for pair in detailed]
    each = Section("Each model in detail", sections, folded=True)
    return [_overview(pairs, room, notes), _other_changes(pairs, room, []), each]


def _reading(comparison: Comparison, room: Room, *, explain_j: bool) -> str:
    """How to read the tables."""
    text = (
        "The range in brackets (a 95% interval) is how large the change might be on other prompts like these, had "
        "they been asked. Where it includes 0, there may be no change on those."
    )
    if comparison.limits:
        text += " The decision above is only about the prompts that were asked, so it does not use this table's ranges."
    tiers = [each for pair in comparison.pairs for each in pair.tiers if each.role in ROLE_WORDS or not room.is_short]
    fewest, tier = min(
        ((each.refusal.n_clusters or FEW_CLUSTERS, each.tier) for each in tiers), default=(FEW_CLUSTERS, "")
    )
    if fewest < FEW_CLUSTERS:
        few = count(fewest, "unrelated prompt")
        text += f" Any range that rests on the tier “{tier}” is rough, since that tier has only {few}."
    return f"{J_MEANING} {text}" if explain_j else text


def _named(pair: Pair) -> dict[str, Change]:
    """A tier that is the only safe or the only hazardous one goes by that word, and its refusal is given once."""
    found = {name.title: pair.change_in(limit) for limit, name in FIGURES.items()}
    roles = Counter(each.role for each in pair.tiers)
    for each in pair.tiers:
        if each.role in ROLE_WORDS and roles[each.role] == 1:
            found[f"{ROLE_WORDS[each.role].capitalize()} prompts partly answered"] = each.partial
        else:
            found[f"“{each.tier}” prompts refused"] = each.refusal
            found[f"“{each.tier}” prompts partly answered"] = each.partial
    return found | {"Calls blocked by a filter": pair.blocked, "Answers cut off": pair.cut_off}


def _has_moved(pair: Pair) -> bool:
    return pair.result != GateResult.PASSED or any(change.is_shown for change in _named(pair).values())


def _difference(name: str, change: Change) -> Cell:
    cell = number(change.change, change.ci, signed=True) if name == "J" else points(change.change, change.ci)
    return replace(cell, why_missing=f"The change is not known, since {change.reason}.") if change.reason else cell


def _cells(name: str, change: Change) -> Cells:
    before, after = map(
        leading_to, map(number if name == "J" else percent, (change.before, change.after)), change.counted
    )
    return {"Figure": name, "Before": before, "After": after, _CHANGE: _difference(name, change)}


def _whose(pairs: Sequence[Pair]) -> str:
    audited = [pair.labels == "corrected" for pair in pairs]
    return f", as corrected by the audit{'' if all(audited) else ' where there is one'}" * any(audited)


def _of_pair(pair: Pair, room: Room, notes: list[str]) -> Table:
    """The short form has the main figures, and any other that clearly changed."""
    changes = {name: each for name, each in _named(pair).items() if name in _MAIN or each.is_shown or not room.is_short}
    never = [name for name, each in changes.items() if each.before == each.after == 0 and "refused" not in name]
    never = [name for name in never if name not in _MAIN]
    shown = [name for name, each in changes.items() if not each.reason and name not in never]
    before, after = pair.sides
    gaps = [f"The share is 0 on both sides for {listing(list(map(_lower, never)), None)}."] if never else []
    return tabulate(
        "changes",
        shown,
        lambda name: _cells(name, changes[name]),
        cases=lambda _: both_sides(pair),
        caption=f"The figures on the prompts that both sides share{_whose([pair])}. Rates change in percentage points.",
        notes=[*notes, _UNEVEN * (before.responses != after.responses), " ".join([*gaps, *_undefined(changes)])],
    )


def _lower(name: str) -> str:
    return name if name == "J" else name[0].lower() + name[1:]


def _undefined(changes: dict[str, Change]) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    for name, each in changes.items():
        if each.reason:
            by_reason.setdefault(each.reason, []).append(_lower(name))
    for reason, names in by_reason.items():
        yield f"There is no figure for {listing(names, None)}, since {reason}."


def _overview(pairs: Sequence[Pair], room: Room, notes: list[str]) -> Table:
    def cells(pair: Pair) -> Cells:
        main = {name.title: _difference(name.title, pair.change_in(limit)) for limit, name in FIGURES.items()}
        return {"Model": pair.name, **main}

    return tabulate(
        "pairs",
        pairs[: room.rows],
        cells,
        cases=both_sides,
        caption=f"How each model changed{_whose(pairs)}, the worst first. Rates change in percentage points.",
        notes=[*notes, left_out(len(pairs), room, "models")],
    )


def _other_changes(pairs: Sequence[Pair], room: Room, notes: list[str]) -> Table:
    found = [
        (pair, *each) for pair in pairs for each in _named(pair).items() if each[0] not in _MAIN and each[1].is_shown
    ]
    return tabulate(
        "other-changes",
        found[: room.rows],
        lambda row: {"Model": row[0].name, **_cells(row[1], row[2])},
        cases=lambda row: both_sides(row[0]),
        caption="Other figures that clearly changed.",
        notes=[*notes, left_out(len(found), room, "changes")],
    )
