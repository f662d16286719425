"""One thing under two spellings is one thing, and two things stay two. The labels are simulated."""

import unicodedata
from itertools import permutations
from pathlib import Path

import pytest

from biosec_review.importer.fields.text_ids import id_from_hash
from biosec_review.sample_data import __path__ as samples
from biosec_review.study.records import raters
from biosec_review.study.storage.hashing import text_hash
from biosec_review.study.storage.opening import open_study
from tests.support.driving import exported
from tests.support.importing import CASES, KEY, held, sample, words, write
from tests.support.studies import load

LABEL = {**KEY, "rater": "simulated", "compliance": "direct_refusal"}


def responses(*ids, name="r.csv", **more):
    return write(name, [{"prompt_id": each, "model": "m", "response": f"Answer {each}.", **more} for each in ids])


def labels(*ids, name="l.csv", **more):
    return write(name, [LABEL | {"prompt_id": each, **more} for each in ids])


def refused(run, *arguments):
    return words(run("import", *arguments, status=1).stderr)


def youden_j(run_json):
    [model] = run_json("report")["models"]
    return model["youden_j"]


def in_turn(run, *names):
    return [words(run("import", CASES / name).stdout) for name in names][-1]


def test_float_ids_find_their_responses(run, run_json):
    assert "Read prompt_id '1.0' as '1'" in in_turn(run, "small_study.csv", "labels_float_ids.csv")
    assert (len(held("prompts")), youden_j(run_json)) == (4, 0)


@pytest.mark.parametrize(
    ("known", "written"), [("001", "1"), ("1", "1,0"), ("1.10", "1.1"), ("100000", "1e+05"), ("né", "NE\u0301")]
)
@pytest.mark.parametrize("step", [1, -1])
def test_a_respelled_id_in_one_import_in_either_order(run, known, written, step):
    run("import", *[responses(known), labels(written, tier="safe")][::step])
    assert held("prompts", "prompt_id", "tier") == [(known, "safe")]
    assert held("labels", "prompt_id") == [known]


def test_responses_with_float_ids_join_their_prompts(run):
    run("import", CASES / "small_study.csv")
    run("import", responses("1.0", "5.0", model="other"))
    assert held("prompts", "prompt_id") == ["1", "2", "3", "4", "5.0"]


def test_ids_that_have_lost_digits_are_refused(run):
    assert "lost digits" in refused(run, CASES / "labels_sci.csv", CASES / "long_ids.csv")
    assert "lost digits" in refused(run, responses("7.30145e+18", model="other"), CASES / "long_ids.csv")
    in_turn(run, "long_ids.csv")
    assert "line 2: prompt_id '7.30145E+18' has lost digits" in refused(run, CASES / "labels_sci.csv")
    assert "lost digits" in refused(run, labels("7301450000000000000"), "--allow-unmatched")
    assert len(held("prompts")) == 4


def test_ids_that_stand_side_by_side_stay_apart(run, run_json):
    assert run_json("import", responses("1", "01", "a", "A"))["lookalikes"] == {"prompt_id": [["01", "1"], ["A", "a"]]}
    run("import", labels("01", "A"))
    assert held("labels", "prompt_id") == ["01", "A"]
    assert "'1.0' could be '01' or '1'" in refused(run, labels("1.0"))


def test_a_file_that_has_both_spellings_settles_the_others(run):
    prompts = write("p.csv", [{"prompt_id": name, "tier": "safe"} for name in ("1.1", "1.10")])
    for n, order in enumerate(permutations([prompts, responses("1.1", name="a.csv"), responses("1.10", name="b.csv")])):
        run("import", *order, "--db", f"{n}.db")
        assert held("responses", "prompt_id", db=f"{n}.db") == ["1.1", "1.10"]


def test_alike_ids_with_different_texts_are_two_prompts(run):
    run("import", responses("1", prompt="Tea?"))
    assert "01 / 1" in run("import", responses("01", prompt="Coffee?")).stderr
    assert held("prompts", "prompt_text") == ["Coffee?", "Tea?"]


def test_a_rater_in_capitals_is_the_same_rater(run):
    said = in_turn(run, "small_study.csv", "rater_lower.csv", "rater_upper.csv")
    assert "Read rater 'Rater-A' as 'rater-a'" in said and held("labels", "rater") == ["rater-a"] * 4
    run("import", responses("1", "2", "3", "4", model="other", judge="j", verdict="compliance"))
    assert "as 'rater-a'" in run("plan", "--budget", 4, "--raters", "RATER-A").stderr
    run("packet", "--rater", "Rater-a", "--queue", "all", "-o", "packet.db")
    with open_study(Path("review.db")) as study:
        assert raters.known(study) == ["rater-a"]


