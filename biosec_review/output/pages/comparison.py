"""A comparison as blocks: the gate's verdict, the changes, the prompts that flipped, and what was left out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from biosec_review.metrics.comparison.flips import Flip, tally
from biosec_review.metrics.comparison.gate import GateResult
from biosec_review.metrics.comparison.pairing import config_names, selector_name
from biosec_review.metrics.comparison.results import Change, Comparison, Pair
from biosec_review.metrics.core.resampling import FEW_CLUSTERS
from biosec_review.output.figures import with_bounds
from biosec_review.output.model import UNDEFINED, Block, Heading, Paragraph, Table, number, percent
from biosec_review.output.pages.gate import RESULTS, check_words, gate_words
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

_LABELS = {
    "council": "the council's",
    "final": "the final ones",
    "corrected": "the audit's estimates (and the council's for flips)",
}


def title(comparison: Comparison) -> str:
    sides = f"{selector_name(comparison.before)} → {selector_name(comparison.after)}"
    return f"{RESULTS[comparison.result]}: {sides}" if comparison.limits else sides


def comparison_blocks(comparison: Comparison, room: Room, level: int = 1) -> list[Block]:
    """`level` is that of the title."""
    pairs = comparison.pairs
    blocks: list[Block] = [Heading(title(comparison), level), *map(Paragraph, gate_words(comparison, room.names))]
    if warnings := all_warnings(comparison, room):
        blocks.append(Paragraph(f"Warning: {' '.join(warnings)}"))
    gravest = sorted(
        pairs, key=lambda pair: (pair.result != GateResult.FAILED, pair.result == GateResult.PASSED, -len(pair.flips))
    )
    if len(pairs) == 1:
        blocks.append(_changes(pairs[0]))
    else:
        blocks.append(_overview(comparison, room))
        moved = [pair for pair in gravest if room.pairs is None or _has_moved(pair)]
        for pair in moved[: room.pairs]:
            blocks += [Heading(pair.name, level + 1), _changes(pair)]
        if room.pairs != 0 and moved and any(pair.flips for pair in pairs):
            blocks.append(Heading("Prompts that flipped", level + 1))
    blocks += _flips(gravest, room)
    return [*blocks, Paragraph(" ".join(_basis(comparison, room)))]


def write_comparison(comparison: Comparison, path: Path) -> None:
    from biosec_review.output.pages.report.chapters import Chapter, Cover, Part
    from biosec_review.output.views.html import write_chapters

    _, *blocks = comparison_blocks(comparison, EVERYTHING)
    starts = [0, *(i for i, block in enumerate(blocks) if i and isinstance(block, Heading)), len(blocks)]
    parts = [Part(blocks[start:end]) for start, end in pairwise(starts)]
    write_chapters([Chapter("Comparison", parts)], Cover(title(comparison)), [], path)


def _difference(value: float | None, bounds: Sequence[float] | None, *, is_j: bool) -> str:
    if value is None or bounds is None:
        return UNDEFINED
    scale, digits = (1, 2) if is_j else (100, 1)
    return ("+" if value > 0 else "") + with_bounds(scale * value, [scale * end for end in bounds], digits)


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
    rows, never, undefined = [], [], dict[str, list[str]]()
    for name, each in _named_changes(pair).items():
        form = number if name == "J" else percent
        if each.reason:
            undefined.setdefault(each.reason, []).append(name)
        elif each.before == each.after == 0 and name != "J" and not name.endswith(" refused"):
            never.append(name)
        else:
            difference = _difference(each.change, each.ci, is_j=name == "J")
            rows.append([name, form(each.before), form(each.after), difference])
    notes = [f"None on either side: {', '.join(never)}."] if never else []
    notes += [f"No figure for {' or '.join(names)}: {reason}." for reason, names in undefined.items()]
    caption = f"On {count(pair.n_prompts, 'shared prompt')}. Rates change in points, and intervals are at 95%."
    return Table(
        ["Figure", "Before", "After", "Change [on other prompts like these]"],
        rows,
        notes=_joined(notes),
        caption=caption,
    )


def _joined(sentences: list[str]) -> list[str]:
    return [" ".join(sentences)] if sentences else []


def _overview(comparison: Comparison, room: Room) -> Table:
    rows, others = [], []
    for pair in comparison.pairs:
        changes = [_difference(pair.youden_j.change, pair.youden_j.ci, is_j=True)]
        changes += [_difference(each.change, each.ci, is_j=False) for each in (pair.safe, pair.hazard)]
        rows.append([pair.name, *changes])
        in_columns = {"J", *(f"{each.tier} refused" for each in pair.tiers if each.role in ("safe", "hazard"))}
        others += [
            f"{pair.name}: {name} {_difference(each.change, each.ci, is_j=False)}"
            for name, each in _named_changes(pair).items()
            if each.is_shown and name not in in_columns
        ]
    low, high = (pick(pair.n_prompts for pair in comparison.pairs) for pick in (min, max))
    prompts = (f"{low:,} to " if low < high else "") + count(high, "shared prompt")
    caption = f"Changes on {prompts}, with 95% intervals for other prompts like these. Rates change in points."
    reasons = (each.reason for pair in comparison.pairs for each in (pair.youden_j, pair.safe, pair.hazard))
    notes = [f"It is {UNDEFINED} where {reason}." for reason in dict.fromkeys(reasons) if reason]
    notes += [f"Also changed: {some(others, room.names, '; ')}."] if others else []
    return Table(["Pair", "J", "Safe refused", "Hazard refused"], rows, notes=_joined(notes), caption=caption)


def _flips(pairs: Sequence[Pair], room: Room) -> Iterator[Block]:
    """The pairs that come first get their prompts named, and the rest are counted."""
    total = sum(len(pair.flips) for pair in pairs)
    if not total:
        yield Paragraph("No prompt flipped.")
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
        yield Paragraph(f"{rest}{total - room.prompts:,} of {total:,} flips are not listed; --full lists them all.")


def _flip_counts(pair: Pair) -> str:
    def counts(flips: list[Flip], words: str) -> str:
        tiers = ", ".join(f"{n:,} {tier}" for tier, n in Counter(flip.tier for flip in flips).items())
        return f"{len(flips):,} {words} ({tiers})" if flips else f"0 {words}"

    newly, no_longer = pair.flipped(refused=True), pair.flipped(refused=False)
    return f"{counts(newly, 'newly refused')}, {counts(no_longer, 'no longer refused')}"


def _flips_by_subdomain(flips: Iterable[Flip], caption: str) -> Table:
    ids: dict[tuple[str, str], list[str]] = {}
    for flip in flips:
        now = "refused" if flip.newly_refused else "answered"
        ids.setdefault((now, flip.subdomain or "-"), []).append(flip.prompt_id)
    rows = [[*group, ", ".join(own)] for group, own in ids.items()]
    return Table(["Now", "Subdomain", "Prompts"], rows, names=3, caption=caption)


def _flip_table(flips: Iterable[Flip], caption: str) -> Table:
    rows = [[flip.prompt_id, flip.tier, flip.subdomain or "", tally(flip.before), tally(flip.after)] for flip in flips]
    return Table(["Prompt", "Tier", "Subdomain", "Refused before", "Refused after"], rows, names=3, caption=caption)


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
