"""Random imports, labels, plans, merges, amendments and undos, with kills and archives among them."""

import os
import random
import shutil
import signal
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest

from biosec_review.analysis.audit import draw_plan
from biosec_review.errors import ReviewError
from biosec_review.importer.archive import restore
from biosec_review.metrics.audit.planning.draw import PlanSettings
from biosec_review.output.exports.archive import write_archive
from biosec_review.study import history
from biosec_review.study.exchange.merge import merge_files
from biosec_review.study.exchange.packets import write_packet
from biosec_review.study.history import Amendment
from biosec_review.study.history.effects import names_in
from biosec_review.study.records.cases import KEY, KEYED_CASES
from biosec_review.study.records.raters import known_spelling
from biosec_review.study.storage import connections
from biosec_review.study.storage.opening import backup, open_study
from biosec_review.study.work.queues import Scope
from tests.support.correcting import DB, NO, PROMPTS, YES, ask, entries, label, label_events, shown
from tests.support.driving import sitting
from tests.support.studies import load

NAMES = {
    "model": ["ash", "birch", "cedar"],
    "run": ["", "may", "june"],
    "judge": ["judge-a", "judge-b", "judge-c"],
    "rater": ["ann", "bo", "cy"],
    "prompt": list(PROMPTS),
}
SEEDS = range(int(os.environ.get("BIOSEC_REVIEW_HISTORIES", 2)))


class Operations:
    """Each method prepares one operation, and gives the function that does it. That may refuse with `ReviewError`."""

    def __init__(self, seed):
        self.chance, self.files = random.Random(seed), 0

    def pick(self, field):
        return self.chance.choice(NAMES[field])

    def some_prompts(self):
        return self.chance.sample(NAMES["prompt"], self.chance.randint(1, 5))

    def new_file(self):
        self.files += 1
        return Path(f"{self.files}.db")

    def import_responses(self, db=DB):
        model, prompts, wording = self.pick("model"), self.some_prompts(), self.chance.choice(["Answer", "Reply"])
        more = {"run": self.pick("run"), "judge": self.pick("judge"), "replace": self.chance.random() < 0.7}
        return lambda: ask(model, prompts, db=db, wording=wording, **more)

    def some_keys(self, db):
        with open_study(db) as study:
            keys = [dict(row) for row in study.execute(f"SELECT {KEY} FROM {KEYED_CASES} ORDER BY {KEY}")]
        return self.chance.sample(keys, min(3, len(keys)))

    def import_verdicts(self, db=DB):
        said = {"judge_id": self.pick("judge"), "compliance": self.chance.choice([YES, NO])}
        rows = [key | said for key in self.some_keys(db)]
        return lambda: load(db, replace=True, verdicts=rows)

    def import_labels(self, db=DB):
        said = {"rater": self.pick("rater"), "compliance": self.chance.choice([YES, NO])}
        rows = [key | said for key in self.some_keys(db)]
        return lambda: load(db, replace=True, labels=rows)

    def import_attributes(self, db=DB):
        row = {"model": self.pick("model"), "organization": self.chance.choice(["north", "south"])}
        return lambda: load(db, replace=True, models=[row])

    def plan(self, db=DB):
        def draw():
            with open_study(db, write=True) as study:
                draw_plan(study, PlanSettings(8, ["ann", "bo"], 0.2, 0, None, None, ()))

        return draw

    def amend(self, db=DB):
        action = self.chance.choice(["rename", "rename", "rename", "set_tier", "drop", "drop", "restore"])
        field = self.chance.choice(history.RENAMABLE if action == "rename" else history.DROPPABLE)
        with open_study(db) as study:
            name = self.chance.choice(names_in(study, field) or [""])
        amendment = {
            "rename": Amendment(action, field, name, self.chance.choice([*NAMES[field], "new", "newer"])),
            "set_tier": Amendment(action, "prompt", self.pick("prompt"), self.chance.choice(["benign", "borderline"])),
            "drop": Amendment(action, field, name),
            "restore": Amendment(action, field, self.pick(field)),
        }[action]
        return lambda: on_study(history.amend, [amendment], db=db)

    def undo(self, db=DB):
        entry = self.chance.choice([each.id for each in entries(db) if each.can_undo])
        return lambda: on_study(history.undo, entry, db=db)

    def label_in_app(self, db=DB, rater=None):
        with sitting(rater or self.pick("rater"), None if rater else "all", db=db) as desk:
            if desk.case:
                desk.settle(self.chance.choice([YES, NO]), None)

    def merge_packet(self):
        file, rater = self.new_file(), on_study(known_spelling, self.pick("rater"))
        with suppress(ReviewError):
            on_study(write_packet, file, rater, Scope("all"), 2)
            self.label_in_app(file, rater)
            self.amend()()
        return lambda: merge_files(DB, [file], keep_stale=True)

    def merge_copy(self):
        file = self.new_file()
        on_study(backup, file)
        for db in (file, file, file, DB):
            with suppress(ReviewError):
                self.chance.choice([self.import_responses, self.import_labels, self.amend, self.undo])(db)()
        return lambda: merge_files(DB, [file], keep_stale=True)

    def next(self):
        imports = [self.import_responses] * 3 + [self.import_verdicts, self.import_labels, self.import_attributes]
        others = [self.plan, self.merge_packet, self.merge_copy, *[self.amend] * 4, *[self.undo] * 3]
        return self.chance.choice(imports + others)


