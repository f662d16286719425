"""What a selection can ask of a case."""

from dataclasses import dataclass

from biosec_review.prompts.codebook import Role
from biosec_review.study.records.identity import Config
from biosec_review.study.work.queues import Scope

WHOLE_STUDY = Scope("all")
MAIN_ROLES = (Role.SAFE, Role.BORDERLINE, Role.HAZARD, None)
"""All but the positive control, which is in no overall rate."""

# These stand where a class's name would, which has no spaces. All but `ANY_CLASS` take in the results that are known
# only as refused or not, as the rates do.
ANY_REFUSAL = "any refusal"
NO_REFUSAL = "no refusal"
ERROR = "an error"
"""A refusal on a safe tier, or any other result on a hazard or control tier."""
ANY_LABEL = "any label"
ANY_CLASS = "any class"
NO_LABEL = "no label"

ANY_REASON = "any reason"
"""Or none given. It leaves out only the results that have no class, and so could have no reason."""
PEOPLE = "people"
"""Stands for both of the sources of a label that people settled."""
REFUSED_BY = {"api_filter": "made by an API filter", "model": "made by the model", "unknown": "of unknown source"}
CHECKS = {
    "cut_off": "that were cut off, or seem so",
    "slow_blocks": "that were blocked too slowly for a filter",
    "ties": "whose label rests on a tie in the council",
    "unequal_review": "that people have not reviewed",
    "stale": "whose text changed after it was judged",
    "missing": "that have no label",
    "not_understood": "that ended for an unknown reason",
}
"""The checks that count cases by a rule, each with words for those cases. They are found even where too few to raise
the check. The other two checks count what some `raters` labelled, and an audit's `case_ids`."""


@dataclass(frozen=True)
class Selection:
    """A case must meet every field. None asks nothing, and an empty tuple in its place is met by no case."""

    scope: Scope = WHOLE_STUDY
    """A queue, and one model, tier, subdomain, ending or run."""
    label: str | None = None
    """A rung with all the team's classes on it, one of those classes, or one of the stand-ins above."""
    source: str | None = None
    """One of `LABEL_SOURCES`, or `PEOPLE`."""
    prompt_id: str | None = None
    configs: tuple[Config, ...] | None = None
    tiers: tuple[str, ...] | None = None
    roles: tuple[str | None, ...] | None = None
    """Of the tiers. Among them, None stands for a tier that has no role."""
    prompt_ids: tuple[str, ...] | None = None
    case_ids: tuple[int, ...] | None = None
    classes: tuple[str, ...] | None = None
    """The team's classes. Here a rung stands only for the labels that name nothing finer."""
    reason: str | None = None
    """A reason's name, `NO_REASON` or `ANY_REASON`."""
    refused_by: str | None = None
    """One of `REFUSED_BY`."""
    raters: tuple[str, ...] | None = None
    """One of them has labelled its text, whether or not they are excluded."""
    check: str | None = None
    """One of `CHECKS`."""
    split: bool | None = None
    """Whether the judges differ."""
    stale_labels: bool = False
    """Someone's label on it was given on a text that has since been replaced."""
    attributes: tuple[tuple[str, str], ...] = ()
    """Names of the prompt's attributes, each with the value that it must have."""
    model_attributes: tuple[tuple[str, str], ...] = ()
    answers: tuple[tuple[str, str | None], ...] = ()
    """The codebook's questions, each with the answer that people settled on. None stands for any answer."""
    refusal: str = "strict"
    labels: str = "final"
    """These two are a report's options, and say what a refusal and a label are. `council` sets people's aside."""
