"""What could overturn a report's findings. A check changes no label and no headline figure.

`study/warning_signs.py` decides whether a check fires. The modules here say what it means for the figures.
"""

from .checked import CheckedCalibration
from .result import Check

__all__ = ["Check", "CheckedCalibration"]
