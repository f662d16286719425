"""What could overturn a report's findings. A check changes no label and no headline figure."""

from ..calibration.analysis import Calibration
from . import missing
from .result import Check

__all__ = ["Check", "run_checks"]


def run_checks(calibration: Calibration) -> list[Check]:
    """The gravest comes first."""
    return sorted(missing.find(calibration), key=lambda check: -check.gravity)
