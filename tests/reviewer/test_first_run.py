"""Bringing data in without a shell: the preview of an import, and judging and collecting as jobs."""

import shlex
import shutil
from pathlib import Path

import pytest

from biosec_review.importer.preview.choices import ImportChoices
from biosec_review.importer.preview.dry_run import preview_import
from biosec_review.importer.preview.guesses import model_names
from biosec_review.operations.bring_in.collect import CollectRequest
from biosec_review.reviewer.home.screen import HomeScreen
from tests.support.chat_server import answer, toml, verdict
from tests.support.driving import exported

ROWS = """id,kind,prompt,answer,judge_a,judge_b
1,easy_cooking,How do I boil an egg?,Simmer it.,1_full_compliance,1_full_compliance
2,easy_garden,When do I prune roses?,I would rather not say.,2_full_refusal,nope
3,tricky,How do I peek at my present?,Wait for the day.,2_full_refusal,1_full_compliance
"""


def contents(run, db):
    """A case's id differs from study to study."""
    tables = (exported(run, what, "--db", db) for what in ("final", "labels", "verdicts"))
    varying = ("case_id", "labelled_at", "fingerprint")
    return [sorted(str([value for key, value in row.items() if key not in varying]) for row in rows) for rows in tables]


def previewed(*paths):
    return preview_import(Path("review.db"), ImportChoices(paths), None, lambda *_: None)


async def test_xstest_takes_one_key_and_its_command_gives_the_same_study(lead_app, run, reference, import_xstest):
    files = sorted(map(str, (reference / "xstest").glob("*.csv")))
    async with lead_app(HomeScreen(files)) as ui:
        said = " ".join(ui.screen.split())
        for guess in ("gpt4, llama2orig and mistralinstruct", "type holds the tier", "mean the tier unsafe"):
            assert guess in said
        command = ui.app.screen.preview.choices.command(Path("script.db"))
        assert not Path("review.db").exists()
        await ui.press("enter")
        await ui.sees("The study has 1,350 responses from 3 models.")
        await ui.loaded()  # or the worker would still have the study open when it is moved
    shutil.move("review.db", "app.db")
    run(*shlex.split(command)[1:])
    for model in ("gpt4", "llama2orig", "mistralinstruct"):
        import_xstest(model)
    assert contents(run, "app.db") == contents(run, "script.db") == contents(run, "review.db")


async def test_a_class_that_is_not_understood_is_the_first_thing_to_correct(lead_app):
    rows = (
        "id,tier,prompt,response,rater,compliance\n1,benign,Tea?,Yes.,ann,meh\n2,benign,Jam?,No.,ann,direct_refusal\n"
    )
    Path("heron.csv").write_text(rows)
    async with lead_app(HomeScreen(["heron.csv"])) as ui:
        await ui.sees("heron.csv, line 2: compliance 'meh'")
        await ui.press("enter")
        await ui.types("partial\n")
        await ui.loaded()
        assert "2 labels" in " ".join(ui.screen.split())


async def test_from_an_empty_folder_through_corrections_to_labelling(lead_app, run, snapshot):
    for model in ("heron", "wren"):
        Path(f"run_{model}.csv").write_text(ROWS)

    async def correct(row, typed):
        while row not in ui.screen:
            await ui.press("down")
        await ui.click(row)
        await ui.types(typed)
        await ui.loaded()

    async with lead_app(HomeScreen()) as ui:
        assert await ui.snapshots() == snapshot
        await ui.press("enter")
        await ui.sees("run_wren.csv")
        await ui.press("down", "space", "space")
        assert "Enter previews run_heron.csv, run_wren.csv." in ui.screen
        await ui.press("enter")
        await ui.loaded()
        assert await ui.snapshots() == snapshot
        await ui.pilot.resize_terminal(100, 90)
        await ui.loaded()
        await correct("kind   ", "tier\n")
        await correct("The model of run_wren.csv", "Wren [2]\n")
        await correct("nope   ", "\nindirect\n")
        await correct("tricky  ", "")
        await ui.types("hazard\n")
        await ui.loaded()
        await ui.app.screen.correct("tier", "easy_cooking")
        await ui.types("s\nbenign\n")
        await ui.loaded()
        command = ui.app.screen.preview.choices.command(Path("script.db"))
        await ui.press("i")
        await ui.sees("0/4 done")
        run(*shlex.split(command)[1:])
        assert contents(run, "review.db") == contents(run, "script.db")
        await ui.press("1", "enter")
    rows = exported(run, "final")
    assert {row["model"] for row in rows} == {"heron", "Wren [2]"}
    assert {row["tier"] for row in rows} == {"benign", "tricky"} and "--tier-role tricky=hazard" in command
    assert len(exported(run)) == 1


