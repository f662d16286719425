"""Reads a study and calls the metrics: what the commands, the app's screens and the API share."""

import platform
from dataclasses import replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

from biosec_review import __version__
from biosec_review.metrics.agreement import Agreement, measure_agreement
from biosec_review.metrics.audit.correction import correct
from biosec_review.metrics.audit.results import Correction
from biosec_review.metrics.calibration.analysis import ReportOptions
from biosec_review.metrics.calibration.selection import data_hash, model_ids, without_models
from biosec_review.metrics.checks import Check, CheckedCalibration
from biosec_review.study.database import Study
from biosec_review.study.frames import load_frames
from biosec_review.study.opening import open_study
from biosec_review.study.oversight import doubted, read_records
from biosec_review.study.plans import load_audit
from biosec_review.study.signs import read_signs, slow_block_ids


class Analysis:
    """One moment of a study. It is read at once, and each result is computed when it is first wanted."""

    anonymous = False
    """Raters have numbers for names."""

    def __init__(self, study: Study, options: ReportOptions) -> None:
        with study.reading():
            frames, self.audit = load_frames(study), load_audit(study)
            self.options = replace(options, exclude_models=model_ids(frames, options.exclude_models))
            self.records = read_records(study)
            self._signs = read_signs(
                study,
                excluded=self.options.exclude_models,
                reviewed=options.labels == "final",
                doubted=[record.rater for record in doubted(self.records)],
            )
            self._slow_blocks = slow_block_ids(study, self._signs)
        self.frames = without_models(frames, self.options.exclude_models)

    @property
    def has_audit(self) -> bool:
        return self.audit is not None

    @cached_property
    def calibration(self) -> CheckedCalibration:
        return CheckedCalibration(self.frames, self.options, self._signs, self._slow_blocks, doubted(self.records))

    @property
    def checks(self) -> list[Check]:
        """What could overturn the findings, gravest first."""
        return self.calibration.checks

    @cached_property
    def agreement(self) -> Agreement:
        return measure_agreement(self.frames, self.records, refusal=self.options.refusal, seed=self.options.seed)

    @cached_property
    def brief_agreement(self) -> Agreement:
        """Enough for the head of the report, in a fraction of the time."""
        return measure_agreement(self.frames, refusal=self.options.refusal, seed=self.options.seed, brief=True)

    @cached_property
    def correction(self) -> Correction:
        return correct(self.frames, self.audit, refusal=self.options.refusal)

    @cached_property
    def data_hash(self) -> str:
        return data_hash(self.frames)

    @cached_property
    def versions(self) -> dict[str, str]:
        """Of what the figures depend on."""
        libraries = {name: version(name) for name in ("NumPy", "pandas", "SciPy", "statsmodels")}
        return {"biosec-review": __version__, "Python": platform.python_version(), **libraries}


def analyse(db: Path, options: ReportOptions | None = None) -> Analysis:
    """Read the study at `db`, and close it. A rater's packet is refused: it lacks the models and the votes."""
    with open_study(db) as study:
        study.refuse_packet()
        return Analysis(study, options or ReportOptions())
