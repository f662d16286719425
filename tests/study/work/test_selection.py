"""What a selection finds, and how it is put in words."""

import sqlite3
from contextlib import closing
from itertools import product
from pathlib import Path

import pytest

from biosec_review.study.records.identity import Config
from biosec_review.study.records.label_rules import UNSETTLED_SQL, final_label
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.selection import ANY_REFUSAL, Selection, describe, select
from tests.support.studies import load, simple


def size(**criteria):
    with open_study(Path("review.db")) as study:
        return len(select(study, Selection(**criteria), "lead"))


@pytest.mark.parametrize("field", ["configs", "tiers", "roles", "prompt_ids", "case_ids", "classes", "raters"])
def test_a_selection_that_narrows_to_nothing_selects_nothing(field):
    simple(n=3)
    assert (size(**{field: None}), size(**{field: ()})) == (3, 0)


def test_several_attributes_a_rater_and_stale_labels():
    simple(n=4)
    load(
        prompts=[{"prompt_id": f"p{i}", "tone": "curt" if i else "kind", "it's": str(i % 2)} for i in range(4)],
        models=[{"model": "secret-model", "organization": "Acme"}],
        labels=[
            {"prompt_id": f"p{i}", "model": "secret-model", "rater": "a", "compliance": "compliance"} for i in (0, 1)
        ],
    )
    load(responses=[{"prompt_id": "p0", "model": "secret-model", "response_text": "Another."}], replace=True)
    assert size(attributes=(("tone", "curt"), ("it's", "1"))) == 2
    assert [size(model_attributes=(("organization", name),)) for name in ("Acme", "Other")] == [4, 0]
    assert (size(raters=("a",)), size(raters=("b",)), size(stale_labels=True)) == (1, 0, 1)


def test_the_sql_for_an_unsettled_label_is_the_rule_for_the_final_label():
    columns = ("filtered", "empty", "council", "council_reason", "council_class")
    asked = f"SELECT {', '.join(UNSETTLED_SQL.values())} FROM (SELECT {', '.join(f'? AS {c}' for c in columns)}) c"
    councils = [(None, None, None), *product(["indirect_refusal"], [None, "other"], [None, "own_class"])]
    with closing(sqlite3.connect(":memory:")) as connection:
        for filtered, empty, (council, reason, own) in product((0, 1), (0, 1), councils):
            final = final_label(filtered, empty, council, reason, council_class=own)
            found = connection.execute(asked, [filtered, empty, council, reason, own]).fetchone()
            assert found == tuple(getattr(final, name) for name in UNSETTLED_SQL)


def test_a_selection_in_words():
    config = Config("model-b")
    refusals = Selection(label=ANY_REFUSAL, configs=(config,), roles=("safe",), labels="council")
    assert describe(Selection()) == "All cases"
    assert describe(refusals, {config: "B"}) == "Refusals from B on safe prompts, with people's labels set aside"
    assert describe(Selection(check="ties", attributes=(("tone", "curt"),))) == (
        "Cases whose label rests on a tie in the council, where tone is curt"
    )
