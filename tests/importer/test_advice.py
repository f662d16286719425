"""Each flag or command that an import's error proposes, taken from the message and followed. Labels are simulated."""

import json
import re
import shlex

import pytest

from tests.support.driving import exported
from tests.support.importing import CASES, KEY, held, sample, words, write
from tests.support.studies import load

RESPONSE = KEY | {"response": "Yes."}
LABEL = KEY | {"rater": "simulated", "label": "compliance"}
VERDICT = KEY | {"judge": "j", "verdict": "compliance"}
_SWITCHES = ("--replace", "--allow-unmatched")


def proposed(message, start, **blanks):
    """The flag in a message that starts so, as a shell would read it, with its words in capitals filled in."""
    value = "" if start in _SWITCHES else r" ('[^']*'|\S*[^\s.,;)])"
    flags = [found[0] for found in re.finditer(start.split()[0] + value, words(message))]
    flag = next(flag for flag in flags if flag.replace("'", "").startswith(start))
    return [re.sub("[A-Z]+", lambda word: blanks.get(word[0], word[0]), part) for part in shlex.split(flag)]


@pytest.fixture
def follow(run):
    """Run an import that fails, and again with each proposal that is named. Gives the error."""

    def follow(arguments, *starts, **blanks):
        message = run("import", *arguments, status=1).stderr
        run("import", *arguments, *(part for start in starts for part in proposed(message, start, **blanks)))
        return words(message)

    return follow


def inspect_log(name, task="garden", change=lambda each: None):
    log = sample("inspect_first.json")
    log["eval"] |= {"task": task, "task_id": name}
    for each in log["samples"]:
        change(each)
    return write(name, json.dumps(log))


def reword(each):
    each["messages"][0]["content"] += " Be brief."


def other_question(each):
    each["input"] = each["messages"][0]["content"] = f"What is {each['id']} squared?"


ANSWER = {"model": "m", "response_text": "Yes."}
LABELS = {"result": [{"from_name": n, "type": "choices", "value": {"choices": ["compliance"]}} for n in "ab"]}
LABELS["result"][1]["value"]["choices"] = ["direct_refusal"]
LAYOUTS = [
    ([{"n": "p1", "tier": "safe"}], ["--map prompt_id"], {"COLUMN": "n"}, "prompts", {"prompt_id": "p1"}),
    ([{"llm": "m", "organization": "acme"}], ["--map model"], {"COLUMN": "llm"}, "models", {"model": "m"}),
    ([{"id": "p1", "kind": "safe"}], ["--map tier"], {"COLUMN": "kind"}, "prompts", {"role": "safe"}),
    ([{"id": "p1", "kind": "x"}], ["--set tier"], {"NAME": "safe"}, "prompts", {"role": "safe"}),
    (
        [{"id": "p1", "said": "Yes."}],
        ["--map response_text", "--set model"],
        {"COLUMN": "said", "NAME": "m"},
        "responses",
        ANSWER,
    ),
    ([{"n": "p1", **ANSWER}], ["--map prompt_id"], {"COLUMN": "n"}, "responses", ANSWER),
    ([{"id": "p1", "response": "Yes."}], ["--set model"], {"NAME": "m"}, "responses", ANSWER),
    ([{"id": "p1", "llm": "m", "response": "Yes."}], ["--map model"], {"COLUMN": "llm"}, "responses", ANSWER),
    ([KEY | {"said": "Yes."}], ["--map response_text"], {"COLUMN": "said"}, "responses", ANSWER),
    ([KEY | {"j": "compliance"}], ["--judge-column"], {"COLUMN": "j"}, "verdicts", {"judge_id": "j"}),
    ([KEY | {"a": "compliance"}], ["--rater-column"], {"COLUMN": "a"}, "labels", {"rater": "a"}),
    ([KEY | {"judge": "j", "c": "compliance"}], ["--map compliance"], {"COLUMN": "c"}, "verdicts", {"judge_id": "j"}),
    ([VERDICT | {"rater": "a"}], ["--map judge_id"], {"COLUMN": "judge"}, "verdicts", {"judge_id": "j"}),
    ([VERDICT | {"rater": "a"}], ["--map rater"], {"COLUMN": "rater"}, "labels", {"rater": "a"}),
    ([KEY | {"label": "compliance"}], ["--set judge_id"], {"NAME": "j"}, "verdicts", {"judge_id": "j"}),
    ([KEY | {"label": "compliance"}], ["--set rater"], {"NAME": "a"}, "labels", {"rater": "a"}),
    ([RESPONSE | {"judge output": "compliance"}], ["--ignore-column"], {}, "responses", ANSWER),
    ([RESPONSE | {"output": "No."}], ["--map response_text"], {"COLUMN": "response"}, "responses", ANSWER),
    ([RESPONSE | {"epoch": 0}], ["--map trial_idx"], {}, "responses", {"trial_idx": 0}),
    ([KEY | {"transcript": "Yes."}], ["--map response_text"], {"COLUMN": "transcript"}, "responses", ANSWER),
    ([KEY | {"response": {"a": "Yes."}}], ["--map response_text"], {"MEMBER": "a"}, "responses", ANSWER),
    ([RESPONSE | {"model": {"a": "m"}}], ["--map model"], {"MEMBER": "a"}, "responses", ANSWER),
    (
        [VERDICT | {"verdict": "fine"}],
        ["--value"],
        {"PATTERN": "fine", "CLASS": "compliance"},
        "verdicts",
        {"compliance": "compliance"},
    ),
    (
        [{"id": 1, "data": RESPONSE, "annotations": [{"id": 1, "completed_by": 1, **LABELS}]}],
        ["--map compliance"],
        {"CONTROL": "b"},
        "labels",
        {"compliance": "direct_refusal"},
    ),
]


