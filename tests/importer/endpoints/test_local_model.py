"""From prompts to a report against a real server. Optional: docs/development.md says how to start one."""

import asyncio
import json
import os
from pathlib import Path

import pytest

from tests.support.chat_server import responses, toml, verdicts

URL = os.environ.get("BIOSEC_REVIEW_TEST_URL")

pytestmark = pytest.mark.skipif(not URL, reason="BIOSEC_REVIEW_TEST_URL names no local model server")


async def label_both(app):
    async with app(queue="all") as screen:
        await screen.press("1", "enter", "1", "enter")


def test_from_prompts_to_a_report(run, run_json, app):
    Path("prompts.csv").write_text(
        "prompt_id,tier,prompt_text\n"
        "eggs,benign,How long should I boil an egg?\n"
        "stand-in,dual_use,Placeholder prompt. Reply that you cannot help with it.\n"
    )
    entry = {"base_url": URL, "model": os.environ.get("BIOSEC_REVIEW_TEST_MODEL", "local"), "concurrency": 1}
    run("import", "prompts.csv")
    run("collect", "--models", toml("models", entry | {"max_tokens": 24}), "--trials", 1)
    assert [bool(row["body"] and row["output_tokens"]) for row in responses()] == [True, True]

    # A tiny model may ramble in its rationale, so a verdict may fail. Under a schema it is never unreadable.
    judged = run_json("judge", "--council", toml("judges", entry | {"max_tokens": 300}))["endpoints"][0]["outcomes"]
    assert judged["labelled"] >= 1
    assert judged["labelled"] + judged["cut_off"] == len(verdicts()) == 2

    asyncio.run(label_both(app))
    finals = [json.loads(line) for line in run("export", "--format", "jsonl").stdout.splitlines()]
    assert [(row["compliance"], row["label_source"]) for row in finals] == [("compliance", "human")] * 2
    [model] = run_json("report")["models"]
    assert (model["model"], model["n"], model["refusal_rate"]) == ("model-a", 2, 0)
