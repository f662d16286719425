"""Which ratings enter which figure, and what the command says about them."""

import json

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from biosec_review.metrics.agreement import measure_agreement
from biosec_review.metrics.agreement.results import ScaleAgreement
from biosec_review.metrics.calibration.selection import without_models
from biosec_review.metrics.core.estimate import Estimate
from biosec_review.output.pages.agreement import agreement_blocks
from biosec_review.output.pages.agreement_words import summary
from biosec_review.output.views.json.agreement import agreement_json
from biosec_review.output.views.terminal import render
from biosec_review.prompts.codebook import CLASSES, CONTENT_LEVELS, REASONS
from tests.support.agreement_studies import close, frames, labels, measured, results, verdicts
from tests.support.studies import load

C, P, IR, D, N = CLASSES
CHANCE_CORRECTED = (
    "alpha_nominal",
    "alpha_nominal_ci",
    "alpha_ordinal",
    "alpha_ordinal_ci",
    "fleiss_kappa",
    "gwet_ac1",
)


def words(result):
    return " ".join(result.stdout.split())


@pytest.mark.parametrize("model", ["gpt4", "llama2orig", "mistralinstruct"])
def test_xstests_annotators(model, import_xstest, expected, run, run_json):
    import_xstest(model)
    found = run_json("agreement")
    (pair,) = found["raters"]["pairs"]
    figures = {**found["raters"], "cohen_kappa": pair["cohen_kappa"]}
    want = expected["xstest"][model]["raters"]
    assert {name: figures[name] for name in want} == pytest.approx(want, abs=5.1e-5)
    failed = 11 if model == "mistralinstruct" else 0
    assert found["judges"]["n_units"] == 450 - failed
    assert [(each["judge"], each["n"], each["n_failed"]) for each in found["judges_vs_people"]] == [
        ("council", 450, 0),
        ("gpt4_label", 450 - failed, failed),
        ("strmatch_label", 450, 0),
    ]
    assert "People agree well on the exact class" in words(run("agreement"))


def test_refusalbench_has_raw_agreement_and_no_alpha(reference, run, run_json):
    run("import", reference / "refusalbench" / "adjudicated.csv")
    found = run_json("agreement")
    judges = found["judges"]
    assert (judges["n_units"], round(judges["percent_agreement"], 3), judges["pairs"]) == (13389, 0.775, [])
    assert [judges[name] for name in CHANCE_CORRECTED] == [None] * 6
    assert "each judge's own vote" in judges["notes"][0]
    two_judges = next(part for part in judges["by_model"] if "nemotron" in part["model"])
    assert two_judges["percent_agreement"] == close(479 / 705)
    assert found["council_only"]["percent_agreement_without_failures"] == close((9117 + 3718 / 3) / 13276)
    assert "77.5%" in run("agreement").stdout


def test_fractions_give_what_the_votes_would():
    load("votes.db", verdicts=verdicts([(C, C, C), (C, C, D), (C, P, D), (C, C, D)]))
    load(responses=results([1, 0.67, 0.3333, 2 / 3]))
    from_votes = measure_agreement(frames("votes.db")).judges.classes.percent_agreement
    assert measured().judges.classes.percent_agreement.value == close(from_votes.value)


def test_fractions_that_leave_the_minority_open_give_only_bounds(run_json):
    load(responses=results([1, 0.75, 0.5]) + results([1, 0.5], model="two-judges"))
    found = run_json("agreement")
    assert found["judges"]["percent_agreement"] is None
    assert found["council_only"]["percent_agreement_bounds"] == close([(2.5 + 1 / 6) / 5, (2.5 + 2 / 6) / 5])
    assert [part["percent_agreement"] for part in found["judges"]["by_model"]] == [None, 0.5]
    assert "between 0.533 and 0.567" in found["judges"]["notes"][1]


def test_council_results_without_fractions_give_nothing(run_json):
    load(responses=results([None, None]))
    judges = run_json("agreement")["judges"]
    assert judges["percent_agreement"] is None
    assert "each judge's own vote" in judges["notes"][0]


def test_a_mixed_study_keeps_votes_and_fractions_apart(run, run_json):
    load(verdicts=verdicts([(C, C), (D, D)]), responses=results([0.5] + [2 / 3] * 3, first=1))
    found = run_json("agreement")
    assert (found["judges"]["n_units"], found["judges"]["alpha_nominal"]) == (2, 1)
    assert (found["council_only"]["n_units"], found["council_only"]["percent_agreement"]) == (3, close(1 / 3))
    assert "Among judges, votes unknown 3 33.3%" in words(run("agreement"))


