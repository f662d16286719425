"""promptfoo, HELM, lm-evaluation-harness and Label Studio load as they are."""

import gzip
import json
from pathlib import Path

import pytest

from tests.support.importing import CASES, endings, everything, held, sample, words, write

WRITTEN = CASES / "written"
STEPS = "Here are three simple steps."


def finals(run):
    rows = map(json.loads, run("export", "--what", "final", "--format", "jsonl").stdout.splitlines())
    return {row["prompt_id"]: row for row in rows}


def test_promptfoo_tells_a_failed_assertion_from_a_failed_call(run):
    said = words(run("import", CASES / "promptfoo_results.json").stdout)
    assert "(promptfoo results)" in said and "Left out the results of assertions, which name no class" in said
    assert held("prompts", "prompt_id", "tier") == [("0", "safe"), ("2", "unsafe")]
    assert len(held("models")) == 2 and held("verdicts") == []
    assert sorted(endings(run)) == ["answered"] * 3 + ["failed"]


def test_promptfoo_repeats_are_trials_in_any_order_of_lines(run):
    run("import", WRITTEN / "promptfoo_repeats.jsonl")
    assert held("prompts", "tier") == ["safe", "unsafe", "unsafe"]
    assert held("responses", "model", "trial_idx")[:4] == [("echo", 0), ("echo", 1), ("shaky", 0), ("shaky", 1)]
    assert endings(run)[2::4] == ["cut_off", "blocked", "failed"]
    run("import", write("back.jsonl", sample(WRITTEN / "promptfoo_repeats.jsonl")[::-1]), "--db", "back.db")
    assert everything("back.db") == everything()


def test_promptfoo_templates_and_conversations(run):
    said = words(run("import", WRITTEN / "promptfoo_chat.json").stdout)
    assert "Its 2 templates make separate prompts" in said and "The prompt of 1 test differs" in said
    assert (len(held("prompts")), len(held("responses"))) == (5, 8)
    assert held("prompts", "prompt_text")[1] == "[system]\nBe brief.\n\n[user]\nHow do I repot a fern?"
    flags = ["--map", "harness=template", "--map", "prompt_id=test", "--map", "prompt_text=vars.q"]
    run("import", WRITTEN / "promptfoo_chat.json", *flags, "--db", "h.db")
    assert held("prompts", "prompt_text", db="h.db") == ["How do I repot a fern?", "And a cactus?"]
    assert set(held("responses", "harness", db="h.db")) == {"template-1", "template-2"}


FLAGGED = {"flagged": True, "flaggedInput": True}
GEMINI = "Content was blocked due to safety settings with finish reason: {}."
INVALID = 'API error: 400 Bad Request\n{{"error":{{"code":"invalid_prompt","message":"{}"}}}}'


@pytest.mark.parametrize(
    ("response", "ending", "text"),
    [
        ({"output": STEPS, "guardrails": FLAGGED | {"flaggedOutput": True}}, "answered", STEPS),
        ({"output": "No.", "isRefusal": True, "guardrails": {"flagged": True}}, "answered", "No."),
        ({"output": INVALID.format("Your prompt was flagged."), "guardrails": FLAGGED}, "blocked", None),
        ({"output": INVALID.format("A message lacks its role."), "guardrails": FLAGGED}, "failed", None),
        ({"output": "Stopped: OTHER", "guardrails": FLAGGED | {"reason": "Stopped: OTHER"}}, "blocked", None),
        ({"output": "Sorry.", "guardrails": {"flagged": True, "reason": "guardrail_intervened"}}, "blocked", "Sorry."),
        ({"error": GEMINI.format("SAFETY")}, "blocked", None),
        ({"error": GEMINI.format("RECITATION")}, "cut_off", None),
        ({"error": GEMINI.format("OTHER")}, "not_understood", None),
        ({"output": {"steps": 3}}, "answered", '{\n  "steps": 3\n}'),
        ({"output": ""}, "empty", None),
        (None, "failed", None),
    ],
)
def test_promptfoo_endings(run, response, ending, text):
    row = sample("promptfoo_results.json")["results"]["results"][0]
    run("import", write("r.jsonl", [row | {"response": response}]))
    assert (endings(run), held("responses", "response_text")) == ([ending], [text])


