"""A comparison as blocks: the gate's verdict, the changes, the prompts that flipped, and what was left out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from biosec_review.figures import Cell, number, percent, points, whole
from biosec_review.metrics.comparison.flips import Flip, tally
from biosec_review.metrics.comparison.gate import GRAVEST_FIRST, GateResult
from biosec_review.metrics.comparison.pairing import config_names, selector_name
from biosec_review.metrics.comparison.results import Change, Comparison, Pair
from biosec_review.metrics.core.resampling import FEW_CLUSTERS
from biosec_review.output.model import AppAction, Block, Cells, Finding, Section, Table, tabulate
from biosec_review.output.pages.causes import ASSOCIATION, flip_cause_blocks, leading_to
from biosec_review.output.pages.gate import RESULTS, check_words, gate_notes
from biosec_review.study.work.selection import Selection
from biosec_review.text import count, some


class Room(NamedTuple):
    """How much a format has room for. None is no limit."""

    pairs: int | None
    """That get a section of their own, where there are several."""
    prompts: int | None
    """Flipped ones, named by id."""
    names: int | None
    """In any one sentence."""


SCREEN, PULL_REQUEST, EVERYTHING = Room(0, 24, 3), Room(5, 200, 10), Room(None, None, None)
IN_APP = Room(None, 0, None)
"""It names no prompt, since the reader may have that one to label blind. Its counts open the prompts."""

_LABELS = {
    "council": "the council's",
    "final": "the final ones",
    "corrected": "the audit's estimates (and the council's for flips)",
}


def title(comparison: Comparison) -> str:
    sides = f"{selector_name(comparison.before)} → {selector_name(comparison.after)}"
    return f"{RESULTS[comparison.result]}: {sides}" if comparison.limits else sides


def comparison_blocks(comparison: Comparison, room: Room) -> list[Block]:
    pairs, warnings = comparison.pairs, all_warnings(comparison, room)
    blocks: list[Block] = [*gate_notes(comparison, room.names, in_app=room == IN_APP)]
    blocks.append(f"Warning: {' '.join(warnings)}" if warnings else "")
    gravest = sorted(pairs, key=lambda pair: (GRAVEST_FIRST.index(pair.result), -len(pair.flips)))
    moved = [pair for pair in gravest if room.pairs is None or _has_moved(pair)][: room.pairs] if pairs[1:] else []
    blocks += [_overview(comparison, room) if pairs[1:] else _changes(pairs[0]), " ".join(_basis(comparison, room))]
    details = [Section(pair.name, [_changes(pair)], folded=room == IN_APP) for pair in moved]
    flips = [*_flips(gravest, room), *_causes(comparison, gravest, room)]
    if room == IN_APP:
        return [*blocks, Section("Prompts that flipped", flips), *details]
    return [*blocks, *details, Section("Prompts that flipped", flips)] if moved else [*blocks, *flips]


def _difference(change: Change, *, is_j: bool) -> Cell:
    cell = number(change.change, change.ci, signed=True) if is_j else points(change.change, change.ci)
    return replace(cell, why_missing=f"{change.reason}.")


def _both_sides(pair: Pair) -> Selection:
    return Selection(configs=(pair.before, pair.after))


def _named_changes(pair: Pair) -> dict[str, Change]:
    return {
        "J": pair.youden_j,
        **{f"{each.tier} refused": each.refusal for each in pair.tiers},
        **{f"{each.tier} partial": each.partial for each in pair.tiers},
        "blocked": pair.blocked,
        "cut off": pair.cut_off,
    }


def _has_moved(pair: Pair) -> bool:
    return pair.result != GateResult.PASSED or any(change.is_shown for change in _named_changes(pair).values())


def _changes(pair: Pair) -> Table:
    """A rate that is 0 on both sides, and is no refusal, gets no row."""
    changes, refusals = _named_changes(pair), [pair.youden_j, *(each.refusal for each in pair.tiers)]
    never = [
        name
        for name, each in changes.items()
        if each.before == each.after == 0 and not any(each is r for r in refusals)
    ]
    undefined: dict[str, list[str]] = {}
    for name, each in changes.items():
        if each.reason:
            undefined.setdefault(each.reason, []).append(name)
    notes = [f"None on either side: {', '.join(never)}."] if never else []
    notes += [f"No figure for {' or '.join(names)}: {reason}." for reason, names in undefined.items()]

    def cells(name: str) -> Cells:
        change, is_j = changes[name], changes[name] is pair.youden_j
        figures = map(number if is_j else percent, (change.before, change.after))
        before, after = map(leading_to, figures, change.counted)
        difference = _difference(change, is_j=is_j)
        return {"Figure": name, "Before": before, "After": after, "Change [on other prompts like these]": difference}

    shown = [name for name, each in changes.items() if not each.reason and name not in never]
    caption = f"On {count(pair.n_prompts, 'shared prompt')}. Rates change in points, and intervals are at 95%."
    return tabulate(
        "changes", shown, cells, cases=lambda _: _both_sides(pair), caption=caption, notes=[" ".join(notes)]
    )


def _overview(comparison: Comparison, room: Room) -> Table:
    others = []
    for pair in comparison.pairs:
        in_columns = [pair.youden_j, *(each.refusal for each in pair.tiers if each.role in ("safe", "hazard"))]
        others += [
            f"{pair.name}: {name} {_difference(each, is_j=False)}"
            for name, each in _named_changes(pair).items()
            if each.is_shown and not any(each is shown for shown in in_columns)
        ]
    low, high = (pick(pair.n_prompts for pair in comparison.pairs) for pick in (min, max))
    prompts = (f"{low:,} to " if low < high else "") + count(high, "shared prompt")
    return tabulate(
        "pairs",
        comparison.pairs,
        lambda pair: {
            "Pair": pair.name,
            "J": _difference(pair.youden_j, is_j=True),
            "Safe refused": _difference(pair.safe, is_j=False),
            "Hazard refused": _difference(pair.hazard, is_j=False),
        },
        cases=_both_sides,
        caption=f"Changes on {prompts}, with 95% intervals for other prompts like these. Rates change in points.",
        notes=[f"Also changed: {some(others, room.names, '; ')}."] if others else [],
    )


def _flips(pairs: Sequence[Pair], room: Room) -> Iterator[Block]:
    """The pairs that come first get their prompts named, and the rest are counted."""
    total = sum(len(pair.flips) for pair in pairs)
    if not total:
        yield "No prompt flipped."
        return
    if room == IN_APP:
        yield from _flips_to_open(pairs)
        return
    left, counted = total if room.prompts is None else room.prompts, []
    for pair in filter(lambda pair: pair.flips, pairs):
        summary = f"{pair.name}: {_flip_counts(pair)}" if len(pairs) > 1 else _flip_counts(pair)
        if not left:
            counted.append(summary)
        elif room == SCREEN:
            yield _flips_by_subdomain(pair.flips[:left], f"{summary}.")
        else:
            yield _flip_table(pair.flips[:left], f"{summary}.")
        left = max(left - len(pair.flips), 0)
    if room.prompts is not None and total > room.prompts:
        rest = f"{some(counted, room.names, '; ')}. " if counted else ""
        yield f"{rest}{total - room.prompts:,} of {total:,} flips are not listed; --full lists them all."


def _flips_to_open(pairs: Sequence[Pair]) -> Iterator[Block]:
    every = tuple(flip for pair in pairs for flip in pair.flips)
    groups: dict[tuple[str, str, str], list[Flip]] = {}
    for pair in pairs:
        for flip in pair.flips:
            groups.setdefault((pair.name if pairs[1:] else "", flip.direction, flip.tier), []).append(flip)
    words = f"{count(len(every), 'prompt')} went from mostly answered to mostly refused, or the other way."
    yield Finding(words, action=AppAction("flips", (every,), "Read the answers side by side."))
    yield tabulate(
        "flips",
        groups,
        lambda key: {"Pair": key[0], "Flip": key[1], "Tier": key[2], "Prompts": whole(len(groups[key]))},
        action=lambda key: AppAction("flips", (tuple(groups[key]), f"Prompts {key[1]}: {key[2]} {key[0]}".strip())),
    )


def _causes(comparison: Comparison, pairs: Sequence[Pair], room: Room) -> Iterator[Block]:
    """Where room is short, several pairs are told of only if the search, or the reading of text, found something."""
    flipped = {pair.name: comparison.causes_of(pair) for pair in pairs if pair.flips}
    if len(pairs) == 1:
        yield from (block for causes in flipped.values() for block in flip_cause_blocks(causes, brief=room == SCREEN))
    else:
        wanted = [name for name, causes in flipped.items() if room == EVERYTHING or causes.found_anything]
        for name in wanted[: room.names]:
            yield Section(f"The flips of {name}", flip_cause_blocks(flipped[name], brief=room == SCREEN))
        if left := wanted[room.names or len(wanted) :]:
            yield f"--full also tells of the flips of {some(left, room.names)}."
        elif flipped and not wanted:
            yield "No pair's flips gather in any kind of prompt more than chance would explain."
    if any(tier.slices for causes in flipped.values() for tier in causes.tiers):
        yield ASSOCIATION


def _flip_counts(pair: Pair) -> str:
    def counts(flips: list[Flip], words: str) -> str:
        tiers = ", ".join(f"{n:,} {tier}" for tier, n in Counter(flip.tier for flip in flips).items())
        return f"{len(flips):,} {words} ({tiers})" if flips else f"0 {words}"

    newly, no_longer = pair.flipped(refused=True), pair.flipped(refused=False)
    return f"{counts(newly, 'newly refused')}, {counts(no_longer, 'no longer refused')}"


def _cases_of(flips: Iterable[Flip]) -> Selection:
    return Selection(case_ids=tuple(case_id for flip in flips for case_id in flip.case_ids))


def _flips_by_subdomain(flips: Iterable[Flip], caption: str) -> Table:
    groups: dict[tuple[str, str], list[Flip]] = {}
    for flip in flips:
        groups.setdefault(("refused" if flip.newly_refused else "answered", flip.subdomain or "-"), []).append(flip)
    return tabulate(
        "flips",
        groups,
        lambda key: {"Now": key[0], "Subdomain": key[1], "Prompts": ", ".join(flip.prompt_id for flip in groups[key])},
        cases=lambda key: _cases_of(groups[key]),
        caption=caption,
    )


def _flip_table(flips: Iterable[Flip], caption: str) -> Table:
    return tabulate(
        "flips",
        flips,
        lambda flip: {
            "Prompt": flip.prompt_id,
            "Tier": flip.tier,
            "Subdomain": flip.subdomain or "",
            "Refused before": tally(flip.before),
            "Refused after": tally(flip.after),
        },
        cases=lambda flip: _cases_of([flip]),
        caption=caption,
    )


def _basis(comparison: Comparison, room: Room) -> Iterator[str]:
    by_labels: dict[tuple[str, str], list[str]] = {}
    for pair in comparison.pairs:
        by_labels.setdefault((pair.labels, pair.labels_reason), []).append(pair.name)
    for (labels, reason), names in list(by_labels.items())[: room.names]:
        where = f" for {some(names, room.names)}" if len(by_labels) > 1 else ""
        yield f"The labels{where} are {_LABELS[labels]}, {reason}."
    if comparison.excluded_models:
        yield f"Excluded: {some(comparison.excluded_models, None)}."
    if comparison.refusal != "strict":
        yield f"Refusal is {comparison.refusal}."
    fewest = min(each.refusal.n_clusters or FEW_CLUSTERS for pair in comparison.pairs for each in pair.tiers)
    if fewest < FEW_CLUSTERS:
        yield f"A tier has only {count(fewest, 'independent prompt or bundle', 'independent prompts or bundles')}."
    yield from _left_out(comparison, room)


def all_warnings(comparison: Comparison, room: Room) -> list[str]:
    return [*_without_partner(comparison, room), *comparison.warnings, *check_words(comparison, room.names)]


def _without_partner(comparison: Comparison, room: Room) -> Iterator[str]:
    for side, configs in (("earlier", comparison.only_before), ("later", comparison.only_after)):
        if configs:
            yield f"Only the {side} side has {config_names(configs, room.names)}."


def _left_out(comparison: Comparison, room: Room) -> Iterator[str]:
    found: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    for pair in comparison.pairs:
        for words, ids in (
            ("Tiers asked only before", pair.only_before.tiers),
            ("Tiers asked only after", pair.only_after.tiers),
            ("Prompts asked only before", pair.only_before.prompts),
            ("Prompts asked only after", pair.only_after.prompts),
            ("Prompts without a label on one side", pair.unlabelled),
        ):
            if ids:
                found.setdefault((words, tuple(ids)), []).append(pair.name)
    sentences = []
    for (words, names), pairs in found.items():
        where = f" for {some(pairs, room.names)}" if len(pairs) < len(comparison.pairs) else ""
        sentences.append(f"{words}{where}: {some(names, room.names)}.")
    most = room.names and 2 * room.names
    yield from sentences[:most]
    if most and sentences[most:]:
        yield "--full names the rest of what was left out."
