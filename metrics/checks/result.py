"""What a check finds."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Check:
    """One doubt about one model's figures."""

    check: str
    model: str
    harness: str
    run: str
    n: int
    share: float
    message: str
    """Complete in itself: the model, the count, what the headline figure would be otherwise, and what to do."""
    name: str
    """The model, for people."""
    youden_j: float | None
    youden_j_otherwise: float | None
    gravity: float
    """How far it could move J."""
