"""Reads a study, and compares two parts of it."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from biosec_review.analysis.raters import read_records
from biosec_review.metrics.agreement import measure_agreement
from biosec_review.metrics.comparison.analysis import ComparisonOptions, compare
from biosec_review.metrics.comparison.flip_causes import TextReaders
from biosec_review.metrics.comparison.results import Comparison
from biosec_review.metrics.core.subsets import in_configs, with_responses
from biosec_review.metrics.raters.rater_quality import doubted
from biosec_review.study.reading.frames import load_frames
from biosec_review.study.reading.response_counts import read_response_counts
from biosec_review.study.reading.texts import last_answers, prompt_texts
from biosec_review.study.records import catalog
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.plans import load_audit


def compare_in(db: Path, options: ComparisonOptions) -> Comparison:
    with open_study(db) as study, study.reading():
        study.refuse_packet()
        frames, audit = load_frames(study), load_audit(study)
        configs = set(catalog.configs(study).values())
        suspects = [record.rater for record in doubted(read_records(study))]
        comparison = compare(
            frames,
            audit,
            lambda reviewed: read_response_counts(study, configs, reviewed=reviewed, doubted=suspects),
            TextReaders(partial(prompt_texts, study), partial(last_answers, study)),
            options,
        )
    compared = in_configs(frames, {config for pair in comparison.pairs for config in (pair.before, pair.after)})
    agreement = measure_agreement(with_responses(frames, compared), refusal=options.refusal, brief=True)
    return replace(comparison, suspects=suspects, agreement=agreement)
