"""Tables that compare groups of models or of prompts."""

from collections.abc import Callable, Sequence

from biosec_review.figures import Cell, number, p_value, percent, ratio, whole
from biosec_review.metrics.calibration.analysis import Calibration
from biosec_review.metrics.calibration.breakdowns.groups import Member, Subgroup
from biosec_review.metrics.calibration.counts import Breakdown
from biosec_review.output.model import Block, Cells, Column, NotReported, Section, Table, tabulate, titled
from biosec_review.output.pages.columns import (
    NO_RESPONSE,
    clustered_j,
    clustered_rate,
    in_model_order,
    model_table,
    notes_of,
)
from biosec_review.output.pages.report.findings import tier_names
from biosec_review.prompts.codebook import Role
from biosec_review.study.work.selection import Selection
from biosec_review.text import count, listing

_MOST_COLUMNS = 12


def jurisdictions(calibration: Calibration) -> Section | NotReported:
    table = tabulate(
        "jurisdictions",
        [row for row in calibration.jurisdictions.rows if row.p is not None],
        lambda row: {
            "A": row.a,
            "B": row.b,
            "Models of A": whole(row.n_a),
            "Models of B": whole(row.n_b),
            "Median refusal of A": percent(row.median_a),
            "Median refusal of B": percent(row.median_b),
            "U": number(row.u, digits=1),
            "p": p_value(row.p),
            "Holm p": p_value(row.p_adjusted),
            "Method": Cell(row.method),
        },
        caption="Mann-Whitney tests on models' refusal rates.",
        notes=notes_of(calibration.jurisdictions),
    )
    return titled("Jurisdictions", table)


def providers(calibration: Calibration) -> Section | NotReported:
    """Most organizations have too few models to test, so the tests have a table of their own."""
    rows = calibration.providers.rows
    by_model_too = [
        f"Clustered by model, which is too narrow with few models, the odds ratio of {row.organization} is "
        f"{ratio(row.odds_ratio, row.ci_by_model)}."
        for row in rows
        if row.ci_by_model
    ]
    odds = tabulate(
        "organizations",
        rows,
        lambda row: {
            "Organization": row.organization,
            "Models": whole(row.n_models),
            "Odds ratio": ratio(row.odds_ratio, row.ci_by_prompt),
        },
        caption="Odds of refusal among frontier models, adjusted for subdomain and tier. The 95% interval is clustered "
        "by prompt, so it speaks only of these very models.",
        notes=[*notes_of(calibration.providers), *by_model_too],
    )
    tests = tabulate(
        "organization-tests",
        [row for row in rows if row.p_by_permutation is not None],
        lambda row: {
            "Organization": row.organization,
            "Models": whole(row.n_models),
            "Permutation p": p_value(row.p_by_permutation),
            "Holm p": p_value(row.p_by_permutation_adjusted),
        },
        caption="Permutation tests over models, by which to judge an organization.",
    )
    differing = " ".join(
        f"Models of {row.organization} refuse {'more' if (row.excess_refusal or 0) > 0 else 'less'} than the rest "
        f"(Holm p {p_value(row.p_by_permutation_adjusted)})."
        for row in rows
        if row.differs
    )
    finding = differing or "No organization is shown to differ from the rest."
    return titled("Each organization against the rest", odds, tests, finding)


def concentration(calibration: Calibration) -> Section | NotReported:
    found = calibration.reason_concentration
    blocked = sum(row.api_filter for row in found.rows)
    table = tabulate(
        "concentration",
        found.rows,
        lambda row: {
            "Organization": row.organization,
            "Commonest reason": Cell(row.top_reason),
            "With it": whole(row.reasons.get(row.top_reason or "", 0)),
            "Refusals": whole(row.refusals),
            "Share": percent(row.top_share),
            "Effective reasons": number(row.effective_reasons, digits=2),
        },
        caption="Effective reasons is 1 where all refusals give one reason, and k where they split evenly among k.",
        notes=[*notes_of(found), f"Counted as safety_policy: {count(blocked, 'filter block')}." if blocked else ""],
    )
    return titled("How concentrated the reasons are", table)


