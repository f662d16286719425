"""What still lacks a response or a verdict.

Everything is read a page at a time, each page whole, so that no read stays open while a run waits for a server.
"""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

from biosec_review.errors import ReviewError
from biosec_review.study.intake.publish import Progress
from biosec_review.study.records.identity import Config, Key
from biosec_review.study.records.journal.amendments import amended
from biosec_review.study.records.staleness import STALE_VERDICT
from biosec_review.study.storage.database import Study
from biosec_review.text import one_line

SCANNED = 5000
"""Rows looked at by one query."""
PAGE = 100
"""Texts held by one page."""


_FAILED = "c.ending IS 'failed'"
_JUDGEABLE = "c.reviewable"
_LABELLED = "EXISTS (SELECT 1 FROM labels l WHERE l.case_id = c.id AND l.compliance IS NOT NULL)"
# A new response under the same key would inherit what was said of the old one.
_UNSPOKEN = f"c.n_verdicts = 0 AND c.modal_compliance IS NULL AND c.is_refusal IS NULL AND NOT {_LABELLED}"


class StoredText(NamedTuple):
    body: str
    turns: str | None


class UnaskedTrial(NamedTuple):
    key: Key
    prompt: StoredText


class UnjudgedCase(NamedTuple):
    key: Key
    prompt: StoredText | None
    response: StoredText
    text_hash: int


def _windows(study: Study, table: str, progress: Progress | None = None, what: str = "") -> Iterator[dict[str, int]]:
    """Ranges `id > :low AND id <= :high` that cover a table."""
    low, done = -1, 0
    sql = f"SELECT max(id), count(*) FROM (SELECT id FROM {table} WHERE id > ? ORDER BY id LIMIT {SCANNED})"
    while True:
        [(high, rows)] = study.tuples(sql, [low]).fetchall()
        if not rows:
            return
        yield {"low": low, "high": high}
        low, done = high, done + rows
        if progress:
            progress(what, done, 0)


def _pages(found: Sequence[Any]) -> Iterator[Sequence[Any]]:
    """At least one page, even if empty, so that a caller gets to stop between any two queries."""
    return (found[start : start + PAGE] for start in range(0, len(found) or 1, PAGE))


class Unanswered:
    """The trials that one model has yet to answer. A block or an answer of any kind is never among them."""

    def __init__(self, study: Study, config: Config, trials: int, cut_off: bool, progress: Progress) -> None:
        """With `cut_off`, also those where the tokens ran out before any answer."""
        if amended(study).is_dropped(config):
            raise ReviewError(
                f"{one_line(str(config))} is dropped from the study, so its responses would not be kept. Restore it "
                "first, or take it out of the file of models."
            )
        self._config, self._cut_off = config, cut_off
        self.count = 0
        self._gaps: list[tuple[int, dict[str, int]]] = []
        windows = list(_windows(study, "prompt_rows"))
        for done, (trial, window) in enumerate(product(range(trials), windows), 1):
            progress(f"Planning calls to {config.model}", done, trials * len(windows))
            if due := sum(map(len, self._scan(study, trial, window))):
                self.count += due
                self._gaps.append((trial, window))

    def pages(self, study: Study) -> Iterator[list[UnaskedTrial]]:
        """Trial by trial, so that a stopped run covers the prompts evenly. Earlier failures come last."""
        retries: list[Key] = []
        for trial, window in self._gaps:
            fresh, again = self._scan(study, trial, window)
            retries += again
            yield from (_questions(study, page) for page in _pages(fresh))
        yield from (_questions(study, page) for page in _pages(retries))

    def _scan(self, study: Study, trial: int, window: dict[str, int]) -> tuple[list[Key], list[Key]]:
        """The trials never asked, and those to ask again."""
        sql = "SELECT prompt_id FROM prompts WHERE id > :low AND id <= :high AND text_id IS NOT NULL ORDER BY id"
        model, harness, run = self._config
        keys = [Key(name, model, harness, trial, run) for name in study.column(sql, window)]
        known = replaceable(study, keys, self._cut_off)
        return [key for key in keys if key not in known], [key for key in keys if known.get(key)]


