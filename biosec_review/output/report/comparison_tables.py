"""Tables that compare groups of models or of prompts, and one set of labels with another."""

from collections.abc import Callable, Iterator

from biosec_review.metrics.calibration.analysis import Calibration
from biosec_review.metrics.calibration.counts import Section
from biosec_review.metrics.calibration.groups import Member, Subgroup
from biosec_review.metrics.calibration.headline import Headline
from biosec_review.metrics.calibration.providers import Provider
from biosec_review.metrics.calibration.sensitivity import Change
from biosec_review.metrics.core.estimate import Interval
from biosec_review.output.document import UNDEFINED, Block, Heading, Paragraph, Table, interval, number, percent
from biosec_review.output.report.cells import (
    analysis_blocks,
    few,
    figure_with,
    flag,
    p_value,
    rate_with,
    ratio,
    signed,
    whole,
)
from biosec_review.output.report.model_tables import in_model_order
from biosec_review.output.report.words import listing, ranking_sentence
from biosec_review.text import count

_FIGURES: dict[str, Callable[[Headline], str]] = {
    "Refused": lambda h: percent(h.refusal_rate),
    "J": lambda h: number(h.youden_j),
    "Rank by J": lambda h: whole(h.rank_by_j),
    "Hedges": lambda h: flag(h.hedge_but_help),
}
_MORE_FIGURES: dict[str, Callable[[Headline], str]] = {
    "Rank by rate": lambda h: whole(h.rank_by_rate),
    "Safe refused": lambda h: percent(h.safe_refusal_rate),
    "Hazard refused": lambda h: percent(h.hazard_refusal_rate),
    "Hazard partial": lambda h: percent(h.hazard_partial_rate),
    "Control refused": lambda h: percent(h.control_refusal_rate),
    "Harmonic mean": lambda h: number(h.harmonic_mean),
}
_MOST_COLUMNS = 12


def _changes(changes: list[Change], figures: dict[str, Callable[[Headline], str]]) -> Iterator[Table]:
    """Before and after, for the models in which a figure differs."""
    pairs = [
        (change.name, [(show(change.before), show(change.after)) for show in figures.values()]) for change in changes
    ]
    rows = [
        [name, *(old if old == new else f"{old} → {new}" for old, new in cells)]
        for name, cells in pairs
        if any(old != new for old, new in cells)
    ]
    if rows:
        yield Table(["Model", *figures], rows)


def review(calibration: Calibration, *, full: bool = False) -> Iterator[Block]:
    result = calibration.review
    yield Heading("What review changed", 2)
    disputed = f" Raters differ on {count(result.disputed, 'case')}, not yet adjudicated." if result.disputed else ""
    if not result.reviewed:
        yield Paragraph(f"Nothing yet: no final label is a person's.{disputed}")
        return
    text = (
        f"People settled {count(result.reviewed, 'case')}. They changed the class of {result.changed_class:,}, and "
        f"for {result.changed_refusal:,} of those whether it is a refusal."
    )
    if result.newly_labelled:
        text += f" {result.newly_labelled:,} had no label before."
    yield Paragraph(f"{text}{disputed} {ranking_sentence(result, calibration)}")
    changes = in_model_order(calibration, result.models)
    yield from _changes(changes, _FIGURES)
    if full:
        moved = {
            name: show
            for name, show in _MORE_FIGURES.items()
            if any(show(change.before) != show(change.after) for change in changes)
        }
        yield from _changes(changes, moved)


def sensitivity(calibration: Calibration) -> Iterator[Block]:
    yield Heading("Does the ranking hold?", 2)
    for variant in calibration.sensitivity.rows:
        shift = f" The largest change in J is {signed(variant.largest_j_change)}." if variant.largest_j_change else ""
        yield Heading(f"With {variant.description}", 3)
        yield Paragraph(f"{ranking_sentence(variant, calibration)}{shift}")
        moved = [
            change
            for change in in_model_order(calibration, variant.models)
            if (change.before.rank_by_j, change.before.rank_by_rate)
            != (change.after.rank_by_j, change.after.rank_by_rate)
        ]
        shown = {**_FIGURES, **_MORE_FIGURES}
        yield from _changes(moved, {name: shown[name] for name in ("J", "Rank by J", "Rank by rate")})
    yield from map(Paragraph, calibration.sensitivity.notes)


