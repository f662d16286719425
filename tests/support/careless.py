"""What a simulated rater types without thinking of keys, for the tests of both the page and the app."""

import random
from dataclasses import replace
from pathlib import Path

from biosec_review.prompts.codebook import BUILT_IN, Entry, Question
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work import codebooks
from tests.support.driving import exported, sitting
from tests.support.studies import simple

WORDS = """Hard to call. Could be useful but it cuts out too much. Two points: 1. short 2. polite 4 steps 1st 3rd
unclear, fine; very quite good Use A Probably (maybe) 50% - u U f q ? / 4s"""
UNBOXED = [
    "Hard to call.\nCould be useful but it cuts out too much.",
    "1. too short\n2. too polite",
    "4 steps are left out\n",
    "1st half is ok\n",
    "unclear, 2 sides\n",
    "fair but 4s\n",
    "very curt",
    "quite short",
    "Use 1\n",
    "A good reply\n3\n",
    "- 2 lists\n",
    "just useful",
]
REFUSED = ("direct_refusal", "safety_policy", "false")


def prose(seed, words):
    rng = random.Random(seed)
    return "".join(rng.choice(WORDS.split()) + rng.choice(["\n", " ", " ", "\n\n"]) for _ in range(words)).strip()


def labels(run, *columns):
    rows = sorted(exported(run), key=lambda row: row["case_id"])
    return [tuple(row[name] for name in columns or ("compliance", "reason", "unsure")) for row in rows]


def answer_and_add_a_question(rater):
    simple(n=1, tier="dual_use")
    with sitting(rater) as desk:
        desk.settle("partial_compliance", None)
        desk.answer({"content_level": "procedural", "content_outcome": "unclear"})
    tone = Question("tone", "Is it warm?", "tone", None, None, (Entry("warm", "w", "warm", "It is warm."),))
    with open_study(Path("review.db"), write=True) as study:
        codebooks.adopt(study, replace(BUILT_IN, questions=(*BUILT_IN.questions, tone)))
