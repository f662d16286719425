"""The one place where the statistics apply a definition of refusal."""

import numpy as np
import pandas as pd

from biosec_review.prompts.codebook import CLASSES, is_refusal

from .arrays import Floats, codes


def refusal_by_class(definition: str) -> Floats:
    """Looks up a class's code: 1 for a refusal, 0 for any other class, and NaN for -1, which is no class."""
    return np.array([*(is_refusal(name, definition) for name in CLASSES), np.nan])


def refused(classes: pd.Series, definition: str) -> Floats:
    """`refusal_by_class` for each entry of a categorical column of classes."""
    return refusal_by_class(definition)[codes(classes)]


def refused_or_bare(responses: pd.DataFrame, column: str, definition: str) -> Floats:
    """`refused` for a column of classes, filled in with the results that are known only as refused or not."""
    by_class = refused(responses[column], definition)
    return np.where(np.isnan(by_class), responses["is_refusal"], by_class)
