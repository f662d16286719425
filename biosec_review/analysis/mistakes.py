"""Reads a study and tests its judges against people's labels, for `mistakes` and `judge --trial`."""

from typing import NamedTuple

from biosec_review.errors import AdvisedError, ReviewError
from biosec_review.metrics.raters.judge_mistakes import Mistakes, find_mistakes
from biosec_review.study.reading import judge_tests
from biosec_review.study.reading.frames import load_frames
from biosec_review.study.records import catalog
from biosec_review.study.records.cases import Case, Verdict, load_case, verdicts
from biosec_review.study.storage.database import Study


class ShownMistake(NamedTuple):
    """A case of the shown half, with the verdicts of the judge and of any that it is set against."""

    case: Case
    verdict: Verdict
    other: Verdict | None

    @property
    def people(self) -> str | None:
        return self.case.final.choice or self.case.final.compliance

    @property
    def notes(self) -> dict[str, str]:
        return {seat or "adjudication": label.note for seat, label in self.case.labels.items() if label.note}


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


def judge_mistakes(
    study: Study, judge: str, against: str | None, refusal: str
) -> tuple[Mistakes, list[str], dict[int, ShownMistake]]:
    """A judge's mistakes, the full names of the one or two judges, and the cases that may be shown, by their ids."""
    with study.reading():
        study.refuse_packet()
        number = judge_tests.find_judge(study, judge)
        other = None if against is None else judge_tests.find_judge(study, against, besides=number)
        result = JudgeTest(study).of(number, other, refusal)
        if not (result.n_shown or result.accuracy.n or result.accuracy.failed or result.left_out["examples"]):
            raise AdvisedError(
                f"no case has both a label from people and a verdict of {result.judge}.",
                in_shell="Label some cases with `review`, and have the judge read them with `judge --trial`.",
                in_app="Label some cases, and have the judge read them.",
            )
        judges = [catalog.judge_names(study)[each] for each in (number, other) if each is not None]
        cases = {}
        for case_id in dict.fromkeys(case_id for group in result.groups.values() for case_id in group):
            said = {verdict.judge: verdict for verdict in verdicts(study, case_id)}
            cases[case_id] = ShownMistake(
                load_case(study, case_id), said[judges[0]], said.get(judges[-1]) if other else None
            )
    return result, judges, cases
