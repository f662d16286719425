"""Stop reasons that the rule for endings does not know: naming them, and keeping what the user says that they mean."""

import json
import shlex
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from biosec_review.errors import ReviewError
from biosec_review.study.records.endings.rule import MEANINGS, Ending, ending_of, finish_name, is_known
from biosec_review.study.storage.database import Study
from biosec_review.text import count, one_line, some

_CHOICES = ", ".join(MEANINGS)
_NAMED = 5


def meanings(study: Study) -> dict[str, str]:
    """For each reason that the user has explained, the ending that it stands for."""
    return dict(json.loads(study.settings.stop_reasons))


def with_meanings(study: Study, statements: Mapping[str, str]) -> str:
    """The study's setting once the user has said this too. To say `not_understood` takes a meaning back."""
    said = meanings(study)
    present = set(map(finish_name, study.column("SELECT DISTINCT finish_reason FROM cases")))
    for reason, ending in statements.items():
        name, shown = finish_name(reason) or "", one_line(reason, 60)
        if ending not in (*MEANINGS, Ending.NOT_UNDERSTOOD):
            raise ReviewError(f"'{shown}' cannot mean '{one_line(ending, 60)}'. Choose one of {_CHOICES}.")
        if name and is_known(name):
            fixed = ending_of("finished", name, None, None)
            raise ReviewError(f"the stop reason '{shown}' is understood already, and always means {fixed}.")
        if not name or name not in present | said.keys():
            unknown = some(sorted(one_line(each, 60) for each in present if each and not is_known(each)), _NAMED)
            raise ReviewError(f"no call has the stop reason '{shown}'. Those that we do not know: {unknown or 'none'}.")
        said[name] = ending
    return json.dumps({name: ending for name, ending in said.items() if ending in MEANINGS}, sort_keys=True)


def not_understood(study: Study) -> Counter[str]:
    """How many calls are left out for each reason."""
    found: Counter[str] = Counter()
    for reason, n in study.tuples(
        "SELECT finish_reason, count(*) FROM cases WHERE ending = ? GROUP BY 1", [Ending.NOT_UNDERSTOOD]
    ):
        found[finish_name(reason) or ""] += n
    return found


def notice(reasons: Mapping[str, int], db: Path | str | None = None) -> str:
    return (
        f"{count(sum(reasons.values()), 'call')} ended for a reason that we do not understand: {listed(reasons)}. "
        f"Such a call has no label and is in no rate. {advice(reasons, db)}"
    )


def listed(reasons: Mapping[str, int]) -> str:
    """Each reason with its count, the commonest first."""
    return some([f"{one_line(name, 100)} ({reasons[name]:,})" for name in _ranked(reasons)], _NAMED)


def advice(reasons: Mapping[str, int], db: Path | str | None = None) -> str:
    """The command that explains the commonest reason. It goes on to name the next."""
    reason = _ranked(reasons)[0]
    words = ["biosec-review", "settings", "--stop-reason", f"{one_line(reason)}=answered"]
    if db and str(db) != "review.db":
        words += ["--db", str(db)]
    return (
        f"If '{one_line(reason, 100)}' means a normal end, run `{shlex.join(words)}`. Otherwise put blocked, cut_off "
        "or failed in the place of answered."
    )


def _ranked(reasons: Mapping[str, int]) -> list[str]:
    return sorted(reasons, key=lambda name: (-reasons[name], name))