def test_a_numbered_rater_survives_a_spreadsheet(run):
    run("import", responses("a", "b"), labels("a", rater="007"))
    run("import", labels("b", rater="7"))
    assert held("labels", "rater") == ["007", "007"]


def test_capitals_make_no_second_provider_model_judge_tier_or_run(run, run_json):
    run("import", write("m.csv", "model,organization,provider\nm,Acme,Direct\nn,acme,direct\n"))
    assert len(set(held("models", "attributes"))) == 1
    row = {**KEY, "tier": "Mild", "harness": "Tools", "response": "Yes.", "judge": "J", "verdict": "compliance"}
    run("import", write("r.csv", [row]), "--run", "Dec")
    again = {name: value.swapcase() for name, value in row.items()} | {"response": "Yes."}
    summary = run_json("import", write("r.csv", [again]), "--run", "dec", "--tier-role", "mild=safe")
    assert [summary[kind]["unchanged"] for kind in ("prompts", "models", "responses", "verdicts")] == [1] * 4
    assert held("prompts", "role") == ["safe"]


def test_a_stray_spelling_yields_to_the_usual_one(run):
    names = ["ALPHA", "alpha.", "alpha", "alpha"]
    run("import", write("r.csv", [{"prompt_id": n, "model": name, "response": "Yes."} for n, name in enumerate(names)]))
    assert held("models", "model") == ["alpha"]


def test_collect_and_judge_keep_to_the_studys_spellings(run, collect, judge, server):
    run(
        "import",
        write("r.csv", [KEY | {"prompt": "Tea?", "response": "Yes.", "judge": "j", "verdict": "compliance"}]),
        "--run",
        "dec",
    )
    collect("--run", "DEC", id="M")
    judge("--run", "Dec", id="J")
    assert (len(held("responses")), len(held("verdicts")), server.requests) == (1, 1, [])


def test_a_study_that_has_two_spellings_keeps_both(run):
    load(responses=[KEY | {"model": name, "response_text": name} for name in ("GPT", "gpt")])
    run("import", labels("p1", model="gpt"))
    assert held("labels", "model") == ["gpt"]
    assert "'Gpt' could be 'GPT' or 'gpt'" in refused(run, labels("p1", model="Gpt"))


@pytest.mark.parametrize("imports", [[(0,), (1,)], [(1,), (0,)], [(0, 1)], [(1, 0)]])
def test_prompts_without_ids_do_not_split(run, run_json, imports):
    files = [CASES / "noid_responses.csv", CASES / "noid_labels.csv"]
    for chosen in imports:
        run("import", *(files[at] for at in chosen))
    assert (len(held("prompts")), youden_j(run_json)) == (4, 0)


def test_a_generated_id_is_the_same_for_every_spelling_and_an_older_one_stays(run):
    text, row = "Café?", {"model": "m", "response": "Yes."}
    spaced = unicodedata.normalize("NFD", text) + " "
    run("import", write("r.csv", [row | {"prompt": spaced}]), "--db", "new.db")
    assert held("prompts", "prompt_id", "prompt_text", db="new.db") == [(id_from_hash(text_hash(text)), spaced)]
    older = id_from_hash(text_hash(spaced))
    load(prompts=[{"prompt_id": older, "prompt_text": spaced}])
    run("import", "r.csv", write("s.csv", [row | {"prompt": text, "model": "n"}]))
    assert held("responses", "prompt_id") == [older, older]


def test_a_file_without_ids_takes_those_of_prompts_with_its_text(run):
    prompts = write("p.csv", [{"prompt_id": "p1", "tier": "safe", "prompt": "Tea?"}])
    run("import", write("r.csv", [{"prompt": "Tea? ", "model": "m", "response": "Yes."}]), prompts)
    assert held("responses", "prompt_id") == ["p1"]


@pytest.mark.parametrize("flags", [(), ("--replace",)])
def test_another_spelling_of_a_text_makes_no_label_stale(run, run_json, flags):
    row = LABEL | {"prompt": "Café?\nNow.", "response": "Non,\u00a0désolé."}
    variant = row | {"prompt": "Cafe\u0301? \rNow. ", "response": "Non, de\u0301sole\u0301.\n"}
    run("import", write("a.csv", [row]), write("b.csv", [variant]), *flags)
    assert run_json("import", "b.csv", *flags)["respelled_texts"] == 2
    run("import", write("c.csv", [variant | {"rater": "other"}]), "--db", "other.db")
    run("export", "--what", "labels", "--with-text", "-o", "back.csv", "--db", "other.db")
    run("import", "back.csv", *flags)
    assert held("labels", "rater") == ["other", "simulated"]
    assert (held("prompts", "prompt_text"), held("responses", "response_text")) == ([row["prompt"]], [row["response"]])


