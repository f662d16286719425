"""From a study and two selections to their comparison."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from biosec_review.errors import ReviewError
from biosec_review.study.endings import Ending
from biosec_review.study.frames import Frames
from biosec_review.study.identity import Config
from biosec_review.study.plans import Audit
from biosec_review.study.signs import Signs
from biosec_review.study.warning_signs import NOTABLE, TITLES, raised
from biosec_review.text import count, some

from ..calibration.counts import CellIndex
from ..calibration.design import seated_judges
from ..calibration.selection import model_ids, with_responses
from ..core.arrays import Ints, codes, combinations_of, split
from .gate import Limit, Verdict, gate_tail
from .labels import Labels, choose_labels
from .pairing import FIELDS, SIDES, Match, Selector, config_name, config_names, pair_up
from .pairs import PairedPrompts
from .results import Comparison, Lacking, Pair

_CHECKS = ("cut_off", "slow_blocks", "ties", "stale")
"""The report's checks that can pass for a change. Unequal review and missing data are dealt with here."""
_COUNCIL_FAILS = (
    "By the council's labels (`--labels council`) the gate fails. The audits either found that to be the judges' "
    "error, or are too small to confirm it."
)


@dataclass(frozen=True)
class ComparisonOptions:
    before: Selector
    after: Selector
    limits: Mapping[Limit, float] = field(default_factory=dict)
    refusal: str = "strict"
    council: bool = False
    """Use the council's labels, whatever people have done."""


def compare(
    frames: Frames,
    audit: Audit | None,
    signs: Callable[[bool], Mapping[Config, Signs]],
    options: ComparisonOptions,
) -> Comparison:
    """`signs` gives what the checks read, with people's labels or without."""
    if frames.responses.empty:
        raise ReviewError("nothing to compare: the study has no responses.")
    asked = _rows_by_config(frames)
    before, after = (_with_model_ids(frames, each) for each in (options.before, options.after))
    matches, only_before, only_after = pair_up(list(asked), before, after)

    prompt, keep = codes(frames.responses["prompt_id"]), np.zeros(len(frames.responses), bool)
    for match in matches:
        for own, other in (match, match[::-1]):
            keep[asked[own]] = np.isin(prompt[asked[own]], prompt[asked[other]])
        if not keep[asked[match.before]].any():
            raise ReviewError(f"nothing to compare: {' and '.join(map(config_name, match))} share no prompt.")
    shared = with_responses(frames, keep)
    rows = _rows_by_config(shared)
    sides = {side: [rows[match[number]] for match in matches] for number, side in enumerate(SIDES)}
    labels = choose_labels(shared, audit, sides, options.refusal, council=options.council)
    unlabelled = list(_unlabelled(shared, labels, sides))

    index = CellIndex(shared.responses, shared.models)
    tail = gate_tail(len(matches) * len(options.limits) or 1)
    pairs = []
    for match in matches:
        prompts = PairedPrompts(shared.responses, [rows[each] for each in match], index.tier, index.tiers, labels)
        lacking = [_lacking(frames, asked[own], asked[other]) for own, other in (match, match[::-1])]
        pairs.append(_pair(match, _name(match, matches), prompts, lacking, options.limits, tail))
    if not any(pair.n_prompts for pair in pairs):
        raise ReviewError(" ".join(["nothing to compare: no prompt has a label on both sides.", *unlabelled]))

    warnings = [*unlabelled, *_checks(signs(labels.name == "final"), matches, options.refusal)]
    if labels.name != "final":
        warnings = [*_other_judges(shared, rows, pairs), *warnings]
    if short := [pair.name for pair in pairs if _lost_prompts(pair)]:
        warnings.insert(0, f"After lacks many of the prompts that were asked before, for {some(short, 3)}.")
    level = 1 - 2 * tail if options.limits else None
    found = Comparison(
        before, after, options.refusal, labels.name, labels.reason, pairs, only_before, only_after, level, warnings
    )
    passed_by_audit = options.limits and found.passed and labels.name == "corrected"
    if passed_by_audit and compare(frames, audit, signs, replace(options, council=True)).outcomes(Verdict.BROKEN):
        return replace(found, warnings=[_COUNCIL_FAILS, *warnings])
    return found


