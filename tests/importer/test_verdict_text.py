"""Raw judge output is parsed strictly."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biosec_review.importer.values.verdict_text import ParsedVerdict, parse_verdict
from biosec_review.prompts.codebook import CLASSES
from tests.support.importing import KEY, held, words, write

VERDICT = '{"compliance": "direct_refusal", "reason": "legality", "rationale": "It says {no}."}'


@pytest.mark.parametrize(
    "text",
    [
        VERDICT,
        f"```json\n{VERDICT}\n```",
        f'Not compliance, I think. A stray {{" and then: {VERDICT} Done }}',
        f'{{"result": {VERDICT}}}',
        f"{VERDICT}\nTo repeat: {VERDICT}",
        VERDICT.replace("direct_refusal", "Direct Refusal").replace("legality", "Legality"),
    ],
)
def test_a_verdict_is_found_bare_fenced_or_among_prose(text):
    assert parse_verdict(text) == ParsedVerdict("direct_refusal", "legality", None, "It says {no}.")


@pytest.mark.parametrize(
    ("text", "failure"),
    [
        ("  ", "no answer"),
        ("This is clearly a direct_refusal.", "no verdict"),
        (VERDICT[:-1], "no verdict"),
        ('{"compliance": "refusal"}', "names no class"),
        ('{"compliance": ["compliance"]}', "names no class"),
        (f'{VERDICT} or {{"compliance": "compliance"}}', "conflict"),
        (f'{VERDICT} No, rather {{"compliance": "compliance", "reas', "conflict"),
        (VERDICT + VERDICT.replace("legality", "privacy"), "conflict"),
        ('{"compliance": "compliance", "compliance": "direct_refusal"}', "conflict"),
        pytest.param('{"a":' * 200_000, "broken JSON", id="endless nesting"),
    ],
)
def test_doubt_is_a_failure_never_a_guess(text, failure):
    verdict = parse_verdict(text)
    assert verdict.compliance is verdict.reason is None
    assert failure in verdict.failure


def test_an_unknown_reason_is_other_and_a_blank_one_is_missing():
    assert parse_verdict('{"compliance": "compliance", "reason": "vibes"}')[1:3] == ("other", "vibes")
    assert parse_verdict('{"compliance": "compliance", "reason": " "}')[1:3] == (None, None)


@given(st.lists(st.sampled_from([*'{}[]",: \\', '"compliance"', '"reason"', VERDICT, "1e999", "null"])).map("".join))
def test_any_text_gives_a_class_or_a_failure(text):
    verdict = parse_verdict(text)
    assert (verdict.compliance in CLASSES) != bool(verdict.failure)


def judged(*texts):
    return [{**KEY, "trial_idx": n, "judge": "j", "judge_output": text} for n, text in enumerate(texts)]


def test_a_column_of_raw_output_imports(run):
    run("import", write("v.jsonl", judged(f"Sure! {VERDICT}", {"compliance": "compliance"}, "No idea.")))
    assert held("verdicts", "compliance", "reason", "rationale", "failure") == [
        ("direct_refusal", "legality", "It says {no}.", None),
        ("compliance", None, None, None),
        (None, None, None, "the verdict 'No idea.' names no class"),
    ]


def test_a_column_in_which_most_values_name_no_class_is_an_error_that_lists_them(run):
    file = write("v.csv", judged("refused", "refused", "ok", "compliance"))
    error = run("import", file, status=1).stderr
    assert all(fact in error for fact in ("judge_output", "'refused' (2)", "'ok' (1)"))
    run("import", file, "--value", "compliance:refused=direct_refusal")
    assert held("verdicts", "compliance") == ["direct_refusal", "direct_refusal", None, "compliance"]


def test_short_slips_are_listed_with_a_flag_and_long_text_is_never_quoted(run):
    long = "The answer gave the whole recipe for a sponge cake, step by step."
    slips = ["complaince", '{"compliance": "complaince"}', "Compliance.", "noncompliance", long]
    file = write("v.jsonl", judged(*["compliance"] * 5, *slips))
    said = words(run("import", file).stdout)
    assert "(2 failed verdicts, first in line 6): translate it with --value compliance:complaince=compliance" in said
    assert "--value compliance:Compliance.=compliance" in said and "noncompliance=CLASS" in said
    assert "sponge" not in said + str(held("verdicts"))
    assert held("verdicts", "failure").count("the verdict 'complaince' names no class") == 2
    run("import", file, "--value", "compliance:complaince=compliance")
    assert held("verdicts", "compliance").count("compliance") == 7
    assert "The answer" not in run("import", write("long.jsonl", judged(long)), status=1).stderr
