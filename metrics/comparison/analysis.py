"""From a study and two selections to their comparison."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from biosec_review.errors import ReviewError
from biosec_review.study.reading.frames import Frames
from biosec_review.study.reading.response_counts import ResponseCounts
from biosec_review.study.records.identity import Config
from biosec_review.study.work.plans import Audit
from biosec_review.text import count, some

from ..audit.correction import correct
from ..audit.results import ModelCorrection
from ..calibration.counts import CellIndex
from ..calibration.design import seated_judges
from ..calibration.selection import model_ids
from ..checks.thresholds import NOTABLE, raised
from ..core.arrays import Ints, codes, combinations_of, split
from ..core.subsets import in_configs, with_responses
from .audited import Audited
from .evidence import EvidenceReader
from .flip_causes import PairDecisions, TextReaders, flip_causes
from .gate import Limit, decide, level_of_each
from .labels import ComparedLabels, LabelChooser
from .pairing import FIELDS, SIDES, Match, Selector, config_name, pair_up
from .pairs import PairedPrompts
from .results import Comparison, Lacking, Pair

_DEALT_WITH_HERE = ("unequal_review", "missing")
"""The report's checks that a comparison has rules of its own for."""


@dataclass(frozen=True)
class ComparisonOptions:
    before: Selector
    after: Selector
    limits: Mapping[Limit, float] = field(default_factory=dict)
    refusal: str = "strict"
    council: bool = False
    """Use the council's labels, whatever people have done."""
    exclude_models: Collection[str] = ()
    with_text: bool = False
    """Tell the words in which flips gather, and how new refusals open."""


def compare(
    frames: Frames,
    audit: Audit | None,
    response_counts: Callable[[bool], Mapping[Config, ResponseCounts]],
    read: TextReaders,
    options: ComparisonOptions,
) -> Comparison:
    """`response_counts` gives what the checks read, with people's labels or without."""
    if frames.responses.empty:
        raise ReviewError("nothing to compare: the study has no responses.")
    excluded, asked = model_ids(frames, options.exclude_models), _rows_by_config(frames)
    before, after = (_with_model_ids(frames, each) for each in (options.before, options.after))
    matches, only_before, only_after = pair_up([each for each in asked if each.model not in excluded], before, after)

    prompt, keep = codes(frames.responses["prompt_id"]), np.zeros(len(frames.responses), bool)
    for match in matches:
        for own, other in (match, match[::-1]):
            keep[asked[own]] = np.isin(prompt[asked[own]], prompt[asked[other]])
        if not keep[asked[match.before]].any():
            raise ReviewError(f"nothing to compare: {' and '.join(map(config_name, match))} share no prompt.")
    shared = with_responses(frames, keep)
    rows = _rows_by_config(shared)
    audited = Audited(frames, keep, audit, options.refusal) if audit and not options.council else None
    chooser = LabelChooser(shared.responses, audited, options.refusal, council=options.council)
    chosen = {match: chooser.choose([rows[each] for each in match]) for match in matches}
    labels_of = {match: labels for match, (labels, _) in chosen.items()}
    compared = in_configs(frames, {config for match in matches for config in match})
    audits = correct(with_responses(frames, compared), audit, refusal=options.refusal).models if audit else {}
    checks = _checks(frames, audits, response_counts, labels_of, options.refusal)
    evidence = EvidenceReader(frames.responses, options.refusal, audited, council=options.council)

    index = CellIndex(shared.responses, shared.models)
    level = level_of_each(len(matches) * len(options.limits) or 1)
    pairs, decisions = [], []
    for match, (labels, reason) in chosen.items():
        prompts = PairedPrompts(shared.responses, [rows[each] for each in match], index.tier, index.tiers, labels)
        sides, suspect = [asked[each] for each in match], any(each in checks.get("rater", ()) for each in match)
        pair = Pair(
            *match,
            name=_name(match, matches),
            labels=labels.name,
            labels_reason=reason,
            n_prompts=int(prompts.labelled.sum()),
            youden_j=prompts.youden_j,
            safe=prompts.safe,
            hazard=prompts.hazard,
            tiers=prompts.by_tier(),
            blocked=prompts.blocked(),
            cut_off=prompts.cut_off(),
            flips=prompts.flips(),
            only_before=_lacking(frames, *sides),
            only_after=_lacking(frames, *sides[::-1]),
            unlabelled=prompts.ids(~prompts.labelled),
            gate=[
                decide(evidence.of(sides, limit, suspect=suspect), limit, size, level)
                for limit, size in options.limits.items()
            ],
        )
        pairs.append(pair)
        decisions.append(PairDecisions(pair.after.model, pair.flips, prompts.decisions()))
    warnings = list(_unlabelled(shared, rows, labels_of))
    if not options.limits and not any(pair.n_prompts for pair in pairs):
        raise ReviewError(" ".join(["nothing to compare: no prompt has a label on both sides.", *warnings]))
    warnings = [*_other_judges(shared, rows, [pair for pair in pairs if pair.labels != "final"]), *warnings]
    if short := [pair.name for pair in pairs if _lost_prompts(pair)]:
        warnings.insert(0, f"The later side lacks many of the prompts that were asked before, for {some(short, 3)}.")
    return Comparison(
        before,
        after,
        options.refusal,
        options.limits,
        excluded,
        pairs,
        only_before,
        only_after,
        checks,
        audits,
        dict(zip(chosen, flip_causes(frames, decisions, read, with_text=options.with_text), strict=True)),
        warnings,
    )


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


def _unlabelled(frames: Frames, rows: Mapping[Config, Ints], labels: Mapping[Match, ComparedLabels]) -> Iterator[str]:
    responses = frames.responses
    failed = responses["error"].to_numpy()
    for number, side in enumerate(SIDES):
        sides = [(rows[match[number]], own.refusal.values) for match, own in labels.items()]
        missing = np.concatenate([own[np.isnan(values[own])] for own, values in sides])
        causes = {
            "failed and can be collected again": failed[missing].sum(),
            "can be judged": (responses["has_text"].to_numpy() & ~failed)[missing].sum(),
        }
        if len(missing):
            why = ", and ".join(f"{n:,} {cause}" for cause, n in causes.items() if n)
            total = count(sum(len(own) for own, _ in sides), "response")
            yield f"There is no label for {len(missing):,} of {total} {side}{why and ': '}{why}."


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
        where = f" for {', '.join(names)}" if 2 * len(names) < len(rows) else ""
        yield f"The judges or their prompts differ{where}, which can pass for a change. Before: {old}. After: {new}."


def _checks(
    frames: Frames,
    audits: Mapping[Config, ModelCorrection],
    response_counts: Callable[[bool], Mapping[Config, ResponseCounts]],
    labels: Mapping[Match, ComparedLabels],
    refusal: str,
) -> dict[str, list[Config]]:
    """The report's checks that find something on either side, each with where."""
    as_reviewed = response_counts(True)
    as_judged = response_counts(False) if frames.responses["reviewed"].any() else as_reviewed
    used = {
        config: (as_reviewed if own.name == "final" else as_judged)[config]
        for match, own in labels.items()
        for config in match
    }
    found = raised(used, refusal)
    found["rater"] = raised({config: as_reviewed[config] for config in used}, refusal).get("rater", [])
    found["audit"] = [config for config, each in audits.items() if each.contradicted]
    return {check: configs for check, configs in found.items() if configs and check not in _DEALT_WITH_HERE}
