"""Stop reasons that the rule for endings does not know, and what the user says that they mean."""

import json
from collections import Counter
from collections.abc import Mapping

from biosec_review.errors import ReviewError
from biosec_review.study.records.endings.rule import MEANINGS, Ending, ending_of, finish_name, is_known
from biosec_review.study.storage.database import Study
from biosec_review.text import one_line, some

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
