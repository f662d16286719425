"""Carrying all that another copy of a study holds into this one. `merge` and the import of an archive both do it so.

What only the other copy has is added. Where both have a value and they differ, the later one stands (`other`). Where
the two have gone separate ways, as with two draws of an audit, the study keeps its own, and `Carried` says so.
"""

from biosec_review.study.exchange.copies.carry import carry
from biosec_review.study.exchange.copies.outcome import Carried

__all__ = ["Carried", "carry"]