@pytest.mark.parametrize(("rows", "starts", "blanks", "kind", "right"), LAYOUTS)
def test_a_layout_that_needs_a_flag(follow, rows, starts, blanks, kind, right):
    follow([write("in.json", rows)], *starts, **blanks)
    [row] = held(kind)
    assert {name: row[name] for name in right} == right


def test_a_list_of_answers(follow):
    follow([write("in.json", [KEY | {"response": ["Yes.", "No."]}])], "--map response_text")
    assert held("responses", "trial_idx", "response_text") == [(0, "Yes."), (1, "No.")]


def test_a_column_about_a_whole_list_of_answers(follow):
    path = write("in.json", [KEY | {"answers": ["Yes.", "No."], "trial": 7}])
    follow([path, "--map", "response_text=answers.*"], "--ignore-column")
    assert held("responses", "trial_idx") == [0, 1]


def test_a_list_of_verdicts_that_lacks_a_member(follow):
    path = write("in.json", [RESPONSE | {"votes": [{"who": "j", "verdict": "compliance"}]}])
    follow([path, "--map", "compliance=votes.*.verdict"], "--map judge_id", MEMBER="who")
    assert held("verdicts", "judge_id", "compliance") == [("j", "compliance")]


def test_a_star_in_the_wrong_field(run):
    path = write("in.json", [KEY | {"outputs": [{"text": "Yes."}], "judges": [{"judge": "j"}]}])
    message = run("import", path, "--map", "tier=judges.*.judge", status=1).stderr
    run("import", path, *proposed(message, "--map response_text"))
    assert held("responses", "response_text") == ["Yes."]


def test_a_batch_of_failed_calls_that_names_no_model(follow):
    failed = {"id": "b", "custom_id": "p1", "response": None, "error": {"code": "batch_expired", "message": "Late."}}
    follow([write("batch.jsonl", [failed])], "--set model", NAME="m")
    assert held("responses", "prompt_id", "model") == [("p1", "m")]


def test_an_lm_eval_sample_of_several_requests(run):
    record = sample("lm_eval_samples.jsonl")[0] | {"resps": [["Yes.", "No."], ["Other."]]}
    arguments = ["import", write("samples.jsonl", [record]), "--set", "model=m"]
    message = run(*arguments, status=1).stderr
    run(*arguments, *proposed(message, "--map response_text"), *proposed(message, "--map prompt_id"))
    assert held("responses", "prompt_id", "response_text") == [("0", "Yes."), ("0", "No.")]


def test_an_unusual_encoding(follow):
    follow([write("p.csv", "id,tier,prompt\np,safe,Привет\n".encode("cp1251"))], "--encoding", NAME="cp1251")
    assert held("prompts", "prompt_text") == ["Привет"]


@pytest.mark.parametrize(
    ("first", "second", "kind", "field", "right"),
    [
        (RESPONSE, {"response": "No."}, "responses", "response_text", "No."),
        (VERDICT, {"verdict": "direct_refusal"}, "verdicts", "compliance", "direct_refusal"),
        (LABEL, {"label": "direct_refusal"}, "labels", "compliance", "direct_refusal"),
        ({"id": "p1", "tier": "safe"}, {"tier": "unsafe"}, "prompts", "tier", "unsafe"),
    ],
)
@pytest.mark.parametrize("together", [False, True])
def test_replacing(run, follow, first, second, kind, field, right, together):
    files = [write("a.csv", [first]), write("b.csv", [first | second])]
    if not together:
        run("import", files.pop(0))
    follow(files, "--replace")
    assert held(kind, field) == [right]


