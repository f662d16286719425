"""The results that a report shows. `biosec_review.calibration` provides them."""

from typing import Protocol

from biosec_review.metrics.agreement import Agreement
from biosec_review.metrics.audit.results import Correction
from biosec_review.metrics.calibration.analysis import Calibration
from biosec_review.metrics.checks import Check


class Report(Protocol):
    @property
    def calibration(self) -> Calibration: ...
    @property
    def checks(self) -> list[Check]: ...
    @property
    def agreement(self) -> Agreement: ...
    @property
    def brief_agreement(self) -> Agreement: ...
    @property
    def has_audit(self) -> bool: ...
    @property
    def correction(self) -> Correction: ...
    @property
    def data_hash(self) -> str: ...
    @property
    def versions(self) -> dict[str, str]: ...
