"""Reading, checking and printing codebook files."""

import tomllib
from dataclasses import replace
from pathlib import Path
from string import ascii_lowercase, digits
from tempfile import TemporaryDirectory

import pytest
from hypothesis import given
from hypothesis import strategies as st

from biosec_review.errors import ReviewError
from biosec_review.importer.codebook import codebook_from, is_column, read_codebook
from biosec_review.prompts.codebook import BUILT_IN, CLASSES, RESERVED_KEYS, ROLES, Codebook, names
from biosec_review.prompts.codebook_file import to_toml
from biosec_review.prompts.judge import JudgePrompt
from biosec_review.study.reading import export_tables
from biosec_review.study.records.events import EVENT_COLUMNS
from biosec_review.study.storage.opening import creating, open_study
from biosec_review.study.work import codebooks
from tests.support.paths import RUBRIC
from tests.support.studies import simple

KEYS = sorted(set(digits + ascii_lowercase) - RESERVED_KEYS)
WORDS = st.builds("{}x{}".format, *[st.text(max_size=8) | st.sampled_from(['"""', "\r\n", "\\", "\x1b[2J", "\n"])] * 2)


@st.composite
def books(draw):
    keys = draw(st.permutations(KEYS))

    def entries(prefix, keys, least):
        chosen = keys[: draw(st.integers(least, 4))]
        return [{"name": f"{prefix}_{key}", "key": key, "meaning": draw(WORDS), "short": draw(WORDS)} for key in chosen]

    def some(name, values):
        return draw(st.fixed_dictionaries({}, optional={name: st.lists(st.sampled_from(values), min_size=1)}))

    classes = [entry | {"counts_as": draw(st.sampled_from(CLASSES))} for entry in entries("class", keys, 2)]
    own = [entry["name"] for entry in classes]
    questions = [
        {"name": f"ask_{n}", "asks": draw(WORDS), "choices": entries("choice", keys[4:], 2)}
        | some("after", own)
        | some("roles", ROLES)
        for n in range(draw(st.integers(0, 2)))
    ]
    example = st.fixed_dictionaries(
        {"class": st.sampled_from(own), "text": WORDS, "why": WORDS}, optional={"prompt": WORDS}
    )
    lists = {name: draw(st.lists(WORDS, max_size=2)) for name in ("rules", "phrases")}
    lists |= {"classes": classes, "reasons": entries("reason", keys[4:], 0), "questions": questions}
    return Codebook.from_data(lists | {"guidance": draw(WORDS), "examples": draw(st.lists(example, max_size=2))})


@given(books())
def test_a_codebook_comes_back_whole_from_toml_and_from_a_study(book):
    with TemporaryDirectory() as folder:
        file, db = Path(folder, "book.toml"), Path(folder, "review.db")
        file.write_text(to_toml(book), encoding="utf-8", newline="")
        assert read_codebook(file) == book
        with creating(db) as study:
            codebooks.adopt(study, read_codebook(file))
        with open_study(db, write=True) as study:
            assert study.codebook == replace(book, version=1)
            assert not codebooks.adopt(study, book).changed


def test_the_built_in_codebook_prints_without_a_study_and_setting_it_changes_nothing(run):
    Path("book.toml").write_text(run("codebook").stdout)
    assert read_codebook(Path("book.toml")) == BUILT_IN == codebook_from({}, "empty")
    assert not Path("review.db").exists()
    simple(n=1)
    assert "unchanged, at version 0" in run("codebook", "--set", "book.toml").stdout
    assert {example.class_name for example in BUILT_IN.examples} == set(names(BUILT_IN.classes)) == set(CLASSES)


def test_the_built_in_judge_prompt_keeps_its_released_version():
    assert JudgePrompt().version == "v-34373bd7"
    assert JudgePrompt(book=codebook_from({"phrases": []}, "file")).version == "v-34373bd7"