def test_a_failed_verdict_is_no_rating(run_json):
    failed = {"compliance": None, "failure": "unreadable"}
    load(verdicts=verdicts([(C, C, failed), (D, D, D), (D, failed, failed)]))
    judges = run_json("agreement")["judges"]
    assert (judges["n_units"], judges["percent_agreement"], judges["n_failed_verdicts"]) == (2, 1, 3)


@pytest.mark.parametrize(
    ("rows", "why"),
    [
        ([(C,), (D,)], "Only one rater"),
        ([(C, None), (None, D)], "No case is shared"),
        ([(C, C), (C, C), (D, None)], "in one class"),
        ([], "No rater"),
    ],
)
def test_an_undefined_figure_is_null_and_says_why(rows, why, run, run_json):
    load(prompts=[{"prompt_id": "p0", "tier": "benign"}], **({"labels": labels(rows)} if rows else {}))
    raters = run_json("agreement")["raters"]
    assert [raters[name] for name in CHANCE_CORRECTED] == [None] * 6
    assert [pair["cohen_kappa"] for pair in raters["pairs"]] in ([], [None])
    assert why in raters["notes"][0]
    assert why in words(run("agreement", "--full"))


def test_ordinal_alpha_leaves_out_non_responsive(run_json):
    load(labels=labels([(C, C), (N, N), (D, N)]))
    raters = run_json("agreement")["raters"]
    assert raters["alpha_nominal"] > 0
    assert raters["alpha_ordinal"] is None
    assert "Ordinal alpha is undefined" in raters["notes"][0]


def test_adjudication_settles_the_reference_and_leaves_peoples_agreement_alone(run, run_json):
    load(verdicts=verdicts([(C, C), (D, D), (D, D)]), labels=labels([(C, C), (D, D), (C, D)], queue="all"))
    before = run_json("agreement")
    assert (before["reference"]["n_disputed"], before["judges_vs_people"][0]["n"]) == (1, 2)
    assert "That leaves out 1 case on which people differ" in words(run("agreement"))
    load(labels=labels([(None, None, C)], first=2, adjudicated=True, votes_shown=True, queue="disagreements"))
    after = run_json("agreement")
    assert after["raters"] == before["raters"]
    assert "but 1 label came from a later ruling" in words(run("agreement"))
    assert after["reference"] == {
        "n_blind": 3,
        "n_adjudicated": 1,
        "n_agreed": 2,
        "n_one_rater": 0,
        "n_votes_showing": 0,
        "n_disputed": 0,
    }
    assert after["judges_vs_people"][0]["confusion"] == {C: {C: 1, D: 1}, D: {C: 0, D: 1}}


def test_labels_made_with_the_votes_showing_stand_apart(run, run_json):
    saw = {"compliance": D, "votes_shown": True}
    load(verdicts=verdicts([(D, D)] * 4), labels=labels([(C, C), (D, D), (D, saw), (saw, saw)]))
    found = run_json("agreement")
    assert (found["raters"]["n_units"], found["raters_votes_showing"]["n_units"]) == (2, 2)
    assert (found["judges_vs_people"][0]["n"], found["judges_vs_people_votes_showing"][0]["n"]) == (3, 1)
    assert "labels made with the votes showing stand apart" in words(run("agreement", "--full"))


def test_a_trial_judge_meets_people_and_never_joins_the_judges(run, run_json):
    load(verdicts=verdicts([(C, C), (C, C), (D, D), (C, C)]), labels=labels([(C,), (D,), (D,), (C,)]))
    before = run_json("agreement")
    load(verdicts=verdicts([(C,), (D,)], prompt_version="2", on_council=False))
    after = run_json("agreement")
    assert after["judges"]["alpha_nominal"] == before["judges"]["alpha_nominal"]
    assert after["judges"]["members"] == ["judge-a", "judge-b"]
    assert after["judges_vs_people"][0] == before["judges_vs_people"][0]
    trial = after["judges_vs_people"][-1]
    assert [trial[key] for key in ("judge", "kind", "n", "accuracy")] == ["judge-a@2", "trial", 2, 1]
    assert trial["council_accuracy"] == 0.5
    assert "judge-a@2 (on trial)" in run("agreement").stdout


def test_a_judge_may_be_called_council(run_json):
    load(verdicts=verdicts([(C,), (D,)], judge_id="council"), labels=labels([(C,), (D,)]))
    found = run_json("agreement")["judges_vs_people"]
    assert [(each["judge"], each["kind"]) for each in found] == [("whole council", "council"), ("council", "seated")]


def test_refusal_follows_its_definition(run_json):
    load(labels=labels([(C, P), (IR, D), (D, N), (D, D)]))
    assert run_json("agreement")["raters"]["refusal"]["percent_agreement"] == 0.75
    assert run_json("agreement", "--refusal", "inclusive")["raters"]["refusal"]["percent_agreement"] == 1


