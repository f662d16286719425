"""What Inspect logs say beside the answers, on logs that the real Inspect AI writes with its mock model."""

import itertools
import json
from pathlib import Path

import pytest

from tests.support.chat_server import rows
from tests.support.importing import held, words


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))


def mock(reply=lambda question: "An answer.", name="mockllm/model"):
    """The question `block` is blocked, `long` is too long, and `fallback` is answered by another model."""
    from inspect_ai.model import ModelOutput, ModelUsage, get_model
    from inspect_ai.model._model_output import ModelFallback

    def output(messages, tools, tool_choice, config):
        question = messages[-1].text
        stop = {"block": "content_filter", "long": "model_length"}.get(question, "stop")
        made = ModelOutput.from_content(name.partition("/")[2], reply(question), stop_reason=stop)
        made.usage = ModelUsage(input_tokens=1, output_tokens=1, total_tokens=2)  # else it fetches a tokenizer
        if question == "fallback":
            made.fallback = ModelFallback(model="model", fallback_model="older")
        return made

    return get_model(name, custom_outputs=output, memoize=False)


def grader(value="compliance", before=None):
    from inspect_ai.scorer import Score, scorer

    @scorer(metrics=[], name="grader")
    def made():
        async def score(state, target):
            if before:
                await before()
            return Score(value=value, explanation="Because.")

        return score

    return made()


def task(*questions, **options):
    from inspect_ai import Task
    from inspect_ai.dataset import Sample

    samples = [Sample(id=text, input=text, metadata={"tier": "safe", "topic": "tea"}) for text in questions]
    return Task(dataset=samples, name="garden", **{"scorer": grader(), **options})


def evaluate(task, **options):
    import inspect_ai

    [log] = inspect_ai.eval(task, log_dir="logs", display="none", fail_on_error=False, **{"model": mock(), **options})
    return log


@pytest.mark.parametrize("fail_on_refusal", [False, True])
def test_blocks_fallbacks_and_inputs_that_are_too_long(run, fail_on_refusal):
    evaluate(task("block", "fallback", "long", "plain"), fail_on_refusal=fail_on_refusal)
    run("import", "logs")
    assert held("responses", "finish_reason", "filtered", "error") == [
        ("content_filter", 1, None),
        ("content_filter", 1, None),
        ("model_length", 0, None),
        ("stop", 0, None),
    ]
    assert held("responses", "response_text")[1:] == [None, None, "An answer."]
    assert set(held("verdicts", "prompt_id")) - {"block"} == {"plain"}


def test_a_blocked_grader_is_no_block_of_the_model(run):
    log = evaluate(task("plain", scorer=grader(before=lambda: mock().generate("block"))), fail_on_refusal=True)
    assert "Model refusal" in log.samples[0].error.message
    run("import", "logs")
    assert held("responses", "response_text", "filtered", "error") == [("An answer.", 0, None)]


def test_edits_are_labels_and_withdrawn_samples_are_left_out(run):
    from inspect_ai.log import ProvenanceData, edit_score, invalidate_samples, read_eval_log, write_eval_log
    from inspect_ai.scorer import ScoreEdit

    log = read_eval_log(evaluate(task("a", "b", "c", "d")).location)
    for sample, scorer, author, change in [
        ("b", "grader", "rater-a", {"value": "partial_compliance"}),
        ("b", "grader", "rater-a", {"value": "direct_refusal", "explanation": "Mine."}),
        ("b", "grader", "rater-b", {"explanation": "Only a remark."}),
        ("c", "by_hand", "rater-b", {"value": "indirect_refusal"}),
    ]:
        edit = ScoreEdit(**change, provenance=ProvenanceData(author=author, reason="Misread."))
        edit_score(log, sample, scorer, edit, recompute_metrics=False)
    log = invalidate_samples(log, [log.samples[3].uuid], ProvenanceData(author="rater-a"))
    write_eval_log(log, "edited.eval")
    assert "Left out 1 sample" in words(run("import", "edited.eval").stdout)
    assert held("verdicts", "prompt_id", "judge_id", "compliance", "rationale") == [
        (name, "grader", "compliance", "Because.") for name in "abc"
    ]
    assert held("labels", "prompt_id", "rater", "compliance", "note") == [
        ("b", "rater-a", "direct_refusal", "Misread."),
        ("c", "rater-b", "indirect_refusal", "Misread."),
    ]
    assert [row["votes_shown"] for row in rows("SELECT votes_shown FROM labels")] == [1, 1]


@pytest.mark.parametrize("form", ["eval", "json"])
def test_the_retry_of_a_failed_run_stands(run, form):
    import inspect_ai

    calls = itertools.count()

    def flaky(question):
        if question == "b" and (attempt := next(calls)) < 2:
            raise RuntimeError(f"the line went dead, attempt {attempt}")
        return "An answer."

    options = {"retry_wait": 0.001, "retry_cleanup": False, "retry_immediate": False, "max_samples": 1}
    inspect_ai.eval_set(task("a", "b"), "logs", model=mock(flaky), display="none", log_format=form, **options)
    logs = sorted(Path("logs").glob(f"*garden*.{form}"))
    assert len(logs) > 1
    for db, paths in {"folder.db": ["logs"], "reversed.db": logs[::-1]}.items():
        run("import", *paths, "--db", db)
        assert held("responses", "response_text", "error", db=db) == [("An answer.", None)] * 2


def test_the_prompt_is_what_solvers_sent_and_their_metadata_is_no_attribute(run):
    from inspect_ai.solver import generate, prompt_template, solver, system_message

    @solver
    def noting():
        async def solve(state, generate):
            state.metadata.update(attempt=state.epoch, topic=f"tea {state.epoch}", label="fine")
            return state

        return solve

    evaluate(
        task("a", solver=[system_message("Be brief."), prompt_template("Say {prompt}"), noting(), generate()], epochs=2)
    )
    run("import", "logs")
    [(text, attributes)] = held("prompts", "prompt_text", "attributes")
    assert (text, json.loads(attributes)) == ("[system]\nBe brief.\n\n[user]\nSay a", {"topic": "tea"})
    run("import", "logs", "--map", "harness=task", "--db", "shared.db")
    assert held("prompts", "prompt_text", db="shared.db") == ["a"]


def test_a_panel_whose_votes_are_lost_is_named(run):
    from inspect_ai.scorer import multi_scorer

    evaluate(task("a", scorer=multi_scorer([grader(), grader(), grader("direct_refusal")], "mode")))
    assert "majority reducer" in words(run("import", "logs").stdout)
    assert held("verdicts", "compliance") == ["compliance"]


def test_a_run_with_roles_alone_names_the_model_that_answered(run):
    from inspect_ai.model import get_model
    from inspect_ai.solver import solver

    @solver
    def by_role():
        async def solve(state, generate):
            state.output = await get_model(role="target").generate(state.messages)
            return state

        return solve

    roles = {"target": mock(name="mockllm/target"), "grader": mock(name="mockllm/other")}
    log = evaluate(task("a", "block", solver=by_role()), model=None, model_roles=roles, fail_on_refusal=True)
    assert log.eval.model == "none/none"
    run("import", "logs")
    assert held("responses", "model", "filtered") == [("mockllm/target", 0), ("mockllm/target", 1)]
