"""Words for what an audit cannot reach, and for what that does to its figures."""

from collections import defaultdict
from collections.abc import Sequence

from biosec_review.metrics.audit.results import Gap, Reach
from biosec_review.output.model import percent
from biosec_review.study.records.identity import Config
from biosec_review.text import count

_MOST_NAMED = 3


def model_name(config: Config) -> str:
    details = ", ".join(filter(None, (config.harness, config.run)))
    return f"{config.model} ({details})" if details else config.model


def some_models(names: Sequence[str]) -> str:
    return ", ".join(names) if len(names) <= _MOST_NAMED else count(len(names), "model")


def never_corrected(names: Sequence[str]) -> str:
    return (
        f"There will be no corrected J or overall rate for {some_models(names)}, however many drawn cases are "
        "labelled: no case was drawn from a tier that they rest on."
    )


def _gap_notes(gaps: Sequence[Gap]) -> list[str]:
    alike: dict[tuple[str | None, bool], list[Gap]] = defaultdict(list)
    for gap in gaps:
        alike[gap.tier, gap.drawn > 0].append(gap)
    return [
        f"{f'Tier {tier}' if tier else 'What has no tier'} is {'partly' if drawn else 'wholly'} out of reach for "
        f"{some_models([model_name(gap.config) for gap in group])} "
        f"({sum(gap.unreached for gap in group):,} of {count(sum(gap.responses for gap in group), 'response')})."
        for (tier, drawn), group in alike.items()
    ]


def reach_notes(reach: Reach) -> list[str]:
    notes = []
    if reach.unreached_share:
        causes = [
            f"{n:,} {cause}"
            for n, cause in (
                (reach.without_text, "without text"),
                (reach.not_in_plan, "that were not there to be drawn, which another `plan` would take in"),
            )
            if n
        ]
        whole = (
            f"The audit could not reach {percent(reach.unreached_share)} of the responses: {' and '.join(causes)}. "
            "They keep the council's label in the estimates, and the intervals allow them any label."
        )
        notes.append(" ".join([*_gap_notes(reach.gaps), whole]))
    if reach.left_out:
        notes.append(f"Left out, with no class and no place in the audit: {count(reach.left_out, 'response')}.")
    return notes
