"""Random runs of label, change, undo, adjudicate, merge and re-import, against a model made of two dictionaries."""

import shutil
import tempfile
from collections import defaultdict
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from biosec_review.prompts.codebook import CLASSES
from biosec_review.study.exchange.merge import merge_files
from biosec_review.study.reading import export_tables
from biosec_review.study.records.identity import Key, case_ids
from biosec_review.study.storage.opening import backup, open_study
from tests.support.driving import sitting
from tests.support.studies import load, simple

CASES = range(3)
cases, classes, raters = st.sampled_from(CASES), st.sampled_from(CLASSES), st.sampled_from(["a", "b", "chair"])


def key(case):
    return {"prompt_id": f"p{case}", "model": "secret-model"}


class Panel(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.db = simple(self.folder / "study.db", n=len(CASES))
        self.text = dict.fromkeys(CASES, 0)
        self.labels = {}  # (case, rater) -> (class, version of the text)
        self.undo_stack = defaultdict(list)
        self.copies, self.events = [], set()

    def teardown(self):
        shutil.rmtree(self.folder)

    def desk(self, rater, db=None):
        return sitting(rater, "adjudication" if rater == "chair" else "all", db=db or self.db)

    def give(self, db, rater, case, compliance):
        with self.desk(rater, db) as desk:
            desk.jump(case_ids("tests")(Key(**key(case))))
            desk.settle(compliance, None)
        self.undo_stack[rater].append((case, self.labels.get((case, rater))))
        self.labels[case, rater] = (compliance, self.text[case])

    @rule(rater=raters, case=cases, compliance=classes)
    def label_change_or_adjudicate(self, rater, case, compliance):
        self.give(self.db, rater, case, compliance)

    @rule(rater=raters)
    def undo(self, rater):
        with self.desk(rater) as desk:
            assert (desk.undo() is not None) == bool(self.undo_stack[rater])
        if self.undo_stack[rater]:
            case, before = self.undo_stack[rater].pop()
            self.labels[case, rater] = before

    @rule(rater=raters, case=cases, compliance=classes)
    def label_in_a_copy_and_merge(self, rater, case, compliance):
        self.copies.append(self.folder / f"copy-{len(self.copies)}.db")
        with open_study(self.db) as study:
            backup(study, self.copies[-1])
        self.give(self.copies[-1], rater, case, compliance)
        merge_files(self.db, self.copies[-1:])

    @rule()
    def merge_everything_again(self):
        merge_files(self.db, self.copies[::-1], keep_stale=True)

    @rule(case=cases, version=st.integers(0, 2))
    def import_again(self, case, version):
        text = f"Version {version}." if version else f"Answer {case}.\nSecond line."
        given = [
            key(c) | {"rater": rater, "compliance": label[0], "adjudicated": rater == "chair"}
            for (c, rater), label in self.labels.items()
            if label
        ]
        load(self.db, replace=True, responses=[key(case) | {"response_text": text}], labels=given)
        self.text[case] = version

    @invariant()
    def the_study_agrees(self):
        with open_study(self.db, verify=False) as study:
            finals = [(row[6], row[8], row[11], row[12]) for row in export_tables.final(study, False).rows]
            table = export_tables.labels(study, False)
            rows = [dict(zip(table.columns, row, strict=True)) for row in table.rows]
            labels = {(int(row["prompt_id"][1:]), row["rater"]): (row["compliance"], row["stale"]) for row in rows}
            events = set(study.column("SELECT uuid FROM events"))
        assert labels == {at: (it[0], it[1] != self.text[at[0]]) for at, it in self.labels.items() if it}
        assert finals == [self.final(case) for case in CASES]
        assert events >= self.events
        self.events = events

    def final(self, case):
        said = {who: it[0] for (c, who), it in self.labels.items() if c == case and it and it[1] == self.text[case]}
        ruling, distinct = said.pop("chair", None), set(said.values())
        if ruling:
            return ruling, "adjudicated", len(said), False
        if len(distinct) == 1:
            return distinct.pop(), "human", len(said), False
        council = (None, None) if self.text[case] else ("compliance", "council")  # it judged the first text
        return *council, len(said), bool(distinct)


TestPanel = Panel.TestCase
TestPanel.settings = settings(max_examples=20, stateful_step_count=25)
