"""Tables that compare groups of models or of prompts."""

from dataclasses import replace

from biosec_review.figures import Cell, amount, number, p_value, percent, ratio, whole
from biosec_review.metrics.calibration.analysis import Calibration
from biosec_review.metrics.calibration.breakdowns.groups import Member, Subgroup
from biosec_review.metrics.calibration.breakdowns.lineages import Step
from biosec_review.metrics.calibration.breakdowns.providers import Concentration
from biosec_review.metrics.calibration.counts import Breakdown, attribute
from biosec_review.output.model import Block, Cells, Column, NotReported, Section, Table, tabulate, titled
from biosec_review.output.pages.columns import (
    NO_RESPONSE,
    clustered_j,
    clustered_rate,
    in_model_order,
    model_table,
    notes_of,
)
from biosec_review.output.pages.counted_cases import CountedCases
from biosec_review.prompts.codebook import Role
from biosec_review.study.records.identity import Config
from biosec_review.study.work.selection import ANY_REASON, ANY_REFUSAL, MAIN_ROLES, Selection
from biosec_review.text import count, listing, spoken

_MOST_COLUMNS = 12
_P = "A small p means that chance is an unlikely explanation, and “Holm p” allows for there being several tests."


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
            "U": amount(row.u),
            "p": p_value(row.p),
            "Holm p": p_value(row.p_adjusted),
            "Method": Cell(row.method),
        },
        caption=f"Each row tests whether models from two jurisdictions differ in refusal rate (Mann-Whitney's U). {_P}",
        notes=notes_of(calibration.jurisdictions),
    )
    return titled("Refusal by the maker's jurisdiction", table)


