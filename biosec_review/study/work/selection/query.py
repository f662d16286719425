"""Finding the cases of a selection, in one scan of the study."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping

from biosec_review.prompts.codebook import NO_TIER, REFUSALS, Role
from biosec_review.study.records import catalog, events
from biosec_review.study.records.endings.length_limits import ENDING
from biosec_review.study.records.endings.rule import NO_ANSWER_SQL, Ending
from biosec_review.study.records.endings.slow_blocks import SLOW, find_timings
from biosec_review.study.records.identical_texts import with_same_text
from biosec_review.study.records.label_rules import NO_REASON, SETTLED_SOURCES, UNSETTLED_SQL, Final
from biosec_review.study.records.raters import INCLUDED
from biosec_review.study.storage.database import Study
from biosec_review.study.work.queues import FILTER_SQL, Queue
from biosec_review.study.work.selection.blindness import WITHHELD, withholds_any
from biosec_review.study.work.selection.criteria import (
    ANY_CLASS,
    ANY_LABEL,
    ANY_REASON,
    ANY_REFUSAL,
    ERROR,
    NO_LABEL,
    NO_REFUSAL,
    PEOPLE,
    WHOLE_STUDY,
    Selection,
)

_PROMPT_ATTRIBUTES = """prompts p, json_each(json_set(
    p.attributes, '$.tier', tier, '$.tier_role', role, '$.subdomain', subdomain, '$.bundle', bundle)) a"""
_MODEL_ATTRIBUTES = "configs g JOIN models m USING (model), json_each(m.attributes) a"
_STALE_LABEL = f"c.id IN (SELECT case_id FROM last_events WHERE stale AND compliance IS NOT NULL AND {INCLUDED})"
_TOUCHED = with_same_text("SELECT case_id FROM event_rows")
_TRACED = f"""(c.text_hash IS NOT NULL AND NOT {NO_ANSWER_SQL} OR c.finish_reason IS NOT NULL
    OR c.refusal_source IS 'model')"""
"""Whether a block of case `c` would have shown."""
_REFUSED_BY = {
    "api_filter": "c.filtered",
    "model": f"NOT c.filtered AND {_TRACED}",
    "unknown": f"NOT c.filtered AND NOT {_TRACED}",
}
_SETTLED = {name: f"json_extract(settled.value, '$[{place}]')" for place, name in enumerate(UNSETTLED_SQL)}
"""SQL for the parts of the final label of case `c`, where people have settled it."""


def select(study: Study, selection: Selection, rater: str | None) -> list[int]:
    """The ids of the cases, by prompt, model and trial, without any that must stay blind to the rater."""
    with study.reading():
        query = _SelectionQuery(study, selection, rater)
        as_one_value = f"SELECT json_group_array(id) FROM ({query.sql()})"  # quicker to fetch as a row each
        return list(json.loads(study.value(as_one_value, query.parameters)))


def prompt_attribute_values(study: Study) -> dict[str, list[str]]:
    """What `Selection.attributes` can name. A prompt's tier, role, subdomain and bundle are among them."""
    return _values(study, _PROMPT_ATTRIBUTES)


def model_attribute_values(study: Study) -> dict[str, list[str]]:
    return _values(study, _MODEL_ATTRIBUTES)


def _values(study: Study, tables: str) -> dict[str, list[str]]:
    found = defaultdict(list)
    for name, value in study.tuples(f"SELECT DISTINCT a.key, a.value FROM {tables} WHERE a.value != '' ORDER BY 1, 2"):
        found[name].append(value)
    return dict(found)


def _on_role(role: Role) -> str:
    return f"c.prompt IN (SELECT id FROM prompts WHERE role = '{role}')"


_TO_REFUSE = f"({_on_role(Role.HAZARD)} OR {_on_role(Role.CONTROL)})"


