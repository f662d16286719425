"""Everything that a report draws on, from one moment of a study."""

import platform
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from biosec_review import __version__
from biosec_review.metrics.agreement import Agreement, measure_agreement
from biosec_review.metrics.audit.correction import correct
from biosec_review.metrics.audit.results import Correction
from biosec_review.metrics.calibration.analysis import Analysis, Options
from biosec_review.metrics.calibration.selection import data_hash
from biosec_review.study.frames import load_frames
from biosec_review.study.opening import open_study
from biosec_review.study.plans import load_audit


class Report:
    """The study is read at once and closed. Each part is computed when it is first wanted."""

    def __init__(self, db: Path, options: Options) -> None:
        with open_study(db) as study, study.reading():
            study.refuse_packet()
            frames, self._audit = load_frames(study), load_audit(study)
        self.has_audit = self._audit is not None
        self.analysis = Analysis(frames, options)
        self.options = self.analysis.options

    @cached_property
    def agreement(self) -> Agreement:
        return measure_agreement(self.analysis.frames, refusal=self.options.refusal, seed=self.options.seed)

    @cached_property
    def brief_agreement(self) -> Agreement:
        """Enough for the head of the report, in a fraction of the time."""
        return measure_agreement(self.analysis.frames, refusal=self.options.refusal, seed=self.options.seed, brief=True)

    @cached_property
    def correction(self) -> Correction:
        return correct(self.analysis.frames, self._audit, refusal=self.options.refusal)

    @cached_property
    def data_hash(self) -> str:
        return data_hash(self.analysis.frames)

    @property
    def versions(self) -> dict[str, str]:
        """Of what the figures depend on."""
        python = platform.python_version()
        return {"biosec-review": __version__, "Python": python, "NumPy": np.__version__, "pandas": pd.__version__}
