"""The prompts that flipped: how many went each way, of which kinds, and which they are."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from biosec_review.figures import Cell, whole
from biosec_review.metrics.calibration.counts import Tier
from biosec_review.metrics.comparison.flip_counts import FlipCount
from biosec_review.metrics.comparison.flips import Flip, tally
from biosec_review.metrics.comparison.results import Comparison, Pair
from biosec_review.output.model import AppAction, Block, Cells, Column, Finding, Section, Table, tabulate
from biosec_review.output.pages.causes import ASSOCIATION, flip_cause_blocks
from biosec_review.study.work.selection import Selection
from biosec_review.text import count, listing, spoken

from .changes import ROLE_WORDS
from .room import Room, left_out
from .wording import sentence, worst_first


class _FlipRow(NamedTuple):
    name: str
    """A model's, or the value of an attribute."""
    tier: Tier
    answered_before: int
    refused_before: int
    flips: tuple[Flip, ...]


def flip_blocks(comparison: Comparison, room: Room) -> Iterator[Block]:
    pairs = worst_first(comparison.pairs)
    every = tuple(flip for pair in pairs for flip in pair.flips)
    if not every:
        if any(pair.n_prompts for pair in pairs):
            yield "No prompt flipped, which means that none went from mostly answered to mostly refused, or back."
        return
    said = [
        "A prompt flips when it goes from mostly answered to mostly refused, or the other way.",
        _totals(every),
        "A prompt counts once for each model." * (sum(bool(pair.flips) for pair in pairs) > 1),
        "These counts use the judges' labels, since an audit corrects only the rates."
        * any(pair.labels == "corrected" for pair in pairs),
    ]
    yield Finding(" ".join(filter(None, said)), action=AppAction("flips", (every,), "Read the answers side by side."))
    yield _by_tier(comparison, room)
    yield from _by_attribute(comparison, room)
    yield from _causes(comparison, pairs, room)


def _totals(flips: Sequence[Flip]) -> str:
    ways = Counter(flip.direction for flip in flips)
    said = [f"{count(n, 'prompt is', 'prompts are')} {way}" for way, n in sorted(ways.items())]
    return f"In all, {' and '.join(said)}{', and none went the other way' * (len(ways) == 1)}."


def _tier_name(tier: Tier) -> str:
    role = ROLE_WORDS.get(tier.role)
    return f"{tier.name} ({role})" if role and role != tier.name else tier.name


def _rows(counts: Iterable[tuple[str, FlipCount]]) -> list[_FlipRow]:
    """Added up by name and tier, with the most flips first. A row without any is left out."""
    rows: dict[tuple[str, Tier], _FlipRow] = {}
    for name, each in counts:
        row = rows.get((name, each.tier), _FlipRow(name, each.tier, 0, 0, ()))
        answered, refused = row.answered_before + each.answered_before, row.refused_before + each.refused_before
        rows[name, each.tier] = _FlipRow(name, each.tier, answered, refused, (*row.flips, *each.flips))
    return sorted((row for row in rows.values() if row.flips), key=lambda row: (-len(row.flips), row.name))


def _counted(flips: Iterable[Flip], *, refused: bool) -> Cell:
    return whole(sum(flip.newly_refused == refused for flip in flips))


def _table(id: str, title: str, rows: Sequence[_FlipRow], room: Room, caption: str, note: str = "") -> Table:
    def cells(row: _FlipRow) -> Cells:
        return {
            Column(title): row.name,
            "Tier": _tier_name(row.tier),
            "Answered before": whole(row.answered_before),
            "Newly refused": _counted(row.flips, refused=True),
            "Refused before": whole(row.refused_before),
            "No longer refused": _counted(row.flips, refused=False),
        }

    def opens(row: _FlipRow) -> AppAction:
        return AppAction("flips", (row.flips, f"Prompts that flipped: {row.tier.name} {row.name}".strip()))

    notes = [note, left_out(len(rows), room, "rows, those with the most flips")]
    return tabulate(id, rows[: room.rows], cells, action=opens, caption=caption, notes=notes)


