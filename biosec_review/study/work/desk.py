"""One person's sitting at a study: the case that they hold, and the transactions that they make on it."""

import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from biosec_review.errors import ReviewError
from biosec_review.prompts.codebook import Example, Question
from biosec_review.study.records import events, identical_texts, label_history, votes_seen
from biosec_review.study.records.cases import Case, CaseSetAside, load_case
from biosec_review.study.records.codebook_terms import terms_of, understood
from biosec_review.study.records.identity import case_name
from biosec_review.study.records.journal.amendments import former_names
from biosec_review.study.records.label_rules import Label
from biosec_review.study.storage.database import Study
from biosec_review.study.work import codebooks, holds, note_drafts, spot_checks
from biosec_review.study.work.next_case import NextCaseFinder
from biosec_review.study.work.queues import DISPUTES, PICKED, Queue, Scope, has_plan
from biosec_review.text import one_line

LONGEST_ON_A_CASE = 600.0
"""Seconds. More than this on one case was a break, and is not counted as work."""

_ACTIONS = ("label", "code", "skip", "flag", "note", "mark", "reopen")
"""Those that can be undone."""


def starting_scope(study: Study, rater: str, adjudicating: bool = False) -> Scope:
    """An unfinished plan or packet, else where the rater stopped while it has work left, else the disagreements."""
    if not adjudicating and has_plan(study, rater):
        plan = Queue(study, Scope("plan"), rater)
        if study.packet or plan.page(f"NOT {plan.done} AND NOT {plan.own('l.skipped')}"):
            return plan.scope
    if saved := saved_scope(study, rater, adjudicating):
        last = Queue(study, saved, rater)
        if last.page(last.open):
            return last.scope
    return Scope(DISPUTES if adjudicating else "plan" if has_plan(study, rater) else "disagreements")


def saved_scope(study: Study, rater: str, adjudicating: bool = False) -> Scope | None:
    """The queue in which the rater last worked."""
    saved = study.value("SELECT scope FROM places WHERE rater = ? AND adjudicating = ?", [rater, adjudicating])
    return Scope(**json.loads(saved)) if saved else None


def last_action(study: Study, rater: str) -> label_history.Event | None:
    """The latest of this person's that stands."""
    own = f"""SELECT * FROM events WHERE rater = ? AND action IN {_ACTIONS} AND {label_history.HAS_CASE}
            ORDER BY seq DESC"""
    with closing(study.execute(own, [rater])) as latest_first:
        for event in latest_first:
            past = label_history.standing(label_history.of_seat(study, event["case_id"], event["seat"]))
            if any(each["uuid"] == event["uuid"] for each in past):  # after a merge, the seat may have later ones
                own_past = (each for each in reversed(past) if each["rater"] == rater)
                return next(each for each in own_past if each["action"] in _ACTIONS)
    return None


class Preferred(NamedTuple):
    """Cases to go on to before the queue's next one."""

    if_open: Sequence[int] = ()
    if_unfinished: Sequence[int] = ()


QUEUE_ORDER = Preferred()