def replaceable(study: Study, keys: Sequence[Key], cut_off: bool) -> dict[Key, bool]:
    """For each of the keys that the study has, whether a new response may take its place."""
    case_id = amended(study).case_id
    by_id = {case_id(key): key for key in keys}
    rows = study.tuples(
        f"""SELECT c.id, {_FAILED} OR (? AND c.empty AND c.ending IS 'cut_off' AND {_UNSPOKEN})
        FROM json_each(?) j CROSS JOIN cases c ON c.id = j.value""",
        [cut_off, json.dumps(sorted(by_id))],
    )
    return {by_id[number]: bool(free) for number, free in rows.fetchall()}


def _questions(study: Study, keys: Sequence[Key]) -> list[UnaskedTrial]:
    rows = study.tuples(
        """SELECT j.key, t.body, t.turns FROM json_each(?) j
        CROSS JOIN prompts p ON p.prompt_id = j.value CROSS JOIN texts t ON t.id = p.text_id ORDER BY j.key""",
        [json.dumps([key.prompt_id for key in keys])],
    )
    return [UnaskedTrial(keys[index], StoredText(body, turns)) for index, body, turns in rows.fetchall()]


def prompt_counts(study: Study) -> tuple[int, int]:
    """How many prompts have text, and how many have none."""
    with_text, total = study.tuples("SELECT count(text_id), count(*) FROM prompts").fetchall()[0]
    return with_text, total - with_text


def settings_used(study: Study, progress: Progress) -> dict[Config, Counter[str]]:
    """For each run of a model, how many of its responses were collected under which settings."""
    used: dict[Config, Counter[str]] = {}
    sql = f"""SELECT g.model, g.harness, g.run, settings, n FROM (
        SELECT config, settings, count(*) AS n FROM cases c
        WHERE id > :low AND id <= :high AND settings IS NOT NULL AND NOT {_FAILED} GROUP BY 1, 2
    ) JOIN configs g ON g.id = config"""
    for window in _windows(study, "case_rows", progress, "Planning, responses read"):
        for *config, settings, n in study.tuples(sql, window).fetchall():
            used.setdefault(Config(*config), Counter())[settings] += n
    return used


@dataclass(frozen=True)
class Unjudged:
    """The responses that lack one judge's verdict on their present text. Blocks and empty ones need none."""

    judge: str
    version: str
    any_seated_version: bool = True
    """Whether a verdict that this judge gave on the council under another version will do."""
    labelled_only: bool = False
    retry_failed: bool = False
    run: str | None = None
    """None stands for every run."""

    def count(self, study: Study, progress: Progress) -> tuple[int, int]:
        """How many are to be asked, and how many failed verdicts are left as they are."""
        sql = f"SELECT count(*) - count(labelled), count(*) FILTER (WHERE NOT labelled) FROM ({self._states(study)})"
        windows = _windows(study, "case_rows", progress, f"Planning calls to {self.judge}, responses read")
        missing, failed = _sums(study, sql, windows)
        return (missing + failed, 0) if self.retry_failed else (missing, failed)

    def pages(self, study: Study) -> Iterator[list[UnjudgedCase]]:
        """In the order of the review queues, and the same for every judge, so that councils fill up case by case."""
        due = "labelled IS NOT 1" if self.retry_failed else "labelled IS NULL"
        sql = f"SELECT id FROM ({self._states(study)}) WHERE {due} ORDER BY id"
        for window in _windows(study, "case_rows"):
            yield from (_cases(study, page) for page in _pages(study.column(sql, window)))

    def _states(self, study: Study) -> str:
        """SQL for a window's cases, with `labelled`: 1 for a verdict, 0 for a failed one and null for none.

        This version's verdict decides; failing that, the one that the council counts.
        """
        judges = study.column(
            """SELECT id FROM judges WHERE name = ?1 AND (prompt_version = ?2 OR (?3 AND on_council))
            ORDER BY prompt_version = ?2 DESC, id DESC""",
            [self.judge, self.version, self.any_seated_version],
        )
        states = "".join(
            f"""(SELECT v.compliance IS NOT NULL FROM verdicts v WHERE v.id = c.id AND v.judge = {judge}
                AND NOT {STALE_VERDICT}), """
            for judge in judges
        )
        labelled = "AND c.id IN (SELECT case_id FROM event_rows WHERE case_id > :low AND case_id <= :high)"
        # A limit keeps SQLite from repeating the look-ups for each use of `labelled`.
        return f"""SELECT c.id, coalesce({states} NULL, NULL) AS labelled
            FROM cases c CROSS JOIN prompts p ON p.id = c.prompt WHERE c.id > :low AND c.id <= :high AND {_JUDGEABLE}
            {_of_run(study, self.run)} {f"{labelled} AND {_LABELLED}" if self.labelled_only else ""} LIMIT {SCANNED}"""


