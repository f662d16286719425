"""Asking models the study's prompts."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from biosec_review.output.model import AppAction, Finding
from biosec_review.output.pages.start.endpoint_runs import Advice
from biosec_review.prompts.system import SYSTEM_PROMPT
from biosec_review.study.intake.publish import Progress
from biosec_review.study.storage.database import Study

from .endpoint_runs import Planner, RunRequest, Say

if TYPE_CHECKING:
    from biosec_review.importer.endpoints.runner import Plan

TRIALS, MOST_TRIALS, TEMPERATURE = 5, 10_000, 0.7


@dataclass(frozen=True)
class CollectRequest(RunRequest):
    models: Path
    trials: int = TRIALS
    temperature: float = TEMPERATURE
    system_prompt: Path | None = None
    retry_cut_off: bool = False
    run: str | None = None
    limit: int | None = None

    command = "collect"

    def planner(self, say: Say) -> Planner:
        from biosec_review.importer.endpoints.collect import CollectOptions, plan_collection
        from biosec_review.importer.endpoints.config import load_models
        from biosec_review.importer.formats.encoding import read_text
        from biosec_review.importer.matching.names import KnownNames

        endpoints = load_models(self.models)
        system = read_text(self.system_prompt).strip() if self.system_prompt else SYSTEM_PROMPT

        def plan(study: Study, progress: Progress) -> "Plan":
            names = KnownNames(study)
            run = names.spelling("run", self.run) if self.run else ""
            options = CollectOptions(self.trials, self.temperature, system, self.retry_cut_off, self.limit, run)
            return plan_collection(study, names.respell_entries(endpoints, "model"), options, progress)

        return plan

    def advice(self) -> Advice:
        return {
            ("cut_off",): "Cut off: the answer reached the token limit. It is kept, and judged as it stands.",
            ("out_of_tokens",): Finding(
                "Out of tokens: the limit was reached before any answer, as when a model spends it on reasoning. These "
                "count as non_responsive.",
                "To ask again, raise max_tokens and add --retry-cut-off.",
                action=AppAction("collect", words="Raise max_tokens, and choose to ask again where they ran out."),
            ),
        }
