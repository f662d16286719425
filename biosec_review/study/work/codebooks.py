"""The versions of a study's codebook, and what keeps a change from taking the meaning out of a label."""

import json
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache

from biosec_review.errors import ReviewError
from biosec_review.prompts.codebook import BUILT_IN, Codebook, Example
from biosec_review.study import hints
from biosec_review.study.records import events, label_history
from biosec_review.study.records.codebook_terms import SAID, Term, offered, terms_of, understood
from biosec_review.study.records.label_rules import Label
from biosec_review.study.storage.database import Study, now, stored_codebook
from biosec_review.study.work.queues import PICKED, unanswered
from biosec_review.text import count, one_line


@dataclass(frozen=True)
class CodebookChange:
    codebook: Codebook
    changed: bool
    retired: dict[Term, int]
    """Built-in entries that are no longer offered, with the labels and verdicts that keep them."""
    reworded: tuple[str, ...] = ()
    """Classes whose meaning has other words now."""
    dropped_examples: int = 0
    """Of those that were made from cases."""

    def sentences(self) -> list[str]:
        version = self.codebook.version
        if not self.changed:
            return [f"The codebook is unchanged, at version {version}."]
        found = [f"The codebook is now at version {version}."]
        for kind, plural in (("class", "classes"), ("reason", "reasons"), ("answer", "content codes")):
            if kept := [f"{term.name} {n:,}" for term, n in self.retired.items() if term.kind == kind]:
                found.append(f"Labels and verdicts keep {plural} that it no longer offers: {', '.join(kept)}.")
        if self.dropped_examples:
            dropped = count(self.dropped_examples, "example")
            found.append(f"Dropped {dropped} made from cases. `codebook --version {version - 1} --with-text` has all.")
        found += [f"{name} is reworded: `codebook --requeue {name}` asks for it again." for name in self.reworded]
        return found


def used_by_labels(study: Study) -> Counter[Term]:
    """Earlier states of a label count too, since undo can bring them back."""
    seats: dict[Term, set[tuple[int, str]]] = {}
    for row in study.execute(f"SELECT DISTINCT case_id, seat, {', '.join(SAID)} FROM events"):
        for term in terms_of(events.to_label(dict.fromkeys(events.LABEL_COLUMNS) | dict(row))):
            seats.setdefault(term, set()).add((row["case_id"], row["seat"]))
    return Counter({term: len(users) for term, users in seats.items()})


def used_by_verdicts(study: Study) -> Counter[Term]:
    used: Counter[Term] = Counter()
    for compliance, choice, reason, n in study.tuples(
        """SELECT compliance, class, reason, count(*) FROM verdicts GROUP BY 1, 2, 3
        UNION ALL SELECT modal_compliance, modal_class, modal_reason, count(*) FROM cases GROUP BY 1, 2, 3"""
    ):
        used.update(dict.fromkeys(terms_of(Label(compliance, reason, choice=choice)), n))
    return used


def versions(study: Study) -> list[Codebook]:
    return [stored_codebook(*row) for row in study.tuples("SELECT version, body FROM codebooks ORDER BY version")]


def questions_that_apply(study: Study) -> Callable[[str | None, str | None], set[str]]:
    """The function from a label's class and its tier's role to the questions whose answers still say something.

    An imported answer may be on a tier where the app never asked the question. Only a later codebook takes that away.
    """
    book, earlier = study.codebook, [BUILT_IN, *versions(study)]

    def asked(each: Codebook, role: str | None) -> set[str]:
        return {question.name for question in each.questions if question.roles is None or role in question.roles}

    @cache
    def applying(class_name: str | None, role: str | None) -> set[str]:
        withdrawn = {name for each in earlier for name in asked(each, role)} - asked(book, role)
        classes = {class_name, *(name for name, rung in book.rungs.items() if rung == class_name)}
        return {each.name for each in book.questions if classes.intersection(book.classes_before(each))} - withdrawn

    return applying


def example_cases(study: Study) -> dict[str, int]:
    """The name of each case that has been a worked example, and the first version that showed it."""
    return {each.case: book.version for book in reversed(versions(study)) for each in book.examples if each.case}


def store(study: Study, book: Codebook, created: str | None = None) -> None:
    study.insert(
        "codebooks", {"version": book.version, "created": created or now(), "body": json.dumps(book.to_data())}
    )


