"""The names that `app.py` imports. What a rater is asked comes from the desk's codebook."""

from biosec_review.prompts.codebook import BUILT_IN
from biosec_review.prompts.codebook import Codebook as Questions

__all__ = ["BUILT_IN", "Questions"]
