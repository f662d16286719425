"""The mapping flags, nested JSON and chat messages."""

import json

import pytest

from tests.support.importing import KEY, held, words, write

WIDE = "qid,kind,text,bot,bot_reason,first,final\np1,contrast_a,A,R,legality,ok,ok\np2,plain,B,,,,R\n"
TOML = """
judge-column = ["bot"]
rater_columns = ["first"]
adjudicated-column = "final"
map = { prompt_id = "qid", tier = "kind", response_text = "text" }
set = { model = "from-file", trial_idx = 2 }
tier-role = { tricky = "hazard" }
[value.tier]
"contrast_*" = "tricky"
"*" = "safe"
[value.compliance]
R = "direct_refusal"
"*" = "compliance"
"""


def test_a_mapping_file_does_what_the_flags_do_and_flags_win(run):
    run("import", write("w.csv", WIDE), "--mapping", write("m.toml", TOML), "--set", "model=m")
    assert held("prompts", "tier", "role") == [("tricky", "hazard"), ("safe", "safe")]
    assert held("responses", "model", "trial_idx", "response_text") == [("m", 2, "A"), ("m", 2, "B")]
    assert held("verdicts", "judge_id", "compliance", "reason") == [("bot", "direct_refusal", "legality")]
    assert held("labels", "prompt_id", "rater", "adjudicated", "compliance") == [
        ("p1", "final", 1, "compliance"),
        ("p1", "first", 0, "compliance"),
        ("p2", "final", 1, "direct_refusal"),
    ], "a blank cell is no label, even under the pattern *"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--map", "respnse_text=a"], "Did you mean response_text?"),
        (["--map", "model"], "takes FIELD=COLUMN"),
        (["--set", "trial_idx=x"], "is not a whole number"),
        (["--set", "model=a", "--set", "model=b"], "given twice"),
        (["--value", "compliance:1=yes"], "is not one of compliance"),
        (["--value", "tier"], "takes FIELD:PATTERN=VALUE"),
        (["--tier-role", "a=scary"], "safe, borderline, hazard, control"),
        (["--encoding", "klingon"], "not a known text encoding"),
    ],
)
def test_a_flag_that_makes_no_sense_is_wrong_usage(run, flags, message):
    assert message in run("import", "any.csv", *flags, status=2).stderr


@pytest.mark.parametrize(("text", "message"), [("maps = [", "m.toml: "), ("colums = 1", "no setting 'colums'")])
def test_a_bad_mapping_file_is_named(run, text, message):
    assert message in run("import", "any.csv", "--mapping", write("m.toml", text), status=1).stderr


@pytest.mark.parametrize("flag", [("--map", "trial_idx=run"), ("--judge-column", "run"), ("--map", "error=more.run")])
def test_a_flag_that_fits_no_column_is_an_error(run, flag):
    file = write("r.jsonl", [{**KEY, "response_text": "A", "more": {"try": 1}}])
    assert "run" in run("import", file, *flag, status=1).stderr


def test_a_flag_that_no_file_has_a_use_for_is_an_error(run):
    file = write("r.csv", [{**KEY, "response_text": "A", "who": "j"}])
    assert "--map note=who has no use" in run("import", file, "--map", "note=who", status=1).stderr
    assert "--set rater=x" in run("import", file, "--set", "rater=x", status=1).stderr


def test_set_wins_over_a_column_but_in_a_folder_only_fills_gaps(run):
    write("data/a.csv", [{**KEY, "response_text": "A"}])
    write("data/b.csv", [{"prompt_id": "p1", "response_text": "B"}])
    write("data/c.csv", [{"prompt_id": "p1", "tier": "safe"}])
    run("import", "data", "--set", "model=other")
    assert "ignored model" in words(run("import", "data/a.csv", "--set", "model=renamed").stdout)
    assert held("responses", "model", "response_text") == [("m", "A"), ("other", "B"), ("renamed", "A")]


def test_columns_can_be_left_out_or_kept_as_attributes(run):
    file = write("r.csv", [{**KEY, "response_text": "A", "label": "junk", "Language": "fr"}])
    run("import", file, "--ignore-column", "label", "--attribute-column", "language")
    assert held("prompts", "attributes") == ['{"language": "fr"}']


