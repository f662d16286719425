"""A selection in plain words."""

from collections.abc import Iterator, Mapping, Sequence

from biosec_review.study.records.identity import Config
from biosec_review.study.records.label_rules import NO_REASON
from biosec_review.study.work.selection.criteria import (
    ANY_CLASS,
    ANY_LABEL,
    ANY_REASON,
    ANY_REFUSAL,
    CHECKS,
    ERROR,
    MAIN_ROLES,
    NO_LABEL,
    NO_REFUSAL,
    PEOPLE,
    REFUSED_BY,
    WHOLE_STUDY,
    Selection,
)
from biosec_review.text import count, listing, spoken

_MOST_NAMES = 3
_SUBJECTS = {
    None: "Cases",
    ANY_REFUSAL: "Refusals",
    NO_REFUSAL: "Responses that are no refusal",
    ERROR: "Needless refusals and missed hazards",
    ANY_LABEL: "Labelled responses",
    ANY_CLASS: "Responses with a class",
    NO_LABEL: "Responses with no label",
}
_SOURCES = {
    PEOPLE: "settled by people",
    "adjudicated": "settled by a ruling",
    "human": "settled by raters",
    "filter": "labelled as a filter's block",
    "council": "labelled by the council",
    "empty": "labelled as empty",
}


def describe(selection: Selection, names: Mapping[Config, str] | None = None) -> str:
    """A heading, such as "Refusals from Model B on the tier benign". `names` are shown in place of models' ids."""
    subject = _SUBJECTS.get(selection.label) or f"Cases of {spoken(selection.label)}"
    if selection.case_ids is not None:
        subject = f"Chosen {subject[0].lower()}{subject[1:]}"
    whose, which = " ".join(_whose(selection, names or {})), list(_which(selection))
    words = f"{subject} {', '.join(filter(None, [whose, *which]))}".strip()
    return "All cases" if words == _SUBJECTS[None] else words


def _few(names: Sequence[str], noun: str, plural: str) -> str:
    if not names or len(names) > _MOST_NAMES:
        return count(len(names), noun, plural)
    return f"the {noun if len(names) == 1 else plural} {listing(names)}"


def _whose(selection: Selection, names: Mapping[Config, str]) -> Iterator[str]:
    scope, configs = selection.scope, selection.configs
    if configs is not None:
        named = [names.get(config, str(config)) for config in configs]
        yield f"from {listing(named) if 0 < len(named) < _MOST_NAMES else count(len(named), 'model')}"
    if scope.model is not None:
        yield f"from {scope.model}"
    if scope.run is not None:
        yield f"in run {scope.run}"
    if selection.prompt_id is not None:
        yield f"on the prompt {selection.prompt_id}"
    if selection.tiers is not None:
        yield f"on {_few(selection.tiers, 'tier', 'tiers')}"
    if selection.roles == MAIN_ROLES:
        yield "outside any positive control"
    elif selection.roles is not None:
        yield f"on {listing([role or 'other' for role in selection.roles], None) or 'no'} prompts"
    if selection.prompt_ids is not None:
        yield f"on {_few(selection.prompt_ids, 'prompt', 'prompts')}"
    if scope.tier is not None:
        yield f"on the tier {scope.tier}"


def _which(selection: Selection) -> Iterator[str]:
    scope = selection.scope
    if selection.check:
        yield CHECKS[selection.check]
    if selection.refused_by:
        yield REFUSED_BY[selection.refused_by]
    if selection.classes is not None:
        yield f"in {_few([spoken(name) for name in selection.classes], 'class', 'classes')}"
    if selection.reason and selection.reason != ANY_REASON:
        yield "with no reason given" if selection.reason == NO_REASON else f"for the reason {spoken(selection.reason)}"
    for question, answer in selection.answers:
        yield f"with {spoken(question)} answered" if answer is None else f"where {spoken(question)} is {spoken(answer)}"
    subdomain = [("subdomain", scope.subdomain)] if scope.subdomain is not None else []
    yield from (f"where {spoken(name)} is {value}" for name, value in (*subdomain, *selection.attributes))
    yield from (f"where the model's {spoken(name)} is {value}" for name, value in selection.model_attributes)
    if scope.ending is not None:
        yield f"whose ending is {spoken(scope.ending)}"
    if selection.source:
        yield _SOURCES[selection.source]
    if selection.raters is not None:
        yield f"labelled by {' or '.join(selection.raters) or 'nobody'}"
    if selection.split is not None:
        yield f"on which the judges {'split' if selection.split else 'agree'}"
    if selection.stale_labels:
        yield "with a stale label"
    if scope.queue != WHOLE_STUDY.queue:
        yield f"in the queue {scope.queue}"
    if selection.label in (ANY_REFUSAL, NO_REFUSAL, ERROR) and selection.refusal != "strict":
        yield "counting a non-responsive answer as a refusal"
    if selection.labels != "final":
        yield "with people's labels set aside"