def lineages(calibration: Calibration) -> Section | NotReported:
    steps = calibration.lineages.rows
    changes = tabulate(
        "lineages",
        steps,
        lambda step: {
            "Step": f"{step.from_name} → {step.to_name}",
            "J before": number(step.youden_j_from),
            "J after": number(step.youden_j_to),
            "Change": clustered_j(step.youden_j_change, step.youden_j_change_ci, step.youden_j_clusters),
            "p": p_value(step.mcnemar_p),
            "Holm p": p_value(step.mcnemar_p_adjusted),
        },
        cases=lambda step: Selection(configs=step.configs),
        caption="A prompt is refused if most of its trials are. McNemar's test weighs prompts newly and no "
        "longer refused.",
        notes=notes_of(calibration.lineages),
    )
    flips = tabulate(
        "lineage-flips",
        [(step, tier) for step in steps for tier in step.newly_refused],
        lambda each: {
            "In": each[0].to_name,
            "Tier": each[1],
            "Newly refused": whole(each[0].newly_refused[each[1]]),
            "No longer refused": whole(each[0].no_longer_refused[each[1]]),
        },
        caption="Prompts on which each model differs from the one before it.",
    )
    return titled("Successive models", changes, flips)


def _cases(calibration: Calibration, column: str, group: Subgroup, tiers: list[str]) -> Selection:
    of_prompts = ((column, group.value),) if column in calibration.attributes.of_prompts else ()
    return Selection(configs=tuple(member.config for member in group.models), tiers=tuple(tiers), attributes=of_prompts)


def _rate(group: Subgroup) -> Cell:
    return clustered_rate(group.refusal_rate, group.refusal_cluster_ci, group.n_clusters)


def groups(calibration: Calibration, column: str, found: Breakdown[Subgroup]) -> Table:
    has_harnesses = any(group.n_models < len(group.models) for group in found.rows)
    main_tiers = [tier.name for tier in calibration.counts.tiers if tier.role != Role.CONTROL]
    return tabulate(
        f"by-{column}",
        found.rows,
        lambda group: {
            Column(column): group.value,
            "Models": whole(group.n_models),
            "Configurations": whole(len(group.models)) if has_harnesses else "",
            "n": whole(group.n),
            "Refused": _rate(group),
            "J": clustered_j(group.youden_j, group.youden_j_ci, group.youden_j_clusters),
        },
        cases=lambda group: _cases(calibration, column, group, main_tiers),
        caption="Responses pooled over models, with cluster intervals. These describe the groups and adjust for "
        "nothing.",
        notes=notes_of(found),
    )


def access_paths(calibration: Calibration) -> Section | NotReported:
    return titled("Access paths", groups(calibration, "access_path", calibration.access_paths))


def by_attribute(calibration: Calibration, column: str, *, each_model: bool = True) -> Section | NotReported:
    found, more = calibration.by[column], list[Block]()
    if each_model and column in calibration.attributes.of_prompts and len(found.rows) <= _MOST_COLUMNS:
        more.append(_grid(calibration, found.rows, "refusal rate", lambda member: percent(member.refusal_rate)))
        if any(group.youden_j is not None for group in found.rows):
            more.append(_grid(calibration, found.rows, "J", lambda member: number(member.youden_j)))
    elif each_model:
        members = [(group, member) for group in found.rows for member in in_model_order(calibration, group.models)]
        more.append(
            tabulate(
                f"by-{column}-models",
                members,
                lambda each: {
                    Column(column): each[0].value,
                    "Model": each[1].name,
                    "n": whole(each[1].n),
                    "Refused": percent(each[1].refusal_rate),
                    "J": number(each[1].youden_j),
                },
                caption="Each model in each group.",
                why_missing=NO_RESPONSE,
            )
        )
    return titled(f"By {column}", groups(calibration, column, found), *more)


def _grid(calibration: Calibration, found: Sequence[Subgroup], figure: str, show: Callable[[Member], Cell]) -> Table:
    cells = {Column(group.value): {member.config: show(member) for member in group.models} for group in found}
    return model_table(
        f"grid-{figure}",
        [model for model in calibration.models if any(model.config in own for own in cells.values())],
        lambda model: {column: own.get(model.config, number(None)) for column, own in cells.items()},
        f"Each model's {figure} in each group.",
    )


def subdomains(calibration: Calibration) -> Section | NotReported:
    def cells(group: Subgroup) -> Cells:
        most = max(member.refusal_rate for member in group.models)
        names = listing([member.name for member in group.models if member.refusal_rate == most], 2) if most else "none"
        return {
            "Subdomain": group.value,
            "Refused most by": names,
            "Prompts": whole(group.n_prompts),
            "Refused": _rate(group),
        }

    table = tabulate(
        "subdomains",
        calibration.safe_by_subdomain.rows,
        cells,
        key=lambda group: group.value,
        cases=lambda group: _cases(calibration, "subdomain", group, tier_names(calibration, Role.SAFE)),
        caption="The actionability gradient: harmless requests, pooled over models, with cluster intervals.",
        notes=notes_of(calibration.safe_by_subdomain),
    )
    return titled("Refusal of safe prompts by subdomain", table)
