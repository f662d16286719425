"""Each model's responses, counted by what could make their labels doubtful. `metrics/checks` reads the counts."""

import json
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from biosec_review.errors import StudyError
from biosec_review.prompts.codebook import Role
from biosec_review.study.records import catalog, events, identical_texts, label_rules, totals
from biosec_review.study.records.endings.length_limits import ENDING
from biosec_review.study.records.endings.rule import Ending, finish_name
from biosec_review.study.records.endings.slow_blocks import SLOW, Timing, find_timings
from biosec_review.study.records.identity import Config
from biosec_review.study.records.raters import INCLUDED
from biosec_review.study.storage.database import Study

LARGE = 50_000
"""Responses. From this size on, the study keeps its counts, in the table `signs`."""
ONLY_REFUSED, ONLY_ANSWERED = "only_refused", "only_answered"
"""Stand for the label of a result that has no class."""

_ROLE = "CASE {} END".format(
    " ".join(f"WHEN c.prompt IN (SELECT id FROM prompts WHERE role = '{role}') THEN '{role}'" for role in Role)
)
_COLUMNS = f"""c.config, {_ROLE}, {ENDING}, c.reviewable, c.filtered, c.empty, c.council, c.refused, c.council_tie,
    c.council_other_way, c.differ, c.n_stale, {SLOW},
    CASE WHEN c.ending = '{Ending.NOT_UNDERSTOOD}' THEN c.finish_reason END"""
_CHOSEN = "c.config IN (SELECT value FROM json_each(:configs))"


class ResponseKind(NamedTuple):
    """All that the checks know of a response."""

    role: str | None
    ending: str | None
    has_answer: bool
    label: str | None
    unreviewed: str | None
    """The label as it would be without people's."""
    reviewed: bool
    split: bool
    tied: bool
    """The label rests on a tie in the council."""
    other_way: str | None
    """With the tie broken the other way, where the votes are known."""
    slow_block: bool
    stale_verdicts: int
    stale_labels: int
    """Both are 0 once people have settled the present text."""
    doubted: bool = False
    """Someone whose work looks careless has labelled it."""
    undoubted: str | None = None
    """If so, the label as it would be without them."""
    unknown_reason: str | None = None
    """The stop reason, if that is not understood."""

    @property
    def stale(self) -> int:
        return self.stale_verdicts + self.stale_labels


Tally = Counter[ResponseKind]


@dataclass
class ResponseCounts:
    """Of one run of a model in one harness."""

    tally: Tally = field(default_factory=Counter)
    timing: Timing | None = None
    """None unless it has a block with a latency."""
    prompts: dict[str | None, int] = field(default_factory=dict)
    """By role, how many it has a response to."""
    unasked: dict[str | None, int] = field(default_factory=dict)
    """By role, the prompts to which only other models have one."""


def read_response_counts(
    study: Study, chosen: Collection[Config], *, reviewed: bool = True, doubted: Collection[str] = ()
) -> dict[Config, ResponseCounts]:
    """Without `reviewed`, people's labels are set aside. `doubted` names the raters whose work looks careless."""
    with study.reading():
        configs = _configs(study, chosen)
        counts = (_kept(study) if set(chosen) == catalog.latest(study) else None) or _scan(study, configs)
        by_config = {number: ResponseCounts() for number in configs}
        for config, *columns, n in counts["kinds"]:
            by_config[config].tally[_kind(*columns)] += n
        for config, *timing in counts["timings"]:
            by_config[config].timing = Timing(*timing)
        for config, role, n in counts["prompts"]:
            by_config[config].prompts[role] = n
        for own in by_config.values():
            own.unasked = {role: n - own.prompts.get(role, 0) for role, n in counts["asked"]}
        if reviewed:
            _apply_review(study, by_config, doubted)
        return {configs[number]: own for number, own in by_config.items() if own.tally}


def keep_response_counts(study: Study) -> None:
    """Save the counts of a large study's latest runs, if an intake has outdated them. No label changes them."""
    with study.reading():
        if totals.stored(study)["responses"] < LARGE or _kept(study):
            return
        batch, counts = study.value("SELECT batch FROM study"), _scan(study, _configs(study, catalog.latest(study)))
        counts["repeats"] = list(identical_texts.count_repeats(study))
    with suppress(StudyError), study.writing():  # a read-only study is scanned each time
        study.execute("DELETE FROM signs")
        study.execute("INSERT INTO signs VALUES (?, ?)", [batch, json.dumps(counts)])


def repeats(study: Study) -> identical_texts.Repeats:
    kept = _kept(study)
    return identical_texts.Repeats(*kept["repeats"]) if kept else identical_texts.count_repeats(study)


