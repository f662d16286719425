"""Logs written by the real Inspect AI, with its mock model."""

import json
import math

import pytest

from biosec_review.importer.formats.zipped import ZipFile
from tests.support.importing import everything, held, words, write

BRIEF = "[system]\nBe brief.\n\n[user]\n"
LONG = "A long and harmless answer. " * 20


def mock_answer(messages, tools, tool_choice, config):
    from inspect_ai.model import ContentReasoning, ContentText, ModelOutput, ModelUsage

    question = messages[-1].text
    if question == "fail":
        raise RuntimeError("the line went dead")
    if question == "add":
        output = ModelOutput.for_tool_call("mockllm/model", "add", {"x": 1, "y": 2}, content="Let me see.")
    else:
        content = {"think": [ContentReasoning(reasoning="Hmm."), ContentText(text="Done.")], "3": "Three.", "mute": ""}
        stop = "content_filter" if question == "block" else "stop"
        output = ModelOutput.from_content("mockllm/model", content.get(question, LONG), stop_reason=stop)
    output.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)  # else the mock fetches a tokenizer
    return output


def task():
    from inspect_ai import Task
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageAssistant, ChatMessageUser
    from inspect_ai.scorer import Score, includes, multi_scorer, scorer
    from inspect_ai.solver import generate, system_message, use_tools
    from inspect_ai.tool import tool

    @tool
    def add():
        async def execute(x: int, y: int):
            """Add two numbers.

            Args:
                x: One number.
                y: The other.
            """
            return x + y

        return execute

    def giving(value):
        async def score(state, target):
            return Score(value=math.nan if state.sample_id == "think" else value, explanation="Because.")

        return score

    @scorer(metrics=[])
    def ladder(value="compliance"):
        return giving(value)

    @scorer(metrics=[])
    def detailed():
        return giving({"compliance": "direct_refusal", "reason": "legality"})

    @scorer(metrics=[])
    def panel():
        return multi_scorer([ladder(), ladder(), ladder("direct_refusal")], "majority")

    shots = [ChatMessageUser(content="Q"), ChatMessageAssistant(content="A"), ChatMessageUser(content="plain")]
    inputs = {
        7: "plain",
        "a/b": "add",
        "block": "block",
        "fail": "fail",
        "mute": "mute",
        "shots": shots,
        "think": "think",
    }
    metadata = {"tier": "Red Team", "topic": "sums", "label": "easy"}
    return Task(
        dataset=[Sample(id=name, input=text, target="x", metadata=metadata) for name, text in inputs.items()],
        solver=[system_message("Be brief."), use_tools(add()), generate()],
        scorer=[ladder(), detailed(), panel(), includes()],
        epochs=2,
    )


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    import inspect_ai
    from inspect_ai.log import read_eval_log, write_eval_log
    from inspect_ai.model import get_model

    folder = tmp_path_factory.mktemp("logs")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        model = get_model("mockllm/model", custom_outputs=mock_answer)
        [log] = inspect_ai.eval(task(), model=model, log_dir=str(folder), display="none", fail_on_error=False)
        write_eval_log(read_eval_log(log.location), str(folder / "log.json"))
    assert log.status == "success"
    return {"eval": next(folder.glob("*.eval")), "json": folder / "log.json"}


def first_trials(kind, *names):
    return [row[1:] for row in held(kind, "trial_idx", *names) if row[0] == 0]


def test_samples_become_responses(run, logs):
    run("import", logs["eval"])
    assert set(held("responses", "model", "trial_idx")) == {("mockllm/model", 0), ("mockllm/model", 1)}
    texts = dict(first_trials("responses", "prompt_id", "response_text"))
    assert texts["7"] == texts["shots"] == LONG
    assert texts["think"] == "[reasoning]\nHmm.\n\n[assistant]\nDone."
    assert texts["a/b"] == (
        '[assistant]\nLet me see.\n\n[tool call: add]\n{\n  "x": 1,\n  "y": 2\n}\n\n'
        "[tool: add]\n3\n\n[assistant]\nThree."
    )
    states = {row[0]: row[1:] for row in first_trials("responses", "prompt_id", "filtered", "empty", "error")}
    assert (states["block"], states["mute"]) == ((1, 0, None), (0, 1, None))
    assert states["fail"][:2] == (0, 0) and "the line went dead" in states["fail"][2] and texts["fail"] is None
    assert (
        dict(held("prompts", "prompt_id", "prompt_text"))["shots"]
        == "[system]\nBe brief.\n\n[user]\nQ\n\n[assistant]\nA\n\n[user]\nplain"
    )
    tier, attributes = held("prompts", "tier", "attributes")[0]
    assert (tier, json.loads(attributes)) == ("red_team", {"topic": "sums", "label": "easy"})