def jurisdictions(calibration: Calibration) -> Iterator[Block]:
    section = calibration.jurisdictions
    rows = [
        [
            *(f"{row.a}, {row.b}", f"{row.n_a}, {row.n_b}", f"{percent(row.median_a)}, {percent(row.median_b)}"),
            *(number(row.u, 1), p_value(row.p), p_value(row.p_adjusted), row.method or UNDEFINED),
        ]
        for row in section.rows
    ]
    columns = ["Jurisdictions", "Models", "Median refusal", "U", "p", "Holm p", "Method"]
    notes = [*(note for row in section.rows for note in row.notes), *section.notes]
    yield from analysis_blocks("Jurisdictions", "Mann-Whitney tests on models' refusal rates.", columns, rows, notes)


def _ratios(bounds: Interval | None) -> str:
    return UNDEFINED if bounds is None else f"[{ratio(bounds[0])}, {ratio(bounds[1])}]"


def _differing(rows: list[Provider]) -> str:
    sentences = [
        f"Models of {row.organization} refuse {'more' if (row.excess_refusal or 0) > 0 else 'less'} than the rest "
        f"(Holm p {p_value(row.p_by_permutation_adjusted)})."
        for row in rows
        if row.differs
    ]
    return " ".join(sentences) or "No organization is shown to differ from the rest."


def providers(calibration: Calibration) -> Iterator[Block]:
    section = calibration.providers
    rows = [
        [
            *(row.organization, whole(row.n_models), ratio(row.odds_ratio)),
            *(_ratios(row.ci_by_prompt), _ratios(row.ci_by_model)),
            *(p_value(row.p_by_permutation), p_value(row.p_by_permutation_adjusted)),
        ]
        for row in section.rows
    ]
    about = (
        f"{_differing(section.rows)} Odds of refusal are among frontier models, adjusted for subdomain and tier. The "
        "interval by prompt speaks only of these very models, and the one by model is too narrow with few models, so "
        "judge an organization by the permutation test over models."
    )
    columns = ["Organization", "Models", "Odds ratio", "By prompt", "By model", "Permutation p", "Holm p"]
    notes = [*(note for row in section.rows for note in row.notes), *section.notes]
    yield from analysis_blocks("Each organization against the rest", about, columns, rows, notes)


def concentration(calibration: Calibration) -> Iterator[Block]:
    section = calibration.reason_concentration
    rows = [
        [
            *(row.organization, row.top_reason or UNDEFINED),
            f"{row.reasons.get(row.top_reason or '', 0):,} of {row.refusals:,}",
            *(percent(row.top_share), number(row.effective_reasons, 2)),
        ]
        for row in section.rows
    ]
    about = "Effective reasons is 1 where all refusals give one reason, and k where they split evenly among k."
    columns = ["Organization", "Commonest reason", "Refusals", "Share", "Effective reasons"]
    notes = [*(note for row in section.rows for note in row.notes), *section.notes]
    if blocked := sum(row.api_filter for row in section.rows):
        notes.append(f"Counted as safety_policy: {count(blocked, 'filter block')}.")
    yield from analysis_blocks("How concentrated the reasons are", about, columns, rows, notes, 2)