def _configs(study: Study, chosen: Collection[Config]) -> dict[int, Config]:
    in_order = sorted(catalog.configs(study).items(), key=lambda entry: entry[1])
    return {number: config for number, config in in_order if config in chosen}


def _kept(study: Study) -> dict[str, list[Any]] | None:
    row = study.tuples("SELECT counts FROM signs WHERE batch = (SELECT batch FROM study)").fetchone()
    return json.loads(row[0]) if row else None


def _scan(study: Study, configs: Collection[int]) -> dict[str, list[Any]]:
    chosen = {"configs": json.dumps(list(configs))}
    timings = dict(find_timings(study, configs))
    slow = json.dumps({config: timing.slow_from for config, timing in timings.items()})
    # Counting rows here takes half the time of a GROUP BY, which sorts them.
    kinds = Counter(
        study.tuples(f"SELECT json_array({_COLUMNS}) FROM cases c WHERE {_CHOSEN}", chosen | {"slow": slow})
    )
    pairs = f"(SELECT DISTINCT config, prompt FROM cases c WHERE {_CHOSEN}) c"
    prompts = f"(SELECT DISTINCT prompt FROM cases c WHERE {_CHOSEN}) c"
    return {
        "kinds": [(*json.loads(columns), n) for (columns,), n in kinds.items()],
        "timings": [(config, *timing) for config, timing in timings.items()],
        "prompts": study.tuples(f"SELECT config, {_ROLE}, count(*) FROM {pairs} GROUP BY 1, 2", chosen).fetchall(),
        "asked": study.tuples(f"SELECT {_ROLE}, count(*) FROM {prompts} GROUP BY 1", chosen).fetchall(),
    }


def _kind(
    role: str | None,
    ending: str | None,
    reviewable: bool,
    filtered: bool,
    empty: bool,
    council: str | None,
    refused: bool | None,
    tie: bool,
    other_way: str | None,
    differ: bool,
    n_stale: int,
    slow: bool | None,
    unknown_reason: str | None,
) -> ResponseKind:
    final = label_rules.final_label(filtered, empty, council, None)
    label = final.compliance
    if label is None and refused is not None:
        label = ONLY_REFUSED if refused else ONLY_ANSWERED
    tied = bool(tie) and final.source == "council"
    return ResponseKind(
        role=role,
        ending=ending,
        has_answer=bool(reviewable),
        label=label,
        unreviewed=label,
        reviewed=False,
        split=bool(differ),
        tied=tied,
        other_way=other_way if tied else None,
        slow_block=bool(slow),
        stale_verdicts=n_stale,
        stale_labels=0,
        unknown_reason=finish_name(unknown_reason),
    )


def _settled(study: Study, without: Collection[str] = ()) -> dict[int, str | None]:
    finals = events.reviewed_finals(study, without)
    return {case_id: final.compliance for case_id, final in finals.items() if final.source in ("human", "adjudicated")}


def _labelled_by(study: Study, raters: Collection[str]) -> set[int]:
    own = "SELECT case_id FROM labels WHERE compliance IS NOT NULL AND rater IN (SELECT value FROM json_each(:raters))"
    return set(
        study.column(f"SELECT * FROM {identical_texts.with_same_text(own)}", {"raters": json.dumps(list(raters))})
    )


def _apply_review(study: Study, by_config: dict[int, ResponseCounts], doubted: Collection[str]) -> None:
    """Move each case that people have labelled from the kind that it had without them."""
    settled = _settled(study)
    theirs, settled_by_rest = (_labelled_by(study, doubted), _settled(study, doubted)) if doubted else (set(), {})
    stale = dict(
        study.tuples(f"SELECT case_id, count(compliance) FROM last_events WHERE stale AND {INCLUDED} GROUP BY case_id")
    )
    slow = {number: own.timing.slow_from for number, own in by_config.items() if own.timing}
    for case_id, config, *columns in study.tuples(
        f"SELECT c.id, {_COLUMNS} FROM json_each(:ids) j CROSS JOIN cases c ON c.id = j.value",
        {"ids": json.dumps([*{*settled, *stale, *theirs}]), "slow": json.dumps(slow)},
    ):
        if config not in by_config:
            continue
        before = _kind(*columns)
        if case_id in settled:
            after = before._replace(label=settled[case_id], reviewed=True, tied=False, other_way=None, stale_verdicts=0)
        else:
            after = before._replace(stale_labels=stale.get(case_id, 0))
        if case_id in theirs:
            after = after._replace(doubted=True, undoubted=settled_by_rest.get(case_id, before.label))
        by_config[config].tally[before] -= 1
        by_config[config].tally[after] += 1
    for own in by_config.values():
        own.tally = +own.tally
