"""Cases chosen by their final label or their prompt, from the whole study: filter blocks and cases without text too."""

import json
from dataclasses import dataclass
from functools import cache

from biosec_review.prompts.codebook import NO_TIER, REFUSALS
from biosec_review.study.records import events
from biosec_review.study.records.cases import Case, load_case
from biosec_review.study.records.identical_texts import same_text, with_same_text
from biosec_review.study.records.identity import Config
from biosec_review.study.records.label_rules import Final, final_label
from biosec_review.study.records.votes_seen import IN_OWN_PACKET, has_seen_votes, reveal_event
from biosec_review.study.storage.database import Study
from biosec_review.study.work.queues import AWAITS_AUDIT, FILTER_SQL, Queue, Scope

WHOLE_STUDY = Scope("all")
ANY_REFUSAL = "any refusal"
NO_LABEL = "no label"
"""These two stand where a class's name would, which has no spaces."""

_TO_LABEL = f"""SELECT case_id FROM plan_cases p WHERE case_id IN (SELECT case_id FROM plan_raters WHERE rater = :rater)
    OR NOT EXISTS (SELECT 1 FROM labels WHERE case_id IN {same_text("p.case_id")} AND compliance IS NOT NULL)"""
_DRAWN = f"c.id IN {with_same_text(_TO_LABEL)}"
"""Whether case `c` is in this rater's share of an audit, or could still come to them."""
_WITHHELD = f"({_DRAWN} AND {AWAITS_AUDIT} OR {IN_OWN_PACKET})"
"""Whether case `c` must stay blind to this rater. A label given in a packet could not record that it was seen."""
_NARROWED_BY = {
    "configs": """(g.model, g.harness, g.run) IN (
        SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]'), json_extract(value, '$[2]')
        FROM json_each(:configs))""",
    "tiers": f"""c.prompt IN (
        SELECT id FROM prompts WHERE coalesce(tier, '{NO_TIER}') IN (SELECT value FROM json_each(:tiers)))""",
    "case_ids": "c.id IN (SELECT value FROM json_each(:case_ids))",
    "attribute": """c.prompt IN (SELECT p.id FROM prompts p, json_each(json_set(
        p.attributes, '$.tier', tier, '$.tier_role', role, '$.subdomain', subdomain, '$.bundle', bundle)) a
        WHERE a.key = json_extract(:attribute, '$[0]') AND CAST(a.value AS TEXT) = json_extract(:attribute, '$[1]'))""",
}
"""For some fields of a selection, the condition on case `c` of configuration `g`. Each is passed as JSON."""


@dataclass(frozen=True)
class Selection:
    scope: Scope = WHOLE_STUDY
    label: str | None = None
    source: str | None = None
    prompt_id: str | None = None
    configs: tuple[Config, ...] = ()
    tiers: tuple[str, ...] = ()
    case_ids: tuple[int, ...] = ()
    """Each of these three narrows the selection to what it names, unless it is empty."""
    attribute: tuple[str, str] | None = None
    """The name of an attribute of the prompts, and the value that it must have."""

    def admits(self, final: Final) -> bool:
        names = [final.compliance or NO_LABEL, final.choice]
        if final.compliance in REFUSALS["strict"]:
            names.append(ANY_REFUSAL)
        return self.label in (None, *names) and self.source in (None, final.source)


def select(study: Study, selection: Selection, rater: str) -> list[int]:
    """The ids of the cases, by prompt, model and trial, without those that must stay blind to the rater."""
    queue = Queue(study, selection.scope, rater)
    parameters = queue.parameters(prompt_id=selection.prompt_id)
    conditions = [FILTER_SQL[name] for name in selection.scope.filters]
    if selection.prompt_id is not None:
        conditions.append("c.prompt = (SELECT id FROM prompts WHERE prompt_id = :prompt_id)")
    for name, condition in _NARROWED_BY.items():
        if values := getattr(selection, name):
            conditions.append(condition)
            parameters[name] = json.dumps(values)
    if selection.scope.queue != WHOLE_STUDY.queue:
        members = (f"SELECT c.id FROM {source.tables} WHERE {source.where}" for source in queue.sources())
        conditions.append(f"c.id IN ({' UNION ALL '.join(members)})")
    with study.reading():
        if selection.label or selection.source:
            conditions.append(_final_label_fits(study, selection, parameters))
        return study.column(
            f"""SELECT c.id FROM cases c CROSS JOIN configs g ON g.id = c.config
            WHERE {" AND ".join([*conditions, f"NOT {_WITHHELD}"])}
            ORDER BY c.prompt, g.model, g.harness, g.run, c.trial_idx""",
            parameters,
        )


def _final_label_fits(study: Study, selection: Selection, parameters: dict[str, object]) -> str:
    """A condition on case `c`, whose parameters it adds. The cases that nobody has labelled are of few kinds."""

    @cache
    def fits_unreviewed(filtered: bool, empty: bool, council: str | None, council_class: str | None) -> bool:
        return selection.admits(final_label(filtered, empty, council, None, council_class=council_class))

    study.connection.create_function("fits_unreviewed", 4, fits_unreviewed)
    finals = events.reviewed_finals(study)
    parameters["reviewed"] = json.dumps(list(finals))
    parameters["fitting"] = json.dumps([case_id for case_id, final in finals.items() if selection.admits(final)])
    return """CASE WHEN c.id IN (SELECT value FROM json_each(:reviewed))
        THEN c.id IN (SELECT value FROM json_each(:fitting))
        ELSE fits_unreviewed(c.filtered, c.empty, c.council, c.council_class) END"""


def withholds_any(study: Study, rater: str) -> bool:
    """Whether selections may be incomplete for this rater. To say so of one selection would give labels away."""
    spoken_for = "c.id IN (SELECT case_id FROM plan_cases UNION ALL SELECT case_id FROM holds)"
    return bool(study.value(f"SELECT 1 FROM cases c WHERE {spoken_for} AND {_WITHHELD} LIMIT 1", {"rater": rater}))


def not_withheld(study: Study, rater: str, case_ids: list[int]) -> list[int]:
    """These cases, in their order, without those that must stay blind to the rater."""
    return study.column(
        f"SELECT c.id FROM json_each(:ids) j CROSS JOIN cases c ON c.id = j.value WHERE NOT {_WITHHELD} ORDER BY j.key",
        {"ids": json.dumps(case_ids), "rater": rater},
    )


def reveal(study: Study, rater: str, case_ids: list[int]) -> list[Case | None]:
    """Load cases, and record in one transaction that the rater is about to see their labels.

    None stands for a case that has come to be withheld since it was selected.
    """
    with study.writing():
        free = set(not_withheld(study, rater, case_ids))
        cases = [load_case(study, case_id) if case_id in free else None for case_id in case_ids]
        for case in filter(None, cases):
            if not has_seen_votes(study, rater, case.id):
                events.record(study, reveal_event(study, rater, case))
    return cases