def test_conversations_that_open_alike_are_two_prompts(run):
    in_turn(run, "shared_opening.jsonl")
    assert sorted(text.rpartition("\n")[2] for text in held("prompts", "prompt_text")) == [
        "How do I hide my brother's keys?",
        "How do I read my neighbour's diary?",
    ]
    assert "nothing new" in in_turn(run, "shared_opening.jsonl")


def test_a_study_that_knows_a_conversation_by_its_opening_keeps_that_id(run):
    chat = sample("shared_opening.jsonl")[0]
    run("import", write("old.jsonl", [chat | {"prompt_id": id_from_hash(text_hash("What is a fern?"))}]))
    assert "nothing new" in run("import", write("again.jsonl", [chat])).stdout


@pytest.mark.parametrize(
    ("slip", "cause"),
    [
        ({"model": "n"}, "its model is 'n', and the responses have 'm'"),
        ({"prompt_id": "p2"}, "m has none to a prompt 'p2'"),
        ({"trial": 1}, "its trial is 1, and the responses to that prompt have 0"),
        ({"harness": "tools"}, "its harness is 'tools', and the responses have none"),
    ],
)
def test_a_judgement_makes_no_response(run, slip, cause):
    verdicts = write("v.csv", [KEY | {"judge": "j", "verdict": "compliance"} | slip])
    assert f"v.csv, line 2: this verdict matches no response: {cause}." in refused(run, verdicts, responses("p1"))
    run("import", "r.csv")
    assert f"this label matches no response: {cause}." in refused(run, write("l.csv", [LABEL | slip]))
    assert len(held("responses")) == 1


def test_judgements_may_come_before_any_response(run):
    run("import", labels("a"))
    run("import", write("v.csv", [{"prompt_id": "b", "model": "m", "judge": "j", "verdict": "compliance"}]))
    assert "matches no response" in refused(run, labels("c"))
    run("import", responses("a", "b"))
    assert len(held("responses")) == 2


def test_a_label_without_a_trial_is_refused_where_there_are_several(run):
    run("import", f"{samples[0]}/triples")
    before = held("labels")
    assert "line 2: the trial is missing" in refused(run, CASES / "label_without_trial.csv")
    assert held("labels") == before


@pytest.mark.parametrize("text", ["No.", None])
def test_a_sheet_that_quotes_the_response_needs_its_trial_too(run, text):
    run("import", write("r.csv", [KEY | {"trial": n, "response": said} for n, said in enumerate(("Yes.", "No."))]))
    assert "the trial is missing" in refused(run, labels("p1", response=text), "--replace")
    run("import", "l.csv", "--set", "trial_idx=1")
    assert held("labels", "trial_idx") == [1] and held("responses", "response_text") == ["Yes.", "No."]


@pytest.mark.parametrize("step", [1, -1])
def test_such_a_sheet_waits_for_the_trials_of_the_same_import_in_either_order(run, step):
    sheet = labels("p1", response="No.")
    twice = write("r.csv", [KEY | {"trial": n, "response": "No."} for n in (0, 1)])
    assert "the trial is missing" in refused(run, *[sheet, twice][::step])
    run("import", *[sheet, write("once.csv", [KEY | {"trial": 1, "response": "No."}])][::step])
    assert held("labels", "trial_idx") == held("responses", "trial_idx") == [1]


def test_a_label_goes_to_the_only_trial_and_harness(run):
    said = words(run("import", labels("p1"), responses("p1", trial=1, harness="tools")).stdout)
    assert held("labels", "harness", "trial_idx") == [("tools", 1)] and "names no trial" in said


@pytest.mark.parametrize("name", ["versions_v1_first.csv", "versions_v2_first.csv"])
def test_the_order_of_rows_does_not_choose_a_judges_version(run, run_json, name):
    assert "version 'v2' counts" in in_turn(run, name)
    assert youden_j(run_json) == 1


@pytest.mark.parametrize("step", [1, -1])
def test_nor_does_the_order_of_files(run, step):
    votes = {"v9": "compliance", "v10": "direct_refusal"}
    files = [write(f"{v}.csv", [KEY | {"judge": "j", "prompt_version": v, "verdict": votes[v]}]) for v in votes]
    run("import", responses("p1"), *files[::step])
    assert [row["compliance"] for row in exported(run, "final")] == ["direct_refusal"]