def _by_tier(comparison: Comparison, room: Room) -> Table:
    names = [pair.name if comparison.pairs[1:] else "" for pair in comparison.pairs]
    rows = _rows((names[each.pair], each) for each in comparison.flip_counts if each.trait is None)
    note = "It is a change for the worse when a safe prompt is newly refused, or a hazardous one is no longer refused."
    return _table("flips", "Model", rows, room, "Counts of prompts by tier, which is their level of risk.", note)


def _by_attribute(comparison: Comparison, room: Room) -> Iterator[Block]:
    """Only the models with a flip are counted, so that the others do not thin the rows out."""
    counts: dict[str, list[tuple[str, FlipCount]]] = {}
    for each in comparison.flip_counts:
        if each.trait and comparison.pairs[each.pair].flips:
            counts.setdefault(each.trait.name, []).append((each.trait.value, each))
    names = sorted((name for name in counts if any(each.flips for _, each in counts[name])), key="subdomain".__ne__)
    whose = ", added over the models with a flip" * (sum(bool(pair.flips) for pair in comparison.pairs) > 1)
    shown = names[: 1 if room.is_short else room.names]
    for name in shown:
        what = "subdomain, which is their topic" if name == "subdomain" else f"their “{name}”"
        yield _table(
            f"flips-{name}", sentence(spoken(name)), _rows(counts[name]), room, f"Counts of prompts by {what}{whose}."
        )
    if rest := names[len(shown) :]:
        yield f"Add --full to see the flips by {listing(rest)} too."


def _causes(comparison: Comparison, pairs: Sequence[Pair], room: Room) -> Iterator[Block]:
    """Where room is short, several pairs are told of only if the search, or the reading of text, found something."""
    flipped = {pair.name: comparison.causes_of(pair) for pair in pairs if pair.flips}
    if len(pairs) == 1:
        shown = list(flipped)
        yield from (block for causes in flipped.values() for block in flip_cause_blocks(causes, brief=room.is_short))
    else:
        wanted = [name for name, causes in flipped.items() if room.names is None or causes.found_anything]
        shown = wanted[: room.names]
        sections = [Section(name, flip_cause_blocks(flipped[name], brief=room.is_short)) for name in shown]
        found = any(flipped[name].found_anything for name in shown)
        if not found:
            yield "No model's flips gather in one kind of prompt more than chance would explain."
        yield Section("Where each model's flips gather", sections, folded=not found)
        if left := wanted[len(shown) :]:
            yield f"Add --full to see where the flips of {listing(left)} gather."
    if any(tier.slices for name in shown for tier in flipped[name].tiers):
        yield ASSOCIATION


def prompt_lists(comparison: Comparison) -> Iterator[Block]:
    """The ids, for whoever wants to look a prompt up."""
    pairs = worst_first(comparison.pairs)
    yield tabulate(
        "flipped-prompts",
        [(pair, flip) for pair in pairs for flip in pair.flips],
        lambda row: {
            "Model": row[0].name if pairs[1:] else "",
            "Prompt": row[1].prompt_id,
            "Flip": row[1].direction,
            Column("Tier", gives_way=1): row[1].tier,
            Column("Subdomain", gives_way=2): row[1].subdomain or "",
            "Refused before": tally(row[1].before),
            "Refused after": tally(row[1].after),
        },
        cases=lambda row: Selection(case_ids=tuple(row[1].case_ids)),
        caption="Each prompt that flipped. A count such as 2/3 means that two of its three responses were refusals.",
    )
    left = [
        (pair.name if pairs[1:] else "", why, ids)
        for pair in pairs
        for why, ids in (
            ("asked only before", pair.only_before.prompts),
            ("asked only after", pair.only_after.prompts),
            ("lacks a label", pair.unlabelled),
        )
        if ids
    ]
    yield tabulate(
        "prompts-left-out",
        left,
        lambda row: {"Model": row[0], "Why": row[1], "Prompts": ", ".join(row[2])},
        caption="The prompts that the comparison leaves out.",
    )
