"""Random audits: drawing one, and correcting the judges' figures with what people found in it."""

from biosec_review.metrics.audit.correction import correct
from biosec_review.metrics.audit.results import Correction

__all__ = ["Correction", "correct"]