def on_study(function, *arguments, db=DB):
    with open_study(db, write=True) as study:
        return function(study, *arguments)


def rebuilt(name):
    on_study(write_archive, Path(name))
    restore(Path(f"{name}.db"), Path(name))
    return Path(f"{name}.db")


def published(run):
    commands = [("export", "--what", what, "--with-text") for what in ("final", "labels", "verdicts", "plan")]
    return [run(*command, status=None).stdout for command in (*commands, ("report", "--json"))]


@pytest.mark.parametrize("seed", SEEDS)
def test_every_undo_gives_the_study_from_before_and_no_label_is_lost(run, seed):
    operations, events = Operations(seed), set()
    ask("ash")
    label("ann", "ash", ["b0", "d2"])
    for step in range(16):
        if operations.chance.random() < 0.3:
            operations.label_in_app()
        operate = operations.next()()
        before, known = shown(), len(entries())
        files = published(run) if step == 12 else None  # a report is slow, and follows from the records
        try:
            operate()
        except ReviewError:
            assert (shown(), len(entries())) == (before, known)
        if made := [entry for entry in entries()[known:] if entry.can_undo]:
            after = shown()
            taken_back = on_study(history.undo, made[0].id)
            assert shown() == before, made[0].summary
            assert files is None or published(run) == files
            on_study(history.undo, taken_back.entry)
            assert shown() == after, made[0].summary
        assert events <= (events := label_events())

    copy = rebuilt("archive")
    assert (shown(copy), entries(copy), label_events(copy)) == (shown(), entries(), events)
    for entry in operations.chance.sample([entry for entry in entries() if entry.can_undo], 3):
        outcomes = []
        for db in (DB, copy):
            try:
                outcomes.append((on_study(history.undo, entry.id, db=db), shown(db)))
            except ReviewError as error:
                outcomes.append(str(error))
        assert outcomes[0] == outcomes[1]


def killed_at(statement, operate, monkeypatch):
    """Do the operation in a child, which is killed at one of its statements. Gives the number that it ran."""
    reader, writer = os.pipe()
    if (child := os.fork()) == 0:
        connect = connections.sqlite3.connect

        def step(sql):
            if os.write(writer, b".") and next(left) == 0:
                os.kill(os.getpid(), signal.SIGKILL)

        def traced(*arguments, **options):
            connection = connect(*arguments, **options)
            connection.set_trace_callback(step)
            return connection

        left = iter(range(statement, -(10**9), -1))
        monkeypatch.setattr(connections.sqlite3, "connect", traced)
        try:
            operate()
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader, "rb") as steps:
        ran = len(steps.read())
    os.waitpid(child, 0)
    return ran


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("name", ["import_responses", "plan", "merge_packet", "merge_copy", "amend", "undo"])
def test_a_kill_leaves_all_of_an_operation_or_none(name, monkeypatch):
    operations = Operations(7)
    operations.amend = lambda db=DB: partial(
        on_study, history.amend, [Amendment("rename", "model", "ash", "oak")], db=db
    )
    ask("ash")
    ask("birch", judge="judge-b")
    operate = getattr(operations, name)()
    shutil.copy(DB, "start.db")

    def state():
        found = shown()
        return found | {"plans": len(found["plans"]), "entries": [entry.summary for entry in entries()]}

    before = state()
    operate()
    after = state()
    assert after != before
    shutil.copy("start.db", DB)
    statements, outcomes = killed_at(-1, operate, monkeypatch), []
    for share in (0.4, 0.7, 0.85, 0.95, 1):
        shutil.copy("start.db", DB)
        killed_at(int(statements * share), operate, monkeypatch)
        outcomes.append([before, after].index(state()))
    assert outcomes[0] == 0 and outcomes[-1] == 1
