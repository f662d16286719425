"""Reads a study to tell how well each rater works."""

from biosec_review.metrics.raters.rater_quality import RaterRecord, assess
from biosec_review.study.reading.given_labels import read_given_labels
from biosec_review.study.records import raters
from biosec_review.study.storage.database import Study
from biosec_review.study.work.progress import pace


def read_records(study: Study) -> list[RaterRecord]:
    """By name, with the people who are excluded."""
    with study.reading():
        said = read_given_labels(study)
        return assess(said, raters.excluded(study), {name: pace(study, name) for name in {each.rater for each in said}})