def propose(study: Study, book: Codebook, drop_examples: bool = False) -> CodebookChange:
    """What making this the study's codebook would do, or an error if labels or verdicts would lose their meaning.

    A codebook is printed without the examples that were made from cases, so those stay unless `drop_examples`.
    """
    present = study.codebook
    from_cases = {} if drop_examples else {each.case: each for each in present.examples if each.case}
    from_cases |= {each.case: each for each in book.examples if each.case}
    book = replace(book, examples=(*(each for each in book.examples if not each.case), *from_cases.values()))
    if replace(book, version=present.version) == present:
        return CodebookChange(present, False, {})
    gone = offered(present) - offered(book)
    lost = understood(present) - understood(book)
    labels, verdicts = (used_by_labels(study), used_by_verdicts(study)) if gone else (Counter(), Counter())
    for term in sorted(lost, key=str):
        if labels[term] or verdicts[term]:
            raise ReviewError(
                f"{count(labels[term], 'label')} and {count(verdicts[term], 'verdict')} use {term}, so the codebook "
                "must keep it. Its key and its wording can change."
            )
    if lost and (raters := study.column("SELECT DISTINCT rater FROM packets WHERE state = 'out' ORDER BY 1")):
        release = hints.command(study.path, "packet", "--release", raters[0])
        raise ReviewError(
            f"the packets that are out with {one_line(', '.join(raters))} may use {min(lost, key=str)}. Merge them "
            f"once they are finished, or give one up with {release}. "
            "A label that uses it can then be merged only after it is put back."
        )
    for example in book.examples:
        if example.class_name not in book.rungs:
            raise ReviewError(
                f"the example from case {example.case} is of the class '{example.class_name}'. Keep that class, or "
                "add --with-text, which drops every example made from a case that the file lacks."
            )
    meanings = {entry.name: entry.meaning for entry in present.classes}
    return CodebookChange(
        replace(book, version=present.version + 1),
        True,
        {term: n for term in sorted(gone - lost, key=str) if (n := labels[term] + verdicts[term])},
        tuple(entry.name for entry in book.classes if meanings.get(entry.name, entry.meaning) != entry.meaning),
        sum(bool(each.case) and each.case not in from_cases for each in present.examples),
    )


def adopt(study: Study, book: Codebook, drop_examples: bool = False) -> CodebookChange:
    """Make this the study's codebook, as a new version if it differs. The caller holds the content lock."""
    study.refuse_packet()
    with study.writing():
        change = propose(study, book, drop_examples)
        if change.changed:
            store(study, change.codebook)
        return change


def add_example(study: Study, example: Example) -> None:
    """It takes the place of any earlier example from the same case."""
    with study.writing():
        book = study.codebook
        others = tuple(each for each in book.examples if each.case != example.case)
        store(study, replace(book, examples=(*others, example), version=book.version + 1))


def drop_overruled_example(study: Study, case: str, ruling: str | None) -> None:
    """An example must not go on teaching a class that its case's ruling no longer has."""
    with study.writing():
        book = study.codebook
        kept = tuple(each for each in book.examples if each.case != case or each.class_name == ruling)
        if kept != book.examples:
            store(study, replace(book, examples=kept, version=book.version + 1))


def owed(study: Study) -> dict[str, int]:
    """By rater, the labels that are asked for again or lack an answer that is due. A ruling settles a rater's."""
    book = study.codebook
    lacking = unanswered(book) if book.own_questions else "false"  # the hedge queue counts the content codes
    return dict(
        study.tuples(
            f"""SELECT l.rater, count(*) FROM labels l CROSS JOIN cases c ON c.id = l.case_id
            WHERE l.compliance IS NOT NULL AND (l.reopened OR {lacking})
            AND (l.adjudicated OR NOT EXISTS (SELECT 1 FROM labels r
                WHERE r.case_id = l.case_id AND r.adjudicated AND r.compliance IS NOT NULL))
            GROUP BY 1 ORDER BY 1"""
        )
    )


def owed_sentence(labels: Mapping[str, int]) -> str:
    whose = one_line(" ".join(f"{rater} has {count(n, 'label')} to revisit." for rater, n in labels.items()))
    return (
        f"Since the codebook changed, some labels must be given again or have a new question to answer. {whose} Each "
        "waits in the queue where it was given."
    )


def requeue(study: Study, class_name: str) -> Counter[str | None]:
    """Ask again for every person's label of a class. Each counts until it is given anew. Gives their number by queue.

    A case that is out in a packet is left alone: the label that comes back must not be overruled by the old one.
    So is one that an adjudicator has put in another class.
    """
    study.refuse_packet()
    with study.writing():
        known = study.codebook.rungs
        if class_name not in known:
            raise ReviewError(f"the codebook has no class '{one_line(class_name)}'. It has: {', '.join(known)}.")
        rows = study.execute(
            """SELECT * FROM labels l WHERE coalesce(class, compliance) = :name AND NOT reopened AND NOT EXISTS (
                SELECT 1 FROM holds h WHERE h.case_id = l.case_id AND h.seat = l.seat AND h.expires IS NULL)
            AND NOT EXISTS (SELECT 1 FROM labels r WHERE r.case_id = l.case_id AND r.adjudicated AND NOT r.reopened
                AND coalesce(r.class, r.compliance) != :name)""",
            {"name": class_name},
        ).fetchall()
        for row in rows:
            label = replace(events.to_label(row), reopened=True, skipped=False)
            event = events.new_event(row["case_id"], row["rater"], row["adjudicated"], "requeue", label)
            events.record(study, event | label_history.text_of(row))
        queues = ("adjudication" if row["adjudicated"] else row["queue"] for row in rows)
        return Counter(None if queue == PICKED else queue for queue in queues)  # a picked case waits among all cases