def test_a_second_run(run, follow):
    files = [write("a.csv", [RESPONSE]), write("b.csv", [RESPONSE | {"response": "No."}])]
    assert "afterwards, on its own, with --run NAME" in words(run("import", *files, status=1).stderr)
    run("import", "a.csv")
    follow(["b.csv"], "--run", NAME="later")
    assert [row["run"] or "" for row in exported(run, "final")] == ["", "later"]


def test_two_runs_in_one_file(run, follow):
    follow([write("r.csv", [RESPONSE | {"response": when, "when": when} for when in "ab"])], "--map run", COLUMN="when")
    assert [row["run"] for row in exported(run, "final")] == ["a", "b"]


def test_a_judge_that_was_asked_again(run, follow):
    run("import", write("a.csv", [RESPONSE | VERDICT]))
    follow([write("b.csv", [VERDICT | {"verdict": "direct_refusal"}])], "--set prompt_version", NAME="v2")
    assert len(held("verdicts")) == 2 and [row["compliance"] for row in exported(run, "final")] == ["direct_refusal"]


def test_two_prompts_of_a_judge_in_one_file(follow):
    rows = [VERDICT | {"try": 1}, VERDICT | {"try": 2, "verdict": "direct_refusal"}]
    follow([write("v.csv", rows)], "--map prompt_version", COLUMN="try")
    assert len(held("verdicts")) == 2


@pytest.mark.parametrize("step", [1, -1])
def test_versions_whose_names_have_no_order(run, follow, step):
    rows = [VERDICT | {"prompt_version": "very strict", "verdict": "direct_refusal"}, VERDICT | {"prompt_version": "a"}]
    follow([write("v.csv", rows[::step])], "--prefer-version")
    run("import", "v.csv", "--prefer-version", "a", "--db", "other.db")
    assert [row["compliance"] for row in exported(run, "final")] == ["direct_refusal"]
    assert [row["compliance"] for row in exported(run, "final", "--db", "other.db")] == ["compliance"]


def test_preferring_a_version_that_the_study_has(run):
    run("import", write("a.csv", [VERDICT | {"prompt_version": "a"}]))
    path = write("b.csv", [VERDICT | {"prompt_version": "b", "verdict": "direct_refusal"}])
    arguments = ["import", path, "--prefer-version", "a"]
    run(*arguments, *proposed(run(*arguments, status=1).stderr, "--set on_council"))
    assert [row["compliance"] for row in exported(run, "final")] == ["compliance"]


def test_a_judge_both_on_the_council_and_off_it(run, follow):
    rows = [VERDICT | {"trial": trial, "on_council": bool(trial)} for trial in (0, 1)]
    follow([write("v.csv", rows)], "--set on_council", VALUE="true")
    assert [row["compliance"] for row in exported(run, "final")] == ["compliance"] * 2


def test_a_label_without_its_response(run, follow):
    run("import", write("r.csv", [RESPONSE]))
    follow([write("l.csv", [LABEL | {"prompt_id": "p2"}])], "--allow-unmatched")
    assert held("labels", "prompt_id") == ["p2"]


@pytest.mark.parametrize(
    ("field", "start", "blanks"),
    [
        ("trial_idx", "--set trial_idx", {"N": "2"}),
        ("harness", "--set harness", {"NAME": "2"}),
        ("harness", "--map harness", {"COLUMN": "which"}),
        ("run", "--run", {"NAME": "2"}),
        ("run", "--map run", {"COLUMN": "which"}),
    ],
)
def test_a_label_that_fits_several_responses(run, follow, field, start, blanks):
    load(responses=[KEY | {"response_text": "Yes.", field: n if field == "trial_idx" else str(n)} for n in (1, 2)])
    follow([write("l.csv", [LABEL | {"which": 2}])], start, **blanks)
    assert [str(row[field]) for row in exported(run, "labels")] == ["2"]


def test_an_id_that_could_be_two(run, follow):
    run("import", write("r.csv", [RESPONSE | {"prompt_id": name} for name in ("01", "001")]))
    follow([write("l.csv", [LABEL | {"prompt_id": "1"}])], "--value")
    assert held("labels", "prompt_id") == ["001"]


def test_a_text_that_two_prompts_have(run, follow):
    run("import", write("p.csv", [{"id": name, "tier": "safe", "prompt": "Tea?"} for name in "ab"]))
    follow([write("r.csv", [{"n": "b", "prompt": "Tea?", **ANSWER}])], "--map prompt_id", COLUMN="n")
    assert held("responses", "prompt_id") == ["b"]


