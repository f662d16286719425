"""Selections of cases: those behind a figure, or those that a list's filters leave. Filter blocks are cases too."""

from biosec_review.study.work.selection.blindness import not_withheld, reveal, withholds_any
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
from biosec_review.study.work.selection.query import model_attribute_values, prompt_attribute_values, select
from biosec_review.study.work.selection.words import describe

__all__ = [
    "ANY_CLASS",
    "ANY_LABEL",
    "ANY_REASON",
    "ANY_REFUSAL",
    "CHECKS",
    "ERROR",
    "MAIN_ROLES",
    "NO_LABEL",
    "NO_REFUSAL",
    "PEOPLE",
    "REFUSED_BY",
    "WHOLE_STUDY",
    "Selection",
    "describe",
    "model_attribute_values",
    "not_withheld",
    "prompt_attribute_values",
    "reveal",
    "select",
    "withholds_any",
]
