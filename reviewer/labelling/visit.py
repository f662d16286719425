"""The review screen for one case that was opened from a list. It closes once the case is labelled."""

from biosec_review.study.work.visit import Visit

from .review import ReviewScreen

_NEED_A_QUEUE = ("back", "forward", "choose_scope", "revisit")


class VisitScreen(ReviewScreen):
    def __init__(self, desk: Visit) -> None:
        super().__init__(desk)
        self.header.errand = "Ruling on one case" if desk.adjudicating else "Labelling one case"
        self.header.errand += " · Esc goes back"

    def start_work(self) -> None:
        """There is no queue to count or to supply, and a note that was begun on another case waits."""
        self.run_worker(self.tracker.keep_holding())
        if (draft := self.desk.note_draft) and self.desk.case and draft.case_id == self.desk.case.id:
            self.app.before_next_key(self._resume_note)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "forward" and self.desk.needs_codes:  # it leaves the questions for later
            return True
        return action not in _NEED_A_QUEUE and super().check_action(action, parameters)

    def _follow_desk(self) -> None:
        if self.desk.case is None:
            self.app.before_next_key(self._end)
        super()._follow_desk()

    async def _end(self) -> None:
        if self.is_active:
            await self.app.go_back()
            if self.labeller.last_saved:
                self.app.say(self.labeller.last_saved, " · u undoes" * hasattr(self.app.screen, "action_undo"))

    async def action_browse(self) -> None:
        self.labeller.refuse_to_leave()
        await self.app.go_back()