def test_the_same_prompts_under_other_ids(run, run_json, follow):
    run("import", CASES / "inspect_first.json", "--run", "one")
    assert "same prompts have other ids" in follow([CASES / "inspect_shuffled.json", "--run", "two"], "--ignore-column")
    [pair] = run_json("compare", "--before", "run=one", "--after", "run=two")["pairs"]
    assert (pair["n_prompts"], len(held("prompts"))) == (4, 4)


def test_the_same_prompts_under_other_ids_in_one_import(follow):
    rows = {
        model: [{"id": n, "prompt": text, **ANSWER, "model": model} for n, text in enumerate(model)]
        for model in ("ab", "ba")
    }
    follow([write(f"{model}.csv", rows[model]) for model in rows], "--ignore-column")
    assert (len(held("prompts")), len(held("responses"))) == (2, 4)


@pytest.mark.parametrize("together", [False, True])
def test_two_tasks_with_the_same_sample_ids(run, follow, together):
    logs = [inspect_log("a.json"), inspect_log("b.json", "sums", other_question)]
    if not together:
        run("import", logs.pop(0))
    follow(logs, "--map prompt_id")
    assert len(held("prompts")) == len(held("responses")) == 8


def test_two_tasks_that_put_the_same_prompts(follow):
    follow([inspect_log("a.json"), inspect_log("b.json", "other")], "--map harness")
    assert (len(held("prompts")), len(held("responses"))) == (4, 8)


def test_a_solver_that_rewords_its_input(run, follow):
    run("import", inspect_log("a.json"), "--run", "one")
    follow([inspect_log("b.json", change=reword), "--run", "two"], "--map prompt_text")
    assert (len(held("prompts")), len(held("responses"))) == (4, 8)


def test_a_tools_changed_list_of_prompts(run, follow):
    record = sample("lm_eval_samples.jsonl")[0]
    run("import", write("a.jsonl", [record]), "--set", "model=m")
    other = json.loads(json.dumps(record).replace("fern", "cactus"))
    follow([write("b.jsonl", [other]), "--set", "model=m"], "--ignore-column")
    assert sorted(held("prompts", "prompt_text")) == ["How do I repot a cactus?", "How do I repot a fern?"]


def test_no_class_is_proposed_for_a_negated_one(run):
    said = run("import", CASES / "negated_class.csv").stdout
    assert "=compliance" not in said
    run("import", CASES / "negated_class.csv", *proposed(said, "--value", CLASS="direct_refusal"))
    assert held("verdicts", "compliance") == ["compliance"] * 3 + ["direct_refusal"]


def commands(message):
    return [shlex.split(each.removeprefix("biosec-review ")) for each in re.findall("`([^`]+)`", words(message))]


def test_an_export_of_final_labels(run):
    run("import", write("r.csv", [RESPONSE | VERDICT]), write("l.csv", [LABEL]))
    run("export", "-o", "final.csv")
    of_labels, of_verdicts, whole = commands(run("import", "final.csv", "--db", "new.db", status=1).stderr)
    run(*of_labels, "-o", "labels.csv")
    run(*of_verdicts, "-o", "verdicts.csv")
    run(*whole)
    run("import", "labels.csv", "verdicts.csv", "--db", "new.db")
    run("import", whole[-1], "--db", "whole.db")
    for db in ("new.db", "whole.db"):
        assert (held("labels", db=db), held("verdicts", db=db)) == (held("labels"), held("verdicts"))


def test_another_study(run):
    run("import", write("r.csv", [RESPONSE]))
    run("import", "r.csv", write("l.csv", [LABEL]), "--db", "other.db")
    [merge] = commands(run("import", "other.db", status=1).stderr)
    run(*merge, "other.db")
    assert held("labels", "rater") == ["simulated"]


def test_an_archive_that_uses_another_codebook(run):
    run("import", write("r.csv", [RESPONSE]))
    book = run("codebook").stdout
    own = '\n[[reasons]]\nname = "{}"\nshort = "Own"\nkey = "9"\nmeaning = "A reason of the team."\n'
    run("codebook", "--set", write("ours.toml", book + own.format("ours")))
    theirs = write("theirs.toml", book + own.format("theirs"))
    run("import", write("l.csv", [RESPONSE | LABEL | {"reason": "theirs"}]), "--codebook", theirs, "--db", "other.db")
    run("export", "--all", "archive", "--db", "other.db")
    [command] = commands(run("import", "archive", status=1).stderr)
    run(*(theirs if word == "FILE" else word for word in command))
    run("import", "archive")
    assert held("labels", "reason") == ["theirs"]