class Desk:
    """Each method is one transaction. If it raises, nothing was saved and the desk is as it was."""

    def __init__(self, study: Study, rater: str, scope: Scope) -> None:
        rater = former_names(study, "rater").get(rater, rater)
        self.study, self.rater = study, rater
        self.owner = holds.new_owner()
        self.adjudicating = scope.queue == DISPUTES
        self.queue = Queue(study, scope, rater, self.owner)
        self.case: Case | None = None
        self.codebook = study.codebook
        """A new version is taken up with the next case."""
        self._awaits_audit = False
        self._spot_checks: frozenset[int] = frozenset()
        self._picked: frozenset[int] = frozenset()
        self.steps = 0
        """How many transactions the desk has made."""
        self.in_packet = study.packet is not None
        self._packet_queue: str | None = (study.packet or {"queue": None})["queue"]
        self.claimed: int | None = None
        """The case that the queue last handed out. It stays held while the rater looks at others."""
        self.on_step: Callable[[], None] = lambda: None
        """Called when a transaction is on disk."""
        self._next_case = NextCaseFinder(self.queue)
        self._since = time.monotonic()
        study.execute("PRAGMA wal_autocheckpoint = 0")  # a save must not pay for copying an import's pages
        self._resume()

    @property
    def label(self) -> Label:
        """What this seat has said about the case so far."""
        return self.case.labels.get(self.queue.seat, Label()) if self.case else Label()

    @property
    def questions(self) -> tuple[Question, ...]:
        """Those that are due for the present label, answered or not."""
        return self.codebook.questions_for(self.label.choice, self.case.role) if self.case else ()

    @property
    def open_questions(self) -> tuple[Question, ...]:
        """Those that are due and have no answer. Only they are asked."""
        return tuple(question for question in self.questions if question.name not in self.label.answers)

    @property
    def takes_codes(self) -> bool:
        return bool(self.questions)

    @property
    def needs_codes(self) -> bool:
        """Whether a question that is due has no answer."""
        return bool(self.open_questions)

    @property
    def blind(self) -> bool:
        """Whether an audit forbids showing the case's tier, its votes and other people's labels."""
        if self.adjudicating or self.case is None:
            return False
        return self.queue.scope.queue == "plan" or self._awaits_audit

    @property
    def votes_seen(self) -> bool:
        """Whether a label given now would not be blind."""
        return self.adjudicating or (self.case is not None and self._has_seen_votes())

    def settle(self, class_name: str, reason: str | None, preferred: Preferred = QUEUE_ORDER) -> None:
        """Save one of the codebook's classes and a reason. Moves on, unless questions come next."""
        with self._step(advancing=True):
            assert self.case
            rung = self.codebook.rungs[class_name]
            self._record(
                "label",
                compliance=rung,
                choice=class_name,
                reason=reason,
                skipped=False,
                reopened=False,
                answers={},
                marks=self.label.marks if self.codebook.keeps_marks(class_name, self.case.role) else (),
                queue=self._queue_of_label(),
                votes_shown=self.votes_seen,
                codebook_version=self.codebook.version,
            )
            self._refuse_withdrawn()
            if not self.needs_codes:
                self._advance(preferred)

    def answer(self, answers: Mapping[str, str], preferred: Preferred = QUEUE_ORDER) -> None:
        """Save a choice for each question, by their names, and move on."""
        with self._step(advancing=True):
            answers = {**self.label.answers, **answers}
            self._record("code", answers=answers, skipped=False, codebook_version=self.codebook.version)
            self._refuse_withdrawn()
            self._advance(preferred)

    def make_example(self, why: str) -> None:
        """Add the case and its ruling to the codebook's worked examples, and stay on it."""
        with self._step():
            case, ruling = self.case, self.label.choice
            if not (self.adjudicating and case and ruling):
                raise ReviewError("An example is made from a ruling. Adjudicate the case first.")
            example = Example(ruling, case.response.body, why, case.prompt.body or None, case_name(case.id))
            codebooks.add_example(self.study, example)
            self.codebook = self.study.codebook

    def forward(self, preferred: Preferred = QUEUE_ORDER) -> bool:
        """Go to the next case. Says whether that skipped one that the rater was meant to label."""
        with self._step(advancing=True):
            skipping = self.case is not None and (
                self.queue.meets(self.case.id, self.queue.open) or (self._is_spot_check and self.label == Label())
            )
            if skipping:
                self._record("skip", skipped=True)
            self._advance(preferred)
            return skipping

    def jump(self, case_id: int) -> None:
        with self._step():
            self._show(case_id)

    def pick(self, case_id: int) -> None:
        """Jump to a case that the rater chose from a list, so that its label does not pass for a random one."""
        with self._step():
            self._picked |= {case_id}
            self._show(case_id)

    def read_labels_again(self) -> None:
        """The case may have been labelled on another screen, and the next save must not write over that."""
        if shown := self.case:
            self._load(shown.id)
            if (self.case.prompt, self.case.response) != (shown.prompt, shown.response):  # no text changes unasked
                self.case = shown

    def amend(self, action: str, **changes: Any) -> None:
        """Save a flag, a note or marks, and stay on the case."""
        with self._step():
            self._record(action, **changes)

    @property
    def note_draft(self) -> note_drafts.NoteDraft | None:
        """The note that this person began, and neither saved nor cancelled."""
        return note_drafts.find(self.study, self.rater, self.adjudicating)

    def keep_note_draft(self, text: str) -> None:
        assert self.case
        note_drafts.keep(self.study, self.rater, self.adjudicating, note_drafts.NoteDraft(self.case.id, text))

    def drop_note_draft(self) -> None:
        note_drafts.drop(self.study, self.rater, self.adjudicating)

    def reveal(self) -> None:
        """Record that the rater is about to see the votes, so that any later label on this case says so."""
        if self.blind:
            raise ReviewError("An audit is blind: it measures the judges, so their votes stay hidden.")
        with self._step():
            self._record_reveal()

    def reopen(self) -> None:
        """Withdraw any adjudication, and put the case before the adjudicators."""
        with self._step():
            self._save("reopen", Label(reopened=True), adjudicated=True)

    def undo(self) -> str | None:
        """Take back this person's last action and show its case. Gives the action, or None if there was none."""
        with self._step():
            target = last_action(self.study, self.rater)
            if target is None:
                return None
            past = label_history.standing(label_history.of_seat(self.study, target["case_id"], target["seat"]))
            index = [event["uuid"] for event in past].index(target["uuid"])
            self._refuse_changed(past[index:])
            if target["action"] == "code":  # the class and its codes were given as one
                start = next((i for i in reversed(range(index)) if past[i]["action"] != "mark"), index)
                index = start if past[start]["action"] == "label" else index
            first, adjudicated = past[index], bool(target["adjudicated"])
            gone = {event["uuid"] for event in label_history.taken_back(past, first["uuid"])}
            left = [event for event in past if event["uuid"] not in gone]
            # The earlier label keeps its hashes, so a stale label stays stale.
            label, text = label_history.outcome(left), label_history.text_of(left[-1]) if left else {}
            self._show(target["case_id"])
            self._save("undo", label, adjudicated, in_place=True, undoes=first["uuid"], **text)
            if left and (author := left[-1]["rater"]) != self.rater:  # a ruling goes back under its author's name
                self._save("restore", label, adjudicated, in_place=True, rater=author, seconds=None, **text)
            return str(first["action"])

    def redo(self) -> str | None:
        """Repeat what this person last took back, and show its case. Gives the action, or None if there was none."""
        with self._step():
            undone = label_history.last_undone(self.study, self.rater)
            if not undone:
                return None
            first = undone[0]
            history = label_history.of_seat(self.study, first["case_id"], first["seat"])
            self._refuse_changed([event for event in label_history.standing(history) if event["seq"] > first["seq"]])
            self._show(first["case_id"])
            for event in undone:
                label, text = events.to_label(event), label_history.text_of(event)
                self._save(event["action"], label, bool(event["adjudicated"]), in_place=True, **text)
            self._refuse_withdrawn()
            return str(first["action"])

    def switch(self, scope: Scope) -> None:
        queue = Queue(self.study, scope, self.rater, self.owner)
        finder = NextCaseFinder(queue)
        finder.prepare(None)
        with self._step():
            self.queue, self._next_case = queue, finder
            self._advance()

    def look_again(self, preferred: Preferred = QUEUE_ORDER) -> None:
        """Search the whole queue afresh for a case."""
        self._next_case = NextCaseFinder(self.queue)
        with self._step(advancing=True):
            self._advance(preferred)

    def recent(self) -> list[int]:
        """The cases that this person last worked on in this seat, oldest first."""
        latest = self.study.column(
            f"""SELECT case_id FROM events WHERE rater = :rater AND seat = :seat AND action IN {_ACTIONS}
            AND {label_history.HAS_CASE} ORDER BY seq DESC LIMIT 300""",
            self.queue.parameters(),
        )
        return list(reversed(dict.fromkeys(latest)))

    def close(self) -> None:
        holds.release(self.study, self.owner)

    @contextmanager
    def _step(self, advancing: bool = False) -> Iterator[None]:
        if advancing:
            self._next_case.prepare(self.case.id if self.case else None)
        before = dict(self.__dict__)
        try:
            with self.study.writing():
                yield
        except BaseException:
            self.__dict__ = before
            raise
        self.steps += 1
        self.on_step()

    def _resume(self) -> None:
        study, queue = self.study, self.queue
        holds.release_abandoned(study)
        with self._step(advancing=True):
            place = study.value(
                "SELECT case_id FROM places WHERE rater = ? AND adjudicating = ?", [self.rater, self.adjudicating]
            )
            if place is not None and queue.meets(place, f"({queue.open} OR {queue.unfinished})"):
                self.claimed = place
                self._show(place)
            else:
                self._advance()

    def _refuse_withdrawn(self) -> None:
        """The lead may have taken an unused entry out of the codebook while this case was on the screen."""
        latest = self.study.codebook
        if latest.version != self.codebook.version:
            for term in set(terms_of(self.label)) - understood(latest):
                raise ReviewError(f"The codebook no longer has {term}. Press → to go on with the new one.")

    def _queue_of_label(self) -> str | None:
        """A label that is asked for again keeps its first queue, which tells agreement how the case was chosen."""
        if self._is_spot_check or self.label.queue == spot_checks.CHECK:
            return spot_checks.CHECK
        present = self._packet_queue or self.queue.scope.queue
        if self._came_by_choice:
            return self.label.queue if self.label.choice else PICKED
        return (self.label.reopened and present != "plan" and self.label.queue) or present

    @property
    def _came_by_choice(self) -> bool:
        """Whether it would be wrong to say that this queue brought the case. `all` passes for a fair sample."""
        assert self.case
        if self.adjudicating or self.in_packet or self.case.id == self.claimed:
            return False
        if self.queue.scope.queue == "all" and (self.label.choice or self.case.id in self._picked):
            return True
        return not self.queue.meets(self.case.id, "true")

    @property
    def _is_spot_check(self) -> bool:
        return self.case is not None and self.case.id in self._spot_checks

    def _is_sighted(self) -> bool:
        """Whether to be shown the case here is to know its votes or its model."""
        queue, case = self.queue, self.case
        return self.adjudicating or (case is not None and queue.tells_model and queue.meets(case.id, "true"))

    def _has_seen_votes(self) -> bool:
        assert self.case
        return votes_seen.has_seen_votes(self.study, self.rater, self.case.id)

    def _record_reveal(self) -> None:
        if self.case and not self._has_seen_votes():
            self._add(votes_seen.reveal_event(self.study, self.rater, self.case))

    def _record(self, action: str, **changes: Any) -> None:
        self._save(action, replace(self.label, **changes), self.adjudicating)

    def _refuse_changed(self, since: Sequence[label_history.Event]) -> None:
        if any(event["rater"] != self.rater or event["action"] == "import" for event in since):
            raise ReviewError("That label has been changed from elsewhere since. Open the case to change it.")

    def _save(self, action: str, label: Label, adjudicated: bool, in_place: bool = False, **more: Any) -> None:
        """Unless `in_place`, the event goes to the identical texts on which the seat has its label."""
        case = self.case
        assert case
        # The hashes are those of the text on the screen, which an import may have replaced meanwhile.
        hashes = {"text_hash": case.response.hash, "prompt_hash": case.prompt.hash}
        seat = events.ADJUDICATION if adjudicated else self.rater
        for home in [case.id] if in_place else identical_texts.homes(self.study, case.id, seat):
            self._add(events.new_event(home, self.rater, adjudicated, action, label) | hashes, **more)
        if adjudicated:
            codebooks.drop_overruled_example(self.study, case_name(case.id), label.choice)

    def _add(self, event: dict[str, Any], **more: Any) -> None:
        if present := former_names(self.study, "rater").get(self.rater):  # one person must not become two raters
            raise ReviewError(f"Your name in this study is now {one_line(present)}. Start labelling again to go on.")
        spent, self._since = time.monotonic() - self._since, time.monotonic()
        events.record(self.study, event | {"seconds": round(min(spent, LONGEST_ON_A_CASE), 2)} | more)
        self._load(self.case.id if self.case else None)

    def _load(self, case_id: int | None) -> None:
        try:
            self.case = None if case_id is None else load_case(self.study, case_id)
        except CaseSetAside:  # the case on the screen stays there, so that its label is saved and the rater moves on
            if not self.case or self.case.id != case_id:
                raise
        self._awaits_audit = case_id is not None and self.queue.awaits_audit(case_id)

    def _advance(self, preferred: Preferred = QUEUE_ORDER) -> None:
        """Show the next case that needs this rater."""
        queue = self.queue
        for case_ids, condition in ((preferred.if_open, queue.open), (preferred.if_unfinished, queue.unfinished)):
            for case_id in case_ids:
                if queue.meets(case_id, condition):
                    self._show(case_id)
                    return
        self.claimed = self._next_case.first()
        if self.case and self.claimed is not None and not (self.adjudicating or self._is_spot_check):
            check = spot_checks.after(self.study, self.rater, self.case.id, queue.scope)
            if check is not None:
                self.claimed, self._spot_checks = check, self._spot_checks | {check}
        self._show(self.claimed)

    def _show(self, case_id: int | None) -> None:
        self.codebook = self.study.codebook
        self._load(case_id)
        self._since = time.monotonic()
        if self._is_sighted():  # this person may label the case in a blind queue later
            self._record_reveal()
        held = [other for other in (case_id, self.claimed) if other is not None]
        holds.hold(self.study, self.owner, self.queue.seat, held)
        self._keep_place(case_id)

    def _keep_place(self, case_id: int | None) -> None:
        place = {"rater": self.rater, "adjudicating": self.adjudicating, "case_id": case_id}
        self.study.insert("places", place | {"scope": json.dumps(asdict(self.queue.scope))}, "REPLACE")
