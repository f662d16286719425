"""Tables that compare groups of models or of prompts."""

from collections.abc import Callable, Iterator

from biosec_review.metrics.calibration.analysis import Calibration
from biosec_review.metrics.calibration.breakdowns.groups import Member, Subgroup
from biosec_review.metrics.calibration.breakdowns.providers import Provider
from biosec_review.metrics.calibration.counts import Breakdown
from biosec_review.output.model import UNDEFINED, Block, Paragraph, Table, number, percent
from biosec_review.output.pages.report.cells import (
    analysis_blocks,
    few,
    figure_with,
    p_value,
    rate_with,
    ratio_with,
    whole,
)
from biosec_review.output.pages.report.findings import listing
from biosec_review.output.pages.report.model_tables import NO_RESPONSE, in_model_order
from biosec_review.text import count

_MOST_COLUMNS = 12


def jurisdictions(calibration: Calibration) -> Iterator[Block]:
    section = calibration.jurisdictions
    rows = [
        [
            *(f"{row.a}, {row.b}", f"{row.n_a}, {row.n_b}", f"{percent(row.median_a)}, {percent(row.median_b)}"),
            *(number(row.u, 1), p_value(row.p), p_value(row.p_adjusted), row.method or UNDEFINED),
        ]
        for row in section.rows
        if row.p is not None
    ]
    columns = ["Jurisdictions", "Models", "Median refusal", "U", "p", "Holm p", "Method"]
    notes = [*(note for row in section.rows for note in row.notes), *section.notes]
    yield from analysis_blocks("Jurisdictions", "Mann-Whitney tests on models' refusal rates.", columns, rows, notes)


def _differing(rows: list[Provider]) -> str:
    sentences = [
        f"Models of {row.organization} refuse {'more' if (row.excess_refusal or 0) > 0 else 'less'} than the rest "
        f"(Holm p {p_value(row.p_by_permutation_adjusted)})."
        for row in rows
        if row.differs
    ]
    return " ".join(sentences) or "No organization is shown to differ from the rest."


def providers(calibration: Calibration) -> Iterator[Block]:
    """Most organizations have too few models to test, so the tests have a table of their own."""
    section = calibration.providers
    rows = [
        [row.organization, whole(row.n_models), ratio_with(row.odds_ratio, row.ci_by_prompt)] for row in section.rows
    ]
    about = (
        "Odds of refusal among frontier models, adjusted for subdomain and tier. The 95% interval is clustered by "
        "prompt, so it speaks only of these very models."
    )
    notes = [*(note for row in section.rows for note in row.notes), *section.notes]
    notes += [
        f"Clustered by model, which is too narrow with few models, the odds ratio of {row.organization} is "
        f"{ratio_with(row.odds_ratio, row.ci_by_model)}."
        for row in section.rows
        if row.ci_by_model
    ]
    columns = ["Organization", "Models", "Odds ratio"]
    yield from analysis_blocks("Each organization against the rest", about, columns, rows, notes)
    tested = [
        [row.organization, whole(row.n_models), p_value(row.p_by_permutation), p_value(row.p_by_permutation_adjusted)]
        for row in section.rows
        if row.p_by_permutation is not None
    ]
    if tested:
        about = "Permutation tests over models, by which to judge an organization."
        yield Table(["Organization", "Models", "Permutation p", "Holm p"], tested, caption=about)
    if rows:
        yield Paragraph(_differing(section.rows))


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
            *(number(step.youden_j_from), number(step.youden_j_to)),
            few(figure_with(step.youden_j_change, step.youden_j_change_ci), step.youden_j_clusters),
            *(p_value(step.mcnemar_p), p_value(step.mcnemar_p_adjusted)),
        ]
        for step in section.rows
    ]
    about = "A prompt is refused if most of its trials are. McNemar's test weighs prompts newly and no longer refused."
    notes = [*(note for step in section.rows for note in step.notes), *section.notes]
    yield from analysis_blocks(
        "Successive models", about, ["Step", "J before", "J after", "Change", "p", "Holm p"], rows, notes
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
            caption="Prompts on which each model differs from the one before it.",
        )


def _group_rate(group: Subgroup) -> str:
    return few(rate_with(group.refusal_rate, group.refusal_cluster_ci), group.n_clusters)


def _groups(title: str, column: str, section: Breakdown[Subgroup]) -> Iterator[Block]:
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


def by_attribute(calibration: Calibration, column: str) -> Iterator[Block]:
    section = calibration.by[column]
    groups = section.rows
    yield from _groups(f"By {column}", column, section)
    if column in calibration.attributes.of_prompts and 0 < len(groups) <= _MOST_COLUMNS:
        yield _grid(calibration, groups, "refusal rate", lambda member: percent(member.refusal_rate))
        if any(group.youden_j is not None for group in groups):
            yield _grid(calibration, groups, "J", lambda member: number(member.youden_j))
    elif groups:
        rows = [
            [group.value, member.name, whole(member.n), percent(member.refusal_rate), number(member.youden_j)]
            for group in groups
            for member in in_model_order(calibration, group.models)
        ]
        yield Table([column, "Model", "n", "Refused", "J"], rows, 2, [NO_RESPONSE], "Each model in each group.")


def by_attributes(calibration: Calibration) -> Iterator[Block]:
    """The groups alone, for the short report."""
    for column, section in calibration.by.items():
        yield from _groups(f"By {column}", column, section)


def _grid(calibration: Calibration, groups: list[Subgroup], figure: str, show: Callable[[Member], str]) -> Table:
    rows = [
        [name, *(show(member) if member else UNDEFINED for member in row)]
        for name, row in by_model(calibration, groups).items()
    ]
    notes = [NO_RESPONSE] if any(UNDEFINED in row for row in rows) else []
    return Table(["Model", *(group.value for group in groups)], rows, 1, notes, f"Each model's {figure} in each group.")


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