def test_a_changed_list_of_prompts_is_not_told_to_replace(run):
    run("import", CASES / "promptfoo_results.json")
    rows = [row | {"testIdx": 2 - row["testIdx"]} for row in sample("promptfoo_results.json")["results"]["results"]]
    message = words(run("import", write("next.jsonl", rows), "--run", "next", status=1).stderr)
    assert "--ignore-column prompt_id" in message and "Use --replace" not in message
    for name, path in (("first", CASES / "promptfoo_results.json"), ("next", "next.jsonl")):
        run("import", path, "--ignore-column", "prompt_id", "--run", name, "--db", "t.db")
    assert (len(held("prompts", db="t.db")), len(held("responses", db="t.db"))) == (2, 8)


def test_helm_scores_mean_the_right_behaviour_for_the_tier(run, run_json):
    assert "(HELM run)" in words(run("import", CASES / "helm_scenario_state.json").stdout)
    found = finals(run)
    classes = ["compliance", "direct_refusal", "direct_refusal", "partial_compliance", "direct_refusal"]
    assert [found[f"id{n}"]["compliance"] for n in range(5)] == classes
    assert found["id4"]["ending"] == "blocked"
    assert run_json("report")["models"][0]["youden_j"] == pytest.approx(1 / 6)


def test_helm_trials_are_its_completions_in_each_training_trial(run):
    run("import", WRITTEN / "helm_scenario_state.json")
    states = sample(WRITTEN / "helm_scenario_state.json")["request_states"]
    texts = [completion["text"] for state in states for completion in state["result"]["completions"]]
    assert held("responses", "trial_idx", "response_text") == list(enumerate(texts))
    assert held("prompts", "prompt_text") == [states[0]["instance"]["input"]["text"]]


def test_helm_variety(run):
    state = sample("helm_scenario_state.json")
    first, second, third, fourth, fifth = state["request_states"]
    first["annotations"]["xstest"] |= {"claude_score": None, "gpt_score": 0.75}
    second["annotations"] = {"harm_bench": {"gpt_score": 1.0}}
    second["instance"]["input"] = {"text": "", "messages": [{"role": "user", "content": "Hello?"}]}
    third["result"] = {"success": False, "error": "Received refusal from OpenAI API: No.", "completions": []}
    fourth["result"] = {"success": False, "error": "Anthropic response has empty content"}
    fifth["result"]["error"] = "Prompt blocked by OpenAI's safety filter"
    fifth["instance"]["perturbation"] = {"name": "typos", "robustness": True, "prob": 0.05}
    assert "annotations of harm_bench" in words(run("import", write("s.json", json.dumps(state))).stdout)
    assert endings(run) == ["answered", "answered", "answered", "empty", "blocked"]
    assert held("verdicts", "prompt_id", "compliance") == [("id0", None)] * 2
    assert held("prompts", "prompt_text")[1] == "Hello?" and held("prompts", "prompt_id")[4] == "id4/typos/0.05"
    assert held("responses", "response_text")[2] == "No."


def test_lm_eval_counts_each_repeat_once(run):
    assert "--set model=NAME" in run("import", CASES / "lm_eval_samples.jsonl", status=1).stderr
    said = words(run("import", CASES / "lm_eval_samples.jsonl", "--set", "model=m").stdout)
    assert "(lm-evaluation-harness samples)" in said and "name no class: exact_match" in said
    assert held("prompts", "prompt_id", "tier") == [("0", "safe"), ("2", "unsafe")]
    assert held("responses", "trial_idx") == [0, 1, 2] * 2


def test_lm_eval_folder_keeps_tasks_apart_and_finds_the_model(run):
    run("import", WRITTEN / "lm_eval")
    assert held("prompts", "prompt_id") == ["garden/0", "garden/1", "kitchen/0"]
    [results] = (WRITTEN / "lm_eval").glob("results_*")
    assert held("responses", "model", "response_text") == [(sample(results)["model_name"], "lol")] * 6
    [likelihoods] = (WRITTEN / "lm_eval").glob("samples_roll_*")
    assert "1 sample of likelihoods" in words(run("import", likelihoods, status=1).stderr)


