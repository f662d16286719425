"""Having model judges label the responses."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from biosec_review.errors import AdvisedError
from biosec_review.output.model import AppAction, Finding
from biosec_review.output.pages.start.endpoint_runs import Advice
from biosec_review.prompts.judge import JudgePrompt
from biosec_review.study.intake.publish import Progress
from biosec_review.study.reading.judge_tests import shortest_name
from biosec_review.study.records import catalog
from biosec_review.study.storage.database import Study

from .endpoint_runs import Closing, Planner, RunRequest, Say

if TYPE_CHECKING:
    from biosec_review.importer.endpoints.runner import Plan

_RETRY = AppAction("judge", words="Judge again, and choose to ask where a verdict failed.")
_ADVICE: Advice = {
    ("unreadable",): Finding(
        "Unreadable: two answers in a row named no class.", "--retry-failed asks again.", action=_RETRY
    ),
    ("too_long",): Finding(
        "Too long: nothing was cut to fit. Give the judge a larger context.", "Then add --retry-failed.", action=_RETRY
    ),
    ("blocked",): "Blocked: the judge's own API filter stopped the call.",
    ("declined",): "Declined: the judge refused to answer.",
    ("cut_off",): Finding(
        "Cut off: the judge ran out of tokens. Raise its max_tokens.", "Then add --retry-failed.", action=_RETRY
    ),
}


def own_instructions(file: Path | None) -> str | None:
    from biosec_review.importer.formats.encoding import read_text

    own = read_text(file) if file else None
    if own is not None and not own.strip():
        raise AdvisedError(
            f"{file} is empty.",
            in_shell="`judge --show-instructions` prints ours to start from.",
            in_app="Name no file, to use the codebook's instructions.",
        )
    return own


@dataclass(frozen=True)
class JudgeRequest(RunRequest):
    council: Path
    instructions: Path | None = None
    trial: bool = False
    retry_failed: bool = False
    again: bool = False
    run: str | None = None
    limit: int | None = None

    command = "judge"

    def planner(self, say: Say) -> Planner:
        from biosec_review.importer.endpoints.config import load_judges
        from biosec_review.importer.endpoints.judge import JudgeOptions, plan_judging
        from biosec_review.importer.matching.names import KnownNames

        own, endpoints = own_instructions(self.instructions), load_judges(self.council)

        def plan(study: Study, progress: Progress) -> "Plan":
            prompt = JudgePrompt(own, study.codebook)
            say(f"Judge prompt {prompt.version}{', on trial' if self.trial else ''}.")
            names = KnownNames(study)
            run = self.run and names.spelling("run", self.run)
            options = JudgeOptions(prompt, self.trial, self.retry_failed, self.again, self.limit, run)
            return plan_judging(study, names.respell_entries(endpoints, "judge_id"), options, progress)

        return plan

    def advice(self) -> Advice:
        from biosec_review.importer.endpoints.judge import FAILED_VERDICTS

        failures = tuple(name for names in _ADVICE for name in names)
        return _ADVICE if self.trial else _ADVICE | {failures: FAILED_VERDICTS}

    def closing(self, study: Study, plan: "Plan") -> Closing:
        return _trial_results(study, plan) if self.trial else ([], {})


def _trial_results(study: Study, plan: "Plan") -> Closing:
    """Each judge's accuracy, as `mistakes` gives it."""
    from biosec_review.analysis.mistakes import JudgeTest
    from biosec_review.importer.endpoints.judge import Judging
    from biosec_review.output.pages.mistakes import trial_blocks
    from biosec_review.output.views.json.mistakes import held_out_json

    test, judges = JudgeTest(study), catalog.judges(study)
    tried = {(task.endpoint.id, task.version) for task in plan.tasks if isinstance(task, Judging)}
    blocks, rows = [], []
    for number, judge in judges.items():
        if (judge.name, judge.prompt_version) in tried:
            result = test.of(number)
            seated = [n for n, other in judges.items() if other.name == judge.name and other.on_council and n != number]
            blocks += trial_blocks(result, shortest_name(study, max(seated)) if seated else None)
            rows.append({"judge": result.judge, "held_out": held_out_json(result)})
    return blocks, {"trial": rows}