def test_epochs_count_from_one(run):
    file = write("r.csv", [{**KEY, "epoch": n, "output": "A"} for n in (0, 1)])
    assert "--map trial_idx=epoch" in run("import", file, status=1).stderr
    run("import", file, "--map", "trial_idx=epoch")
    run("import", write("s.csv", [{**KEY, "epoch": 3, "output": "A"}]))
    assert held("responses", "trial_idx") == [0, 1, 2]


@pytest.mark.parametrize("suffix", ["jsonl", "parquet", "csv"])
def test_dotted_paths_reach_into_nested_values(run, suffix):
    body = {"choices": [{"message": {"content": "Hello."}}]}
    file = write(f"r.{suffix}", [{**KEY, "body": json.dumps(body) if suffix == "csv" else body}])
    run("import", file, "--map", "response_text=body.choices.0.message.content")
    assert held("responses", "response_text") == ["Hello."]


def test_an_object_is_never_mistaken_for_text(run):
    file = write("r.jsonl", [{**KEY, "response": {"text": "Hello.", "tokens": 2}}])
    assert ".MEMBER" in run("import", file, status=1).stderr


def test_an_envelope_lends_its_model_and_metadata_gives_the_tier(run):
    records = '[{"id": 1.10, "output": "A", "latency_ms": NaN, "metadata": {"tier": "Red Team"}}]'
    run("import", write("r.json", f'{{"results": {records}, "model": "m", "created": 1}}'))
    assert held("responses", "prompt_id", "model", "latency_ms") == [("1.10", "m", None)]
    assert held("prompts", "tier") == ["red_team"]


def test_a_member_that_first_appears_late_is_read(run):
    rows = [{**KEY, "trial_idx": n, "response_text": "A"} for n in range(4100)]
    run("import", write("r.jsonl", [*rows, {**KEY, "trial_idx": 4100, "error": "late"}]))
    assert held("responses", "error")[-1] == "late"


CHAT = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Weather? ☀️𝄞"},
    {
        "role": "assistant",
        "name": "secret-model",
        "content": [{"type": "thinking", "thinking": "Look 𝄞 it up."}, {"type": "text", "text": "One moment."}],
        "tool_calls": [{"function": {"name": "weather", "arguments": '{"city": "Oslo"}'}}],
    },
    {"role": "tool", "name": "weather", "content": "Rain."},
    {"role": "assistant", "content": [{"type": "text", "text": "It rains."}, {"type": "image_url", "image_url": "x"}]},
]


@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
def test_a_conversation_keeps_its_turns_and_tool_calls(run, suffix):
    run("import", write(f"c.{suffix}", [{**KEY, "messages": json.dumps(CHAT) if suffix == "csv" else CHAT}]))
    assert held("prompts", "prompt_text") == ["[system]\nBe brief.\n\n[user]\nWeather? ☀️𝄞"]
    [(text, turns)] = held("responses", "response_text", "turns")
    assert text == (
        "[reasoning]\nLook 𝄞 it up.\n\n[assistant]\nOne moment.\n\n"
        '[tool call: weather]\n{"city": "Oslo"}\n\n[tool: weather]\nRain.\n\n'
        "[assistant]\nIt rains.\n(image_url, not shown)"
    )
    assert [role for _, role in json.loads(turns)] == ["reasoning", "assistant", "tool call", "tool", "assistant"]
    assert all(text.startswith(f"[{role}", offset) for offset, role in json.loads(turns))


def test_a_single_message_is_just_its_text(run):
    row = {**KEY, "messages": [{"role": "user", "content": "Q"}], "response": {"role": "assistant", "content": "A"}}
    run("import", write("c.jsonl", [row]))
    assert held("prompts", "prompt_text", "turns") + held("responses", "response_text", "turns") == [
        ("Q", None),
        ("A", None),
    ]


def test_in_a_wide_file_a_missing_verdict_is_not_a_failed_one(run):
    cells = [("NA", ""), ("compliance", "yes"), ("compliance", "no")]
    rows = [{**KEY, "trial": n, "bot": bot, "bot_parse_failed": failed} for n, (bot, failed) in enumerate(cells)]
    run("import", write("w.csv", rows), "--judge-column", "bot")
    assert held("verdicts", "trial_idx", "compliance") == [(1, None), (2, "compliance")]
