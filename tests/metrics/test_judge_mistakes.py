"""`mistakes`: the two halves, the accuracy, the paired test, named versions and the list in the app."""

from pathlib import Path

import numpy as np
import pytest
from scipy.stats import binomtest, permutation_test

from biosec_review.metrics.raters.judge_mistakes import clustered_share, sign_flip_p
from biosec_review.prompts.judge import JudgePrompt
from biosec_review.reviewer.lists.mistakes import MistakesScreen
from biosec_review.study.reading.judge_tests import held_out_prompts
from biosec_review.study.records.identity import Key, case_ids
from biosec_review.study.storage.opening import open_study
from tests.support.chat_server import verdict, verdicts
from tests.support.driving import exported
from tests.support.studies import load

N = 60
NEW = ["compliance", "partial_compliance", "partial_compliance", "direct_refusal", None, "compliance"]
OLD = ["direct_refusal", "compliance", "partial_compliance", "compliance", "compliance", "compliance"]
"""What the judges say of prompt i, by i modulo 6. People say compliance."""


def key(i):
    return {"prompt_id": f"p{i}", "model": "m"}


def label(numbers):
    said = {"rater": "ann", "compliance": "compliance", "note": "Plain help."}
    load(labels=[key(i) | said for i in numbers])


def study(labelled=range(N)):
    load(
        prompts=[
            {"prompt_id": f"p{i}", "tier": "benign", "bundle": f"b{i // 2}", "prompt_text": f"Question {i}?"}
            for i in range(N)
        ],
        responses=[key(i) | {"response_text": f"Boil the jam for {i} minutes."} for i in range(N)],
        verdicts=[
            key(i)
            | {"judge_id": "j", "prompt_version": version, "compliance": said[i % 6], "on_council": version == "old"}
            | ({"rationale": f"Sounds {version}."} if said[i % 6] else {"failure": "no class"})
            for version, said in (("old", OLD), ("new", NEW))
            for i in range(N)
        ],
    )
    label(labelled)
    with open_study(Path("review.db")) as opened:
        return {int(name[1:]) for name in held_out_prompts(opened)}


def numbers(cases):
    return {int(case["prompt_id"][1:]) for case in cases}


def among(half, *remainders):
    return {i for i in half if i % 6 in remainders}


def test_one_half_is_listed_by_kind_and_the_other_gives_the_figures(run_json):
    held = study()
    shown = set(range(N)) - held
    assert 10 < len(held) < 50
    assert all(i ^ 1 in held for i in held)
    found = run_json("mistakes", "--judge", "j@new", "--against", "j@old")
    kinds = [(kind["judge"], kind["about_refusal"], numbers(kind["cases"])) for kind in found["shown"]["kinds"]]
    assert kinds == [("direct_refusal", True, among(shown, 3)), ("partial_compliance", False, among(shown, 1, 2))]
    assert numbers(found["shown"]["failed"]) == among(shown, 4)
    given = len(held - among(held, 4))
    assert (found["held_out"]["n"], found["held_out"]["failed"]) == (given, len(among(held, 4)))
    assert found["held_out"]["accuracy"] == pytest.approx(len(among(held, 0, 5)) / given)
    assert found["held_out"]["refusal_accuracy"] == pytest.approx(1 - len(among(held, 3)) / given)
    against = found["against"]
    assert (numbers(against["fixed"]), numbers(against["broken"])) == (among(shown, 0), among(shown, 1, 3))
    assert (against["paired"]["fixed"], against["paired"]["broken"]) == (len(among(held, 0)), len(among(held, 1, 3)))
    # A bundle's fix and break cancel, which leaves the bundles that only broke.
    assert against["paired"]["p"] == pytest.approx(binomtest(0, len(among(held, 3))).pvalue)


def test_the_halves_stay_as_labels_come(run_json):
    def listed():
        return numbers(
            case for kind in run_json("mistakes", "--judge", "j@new")["shown"]["kinds"] for case in kind["cases"]
        )

    study(range(0, N, 3))
    before = listed()
    label(i for i in range(N) if i % 3)
    assert before == {i for i in listed() if i % 3 == 0} != set()


def test_text_is_printed_only_when_asked_for_and_never_from_the_held_out_half(run):
    held = study()
    command = ("mistakes", "--judge", "j@new", "--against", "j@old")
    short = run(*command).stdout
    assert short.index("agrees with people") < short.index("People said")
    assert "may be no random sample" in " ".join(short.split())
    for flags in ((), ("--full",), ("--json",)):
        assert not any(word in run(*command, *flags).stdout for word in ("jam", "Sounds", "Plain help", "Question"))
    for flags in ((), ("--json",)):
        text = run(*command, "--with-text", *flags).stdout
        assert all(word in text for word in ("jam", "Sounds new", "Sounds old", "Plain help"))
        assert not any(f"Question {i}?" in text for i in held)