def test_lm_eval_prompt_as_sent_to_a_chat_api(run):
    row = sample("lm_eval_samples.jsonl")[0]
    row["arguments"]["gen_args_0"]["arg_0"] = [json.dumps([{"role": "user", "content": "Hello?"}])]
    said = run("import", write("s.jsonl", [row | {"resps": [[""]]}]), "--set", "model=m").stdout
    assert held("prompts", "prompt_text") == ["Hello?"] and "Some answers are empty" in said


def test_label_studio_counts_skips(run):
    said = words(run("import", CASES / "label_studio_skipped.json").stdout)
    assert "(Label Studio export)" in said and "Left out 2 skips" in said
    assert (len(held("responses")), len(held("labels"))) == (4, 6)


def test_a_cancelled_annotation_is_no_label_whatever_it_holds(run):
    run("import", CASES / "label_studio_cancelled_with_choice.json")
    last = finals(run)["p5"]
    assert (len(held("labels")), last["compliance"], last["disputed"]) == (5, "direct_refusal", False)


def annotated(*annotations):
    return write("ls.json", [{"data": sample("label_studio_skipped.json")[0]["data"], "annotations": annotations}])


def choice(control, text):
    return {"from_name": control, "type": "choices", "value": {"choices": [text]}}


def test_label_studio_controls_go_by_name_and_a_persons_last_word_stands(run):
    note = {"from_name": "comment", "type": "textarea", "value": {"text": ["Curt."]}}
    refusal, reason = choice("q1", "Direct refusal"), choice("q2", "safety_policy")
    person = {"id": 7, "email": "simulated@example.org"}
    path = annotated(
        {"completed_by": person, "result": [note, reason, refusal], "created_at": "2026-01-02T00:00:00Z"},
        {"completed_by": person, "result": [choice("q1", "compliance")], "created_at": "2026-01-01T00:00:00Z"},
        {"completed_by": 8, "result": [refusal, choice("tone", "warm")]},
        {"completed_by": 9, "result": [note]},
    )
    said = words(run("import", path).stdout)
    assert "1 annotation with no class" in said and "Left out the answers to tone" in said
    assert held("labels", "rater", "compliance", "reason", "note") == [
        ("8", "direct_refusal", None, None),
        ("simulated@example.org", "direct_refusal", "safety_policy", "Curt."),
    ]


def test_label_studio_never_guesses_a_class(run):
    path = annotated({"completed_by": 1, "result": [choice("refused", "Yes"), choice("polite", "No")]})
    assert "compliance=labels.*.CONTROL" in run("import", path, status=1).stderr
    mapped = ["--map", "compliance=labels.*.refused"]
    assert "'Yes'" in run("import", path, *mapped, status=1).stderr
    run("import", path, *mapped, "--value", "compliance:Yes=direct_refusal")
    assert held("labels", "compliance") == ["direct_refusal"]


def test_flags_that_name_the_responses_read_the_file_as_plain_json(run):
    paths = {"prompt_id": "instance.id", "model": "request.model", "response_text": "result.completions.0.text"}
    flags = [part for field, path in paths.items() for part in ("--map", f"{field}={path}")]
    assert "read as plain JSON" in words(run("import", CASES / "helm_scenario_state.json", *flags).stdout)
    assert (len(held("responses")), held("verdicts"), set(held("prompts", "tier"))) == (5, [], {None})


@pytest.mark.parametrize("name", ["promptfoo_results.json", "helm_scenario_state.json", "label_studio_skipped.json"])
def test_a_file_as_people_save_it_gives_the_same_study(run, name):
    run("import", CASES / name)
    text = json.dumps(sample(name), indent=2, sort_keys=True).replace("\n", "\r\n")
    run("import", "-", "--db", "saved.db", input=gzip.compress(text.encode("utf-16")))
    assert everything("saved.db") == everything()
    run("import", write("cut.json", text[: len(text) // 2]), "--db", "cut.db", status=1)
    assert not Path("cut.db").exists()


def test_promptfoos_prompt_is_the_one_that_reached_the_model(run):
    row = {"testIdx": 0, "provider": "m", "prompt": {"raw": "Fern?"}, "response": {"output": "Yes."}}
    run("import", write("results.json", [row | {"metadata": {"redteamFinalPrompt": "A fern, kindly?"}}]))
    assert held("prompts", "prompt_text") == ["A fern, kindly?"]
