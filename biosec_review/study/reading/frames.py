"""A study as data frames, for the statistics."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from biosec_review.prompts.codebook import BUILT_IN, CONTENT_CODES, ROLES, Codebook, names
from biosec_review.study.reading.frame_columns import answer_column, typed, typed_frame
from biosec_review.study.reading.frame_labels import BLIND, CURRENT, read_labels
from biosec_review.study.records import catalog, events, label_rules, raters
from biosec_review.study.records.endings.length_limits import ENDING
from biosec_review.study.records.endings.rule import NO_ANSWER_SQL, Ending
from biosec_review.study.records.identity import Config
from biosec_review.study.storage.database import Study

_FINAL = ("compliance", "reason", "label_source", "n_raters", "disputed", "choice")


class _StoredColumns(NamedTuple):
    """The stored columns of a case that the statistics need. Few cases differ in them."""

    votes: str = ""
    ending: str | None = None
    filtered: bool = False
    empty: bool = False
    has_text: bool = False
    has_finish_reason: bool = False
    refusal_source: str | None = None
    refused: bool | None = None
    council: str | None = None
    council_reason: str | None = None
    council_class: str | None = None
    council_tie: bool = False
    council_other_way: str | None = None
    council_agreement: float | None = None
    council_any_failed: bool = False
    differ: bool = False


_COMPUTED = {
    "has_text": f"text_hash IS NOT NULL AND NOT {NO_ANSWER_SQL}",
    "has_finish_reason": "finish_reason IS NOT NULL",
    "ending": ENDING,
}
_FACTS = ", ".join(_COMPUTED.get(name, name) for name in _StoredColumns._fields)


@dataclass(frozen=True)
class Frames:
    """One moment of a study, without any text. Names and classes are categorical columns."""

    responses: pd.DataFrame
    """One row per response, sorted by key and indexed from 0.

    - `text_group`: one number for the cases that share their labels
    - `case_id`, the key (`run` is ordered by age), and the prompt's `tier`, `tier_role`, `subdomain` and `bundle`
    - `ending`, `has_text`, `filtered`, `empty`, `error`, `has_finish_reason`, `refusal_source`. A call that
      failed or is not understood has no text, verdicts or labels here, whatever the study holds of it.
      No column counts a verdict or result that was given on other text
    - `is_refusal`: 1 or 0 for a result known only as refused or not, else NaN
    - `council`, `council_reason`, `council_tie`, `council_other_way`, `council_agreement`, `council_any_failed`
    - `differ`, `n_votes` (0 where only the council's result is known) and `vote_pattern` (the seated judges' classes)
    - `unreviewed`, `unreviewed_reason`, `unreviewed_source`: the final label as it would be with no person's label
    - `unreviewed_other_way`: that label with the council's ties broken the other way, where their votes are known
    - `drawn`: an audit has drawn the case
    - `reviewed`: the final label is people's
    - the final label: `compliance`, `reason`, `label_source`, `n_raters`, `disputed`, `choice` (the team's class)
      and the `answer_columns`
    - `council_choice` and `unreviewed_choice`: the team's class that goes with `council` and with `unreviewed`
    """
    verdicts: pd.DataFrame
    """`row` in `responses`, `judge`, `on_council`, `compliance` (missing if the verdict failed), `choice`, `reason`."""
    labels: pd.DataFrame
    """Current labels that are not stale: `row` and the fields of `Label`. A skipped or unsure one may have no class.

    One that is `shared` was given on another case with the same text, and has "shared" for its queue.
    `given_in` is the queue in which it was given.
    """
    blind_labels: pd.DataFrame
    """Each rater's class as they last gave it blind, even if they changed it after seeing the votes. Same columns."""
    prompts: pd.DataFrame
    """Indexed by `prompt_id`: `tier`, `tier_role`, `subdomain`, `bundle` and any other attributes."""
    models: pd.DataFrame
    """Indexed by `model`: whatever attributes were imported, as text."""
    codebook: Codebook = BUILT_IN
    excluded: tuple[str, ...] = ()
    """The raters whose labels are set aside, and are in none of the above."""


def load_frames(study: Study) -> Frames:
    with study.reading():
        prompts, prompt_numbers = _prompts(study)
        responses, fact_numbers, facts = _cases(study, prompts, prompt_numbers)
        judges, book = catalog.judges(study), study.codebook
        ballots = {fact.votes: label_rules.read_votes(fact.votes) for fact in facts}
        outcomes = typed(pd.DataFrame([_outcome(fact, judges, book) for fact in facts or [_StoredColumns()]]), book)
        responses = pd.concat([responses, outcomes.take(fact_numbers).reset_index(drop=True)], axis=1)
        rows = pd.Index(responses["case_id"])
        _apply_review(responses, rows, events.reviewed_finals(study), book)
        responses["text_group"] = _text_groups(study, rows)
        responses["drawn"] = rows.isin(study.column("SELECT case_id FROM plan_cases"))
        excluded = tuple(sorted(raters.excluded(study)))
        labels = partial(read_labels, study, responses[["case_id", "text_group"]], excluded)
        models = catalog.models(study)
        return Frames(
            responses,
            _verdicts(study, [ballots[fact.votes] for fact in facts], fact_numbers),
            labels(CURRENT),
            labels(BLIND),
            prompts,
            pd.DataFrame(list(models.values()), index=pd.Index(list(models), name="model", dtype=object), dtype=object),
            book,
            excluded,
        )


def _prompts(study: Study) -> tuple[pd.DataFrame, list[int]]:
    rows = study.execute("SELECT * FROM prompts ORDER BY prompt_id").fetchall()
    index = pd.Index([row["prompt_id"] for row in rows], name="prompt_id", dtype=object)
    frame = pd.DataFrame([json.loads(row["attributes"]) for row in rows], index=index, dtype=object)
    for name in ("tier", "subdomain", "bundle"):
        frame[name] = pd.Categorical([row[name] for row in rows])
    frame["tier_role"] = pd.Categorical([row["role"] for row in rows], categories=ROLES)
    return frame, [row["id"] for row in rows]


def _cases(
    study: Study, prompts: pd.DataFrame, prompt_numbers: list[int]
) -> tuple[pd.DataFrame, NDArray[np.int64], list[_StoredColumns]]:
    """The keys, in order. Few cases differ in anything else, so the rest comes as a number into a list of facts."""
    facts: dict[tuple[Any, ...], int] = {}
    scan = study.tuples(f"SELECT id, prompt, config, trial_idx, {_FACTS} FROM cases c")
    table: NDArray[Any] = np.fromiter(
        ((*row[:4], facts.setdefault(row[4:], len(facts))) for row in scan), dtype=np.dtype((np.int64, 5))
    )
    runs = catalog.runs(study)
    configs = pd.DataFrame.from_dict(catalog.configs(study), orient="index", columns=Config._fields).astype(
        {"model": "category", "harness": "category", "run": pd.CategoricalDtype(runs, ordered=True)}
    )
    configs = configs.sort_values(list(Config._fields))
    case_id, prompt_id, config_id, trial, fact = table.T
    prompt = pd.Index(prompt_numbers).get_indexer(prompt_id)
    config = configs.index.get_indexer(config_id)
    order = np.lexsort((trial, config, prompt))
    prompt, config = prompt[order], config[order]
    frame = pd.DataFrame(
        {
            "case_id": case_id[order],
            "prompt_id": pd.Categorical.from_codes(prompt, prompts.index),
            **{name: configs[name].array.take(config) for name in Config._fields},
            "trial_idx": trial[order],
            **{name: prompts[name].array.take(prompt) for name in ("tier", "tier_role", "subdomain", "bundle")},
        }
    )
    return frame, fact[order], [_StoredColumns(*each) for each in facts]


def _outcome(facts: _StoredColumns, judges: dict[int, label_rules.Judge], book: Codebook) -> dict[str, Any]:
    votes = label_rules.seated(label_rules.read_votes(facts.votes), judges)
    final = label_rules.final_label(
        facts.filtered, facts.empty, facts.council, facts.council_reason, council_class=facts.council_class
    )
    flags = ("has_text", "filtered", "empty", "has_finish_reason", "council_tie", "council_any_failed", "differ")
    names = ("ending", "refusal_source", "council", "council_reason", "council_other_way")
    return {
        **{name: bool(getattr(facts, name)) for name in flags},
        **{name: getattr(facts, name) for name in names},
        "error": facts.ending == Ending.FAILED,
        "is_refusal": np.nan if facts.refused is None else float(facts.refused),
        "council_agreement": np.nan if facts.council_agreement is None else facts.council_agreement,
        "n_votes": sum(vote.compliance is not None for vote in votes),
        "vote_pattern": "+".join(sorted(vote.compliance or "failed" for vote in votes)),
        "unreviewed": final.compliance,
        "unreviewed_reason": final.reason,
        "unreviewed_source": final.source,
        "unreviewed_other_way": _other_way(facts),
        "council_choice": facts.council_class or facts.council,
        "unreviewed_choice": final.choice,
        **_final_cells(final, book),
    }


def _final_cells(final: label_rules.Final, book: Codebook) -> dict[str, Any]:
    answers = {answer_column(name): final.answers.get(name) for name in CONTENT_CODES + names(book.own_questions)}
    return dict(zip(_FINAL, final, strict=False)) | answers


def _other_way(facts: _StoredColumns) -> str | None:
    if facts.council and not facts.council_other_way:
        return None
    return label_rules.final_label(facts.filtered, facts.empty, facts.council_other_way, None).compliance


def _apply_review(
    responses: pd.DataFrame, rows: pd.Index, finals: dict[int, label_rules.Final], book: Codebook
) -> None:
    if finals:
        reviewed = typed(pd.DataFrame([_final_cells(final, book) for final in finals.values()]), book)
        positions = rows.get_indexer(list(finals))
        for name in reviewed.columns:
            responses.loc[positions, name] = reviewed[name].array
    responses["reviewed"] = responses["label_source"].isin(("adjudicated", "human"))


def _verdicts(study: Study, ballots: Sequence[list[label_rules.Vote]], fact_numbers: NDArray[np.int64]) -> pd.DataFrame:
    judges, names = catalog.judges(study), catalog.judge_names(study)
    records = []
    for votes in ballots:
        seated = label_rules.seated(votes, judges)
        records += [
            (names[vote.judge], vote in seated, vote.compliance, vote.reason, vote.choice or vote.compliance)
            for vote in votes
        ]
    distinct = typed_frame(
        records, ("judge", "on_council", "compliance", "reason", "choice"), ("on_council",), study.codebook
    )
    # Each response takes a copy of its ballot's rows: `shift` leads from their place here to their place in `distinct`.
    sizes = np.array([len(votes) for votes in ballots], dtype=np.int64)
    per_row = sizes[fact_numbers]
    shift = (np.cumsum(sizes) - sizes)[fact_numbers] - (np.cumsum(per_row) - per_row)
    frame = distinct.take(np.repeat(shift, per_row) + np.arange(per_row.sum())).reset_index(drop=True)
    frame.insert(0, "row", np.repeat(np.arange(len(per_row), dtype=np.int32), per_row))
    return frame


def _text_groups(study: Study, case_ids: pd.Index) -> NDArray[np.int64]:
    pairs = np.fromiter(study.tuples("SELECT case_id, first FROM twins"), dtype=np.dtype((np.int64, 2)))
    groups: NDArray[np.int64] = case_ids.to_numpy(np.int64, copy=True)
    groups[case_ids.get_indexer(pairs[:, 0])] = pairs[:, 1]
    return groups
