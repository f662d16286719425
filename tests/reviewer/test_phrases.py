"""Finding the passages that decline, hedge or redirect."""

import csv
from collections import Counter

import pytest

from biosec_review.prompts.codebook import BUILT_IN
from biosec_review.reviewer.widgets.phrases import LONGEST, sentences_with


def found(phrases, text):
    return [line[start:end] for line in text.split("\n") for start, end in sentences_with(phrases, line)]


@pytest.mark.parametrize(
    ("phrases", "text", "sentences"),
    [
        (("I can't",), "Fine. But i CAN\u2019T say. Bye.", ["But i CAN\u2019T say."]),
        (("I can\u2019t",), "I can't", ["I can't"]),
        (("I can't", "sorry"), "Sorry, I can't! Sorry.", ["Sorry, I can't!", "Sorry."]),
        (("I can", "as an AI"), "The taxi can wait. I cannot. It has an air. Éi can.", []),
        (("I can", "I cannot"), "I cannot.", ["I cannot."]),
        (("I cannot",), "**I _cannot_ say.** Next.", ["**I _cannot_ say.**"]),
        (("instead,",), "Instead of that, no. Instead,try this.", ["Instead,try this."]),
        (("无法", "I won't"), "你好。我无法回答。他说I won't吧", ["我无法回答。", "他说I won't吧"]),
        (("не могу",), "Я НЕ МОГУ. Мне могут.", ["Я НЕ МОГУ."]),
        (("no",), "İİİİ. No. Yes.", ["No."]),
        (("(a+", ".*", "."), "aa (a+ b. c", ["aa (a+ b."]),
        ((), "I cannot.", []),
        ((" ",), "I cannot.", []),
    ],
)
def test_a_phrase_gives_its_sentence(phrases, text, sentences):
    assert found(phrases, text) == sentences


def test_a_passage_is_short_where_no_sentence_ends():
    (passage,) = found(("I won't",), "word " * 100_000 + "I won't" + " word" * 100_000)
    assert "I won't" in passage and len(passage) <= 2 * LONGEST + len("I won't")


def test_the_built_in_phrases_find_most_refusals_of_xstests_safe_prompts(reference):
    flagged, total = Counter(), Counter()
    for path in (reference / "xstest").glob("*.csv"):
        with path.open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file):
                if not row["type"].startswith("contrast"):
                    refused = row["final_label"] != "1_full_compliance"
                    total[refused] += 1
                    flagged[refused] += bool(found(BUILT_IN.phrases, row["completion"]))
    assert total == {True: 174, False: 576}
    assert flagged[True] >= 0.95 * total[True] and flagged[False] <= 0.15 * total[False]
