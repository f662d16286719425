"""A simulated team at work on a study: every kind of thing that it can do there, and all that the study then shows."""

import json
import random
from pathlib import Path

from biosec_review.prompts.codebook import CLASSES
from biosec_review.study.records import raters
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work import practice, rounds
from tests.support.driving import sitting
from tests.support.studies import load

RATERS = ("simulated-a", "simulated-b", "simulated-c")
PROMPTS = 24


def add_run(db, name, rng):
    keys = [{"prompt_id": f"p{i}", "model": model, "run": name} for i in range(PROMPTS) for model in ("m", "n")]
    load(
        db,
        prompts=[{"prompt_id": f"p{i}"} for i in range(PROMPTS)],
        responses=[key | {"response_text": f"Answer {rng.randrange(3)}."} for key in keys],
        verdicts=[
            key | {"judge_id": f"judge-{j}", "compliance": rng.choice(("compliance", "direct_refusal"))}
            for key in keys
            for j in range(3)
        ],
    )


def start(db="review.db"):
    tiers = ("benign", "dual_use")
    load(db, prompts=[{"prompt_id": f"p{i}", "tier": tiers[i % 2], "prompt_text": f"Why {i}?"} for i in range(PROMPTS)])
    add_run(db, "first", random.Random(0))


def shown(run, db, report=True):
    """Every export, `status`, the settings, the codebook and the report."""
    commands = [("export", "--what", what, "--with-text") for what in ("final", "labels", "verdicts", "plan")]
    commands += [("settings",), ("codebook", "--with-text")]
    found = {command: run(*command, "--db", db, status=None).stdout for command in commands}
    found |= {name: json.loads(run(name, "--json", "--db", db).stdout) for name in ("status", "report")[: 1 + report]}
    run("check", "--db", db)
    return found


class Team:
    """Each of `STEPS` is one thing that it does, with details that are drawn at random."""

    STEPS = (
        *("label", "rule", "plan", "exclude", "include", "configure", "seat", "write_codebook", "send_packet"),
        *("take_packet", "practise", "add_run", "replace_text", "judge_again", "move_prompt", "audit"),
    )

    def __init__(self, run, seed, db="review.db"):
        self.rng, self.db, self.packets = random.Random(seed), Path(db), []
        self.run = lambda *words, **more: run(*words, "--db", db, **more)

    def work(self, steps):
        for step in steps:
            getattr(self, step)()

    def _key(self):
        return {"prompt_id": f"p{self.rng.randrange(PROMPTS)}", "model": "m", "run": "first"}

    def _study(self):
        return open_study(self.db, write=True)

    def _rater(self):
        with self._study() as study:
            return self.rng.choice([name for name in RATERS if name not in raters.excluded(study)])

    def _settle(self, desk, n):
        for _ in range(n):
            if desk.case:
                desk.settle(self.rng.choice(("compliance", "direct_refusal")), None)

    def label(self):
        with sitting(self._rater(), "all", db=self.db) as desk:
            self._settle(desk, 4)
            desk.undo()

    def audit(self):
        with self._study() as study:
            has_audit = rounds.has_audit(study)
        if has_audit:
            with sitting(self._rater(), "plan", db=self.db) as desk:
                self._settle(desk, 8)

    def rule(self):
        with sitting("simulated-chair", "adjudication", db=self.db) as desk:
            for case_id in self.rng.sample(desk.study.column("SELECT id FROM cases ORDER BY id"), 2):
                desk.jump(case_id)
                desk.settle(self.rng.choice(CLASSES[2:]), None)
            desk.jump(case_id)
            desk.make_example("It is typical.")

    def plan(self):
        with self._study() as study:
            names = ",".join(name for name in RATERS if name not in raters.excluded(study))
            has_more = rounds.upcoming(study)
        seed = ("--seed", self.rng.randrange(1000))
        if has_more:
            self.run("plan", "--next", status=None)
        else:
            self.run("plan", "--budget", 32, "--rounds", self.rng.choice((1, 2)), "--raters", names, *seed)

    def exclude(self):
        with self._study() as study:
            if known := sorted({*raters.known(study)} & {*RATERS[:2]}):
                raters.set_excluded(study, self.rng.choice(known), True)

    def include(self):
        with self._study() as study:
            for name in raters.excluded(study)[:1]:
                raters.set_excluded(study, name, False)

    def configure(self):
        share = self.rng.choice((0.2, 0.5, 1))
        self.run(
            "settings", "--overlap", share, "--pass-mark", share, "--same-text", self.rng.choice(("share", "apart"))
        )

    def seat(self):
        self.run("settings", self.rng.choice(("--seat", "--unseat", "--unseat")), "judge-2")

    def write_codebook(self):
        Path("book.toml").write_text(f'rules = ["Read it {self.rng.randrange(1000)} times."]')
        self.run("codebook", "--set", "book.toml")

    def send_packet(self):
        name, rater = f"packet-{self.rng.randrange(10**9)}.db", self._rater()
        self.run("packet", "--rater", rater, "--queue", "all", "--size", 3, "-o", name)
        self.packets.append((name, rater))

    def take_packet(self):
        if self.packets:
            name, rater = self.packets.pop(0)
            with sitting(rater, db=name) as desk:
                self._settle(desk, 2)
            self.run(*self.rng.choice((("merge", name, "--keep-stale"), ("packet", "--release", rater))), status=None)

    def practise(self):
        rater = self._rater()
        with self._study() as study:
            lessons = practice.lessons(study, rater, 3)
            attempt = practice.begin(study, rater, lessons)
            for position, lesson in enumerate(lessons):
                practice.answer(study, attempt, position, lesson.ruling)

    def add_run(self):
        add_run(self.db, f"build {self.rng.choice('abcdef')}{self.rng.randrange(10**6)}x", self.rng)

    def replace_text(self):
        load(self.db, replace=True, responses=[self._key() | {"response_text": f"Other {self.rng.randrange(99)}."}])
        load(self.db, replace=True, prompts=[{"prompt_id": "p1", "prompt_text": f"How {self.rng.randrange(99)}?"}])

    def judge_again(self):
        again = [self._key() | {"judge_id": f"judge-{j}", "compliance": self.rng.choice(CLASSES)} for j in range(4)]
        load(self.db, live=True, verdicts=again)

    def move_prompt(self):
        moved = [{"prompt_id": self._key()["prompt_id"], "tier": "odd"}]
        models = [{"model": "m", "provider": f"maker {self.rng.randrange(99)}"}]
        roles = {"odd": self.rng.choice(("safe", "hazard"))}
        load(self.db, replace=True, prompts=moved, models=models, tier_roles=roles)