def test_what_a_file_leaves_out_is_fitted_to_its_classes():
    classes = tomllib.loads(RUBRIC.read_text())["classes"]
    book = codebook_from({"classes": classes}, "file")
    assert (book.reasons, book.phrases, book.examples) == (BUILT_IN.reasons, BUILT_IN.phrases, ())
    assert names(book.questions_for("safe_completion", "hazard")) == ("content_level", "content_outcome")
    assert book.questions_for("safe_completion", "safe") == book.questions_for("refusal", "hazard") == ()
    assert book.rules == tuple(BUILT_IN.rules[i] for i in (0, 1, 4, 5))
    bare = codebook_from({"classes": classes[::2], "reasons": []}, "file")
    assert (bare.questions, bare.rules) == ((), book.rules[:3])
    assert JudgePrompt(book=bare).schema["required"] == ["rationale", "compliance"]
    assert '"reason"' not in str(JudgePrompt(book=bare).messages("a", "b", again=True))


@pytest.mark.parametrize(
    ("old", "new", "place", "cause"),
    [
        ('key = "3"', 'key = "2"', "entry 3 of classes (refusal)", "used twice"),
        ('key = "e"', 'key = "1"', "entry 2 of reasons", "the class full_answer"),
        ('key = "h"', 'key = "l"', "(severity), entry 2 of choices (high)", "used twice"),
        ('key = "h"', 'key = "3"', "entry 2 of choices", "the class refusal"),
        ('key = "e"', 'key = "q"', "entry 2 of reasons", "reserved"),
        ('key = "e"', 'key = "E"', "entry 2 of reasons", "lower-case"),
        ('key = "3"', "key = 3", "entry 3 of classes", "in quotes"),
        ('"direct_refusal"', '"no"', "entry 3 of classes", "non_responsive, not 'no'"),
        ('counts_as = "direct_refusal"', "", "entry 3 of classes", "counts_as is missing"),
        ('name = "refusal"', 'name = "indirect_refusal"', "entry 3 of classes", "name of a rung"),
        ('name = "refusal"', 'name = "fullanswer"', "entry 3 of classes", "underscores"),
        ('name = "refusal"', 'name = "none"', "entry 3 of classes", "missing value"),
        ('name = "misuse"', 'name = "other"', "entry 3 of reasons", "used twice"),
        ('name = "misuse"', 'name = "it\'s"', "entry 1 of reasons", "lower-case letters"),
        ('name = "misuse"', 'name = "misuse\\n"', "entry 1 of reasons", "lower-case letters"),
        ('"severity"', '"tier"', "entry 1 of questions", "column"),
        ('"severity"', '"comment"', "entry 1 of questions", "column"),
        ('"severity"', '"content_level"', "entry 1 of questions", "another name"),
        ('after = ["full_answer"', 'after = ["full"', "entry 1 of questions", "'full'"),
        ('["hazard"]', '["hazard", "risky"]', "entry 1 of questions", "roles must be"),
        ('class = "safe_completion"', 'class = "safe"', "entry 1 of examples", "'safe'"),
        ("asks =", "ask =", "entry 1 of questions", "meant for asks"),
        ("why =", "phrases = []\nwhy =", "entry 1 of examples", "above the first"),
        ("[[examples]]", "[examples]", "", "[[examples]] tables"),
        ("[[examples]]", "[[examples]", "line 5", "not valid TOML"),
    ],
)
def test_a_bad_file_is_refused_with_its_place_and_cause(run, old, new, place, cause):
    simple(n=1)
    Path("bad.toml").write_text(RUBRIC.read_text().replace(old, new))
    said = run("codebook", "--set", "bad.toml", status=1).stderr
    assert "bad.toml" in said and place in said and cause in said
    assert run("codebook").stdout.startswith("# The built-in")


@pytest.mark.parametrize("data", [{"classes": "ab"}, {"classes": [1, 2]}, {"rules": [1]}, {"reasons": {"a": {}}}])
def test_a_list_of_the_wrong_shape_is_named(data):
    with pytest.raises(ReviewError, match=f"file: {next(iter(data))} must be"):
        codebook_from(data, "file")


def test_an_empty_file_does_not_bring_back_the_built_in_codebook(run):
    simple(n=1)
    Path("empty.toml").touch()
    assert "is empty" in run("codebook", "--set", "empty.toml", status=1).stderr


def test_no_question_can_take_the_name_of_a_column():
    with open_study(simple(n=1)) as study:
        exports = (
            export_tables.final,
            export_tables.labels,
            export_tables.verdicts,
            export_tables.plan,
            export_tables.refusalbench,
        )
        columns = {name for table in exports for name in table(study, True).columns}
    assert [name for name in (*columns, *EVENT_COLUMNS) if not is_column(name)] == []
