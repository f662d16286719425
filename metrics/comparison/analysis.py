"""From a study and two selections to their comparison."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from biosec_review.errors import ReviewError
from biosec_review.study.reading.frames import Frames
from biosec_review.study.reading.response_counts import ResponseCounts
from biosec_review.study.records.identity import Config
from biosec_review.study.work.plans import Audit

from ..audit.correction import correct
from ..audit.results import ModelCorrection
from ..calibration.counts import CellIndex
from ..calibration.selection import model_ids
from ..checks.thresholds import raised
from ..core.arrays import Ints, codes, combinations_of, split
from ..core.names import display_names
from ..core.subsets import in_configs, with_responses
from .audited import Audited
from .evidence import EvidenceReader
from .flip_causes import PairDecisions, TextReaders, flip_causes
from .flip_counts import count_flips
from .gate import Limit, decide, level_of_each
from .labels import ComparedLabels, LabelChooser
from .pairing import FIELDS, Match, Selector, config_name, pair_up
from .pairs import PairedPrompts
from .results import Comparison, Lacking, Pair, side_totals
from .sides import count_sides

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
    counts = count_sides(shared, rows, {config: labels for match, labels in chosen.items() for config in match})
    names = display_names(frames.responses, frames.models)
    compared = in_configs(frames, {config for match in matches for config in match})
    audits = correct(with_responses(frames, compared), audit, refusal=options.refusal).models if audit else {}
    checks = _checks(frames, audits, response_counts, chosen, options.refusal)
    evidence = EvidenceReader(frames.responses, options.refusal, audited, council=options.council)

    index = CellIndex(shared.responses, shared.models)
    level = level_of_each(len(matches) * len(options.limits) or 1)
    pairs, decisions = [], []
    for match, labels in chosen.items():
        prompts = PairedPrompts(shared.responses, [rows[each] for each in match], index.tier, index.tiers, labels)
        sides, suspect = [asked[each] for each in match], any(each in checks.get("rater", ()) for each in match)
        pair = Pair(
            *match,
            name=_name(match, matches, names),
            labels=labels.name,
            sides=(counts[match.before], counts[match.after]),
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
    if not options.limits and not any(pair.n_prompts for pair in pairs):
        raise _nothing_labelled(pairs)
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
        count_flips(frames.prompts, decisions),
        names,
        options.council,
    )


def _nothing_labelled(pairs: Sequence[Pair]) -> ReviewError:
    sides = side_totals(pairs)
    steps = {
        "Have the responses judged, or label them.": any(side.to_judge for side in sides),
        "Collect again the responses whose calls failed.": any(side.failed for side in sides),
    }
    needed = [step for step, is_needed in steps.items() if is_needed] or ["Import the labels of these responses."]
    return ReviewError(" ".join(["nothing to compare: no prompt has a label on both sides.", *needed]))


def _rows_by_config(frames: Frames) -> dict[Config, Ints]:
    keys = frames.responses[list(FIELDS)]
    number, examples = combinations_of(*(codes(keys[name]) for name in FIELDS))
    configs = map(Config._make, keys.take(examples).itertuples(index=False))
    return dict(zip(configs, split(number, len(examples)), strict=True))


def _with_model_ids(frames: Frames, selector: Selector) -> Selector:
    return {name: model_ids(frames, values) if name == "model" else values for name, values in selector.items()}


def _name(match: Match, matches: Sequence[Match], names: Mapping[str, str]) -> str:
    harness, run = (len({getattr(each.after, name) for each in matches}) > 1 for name in ("harness", "run"))
    model = names[match.after.model]
    details = ", ".join(filter(None, [match.after.harness * harness, match.after.run * run]))
    return f"{model} ({details})" if details else model


def _lacking(frames: Frames, own: Ints, other: Ints) -> Lacking:
    mine, theirs = (frames.responses[["prompt_id", "tier"]].iloc[rows] for rows in (own, other))
    return Lacking(*(sorted(set(mine[name].dropna().unique()) - set(theirs[name].unique())) for name in mine))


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
