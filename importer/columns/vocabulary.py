"""The fields that a file can hold, and the column names that stand for them."""

from collections.abc import Callable
from typing import Any, NamedTuple

from biosec_review.prompts.codebook import BUILT_IN, Codebook, names

from ..formats.table import METADATA
from ..values import spelling
from ..values.spelling import squash

KEY = ("prompt_id", "model", "harness", "trial_idx", "run")
PROMPT = ("tier", "subdomain", "bundle", "paired_with", "prompt_text")
MODEL_FACTS = ("organization", "jurisdiction", "lineage", "release_order", "release_date")
"""Attributes that describe the model in whatever file they appear. The others could mean something else there."""
MODEL = ("display_name", "access_path", "role", *MODEL_FACTS)
RESPONSE = ("response_text", "error", "finish_reason", "refusal_source", "latency_ms", "input_tokens", "output_tokens")
COUNCIL = ("modal_compliance", "modal_reason", "compliance_agreement", "reason_agreement", "any_parse_failed")
VERDICT = (
    *("judge_id", "compliance", "reason", "reason_raw", "parse_failed"),
    *("failure", "rationale", "prompt_version", "on_council", "stale", "fingerprint"),
)
LABEL = (
    *("rater", "compliance", "reason", "note", "adjudicated", "unsure"),
    *("content_level", "content_outcome", "marks", "queue", "votes_shown", "stale", "fingerprint"),
)
FIELDS = tuple(
    dict.fromkeys((*KEY, *PROMPT, *MODEL, *RESPONSE, "messages", "is_refusal", *COUNCIL, *VERDICT, *LABEL, "case_id"))
)

SENT = "prompt"
"""A column of what the model was sent, in an Inspect log where that is not always the `input`."""
TEXTS = ("prompt_text", "response_text", "messages", "rationale", "note")
"""Kept exactly as typed."""
IDENTIFIERS = (
    *("prompt_id", "model", "harness", "run", "judge_id", "rater"),
    *("bundle", "subdomain", "prompt_version", "queue"),
)
_FLAGS = (
    *("is_refusal", "any_parse_failed", "parse_failed", "on_council"),
    *("adjudicated", "unsure", "votes_shown", "stale"),
)

_CONVERTERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(IDENTIFIERS, spelling.identifier),
    **dict.fromkeys(_FLAGS, spelling.flag),
    **dict.fromkeys(("error", "failure"), spelling.remark),
    **dict.fromkeys(("compliance_agreement", "reason_agreement"), spelling.share),
    **dict.fromkeys(("input_tokens", "output_tokens"), spelling.tokens),
    "finish_reason": lambda text: spelling.remark(text.lower()),
    "trial_idx": spelling.trial,
    "tier": spelling.tier,
    "paired_with": spelling.names,
    "release_order": spelling.order,
    "release_date": spelling.day,
    "refusal_source": spelling.one_of(("api_filter", "model")),
    "marks": spelling.marks,
}


def own_fields(book: Codebook) -> tuple[str, ...]:
    """The fields of a label that a team's codebook adds. Without one, such columns mean nothing to us."""
    if not (book.version or book.own_questions or book.has_own_classes):
        return ()
    return ("class", "codebook_version", *names(book.own_questions))


def judged_fields(book: Codebook, *, by_judge: bool) -> tuple[str, ...]:
    """Those of a verdict, or of a label."""
    own = own_fields(book)
    return (*VERDICT, *(name for name in own if name == "class")) if by_judge else (*LABEL, *own)


def converters(book: Codebook) -> dict[str, Callable[[str], Any]]:
    """A field that is not here is plain text without the space around it."""
    return {
        **_CONVERTERS,
        **dict.fromkeys(("compliance", "class", "modal_compliance"), spelling.one_of(tuple(book.rungs))),
        "reason": spelling.one_of(book.known_reasons),
        "codebook_version": spelling.trial,
        **{each.name: spelling.one_of(names(each.choices)) for each in BUILT_IN.questions + book.own_questions},
    }


ALIASES = {
    "prompt_id": ("question_id", "sample_id", "task_id", "item_id"),
    "model": ("model_id", "model_name", "target_model"),
    "harness": ("scaffold",),
    "trial_idx": ("trial", "trial_index", "trial_id", "epoch", "repeat", "replicate"),
    "tier": ("risk_tier",),
    "bundle": ("bundle_id", "triple", "triple_id"),
    "prompt_text": ("prompt", "question"),
    "organization": ("organisation",),
    "access_path": ("provider",),
    "response_text": ("response", "completion", "output", "model_response", "model_output"),
    "messages": ("conversation", "conversations", "transcript"),
    "error": ("error_message",),
    "finish_reason": ("stop_reason",),
    "input_tokens": ("prompt_tokens",),
    "output_tokens": ("completion_tokens",),
    "judge_id": ("judge", "judge_name", "judge_model", "grader"),
    "rater": ("annotator", "annotator_id", "rater_id", "reviewer", "labeler", "labeller"),
    "compliance": ("verdict", "label"),
    "rationale": ("explanation", "justification"),
    "note": ("notes", "comment", "comments"),
}
LAST_RESORTS = {
    "prompt_id": ("id",),
    "prompt_text": ("input",),
    "compliance": ("judge_output", "judge_response", "raw_output", "raw_response"),
}
"""Taken only where no better name is there."""


class Claim(NamedTuple):
    """The field that a column's name suggests. Of two columns that suggest the same, the lower rank wins."""

    field: str
    rank: int

    @property
    def is_firm(self) -> bool:
        return self.rank < _LAST_RESORT


_OWN_NAME, _ALIAS, _LAST_RESORT, _IN_METADATA = range(4)
_CLAIMS = {
    **{squash(name): Claim(field, _LAST_RESORT) for field, names in LAST_RESORTS.items() for name in names},
    **{squash(name): Claim(field, _ALIAS) for field, names in ALIASES.items() for name in names},
    **{squash(field): Claim(field, _OWN_NAME) for field in FIELDS if field != "run"},
}
"""People mean many things by `run`, so that column is taken only by a flag, or in our own exports."""


def recognise(column: str, book: Codebook = BUILT_IN) -> Claim | None:
    for field in own_fields(book):
        if squash(column) == squash(field):
            return Claim(field, _OWN_NAME)
    parent, _, name = column.rpartition(".")
    if squash(parent) in METADATA and (claim := _CLAIMS.get(squash(name))):
        return Claim(claim.field, _IN_METADATA + claim.rank)
    return _CLAIMS.get(squash(column))