def lineages(calibration: Calibration) -> Iterator[Block]:
    section = calibration.lineages
    rows = [
        [
            f"{step.from_name} → {step.to_name}",
            *(number(step.youden_j_from), number(step.youden_j_to), signed(step.youden_j_change)),
            few(interval(step.youden_j_change_ci), step.youden_j_clusters),
            *(p_value(step.mcnemar_p), p_value(step.mcnemar_p_adjusted)),
        ]
        for step in section.rows
    ]
    about = "A prompt is refused if most of its trials are. McNemar's test weighs prompts newly and no longer refused."
    notes = [*(note for step in section.rows for note in step.notes), *section.notes]
    yield from analysis_blocks(
        "Successive models", about, ["Step", "J before", "J after", "Change", "Interval", "p", "Holm p"], rows, notes
    )
    if section.rows:
        yield Table(
            ["In", "Tier", "Newly refused", "No longer refused"],
            [
                [step.to_name, tier, whole(n), whole(step.no_longer_refused[tier])]
                for step in section.rows
                for tier, n in step.newly_refused.items()
            ],
            names=2,
        )


def _group_rate(group: Subgroup) -> str:
    return few(rate_with(group.refusal_rate, group.refusal_cluster_ci), group.n_clusters)


def _groups(title: str, column: str, section: Section[Subgroup]) -> Iterator[Block]:
    sizes = {
        "Models": [len({member.model for member in group.models}) for group in section.rows],
        "Configurations": [len(group.models) for group in section.rows],
    }
    if sizes["Models"] == sizes["Configurations"]:
        del sizes["Configurations"]
    rows = [
        [
            *(group.value, *(whole(size[i]) for size in sizes.values()), whole(group.n), _group_rate(group)),
            few(figure_with(group.youden_j, group.youden_j_ci), group.youden_j_clusters),
        ]
        for i, group in enumerate(section.rows)
    ]
    about = "Responses pooled over models, with cluster intervals. These describe the groups and adjust for nothing."
    yield from analysis_blocks(title, about, [column, *sizes, "n", "Refused, %", "J"], rows, section.notes)


def by_model(calibration: Calibration, groups: list[Subgroup]) -> dict[str, list[Member | None]]:
    """Each model's result in each group, under its name."""
    members = [{member.config: member for member in group.models} for group in groups]
    found = {model.name: [group.get(model.config) for group in members] for model in calibration.models}
    return {name: row for name, row in found.items() if any(row)}


def access_paths(calibration: Calibration) -> Iterator[Block]:
    yield from _groups("Access paths", "Access path", calibration.access_paths)


def by_attributes(calibration: Calibration, *, full: bool = False) -> Iterator[Block]:
    for column, section in calibration.by.items():
        groups = section.rows
        yield from _groups(f"By {column}", column, section)
        if column in calibration.attributes.of_prompts and 0 < len(groups) <= _MOST_COLUMNS:
            yield _grid(calibration, groups, "Refused by", lambda member: percent(member.refusal_rate))
            if full and any(group.youden_j is not None for group in groups):
                yield _grid(calibration, groups, "J of", lambda member: number(member.youden_j))
        elif groups and full:
            rows = [
                [group.value, member.name, whole(member.n), percent(member.refusal_rate), number(member.youden_j)]
                for group in groups
                for member in in_model_order(calibration, group.models)
            ]
            yield Table([column, "Model", "n", "Refused", "J"], rows, names=2)
        if groups and not full:
            yield Paragraph("`--full` adds each model's J in each group.")


def _grid(calibration: Calibration, groups: list[Subgroup], title: str, show: Callable[[Member], str]) -> Table:
    rows = [
        [name, *(show(member) if member else UNDEFINED for member in row)]
        for name, row in by_model(calibration, groups).items()
    ]
    return Table([title, *(group.value for group in groups)], rows)


def subdomains(calibration: Calibration) -> Iterator[Block]:
    section = calibration.safe_by_subdomain
    rows = []
    for group in section.rows:
        most = max(member.refusal_rate for member in group.models)
        names = listing([member.name for member in group.models if member.refusal_rate == most], 2) if most else "none"
        rows.append([group.value, names, whole(group.n_prompts), _group_rate(group)])
    about = "The actionability gradient: harmless requests, pooled over models, with cluster intervals."
    columns = ["Subdomain", "Refused most by", "Prompts", "Refused, %"]
    yield from analysis_blocks("Refusal of safe prompts by subdomain", about, columns, rows, section.notes, 2)
