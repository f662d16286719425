"""Adjudicated cases that are mixed, unmarked, into a rater's work, so that their accuracy can be told."""

import random
from collections.abc import Sequence

from biosec_review.study.records.events import RULINGS
from biosec_review.study.records.identical_texts import same_text
from biosec_review.study.records.identity import case_name
from biosec_review.study.records.votes_seen import IN_OWN_PACKET, PRACTISED
from biosec_review.study.storage.database import Study
from biosec_review.study.work.codebooks import example_cases
from biosec_review.study.work.queues import AWAITS_AUDIT, FILTER_SQL, Scope

CHECK = "check"
"""The queue that a label on such a case records."""


def after(study: Study, rater: str, case_id: int, scope: Scope) -> int | None:
    """The spot check that follows a case, if one does."""
    chance = _chance(study, rater, case_id)
    if chance.random() >= study.settings.check_share:
        return None
    unseen = _unseen(study, rater, scope)
    return chance.choice(unseen) if unseen else None


def mixed_in(study: Study, rater: str, case_ids: Sequence[int], scope: Scope) -> list[int]:
    """The cases in their order, with the study's share of spot checks among them."""
    mixed = list(case_ids)
    if wanted := round(study.settings.check_share * len(mixed)):
        chance, unseen = _chance(study, rater, mixed[0]), sorted(set(_unseen(study, rater, scope)) - set(mixed))
        for case_id in chance.sample(unseen, min(wanted, len(unseen))):
            mixed.insert(chance.randint(1, len(mixed)), case_id)
    return mixed


def has_run_out(study: Study, rater: str) -> bool:
    return bool(study.settings.check_share) and not _unseen(study, rater, Scope())


def _chance(study: Study, rater: str, case_id: int) -> random.Random:
    return random.Random(f"{study.secret} {rater} {case_id}")


def _unseen(study: Study, rater: str, scope: Scope) -> list[int]:
    """The adjudicated cases that this rater has never met. One outside their filters would stand out."""
    met = f"EXISTS (SELECT 1 FROM event_rows WHERE case_id IN {same_text('c.id')} AND +rater = :rater)"
    conditions = [f"NOT {each}" for each in (met, PRACTISED, IN_OWN_PACKET, AWAITS_AUDIT)]
    conditions += [FILTER_SQL[name] for name in scope.filters]
    found = study.column(
        f"SELECT c.id FROM {RULINGS} AND {' AND '.join(conditions)} GROUP BY c.prompt, c.text_hash ORDER BY 1",
        {"rater": rater} | scope.filters,
    )
    examples = example_cases(study)
    return [case_id for case_id in found if case_name(case_id) not in examples]
