"""The one way in for prompts, responses, verdicts and imported labels.

Rows are gathered in a scratch database (`staging`), compared with the study (`reconcile`, `labels`) and only then
written to it, in short batches that stay invisible until one last commit (`publish`).
"""

from biosec_review.study.intake.records import Rows, Summary
from biosec_review.study.intake.session import Intake, intake

__all__ = ["Intake", "Rows", "Summary", "intake"]