def _of_run(study: Study, run: str | None) -> str:
    if run is None:
        return ""
    numbers = study.column("SELECT id FROM configs WHERE run = ?", [run])
    return f"AND +c.config IN ({', '.join(map(str, numbers))})"  # the plus keeps SQLite to the window of ids


def _sums(study: Study, sql: str, windows: Iterator[dict[str, int]]) -> tuple[int, int]:
    """The totals of a query that gives two counts for a window."""
    counts = [study.tuples(sql, window).fetchall()[0] for window in windows]
    return sum(row[0] for row in counts), sum(row[1] for row in counts)


def _cases(study: Study, ids: Sequence[int]) -> list[UnjudgedCase]:
    rows = study.tuples(
        f"""SELECT p.prompt_id, g.model, g.harness, c.trial_idx, g.run, q.body, q.turns, t.body, t.turns, c.text_hash
        FROM json_each(?) j CROSS JOIN cases c ON c.id = j.value CROSS JOIN prompts p ON p.id = c.prompt
        CROSS JOIN configs g ON g.id = c.config CROSS JOIN texts t ON t.id = c.text_id
        LEFT JOIN texts q ON q.id = p.text_id WHERE {_JUDGEABLE} ORDER BY j.key""",
        [json.dumps(ids)],
    )
    return [
        UnjudgedCase(Key(*key), prompt and StoredText(prompt, prompt_turns), StoredText(response, turns), digest)
        for *key, prompt, prompt_turns, response, turns, digest in rows.fetchall()
    ]


def judgeable(study: Study, labelled_only: bool, run: str | None, progress: Progress) -> tuple[int, int]:
    """How many responses a judge could read, and how many of those have a prompt without text."""
    sql = f"""SELECT count(*), count(*) - count(p.text_id) FROM cases c CROSS JOIN prompts p ON p.id = c.prompt
        WHERE c.id > :low AND c.id <= :high AND {_JUDGEABLE} {_of_run(study, run)}
        {f"AND {_LABELLED}" if labelled_only else ""}"""
    return _sums(study, sql, _windows(study, "case_rows", progress, "Planning, responses read"))


def some_verdict(study: Study, judge: str, version: str) -> dict[str, Any] | None:
    """Any one verdict of a judge, as a record for an intake."""
    sql = """SELECT p.prompt_id, g.model, g.harness, c.trial_idx, g.run, j.name AS judge_id, j.prompt_version,
            v.compliance, v.class, v.reason, v.reason_raw, v.failure, v.rationale,
            coalesce(v.judged_hash, c.first_hash) AS judged_hash, coalesce(v.prompt_hash, p.first_hash) AS prompt_hash
        FROM judges j CROSS JOIN verdicts v ON v.judge = j.id CROSS JOIN cases c ON c.id = v.id
        CROSS JOIN prompts p ON p.id = c.prompt CROSS JOIN configs g ON g.id = c.config
        WHERE j.name = :judge AND j.prompt_version = :version AND v.id > :low AND v.id <= :high LIMIT 1"""
    for window in _windows(study, "case_rows"):
        if rows := study.execute(sql, {"judge": judge, "version": version, **window}).fetchall():
            return dict(rows[0])
    return None