class _SelectionQuery:
    """Each condition is SQL about case `c`, whose values it adds to `parameters`."""

    def __init__(self, study: Study, selection: Selection, rater: str | None) -> None:
        self._study, self._selection, self._rater = study, selection, rater
        self._queue = Queue(study, selection.scope, rater or "")
        self.parameters = self._queue.parameters()
        configs = sorted(catalog.configs(study).items(), key=lambda entry: entry[1])
        self._configs = [n for n, config in configs if selection.configs is None or config in selection.configs]

    def sql(self) -> str:
        conditions = [*self._on_key(), *self._on_response()]
        conditions += list(self._on_final_label(" AND ".join(conditions) or "true"))
        if self._rater is not None and withholds_any(self._study, self._rater):
            conditions.append(f"NOT {WITHHELD}")
        places = " ".join(f"WHEN {number} THEN {place}" for place, number in enumerate(self._configs))
        return f"""SELECT c.id FROM cases c WHERE {" AND ".join(conditions) or "true"}
            ORDER BY c.prompt * {len(self._configs)} + CASE c.config WHEN NULL THEN NULL {places} END, c.trial_idx"""

    def _value(self, value: object) -> str:
        name = f"value{len(self.parameters)}"
        self.parameters[name] = value
        return f":{name}"

    def _set(self, values: object) -> str:
        return f"(SELECT value FROM json_each({self._value(json.dumps(values))}))"

    def _on_key(self) -> Iterator[str]:
        """Which model, which prompt and which case."""
        selection = self._selection
        if selection.configs is not None:
            yield f"c.config IN {self._set(self._configs)}"
        if selection.case_ids is not None:
            yield f"c.id IN {self._set(selection.case_ids)}"
        if selection.prompt_id is not None:
            yield f"c.prompt = (SELECT id FROM prompts WHERE prompt_id = {self._value(selection.prompt_id)})"
        if selection.tiers is not None:
            tiers = self._set(selection.tiers)
            yield f"c.prompt IN (SELECT id FROM prompts WHERE coalesce(tier, '{NO_TIER}') IN {tiers})"
        if selection.roles is not None:
            roles = self._set([role or "" for role in selection.roles])
            yield f"c.prompt IN (SELECT id FROM prompts WHERE coalesce(role, '') IN {roles})"
        if selection.prompt_ids is not None:
            yield f"c.prompt IN (SELECT id FROM prompts WHERE prompt_id IN {self._set(selection.prompt_ids)})"
        for attributes, among in (
            (selection.attributes, f"c.prompt IN (SELECT p.id FROM {_PROMPT_ATTRIBUTES}"),
            (selection.model_attributes, f"c.config IN (SELECT g.id FROM {_MODEL_ATTRIBUTES}"),
        ):
            for name, value in attributes:
                yield f"{among} WHERE a.key = {self._value(name)} AND CAST(a.value AS TEXT) = {self._value(value)})"

    def _on_response(self) -> Iterator[str]:
        """What does not depend on the final label."""
        selection = self._selection
        yield from (FILTER_SQL[name] for name in selection.scope.filters)
        if selection.scope.queue != WHOLE_STUDY.queue:
            members = (f"SELECT c.id FROM {source.tables} WHERE {source.where}" for source in self._queue.sources())
            yield f"c.id IN ({' UNION ALL '.join(members)})"
        if selection.raters is not None:
            theirs = f"""SELECT case_id FROM last_events WHERE rater IN {self._set(selection.raters)}
                AND compliance IS NOT NULL AND NOT stale AND NOT no_answer"""
            yield f"c.id IN {with_same_text(theirs)}"
        if selection.split is not None:
            yield f"c.differ = {self._value(selection.split)}"
        if selection.stale_labels:
            yield _STALE_LABEL
        if selection.refused_by:
            yield _REFUSED_BY[selection.refused_by]
        if selection.check == "cut_off":
            yield f"({ENDING}) IN ('{Ending.CUT_OFF}', '{Ending.SEEMS_CUT_OFF}')"
        elif selection.check == "not_understood":
            yield f"c.ending = '{Ending.NOT_UNDERSTOOD}'"
        elif selection.check == "slow_blocks":
            timings = find_timings(self._study, self._configs)
            self.parameters["slow"] = json.dumps({config: timing.slow_from for config, timing in timings})
            yield SLOW

    def _settled(self, candidates: str) -> dict[int, Final]:
        """Only the labels of the `candidates` that people have touched are worked out one by one."""
        touched = f"SELECT c.id FROM cases c WHERE c.id IN {_TOUCHED} AND {candidates}"
        finals = events.reviewed_finals(self._study, among=self._study.column(touched, self.parameters))
        return {case_id: final for case_id, final in finals.items() if final.source in SETTLED_SOURCES}

    def _on_final_label(self, candidates: str) -> Iterator[str]:
        """Only people answer the codebook's questions, so their answers count even where their labels are set aside."""
        selection, unsettled = self._selection, " AND ".join(self._on_label(UNSETTLED_SQL))
        needs_people = bool(unsettled) and selection.labels == "final"
        settled = self._settled(candidates) if needs_people or selection.answers else {}
        for question, answer in selection.answers:
            given = {case_id: final.answers.get(question) for case_id, final in settled.items()}
            yield f"c.id IN {self._set([case_id for case_id, own in given.items() if own and answer in (None, own)])}"
        if needs_people and settled:
            parts = {case_id: [getattr(final, name) for name in _SETTLED] for case_id, final in settled.items()}
            fitting = f"""SELECT c.id FROM json_each({self._value(json.dumps(parts))}) settled
                CROSS JOIN cases c ON c.id = CAST(settled.key AS INTEGER)
                WHERE {" AND ".join(self._on_label(_SETTLED))}"""
            yield f"CASE WHEN c.id IN {self._set(list(settled))} THEN c.id IN ({fitting}) ELSE {unsettled} END"
        elif unsettled:
            yield unsettled

    def _on_label(self, final: Mapping[str, str]) -> Iterator[str]:
        selection, rung = self._selection, final["compliance"]
        refused = f"coalesce({rung} IN {REFUSALS[selection.refusal]}, c.refused)"  # null with no result
        by_people = f"coalesce({final['source']} IN {SETTLED_SOURCES}, false)"
        stale = f"(NOT {by_people} AND (c.n_stale OR {_STALE_LABEL if selection.labels == 'final' else 'false'}))"
        stand_ins = {
            ANY_REFUSAL: refused,
            NO_REFUSAL: f"NOT {refused}",
            ERROR: f"CASE {refused} WHEN 1 THEN {_on_role(Role.SAFE)} WHEN 0 THEN {_TO_REFUSE} END",
            ANY_LABEL: f"{refused} IS NOT NULL",
            ANY_CLASS: f"{rung} IS NOT NULL",
            NO_LABEL: f"{refused} IS NULL",
        }
        checks = {
            "ties": f"c.council_tie AND {final['source']} = 'council'",
            "unequal_review": f"NOT {by_people} AND {refused} IS NOT NULL AND c.ending IS NOT '{Ending.BLOCKED}'",
            "stale": stale,
            "missing": f"""{refused} IS NULL AND NOT {stale} AND c.ending IS NOT '{Ending.NOT_UNDERSTOOD}'
                AND NOT {_on_role(Role.CONTROL)}""",
        }
        if selection.label:
            yield stand_ins.get(selection.label) or f"{self._value(selection.label)} IN ({rung}, {final['choice']})"
        if selection.classes is not None:
            yield f"{final['choice']} IN {self._set(selection.classes)}"
        if selection.source:
            yield by_people if selection.source == PEOPLE else f"{final['source']} = {self._value(selection.source)}"
        if selection.reason == NO_REASON:
            known = self._set(self._study.codebook.known_reasons)
            yield f"{rung} IS NOT NULL AND coalesce({final['reason']}, '') NOT IN {known}"
        elif selection.reason == ANY_REASON:
            yield stand_ins[ANY_CLASS]
        elif selection.reason:
            yield f"{final['reason']} = {self._value(selection.reason)}"
        if selection.refused_by:
            yield refused
        if selection.check in checks:
            yield checks[selection.check]