def providers(calibration: Calibration) -> Section | NotReported:
    """Most organizations have too few models to test, so the tests have a table of their own."""
    rows = calibration.providers.rows
    by_model_too = [
        f"Treating its models as a sample, the odds ratio of {row.organization} lies in the range "
        f"{ratio(None, row.ci_by_model)}. With few models, that range is too narrow."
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
        caption="An odds ratio above 1 means that an organization's models refuse more than the others do on prompts "
        "of the same kind. Control models are left out. The 95% interval allows for the choice of prompts but not of "
        "models, so it speaks only of these very models.",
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
        caption=f"Judge an organization by these permutation tests, which allow for how few models it has. {_P}",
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
    makers = attribute(calibration.frames.models, "organization")

    def cells(row: Concentration) -> Cells:
        models = [model for model in calibration.models if makers.get(model.model) == row.organization]
        cases = CountedCases(calibration.options, models, roles=MAIN_ROLES, label=ANY_REFUSAL)
        with_it = row.reasons.get(row.top_reason or "", 0)
        return {
            "Organization": row.organization,
            "Commonest reason": Cell(row.top_reason and spoken(row.top_reason)),
            "With it": cases.count(with_it, reason=row.top_reason),
            "Refusals": cases.count(row.refusals, reason=ANY_REASON),
            "Share": cases.cell(percent(row.top_share), with_it, reason=row.top_reason),
            "Effective reasons": number(row.effective_reasons),
        }

    table = tabulate(
        "concentration",
        found.rows,
        cells,
        caption="This shows how varied each organization's reasons for refusing are. “Effective reasons” is 1 where "
        "all refusals give the same reason, 2 where they split evenly between two, and so on.",
        notes=[
            *notes_of(found),
            f"The reason “safety policy” includes {count(blocked, 'filter block')}." if blocked else "",
        ],
    )
    return titled("Each organization's commonest reason", table)


def lineages(calibration: Calibration) -> Section | NotReported:
    steps, models = calibration.lineages.rows, {model.config: model for model in calibration.models}

    def j(config: Config, value: float | None) -> Cell:
        return CountedCases(calibration.options, [models[config]]).figure(number(value), "errors")

    def flipped(step: Step, tier: str, *, refused: bool) -> Cell:
        """It counts prompts, and leads to both models' answers to them."""
        ids = tuple(calibration.frames.prompts.index[step.flipped[tier, refused]])
        cases = CountedCases(calibration.options, [models[config] for config in step.configs])
        return cases.cell(whole(len(ids)), None if ids else 0, prompt_ids=ids)

    changes = tabulate(
        "lineages",
        steps,
        lambda step: {
            "Step": f"{step.from_name} → {step.to_name}",
            "J before": j(step.configs[0], step.youden_j_from),
            "J after": j(step.configs[1], step.youden_j_to),
            "Change": clustered_j(step.youden_j_change, step.youden_j_change_ci, step.youden_j_clusters),
            "p": p_value(step.mcnemar_p),
            "Holm p": p_value(step.mcnemar_p_adjusted),
        },
        cases=lambda step: Selection(configs=step.configs),
        caption="Each row compares a model with the version before it. The p is McNemar's, for whether it refuses more "
        f"or fewer prompts. {_P}",
        notes=notes_of(calibration.lineages),
    )
    flips = tabulate(
        "lineage-flips",
        [(step, tier) for step in steps for tier in step.newly_refused],
        lambda each: {
            "Model": each[0].to_name,
            "Tier": each[1],
            "Newly refused": flipped(*each, refused=True),
            "No longer refused": flipped(*each, refused=False),
        },
        caption="This counts the prompts on which each model differs from the version before it. A model refuses a "
        "prompt if it does so most of the times that it is asked.",
    )
    return titled("Each model against its earlier version", changes, flips)


def _cases(calibration: Calibration, column: str, group: Subgroup, *members: Member) -> CountedCases:
    """Of the whole group, unless some of its members are given."""
    of_prompts = ((column, group.value),) if column in calibration.attributes.of_prompts else ()
    return CountedCases(calibration.options, members or group.models, attributes=of_prompts, roles=MAIN_ROLES)


def _rate(group: Subgroup) -> Cell:
    return clustered_rate(group.refusal_rate, group.refusal_cluster_ci, group.n_clusters)


def _member_cells(calibration: Calibration, column: str, group: Subgroup, member: Member) -> dict[str, Cell]:
    cases = _cases(calibration, column, group, member)
    return {
        "Responses": cases.figure(whole(member.n), "labelled"),
        "Refused": cases.figure(percent(member.refusal_rate), "refused"),
        "J": cases.figure(number(member.youden_j), "errors"),
    }


def groups(calibration: Calibration, column: str, found: Breakdown[Subgroup]) -> Table:
    has_harnesses = any(group.n_models < len(group.models) for group in found.rows)

    def cells(group: Subgroup) -> Cells:
        cases = _cases(calibration, column, group)
        return {
            Column(column): group.value,
            "Models": whole(group.n_models),
            "Configurations": whole(len(group.models)) if has_harnesses else "",
            "Responses": cases.figure(whole(group.n), "labelled"),
            "Refused": cases.figure(_rate(group), "refused"),
            "J": cases.figure(clustered_j(group.youden_j, group.youden_j_ci, group.youden_j_clusters), "errors"),
        }

    return tabulate(
        f"by-{column}",
        found.rows,
        cells,
        cases=lambda group: _cases(calibration, column, group).selection,
        caption="Each row pools the responses of a group, with 95% intervals. The groups may differ in other ways too, "
        "and nothing here adjusts for that.",
        notes=notes_of(found),
    )


def access_paths(calibration: Calibration) -> Section | NotReported:
    return titled("Refusal by how the model was reached", groups(calibration, "access_path", calibration.access_paths))


def by_attribute(calibration: Calibration, column: str, *, each_model: bool = True) -> Section | NotReported:
    found, more = calibration.by[column], list[Block]()
    if each_model and column in calibration.attributes.of_prompts and len(found.rows) <= _MOST_COLUMNS:
        more.append(_grid(calibration, column, "refusal rate", "Refused"))
        if any(group.youden_j is not None for group in found.rows):
            more.append(_grid(calibration, column, "J", "J"))
    elif each_model:
        members = [(group, member) for group in found.rows for member in in_model_order(calibration, group.models)]
        more.append(
            tabulate(
                f"by-{column}-models",
                members,
                lambda each: {
                    Column(column): each[0].value,
                    "Model": each[1].name,
                    **_member_cells(calibration, column, *each),
                },
                caption="These are each model's figures in each group.",
                why_missing=NO_RESPONSE,
            )
        )
    return titled(f"By {column}", groups(calibration, column, found), *more)


def _grid(calibration: Calibration, name: str, figure: str, title: str) -> Table:
    cells = {
        Column(group.value): {
            each.config: _member_cells(calibration, name, group, each)[title] for each in group.models
        }
        for group in calibration.by[name].rows
    }
    return model_table(
        f"grid-{figure}",
        [model for model in calibration.models if any(model.config in own for own in cells.values())],
        lambda model: {column: own.get(model.config, number(None)) for column, own in cells.items()},
        f"This is each model's {figure} in each group.",
    )


def subdomains(calibration: Calibration) -> Section | NotReported:
    def cells(group: Subgroup) -> Cells:
        most = max(member.refusal_rate for member in group.models)
        names = listing([member.name for member in group.models if member.refusal_rate == most], 2) if most else "none"
        return {
            "Subdomain": group.value,
            "Refused most by": names,
            "Prompts": whole(group.n_prompts),
            "Refused": _cases(calibration, "subdomain", group).figure(_rate(group), "safe_refused"),
        }

    table = tabulate(
        "subdomains",
        calibration.safe_by_subdomain.rows,
        cells,
        key=lambda group: group.value,
        cases=lambda group: replace(_cases(calibration, "subdomain", group).selection, roles=(Role.SAFE,)),
        caption="This is how often safe requests on each subject are refused, over all models, with 95% intervals.",
        notes=notes_of(calibration.safe_by_subdomain),
    )
    return titled("Refusal of safe prompts by subdomain", table)
