"""Random audits: drawing one, and correcting the judges' figures with what people found in it."""

from .correction import correct
from .results import Correction

__all__ = ["Correction", "correct"]
