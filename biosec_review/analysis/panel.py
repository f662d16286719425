"""Reads a study for whoever runs its panel: agreement, each rater's and judge's work, and the packets that are out."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

from biosec_review.analysis.mistakes import JudgeTest
from biosec_review.analysis.raters import read_records
from biosec_review.metrics.agreement import measure_agreement
from biosec_review.metrics.agreement.results import Agreement
from biosec_review.metrics.raters.judge_mistakes import Mistakes
from biosec_review.study.exchange.packets import issued
from biosec_review.study.reading.frames import load_frames
from biosec_review.study.reading.given_labels import read_given_labels
from biosec_review.study.records import catalog, raters
from biosec_review.study.storage.database import Study


class RaterCases(NamedTuple):
    labelled: tuple[int, ...]
    ruled: tuple[int, ...]


@dataclass(frozen=True)
class PanelOverview:
    agreement: Agreement
    cases: dict[str, RaterCases]
    """By rater."""
    excluded: list[str]
    mistakes: dict[str, Mistakes]
    """By the judge's full name. Empty until people have settled a case."""
    packets: list[dict[str, Any]]


def read_panel(study: Study) -> PanelOverview:
    study.refuse_packet()
    with study.reading():
        frames, records = load_frames(study), read_records(study)
        given: dict[tuple[str, bool], set[int]] = defaultdict(set)
        for said in read_given_labels(study):
            given[said.rater, said.adjudicated].add(cast(int, said.case))
        mistakes = {}
        if frames.responses["reviewed"].any():
            test = JudgeTest(study)
            mistakes = {name: test.of(number) for number, name in catalog.judge_names(study).items()}
        excluded, packets = raters.excluded(study), issued(study)
    cases = {
        record.rater: RaterCases(*(tuple(sorted(given[record.rater, ruled])) for ruled in (False, True)))
        for record in records
    }
    return PanelOverview(measure_agreement(frames, records), cases, excluded, mistakes, packets)
