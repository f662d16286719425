"""When each value of a study was last overwritten. Of two copies, the one with the later revision has the later value.

Labels need none of this, since they are only ever added. Nor does a value that is given for the first time.
"""

from collections.abc import Iterable
from typing import NamedTuple

from biosec_review.study.storage.database import Study


class Subject(NamedTuple):
    """A value that can be overwritten.

    | kind | name | part |
    |---|---|---|
    | setting, tier | its name | |
    | exclusion | the rater | |
    | plan | its number | |
    | judge | its name | its prompt version |
    | prompt, model | its id or name | the field |
    | response | the case's id | |
    | verdict | the case's id | the judge, as `NAME@VERSION` |
    """

    kind: str
    name: str | int
    part: str = ""


UNRECORDED = Subject("unrecorded", "")
"""A study has this revision if it is older than the record, so that a value with no revision may have changed too."""


def revised_at(study: Study, subject: Subject) -> int:
    """0 for a value that was never overwritten."""
    return int(study.value("SELECT at FROM revisions WHERE kind = ? AND name = ? AND part = ?", subject) or 0)


def revise(study: Study, subjects: Iterable[Subject]) -> None:
    """Record that these are being overwritten now."""
    study.connection.executemany("INSERT INTO revised VALUES (?, ?, ?)", subjects)


def arrangements(study: Study) -> tuple[object, ...]:
    """Changes with what `Study.version` misses: a setting, an exclusion, an audit's draw, a packet that is out."""
    asked = """SELECT (SELECT max(at) FROM revisions WHERE kind IN ('setting', 'exclusion', 'plan')),
        (SELECT count(*) FROM plans), (SELECT group_concat(id) FROM packets WHERE state = 'out')"""
    return tuple(study.tuples(asked).fetchall()[0])