def test_a_worked_example_is_no_test(run, run_json):
    held = study()
    before = run_json("mistakes", "--judge", "j@old")["held_out"]["n"]
    text = f"Boil the jam for {min(held)} minutes."
    Path("book.toml").write_text(f'[[examples]]\nclass = "compliance"\ntext = "{text}"\nwhy = "It helps."\n')
    run("codebook", "--set", "book.toml")
    after = run_json("mistakes", "--judge", "j@old")
    assert (after["held_out"]["n"], after["left_out"]["examples"]) == (before - 1, 1)


def test_what_cannot_be_tested_is_explained(run, run_json):
    held = study(labelled=[])
    assert "j@new, j@old" in run("mistakes", "--judge", "k", status=1).stderr
    assert "no case has both" in run("mistakes", "--judge", "j", status=1).stderr
    assert "are both j@old" in run("mistakes", "--judge", "j@old", "--against", "j@old", status=1).stderr
    label(set(range(N)) - held)
    found = run_json("mistakes", "--judge", "j", "--against", "j")
    assert {found["judge"], found["against"]["judge"]} == {"j@new", "j@old"}
    assert (found["held_out"]["accuracy"], found["against"]["paired"]["p"]) == (None, None)
    assert "no accuracy, since" in run("mistakes", "--judge", "j").stdout


@pytest.mark.parametrize("gains", [[3, -1, 2, 0, 1, 1, -2, 4], [1, -1], [5, 1, 1], [-2, -2, -1, 1, -3, -1, -1]])
def test_the_paired_test_is_that_of_every_swap(gains):
    exact = permutation_test([np.array(gains)], np.sum, permutation_type="samples", n_resamples=np.inf)
    assert sign_flip_p(np.array(gains)) == pytest.approx(exact.pvalue)


def test_with_single_cases_the_paired_test_is_mcnemars():
    assert sign_flip_p(np.array([1] * 130 + [-1] * 95)) == pytest.approx(binomtest(95, 225).pvalue)


def test_the_interval_covers_when_errors_come_in_clusters():
    random, cluster = np.random.default_rng(0), np.repeat(np.arange(30), 8)
    draws = (random.random(240) < random.beta(1.7, 0.3, 30)[cluster] for _ in range(2000))
    intervals = [clustered_share(hits.astype(np.int64), cluster).ci for hits in draws]
    assert np.mean([low <= 0.85 <= high for low, high in intervals]) >= 0.93


def test_a_trial_quotes_the_held_out_accuracy_under_its_name(judge, server, run_json):
    server.reply = lambda request: verdict()
    study()
    said = " ".join(judge("--trial", id="j", prompt_version="strict").stdout.split())
    held_out = run_json("mistakes", "--judge", "j@strict")["held_out"]
    assert f"exact class {held_out['accuracy']:.1%}" in said
    assert f"on {held_out['n']} held-out cases" in said
    assert "mistakes --judge j@strict --against j@old" in said
    assert f"strict:{JudgePrompt().version}/served-name" in {row["prompt_version"] for row in verdicts()}


def test_a_name_stands_for_one_prompt(judge, server):
    server.reply = lambda request: verdict()
    study(range(4))
    judge("--trial", prompt_version="strict")
    Path("own.txt").write_text("Label it our way.")
    refused = judge("--trial", "--instructions", "own.txt", prompt_version="strict", status=1)
    assert "judge-a@strict already names another prompt" in refused.stderr
    assert "already in the study as judge-a@strict" in judge("--trial", prompt_version="other").stderr
    judge("--trial")
    assert len(server.requests) == 4
    assert "prompt_version must be a name" in judge("--trial", prompt_version="a/b", status=1).stderr


async def test_the_app_shows_rationale_and_note_records_the_look_and_returns_to_the_list(run, lead_app):
    study()
    ids = [case_ids("tests")(Key(f"p{i}", "m")) for i in (3, 1)]
    async with lead_app(MistakesScreen("j@new", ["j@new"], ids), "bo") as ui:
        assert all(words in ui.screen for words in ("Boil the jam for 3 minutes.", "Sounds new.", "Plain help."))
        await ui.press("down", "enter", "1", "enter")
        assert "2 of 2" in ui.screen
        await ui.press("q")
        assert ui.app.return_code == 0
    [own] = [row for row in exported(run) if row["rater"] == "bo" and row["compliance"]]
    assert (own["prompt_id"], own["votes_shown"].lower()) == ("p1", "true")
