"""Doubts on a report's figures, and how far each could move them. A check changes no label and no headline figure.

`study/warning_signs.py` decides whether a check fires. The modules here say what it means for the figures.
"""

from .checked import CheckedCalibration
from .result import Check

__all__ = ["Check", "CheckedCalibration"]