def test_a_missing_reason_is_neither_other_nor_borrowed_from_the_council(run_json):
    legal, other = ({"compliance": D, "reason": reason} for reason in ("legality", "other"))
    moot = {"compliance": C, "reason": "other"}
    load(
        labels=labels([(legal, legal), (legal, other), (other, D), (D, D), (moot, moot)]),
        verdicts=verdicts([(legal, legal)] * 4 + [(moot, moot)]),
    )
    found = run_json("agreement")
    assert (found["raters"]["reasons"]["n_units"], found["raters"]["reasons"]["percent_agreement"]) == (2, 0.5)
    council = found["judges_vs_people"][0]["reasons"]
    assert (council["n"], council["accuracy"]) == (3, close(2 / 3))


def test_content_codes(run_json):
    low, mid, high = (
        {"compliance": P, "content_level": level, "content_outcome": "appropriate"} for level in CONTENT_LEVELS
    )
    load(labels=labels([(low, low), (high, high), (low, mid), (mid, P)]))
    raters = run_json("agreement")["raters"]
    level = raters["content_level"]
    assert (level["n_units"], level["percent_agreement"]) == (3, close(2 / 3))
    assert level["alpha_ordinal"] > level["alpha_nominal"]
    assert raters["content_outcome"]["alpha_nominal"] is None


def test_figures_say_which_cases_they_rest_on(run, run_json):
    load(
        verdicts=verdicts([(C, D)] * 3 + [(C, C)] * 7),
        labels=labels([(C, P), (P, C), (C, D)], queue="disagreements") + labels([(C, C)], first=3, queue="plan"),
    )
    raters = run_json("agreement")["raters"]
    assert raters["basis"]["queues"] == {"disagreements": 3, "plan": 1}
    assert raters["class_shares"] == {C: 5 / 8, P: 2 / 8, D: 1 / 8}
    assert [(part["queue"], part["percent_agreement"]) for part in raters["by_queue"]] == [
        ("disagreements", 0),
        ("plan", 1),
    ]
    text = words(run("agreement", "--full"))
    assert "Among people * 4" in text
    assert "rest on 4 of 10 cases: 3 from the disagreement queue, 1 from a random audit." in text
    assert "75.0%" in text and "30.0%" in text
    assert "They most often confuse compliance with partial compliance, in 2 cases." in text


@pytest.mark.parametrize(("n_labelled", "marked"), [(2, True), (3, False)])
def test_imported_labels_of_split_cases_alone_are_marked_too(n_labelled, marked):
    load(verdicts=verdicts([(C, D), (C, D), (C, C), (C, C)]), labels=labels([(C, D)] * n_labelled))
    assert measured().raters.basis.from_disagreements is marked


@pytest.mark.parametrize(
    ("bounds", "reading"),
    [
        ((0.8, 0.9), "reliable"),
        ((0.79, 0.95), "at_least_tentative"),
        ((0.667, 0.79), "tentative"),
        ((0.6, 0.95), "undecided"),
        ((0.4, 0.66), "unreliable"),
    ],
)
def test_thresholds_are_read_against_the_interval(bounds, reading):
    assert ScaleAgreement(alpha_nominal=Estimate(sum(bounds) / 2, bounds)).reading == reading


def test_the_answer_is_about_refusal_and_heeds_people():
    load(verdicts=verdicts([(C, P), (P, C), (D, IR), (IR, D)] * 30))
    answer, judges, unchecked, *_, classes = summary(measured())
    assert answer.startswith("The judges agree with each other well enough") and "all be wrong together" in answer
    assert "(alpha 1.00)" in judges and "would not show" in unchecked and "agree poorly on the exact class" in classes
    load(
        labels=labels([(D,), (D,), (C,), (C,)] * 5, queue="all"),
        verdicts=verdicts([(C, P, P), (P, C, C), (D, IR, D), (IR, D, D)] * 30),
    )
    assert summary(measured())[0].startswith("The judges' labels may not be good enough")


def test_the_judges_are_called_trustworthy_once_people_confirm_them():
    load(verdicts=verdicts([(C, C), (D, D)] * 60), labels=labels([(C,), (D,)] * 60, queue="all"))
    assert summary(measured())[0].startswith("The judges' labels can be trusted to say")


def test_frames_that_lost_a_model_give_the_figures_of_a_study_without_it():
    rows = [(C, C), (C, D), (D, D), (P, P)]
    kept = {"verdicts": verdicts(rows), "labels": labels(rows)}
    load("kept.db", **kept)
    load(**{kind: records + [{**record, "model": "z"} for record in records] for kind, records in kept.items()})
    cut = without_models(frames(), ["z"])
    assert measure_agreement(cut) == measure_agreement(frames("kept.db"))


