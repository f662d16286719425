"""The notes that go with an audit in every format: what it cannot reach, and which of its labels are in doubt."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from biosec_review.figures import percent
from biosec_review.metrics.audit.results import Correction, Gap, ModelCorrection, Reach
from biosec_review.study.records.identity import Config
from biosec_review.text import count

_MOST_NAMED = 3
WIDTH = (
    "A width says how uncertain J is: it is the length of the 95% interval, the range in which the true J probably "
    "lies. A width of 0.20 means that J is known to within about ±0.10."
)


def some_models(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= _MOST_NAMED else count(len(names), "model")


def never_corrected(names: Sequence[str]) -> str:
    return (
        f"There will be no corrected J or overall rate for {some_models(names)}, however many drawn cases are "
        "labelled: no case was drawn from a tier that they rest on."
    )


def _gap_notes(gaps: Sequence[Gap], names: Mapping[Config, str]) -> list[str]:
    alike: dict[tuple[str | None, bool], list[Gap]] = defaultdict(list)
    for gap in gaps:
        alike[gap.tier, gap.drawn > 0].append(gap)
    return [
        f"For {some_models([names[gap.config] for gap in group])}, the audit can draw from "
        f"{'only part' if drawn else 'none'} of {f'the tier {tier}' if tier else 'the prompts with no tier'} "
        f"({sum(gap.unreached for gap in group):,} of {count(sum(gap.responses for gap in group), 'response')} "
        "are out of its reach)."
        for (tier, drawn), group in alike.items()
    ]


def reach_notes(reach: Reach, names: Mapping[Config, str]) -> list[str]:
    notes = []
    if reach.unreached_share:
        causes = [
            sentence.format(count(n, "response"))
            for n, sentence in (
                (reach.without_text, "The text is missing for {}."),
                (reach.not_in_plan, "The draw did not cover {}, which another plan would take in."),
            )
            if n
        ]
        whole = (
            f"The audit could not reach {percent(reach.unreached_share)} of the responses. {' '.join(causes)} Those "
            "responses keep the label that the judges' vote gave, and the intervals allow for any label there."
        )
        notes.append(" ".join([whole, *_gap_notes(reach.gaps, names)]))
    if reach.left_out:
        notes.append(
            f"The audit leaves out {count(reach.left_out, 'response')} with no class, which it could not draw."
        )
    return notes


def unlabelled_tiers(model: ModelCorrection) -> list[str]:
    return [tier for tier, rates in model.tiers.items() if not rates.refusal.corrected]


def not_blind_notes(models: Iterable[ModelCorrection]) -> list[str]:
    labels = [label for model in models for label in model.not_blind]
    if not labels:
        return []
    by_rater = Counter(f"{label.rater} as adjudicator" if label.adjudicated else label.rater for label in labels)
    raters = ", ".join(f"{n:,} by {rater}" for rater, n in sorted(by_rater.items()))
    return [
        f"The rater had seen the judges' votes, then or earlier, for {count(len(labels), 'audit label')} ({raters}). "
        "Such a label is not blind, so the corrected figures may lean toward the judges'."
    ]


def audit_notes(correction: Correction, names: Mapping[Config, str] | None = None) -> list[str]:
    """`names` stand in place of the models' own."""
    names = names or correction.names
    progress, reach = correction.progress, correction.reach
    if progress is None or reach is None:
        return []
    notes = []
    if not progress.counted:
        notes.append("No drawn case counts yet, so nothing is corrected.")
    if progress.unresolved:
        notes.append(
            f"Raters skipped {count(progress.unresolved, 'case')}, or marked them unsure. The intervals allow for "
            "any label there. A sure label or a ruling on those cases would narrow them."
        )
    if progress.waiting:
        notes.append(
            f"{count(progress.waiting, 'drawn case was', 'drawn cases were')} labelled out of the drawn order. "
            "Until its rater has done the cases before it, such a label does not stand for the rest of the sample."
        )
    notes += not_blind_notes(correction.models.values())
    notes += reach_notes(reach, names)
    if lost := [names[config] for config, model in correction.models.items() if not model.precision.correctable]:
        notes.append(never_corrected(lost))
    return notes
