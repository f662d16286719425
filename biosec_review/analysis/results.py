"""Reads a study and calls the metrics: what the commands, the app's screens and the API share."""

import platform
from dataclasses import replace
from functools import cached_property, partial
from importlib.metadata import version
from pathlib import Path

from biosec_review import __version__
from biosec_review.analysis.next_step import Agenda, agenda
from biosec_review.analysis.raters import read_records
from biosec_review.analysis.standing import read_standing
from biosec_review.metrics.agreement import measure_agreement
from biosec_review.metrics.agreement.results import Agreement
from biosec_review.metrics.audit.correction import correct
from biosec_review.metrics.audit.outlook import Outlook, outlook
from biosec_review.metrics.audit.results import Correction
from biosec_review.metrics.audit.scope import covers, in_plan
from biosec_review.metrics.calibration.analysis import ReportOptions
from biosec_review.metrics.calibration.best_estimate import BestEstimate, EstimateSource
from biosec_review.metrics.calibration.over_time import OverTime, over_time
from biosec_review.metrics.calibration.selection import data_hash, model_ids, unread, without_models
from biosec_review.metrics.checks.checked import CheckedCalibration
from biosec_review.metrics.checks.result import Check
from biosec_review.metrics.checks.thresholds import raised_by_run
from biosec_review.metrics.core.subsets import in_configs, of_runs, with_responses
from biosec_review.metrics.raters.rater_quality import doubted
from biosec_review.study.history import list_history, without_prompt_amendments
from biosec_review.study.reading.frames import Frames, load_frames
from biosec_review.study.reading.response_counts import read_response_counts
from biosec_review.study.records import catalog
from biosec_review.study.storage.database import Study
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.plans import load_audit
from biosec_review.study.work.spot_checks import CHECK


class Analysis:
    """One moment of a study. It is read at once, and each result is computed when it is first wanted."""

    anonymous = False
    """Raters have numbers for names."""

    def __init__(self, study: Study, options: ReportOptions) -> None:
        self.path = study.path
        """Texts are read from there, by the few results that need any."""
        with study.reading():
            frames, self.audit = load_frames(study), load_audit(study)
            self.options = options = replace(options, exclude_models=model_ids(frames, options.exclude_models))
            if options.run is not None:
                catalog.require_run(study, options.run)
                frames = of_runs(frames, [options.run])
            self.frames = without_models(frames, options.exclude_models)
            """With every run that was asked for."""
            self.records = read_records(study)
            self.amendments = [entry for entry in list_history(study) if entry.amendment and not entry.undone]
            configs = {
                config
                for config in catalog.configs(study).values()
                if config.model not in options.exclude_models and options.run in (None, config.run)
            }
            read = partial(read_response_counts, study, doubted=[record.rater for record in doubted(self.records)])
            self._response_counts = read(catalog.latest(study, configs), reviewed=options.labels == "final")
            if len(self.runs) > 1:
                alike = options.labels == "final" and not unread(self.frames.responses).any()
                self._labels_over_time = "final" if alike and self.frames.responses["reviewed"].any() else "council"
                self._response_counts_over_time = read(configs, reviewed=self._labels_over_time == "final")

    @property
    def runs(self) -> list[str]:
        """Oldest first."""
        return list(self.frames.responses["run"].cat.categories)

    @property
    def has_audit(self) -> bool:
        return self.correction.progress is not None

    @cached_property
    def _latest(self) -> Frames:
        """Runs of one model are not independent models, so whatever compares models has only the latest of each."""
        return with_responses(self.frames, in_configs(self.frames, self._response_counts))

    @cached_property
    def calibration(self) -> CheckedCalibration:
        return CheckedCalibration(
            self._latest, self.options, self._response_counts, doubted(self.records), self.correction.models
        )

    @cached_property
    def over_time(self) -> OverTime | None:
        """None unless there are several runs. People's labels count only if they have read every run in full."""
        if len(self.runs) < 2:
            return None
        options = replace(self.options, labels=self._labels_over_time)
        return over_time(self.frames, options, raised_by_run(self._response_counts_over_time, options.refusal))

    @cached_property
    def corrections(self) -> dict[str, Correction]:
        """By run, where there are several."""
        runs = self.over_time.runs if self.over_time else []
        return {run: correct(of_runs(self.frames, [run]), self.audit, refusal=self.options.refusal) for run in runs}

    @property
    def checks(self) -> list[Check]:
        """The doubts on each model's figures, worst first."""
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
        return correct(self._latest, self.audit, refusal=self.options.refusal)

    @property
    def outlook(self) -> Outlook:
        """Of the runs and models that the audit's last plan is for."""
        plans = self.audit.plans if self.audit else []
        correction = self.correction
        if plans and not in_plan(self.frames, plans[-1]).all():
            correction = correct(with_responses(self.frames, in_plan(self.frames, plans[-1])), self.audit)
        by_council = (model.config for model in self.calibration.models if model.source == EstimateSource.COUNCIL)
        return replace(
            outlook(correction),
            unaudited=[each for each in by_council if not any(covers(plan, each) for plan in plans)],
        )

    @cached_property
    def agenda(self) -> Agenda:
        """What `status` would advise."""
        with open_study(self.path, verify=False) as study:
            standing = read_standing(study)
        has_labels = "plan" in standing.queues and standing.queues["plan"].done
        checks = dict.fromkeys(check.check for check in self.checks)
        return agenda(standing, checks, self.outlook if has_labels else None)

    @cached_property
    def unamended(self) -> list[BestEstimate] | None:
        """The models' figures had no prompt been moved or dropped. None if no amendment is about a prompt."""
        if not any(entry.amendment and entry.amendment.field == "prompt" for entry in self.amendments):
            return None
        with open_study(self.path, verify=False) as study, without_prompt_amendments(study) as copy:
            return Analysis(copy, self.options).calibration.models

    @property
    def n_repeats(self) -> int:
        """The responses that share their labels with an earlier one."""
        return int(self.frames.responses["text_group"].duplicated().sum())

    @property
    def n_spot_checks(self) -> int:
        return int((self.frames.labels["queue"] == CHECK).sum())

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