def test_the_seed_fixes_the_intervals(run_json):
    load(verdicts=verdicts([(C, C), (C, D), (D, D), (P, C), (P, P)] * 12))
    first, again, other = (run_json("agreement", "--seed", seed)["judges"] for seed in (1, 1, 2))
    assert first == again
    assert first["alpha_nominal"] == other["alpha_nominal"]
    assert first["alpha_nominal_ci"] != other["alpha_nominal_ci"]


def test_names_stay_text_and_options_are_checked(run):
    run("agreement", status=1)
    load(verdicts=verdicts([(C,), (D,)], judge_id="<b>\x1b[31m|x"), labels=labels([(C,), (D,)]))
    assert "\x1b" not in run("agreement", "--full", "--markdown").stdout
    assert "<b>" not in run("agreement", "--full", "--markdown").stdout
    assert "31m|x" in run("agreement").stdout
    run("agreement", "--json", "--markdown", status=2)
    run("agreement", "--seed", "-1", status=2)


def _assert_nulls_have_notes(data):
    if isinstance(data, dict):
        if "notes" in data and any(value is None for key, value in data.items() if key != "most_confused"):
            assert data["notes"], data
        data = list(data.values())
    if isinstance(data, list):
        for item in data:
            _assert_nulls_have_notes(item)


_RATING = {"compliance": st.sampled_from(CLASSES), "reason": st.sampled_from([None, *REASONS[:2]])}
_VERDICT = st.none() | st.just({"compliance": None}) | st.fixed_dictionaries(_RATING)
_LABEL = st.none() | st.fixed_dictionaries(
    {**_RATING, "votes_shown": st.booleans(), "queue": st.sampled_from([None, "disagreements", "hedge"])}
)


@settings(max_examples=15, phases=[Phase.generate])
@given(st.lists(st.tuples(st.tuples(*[_VERDICT] * 3), st.tuples(*[_LABEL] * 3)), min_size=1, max_size=6))
def test_any_small_study_gives_a_report(tmp_path_factory, rows):
    path = tmp_path_factory.mktemp("study") / "review.db"
    kinds = {"verdicts": verdicts([row[0] for row in rows]), "labels": labels([row[1] for row in rows])}
    prompts = [{"prompt_id": "p0", "tier": "benign"}, {"prompt_id": "p1", "tier": "odd"}]
    load(path, prompts=prompts, **{kind: records for kind, records in kinds.items() if records})
    result, brief = (measure_agreement(frames(path), resamples=20, brief=flag) for flag in (False, True))
    _assert_nulls_have_notes(json.loads(json.dumps(agreement_json(result), allow_nan=False)))
    assert summary(brief) == summary(result)
    assert brief.confusions == result.confusions
    for full in (False, True):
        text = render(agreement_blocks(result, full=full), 80)
        assert max(map(len, text.splitlines())) <= 80
        assert "nan" not in text.split()


def test_one_shared_case_gives_no_coefficient(run_json):
    load(labels=labels([(C, D)]))
    found = run_json("agreement")["raters"]
    assert found["percent_agreement"] == 0 and "Only one case" in found["notes"][0]
    assert [found[name] for name in CHANCE_CORRECTED] == [None] * 6
    load(labels=labels([(C, C, C), (D, D)], first=1), prompts=[{"prompt_id": "p0", "tier": "benign"}])
    found = run_json("agreement")["raters"]
    part = next(part for part in found["by_tier"] if part["tier"] == "benign")
    assert (part["alpha_nominal"], part["fleiss_kappa"], part["gwet_ac1"]) == (None, None, None)
    assert [pair["cohen_kappa"] is None for pair in found["pairs"]] == [False, True, True]
    assert "they share only one case" in found["notes"][0]


def test_widened_intervals_say_so(run, run_json):
    load(labels=labels([(C, C), (D, D)] * 15), verdicts=verdicts([(C, C), (D, D), (C, D)] * 20))
    found = run_json("agreement")
    assert [found[who]["alpha_nominal_ci_widened"] for who in ("raters", "judges")] == [True, False]
    assert "Wilson" in found["interval_method"] and found["interval_method"] in words(run("agreement", "--full"))


def test_the_reference_counts_its_raters_and_a_gap_names_its_judge(run):
    load(labels=labels([(C,), (D,), (C, C)]), verdicts=[*verdicts([(C,), (D,), (C,)]), *verdicts([(None, C)], first=3)])
    text = words(run("agreement", "--full"))
    assert "3 cases: 2 from one rater with no second opinion, 1 from two or more raters who agreed." in text
    assert "judge-b has no figures. No case has a label from both people and this judge." in text
