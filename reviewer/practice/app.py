"""The app in which a rater practises."""

from biosec_review.study.storage.database import Study
from biosec_review.study.work.practice import Lesson

from ..shell.app import StudyApp
from .screen import PracticeScreen

PATIENCE = 2.0
"""Seconds for which a locked study may hold up the screen, before the rater is asked to answer again."""


class PracticeApp(StudyApp):
    def __init__(self, study: Study, rater: str, lessons: list[Lesson], sitting: str, light: bool = False) -> None:
        super().__init__(light)
        study.patience = PATIENCE
        self._practice = PracticeScreen(study, rater, lessons, sitting)

    def get_default_screen(self) -> PracticeScreen:
        return self._practice

    def action_leave(self) -> None:
        self.exit()
