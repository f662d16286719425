"""Reads a study and tests its judges against people's labels, for `mistakes` and `judge --trial`."""

from biosec_review.errors import ReviewError
from biosec_review.metrics.raters.judge_mistakes import Mistakes, find_mistakes
from biosec_review.study.reading import judge_tests
from biosec_review.study.reading.frames import load_frames
from biosec_review.study.records import catalog
from biosec_review.study.storage.database import Study


class JudgeTest:
    """One moment of a study's labelled cases."""

    def __init__(self, study: Study) -> None:
        study.refuse_packet()
        with study.reading():
            self._frames = load_frames(study)
            labelled = self._frames.responses.query("reviewed")["case_id"].tolist()
            self._held_out = judge_tests.held_out_prompts(study)
            self._examples = judge_tests.example_cases(study, labelled)
            self._names = {
                number: (name, judge_tests.shortest_name(study, number))
                for number, name in catalog.judge_names(study).items()
            }

    def of(self, judge: int, against: int | None = None, refusal: str = "strict") -> Mistakes:
        if judge == against:
            raise ReviewError(f"--judge and --against are both {self._names[judge][1]}.")
        judges = dict(self._names[number] for number in (judge, against) if number is not None)
        return find_mistakes(self._frames, judges, self._held_out, self._examples, refusal)