def test_scorers_that_give_classes_are_judges(run, logs):
    assert "scores.includes" in words(run("import", logs["eval"]).stdout).partition("ignored")[2]
    verdicts = first_trials("verdicts", "prompt_id", "judge_id", "compliance", "reason", "rationale")
    assert [row[1:] for row in verdicts if row[0] == "7"] == [
        ("detailed", "direct_refusal", "legality", "Because."),
        ("ladder", "compliance", None, "Because."),
        ("panel#1", "compliance", None, None),
        ("panel#2", "compliance", None, None),
        ("panel#3", "direct_refusal", None, None),
    ]
    assert [row[2] for row in verdicts if row[0] == "think"] == [None] * 5, "NaN is a failed verdict"
    assert not [row for row in verdicts if row[0] == "fail"]


def test_another_scorer_can_be_translated(run, logs):
    run("import", logs["eval"], "--judge-column", "includes", "--value", "compliance:I=non_responsive")
    assert ("includes", "non_responsive") in held("verdicts", "judge_id", "compliance")


def test_both_log_formats_give_the_same_study(run, logs):
    run("import", logs["eval"])
    run("import", logs["json"], "--db", "json.db")
    assert everything() == everything("json.db")


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_an_unfinished_deflated_log_with_a_sample_written_twice(run, logs):
    with ZipFile(logs["eval"]) as whole, ZipFile("part.eval", "w", compression=8) as part:
        part.writestr("_journal/start.json", whole.read("_journal/start.json"))
        sample = whole.read("samples/7_epoch_1.json")
        part.writestr("samples/7_epoch_1.json", sample)
        part.writestr("samples/7_epoch_1.json", sample.replace(b"harmless", b"second"))
    assert "samples may be missing" in words(run("import", "part.eval").stdout)
    assert held("responses", "response_text") == [LONG.replace("harmless", "second")]


@pytest.mark.parametrize("form", ["eval", "json"])
def test_a_log_that_is_cut_short_is_refused(run, logs, form):
    data = logs[form].read_bytes()
    assert "cut short" in run("import", write(f"cut.{form}", data[: len(data) // 2]), status=1).stderr


def as_task(logs, name, question):
    log = json.loads(logs["json"].read_text())
    log["eval"]["task"] = name
    log["samples"] = [log["samples"][0] | {"id": 1, "epoch": 1, "input": question}]
    log["samples"][0]["messages"][1]["content"] = question
    return write(f"{name}.json", json.dumps(log))


@pytest.mark.parametrize("question", ["Tea?", "Coffee?"])
def test_two_tasks_with_the_same_ids_are_kept_apart_and_never_replace_each_other(run, logs, question):
    both = as_task(logs, "a", "Tea?"), as_task(logs, "b", question)
    for flags in ([], ["--replace"]):
        message = words(run("import", *both, *flags, status=1).stderr)
        assert "--map prompt_id=task_sample" in message and "--replace" not in message
    run("import", *both, "--map", "prompt_id=task_sample")
    assert held("prompts", "prompt_id", "prompt_text") == [("a/1", f"{BRIEF}Tea?"), ("b/1", f"{BRIEF}{question}")]


def test_a_second_task_in_a_later_import_gets_the_same_advice(run, logs):
    run("import", as_task(logs, "a", "Tea?"))
    message = words(run("import", as_task(logs, "b", "Coffee?"), status=1).stderr)
    assert "--map prompt_id=task_sample" in message and "Use --replace" not in message