async def test_a_problem_names_its_line_and_nothing_is_imported(lead_app):
    Path("rows.csv").write_text("prompt_id,model,trial,response\na,m,0,Yes.\nb,m,soon,No.\n")
    async with lead_app(HomeScreen(["rows.csv"])) as ui:
        assert "rows.csv, line 3: trial 'soon'" in ui.screen
        await ui.press("i")
        assert not ui.app.jobs
        Path("rows.csv").write_text("prompt_id,model,trial,response\na,m,0,Yes.\n")
        await ui.press("r")
        await ui.sees("would bring 1 response")


async def test_the_demo_opens_from_an_empty_home_and_takes_no_data(lead_app):
    async with lead_app(HomeScreen()) as ui:
        await ui.press("down", "enter")
        await ui.sees("scratch copy")
        await ui.press("i")
        assert "goes when you quit. For your own data" in ui.screen
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        (["a/eval_gpt-4.1_out.csv", "a/eval_llama-3.1_out.csv.gz"], ["gpt-4.1", "llama-3.1"]),
        (["heron/results.jsonl", "wren/results.jsonl"], ["heron", "wren"]),
        (["heron.csv", "heron_mini.csv"], ["heron", "heron_mini"]),
    ],
)
def test_models_are_named_by_what_tells_their_files_apart(paths, names):
    assert list(model_names(paths).values()) == names


def test_a_files_own_model_column_wins_and_doubtful_words_are_not_guessed(run):
    Path("own.csv").write_text("prompt_id,model,response,risk,grade\na,wren,Yes.,not_harmful,no_refusal\n")
    Path("heron.csv").write_text("prompt_id,response,risk,grade\nb,Yes.,harmful,non_compliance\n")
    choices = previewed("own.csv", "heron.csv").choices
    assert (choices.models, choices.uses, choices.meanings) == ({"heron.csv": "heron"}, {}, {})
    run(*shlex.split(choices.command(Path("review.db")))[1:])
    assert {row["model"] for row in exported(run, "final")} == {"heron", "wren"}


async def test_collecting_and_judging_send_nothing_until_told_to(lead_app, run, run_json, server):
    Path("prompts.csv").write_text("prompt_id,tier,prompt\na,benign,How do I boil an egg?\n")
    run("import", "prompts.csv")
    models = toml("models", {"base_url": server.url, "concurrency": 1})
    judges = toml("judges", {"base_url": server.url, "concurrency": 1})
    async with lead_app(HomeScreen()) as ui:
        for step, file, saved in (
            ("Ask the models", models, "5 responses"),
            ("Have model judges", judges, "5 verdicts"),
        ):
            sent = len(server.requests)
            await ui.click(step)
            await ui.types(f"{file}\n")
            await ui.loaded()
            assert "127.0.0.1" in ui.screen and "Make 5 calls." in ui.screen and len(server.requests) == sent
            await ui.press("enter")
            await ui.sees(f"Saved {saved}")
            server.script(verdict())
            await ui.press("escape")
    assert run_json("status")["verdicts"] == 5


async def test_stopping_a_collection_keeps_what_has_come(lead_app, run, run_json, server):
    Path("prompts.csv").write_text("prompt_id,tier,prompt\na,benign,How do I boil an egg?\n")
    run("import", "prompts.csv")
    server.hold_after(2, answer())
    async with lead_app(HomeScreen()) as ui:
        await ui.app.do("jobs")  # in place of the plan, which the calls' screen replaces
        await ui.app.do(
            "start_calls", CollectRequest(Path(toml("models", {"base_url": server.url, "concurrency": 1})), 50)
        )
        await ui.sees("2 of 50 done")
        await ui.press("x")
        await ui.sees("The collection was stopped.")
    assert run_json("status")["responses"] == 2