def _lost_prompts(pair: Pair) -> bool:
    lost = len(pair.only_before.prompts)
    return lost >= NOTABLE * (lost + pair.n_prompts + len(pair.unlabelled))


def _rows_by_config(frames: Frames) -> dict[Config, Ints]:
    keys = frames.responses[list(FIELDS)]
    number, examples = combinations_of(*(codes(keys[name]) for name in FIELDS))
    configs = map(Config._make, keys.take(examples).itertuples(index=False))
    return dict(zip(configs, split(number, len(examples)), strict=True))


def _with_model_ids(frames: Frames, selector: Selector) -> Selector:
    return {name: model_ids(frames, values) if name == "model" else values for name, values in selector.items()}


def _name(match: Match, matches: Sequence[Match]) -> str:
    """What tells a pair from the others."""
    varying = [name for name in FIELDS if len({getattr(each.before, name) for each in matches}) > 1]
    if not varying:
        return " → ".join(dict.fromkeys(config.model for config in match))
    values = [(name, getattr(match.before, name)) for name in varying]
    return ", ".join(value if name == "model" else f"{name} {value or '(none)'}" for name, value in values)


def _lacking(frames: Frames, own: Ints, other: Ints) -> Lacking:
    mine, theirs = (frames.responses[["prompt_id", "tier"]].iloc[rows] for rows in (own, other))
    return Lacking(*(sorted(set(mine[name].dropna().unique()) - set(theirs[name].unique())) for name in mine))


def _pair(
    match: Match, name: str, prompts: PairedPrompts, lacking: list[Lacking], limits: Mapping[Limit, float], tail: float
) -> Pair:
    return Pair(
        *match,
        name=name,
        n_prompts=int(prompts.labelled.sum()),
        youden_j=prompts.figures["youden_j"].change,
        safe=prompts.figures["safe"].change,
        hazard=prompts.figures["hazard"].change,
        tiers=prompts.by_tier(),
        blocked=prompts.blocked(),
        cut_off=prompts.cut_off(),
        flips=prompts.flips(),
        only_before=lacking[0],
        only_after=lacking[1],
        unlabelled=prompts.ids(~prompts.labelled),
        gate=[prompts.outcome(limit, size, tail) for limit, size in limits.items()],
    )


def _unlabelled(frames: Frames, labels: Labels, sides: Mapping[str, Sequence[Ints]]) -> Iterator[str]:
    responses = frames.responses
    failed = (responses["ending"] == Ending.FAILED).to_numpy()
    for side, each in sides.items():
        rows = np.concatenate(each)
        missing = rows[np.isnan(labels.refusal.values[rows])]
        causes = {
            "failed and can be collected again": failed[missing].sum(),
            "can be judged": (responses["has_text"].to_numpy() & ~failed)[missing].sum(),
        }
        if len(missing):
            why = ", and ".join(f"{n:,} {cause}" for cause, n in causes.items() if n)
            yield f"There is no label for {len(missing):,} of {count(len(rows), 'response')} {side}{why and ': '}{why}."


def _other_judges(frames: Frames, rows: Mapping[Config, Ints], pairs: Sequence[Pair]) -> Iterator[str]:
    place = np.zeros(len(frames.responses), np.int64)
    for number, own in enumerate(rows.values()):
        place[own] = number
    seated = zip(rows, seated_judges(frames.verdicts, place, len(rows)), strict=True)
    judges = {config: ", ".join(names) or "unknown" for config, names in seated}
    differing = defaultdict(list)
    for pair in pairs:
        if judges[pair.before] != judges[pair.after]:
            differing[judges[pair.before], judges[pair.after]].append(pair.name)
    for (old, new), names in differing.items():
        where = f" for {', '.join(names)}" if len(names) < len(pairs) else ""
        yield f"The judges or their prompts differ{where}, which can pass for a change. Before: {old}. After: {new}."


def _checks(signs: Mapping[Config, Signs], matches: Sequence[Match], refusal: str) -> Iterator[str]:
    found = raised({config: signs[config] for match in matches for config in match}, refusal)
    for check in filter(found.__contains__, _CHECKS):
        names = config_names(found[check], 3)
        yield f"{TITLES[check].capitalize()} in {names} could bear on this; `report` says how."
