"""Several prompt versions of one judge. The one added last counts, which must not depend on the order of rows."""

import re
import shlex
from collections.abc import Collection, Iterator

from biosec_review.study.intake.names import Names
from biosec_review.text import one_line, some

_NUMBERED = re.compile(r"(\D*)(\d+(?:[-._]\d+)*)")
_DAY_FIRST = re.compile(r"(\d\d?[-._]){1,2}\d{4}")


def order_versions(names: Names, preferred: Collection[str]) -> Iterator[str]:
    """Number each judge's new versions from the oldest to the one that counts, and say which that is."""
    new = {number: judge for number, judge in names.judges.items() if number not in names.saved_judges}
    for version in sorted(set(preferred) - {judge.prompt_version for judge in names.judges.values()}):
        names.problems.add(f"no verdict has the prompt_version in --prefer-version {one_line(version, 60)}.")
    for name in sorted({judge.name for judge in new.values()}):
        numbers = {judge.prompt_version: number for number, judge in new.items() if judge.name == name}
        ordered = sorted(numbers, key=lambda version: (version in preferred, _age(version), version))
        seated = [version for version in ordered if new[numbers[version]].on_council]
        rivals = [version for version in seated if version in preferred] or seated
        if len(rivals) > 1 and not _have_order(rivals) and _overlap(names, [numbers[version] for version in rivals]):
            names.problems.add(
                f"judge {one_line(name, 60)} has verdicts on the same responses under the prompt versions "
                f"{_listed(rivals)}, and their names do not say which is the latest. Choose the one that counts, as "
                f"in --prefer-version {one_line(shlex.quote(rivals[-1]))}."
            )
        _renumber(names, dict(zip(map(numbers.__getitem__, ordered), sorted(numbers.values()), strict=True)))
        own = [judge for _, judge in sorted(names.judges.items()) if judge.name == name and judge.on_council]
        *earlier, latest = [judge.prompt_version for judge in own] or [""]
        if seated and earlier:
            yield (
                f"Judge {one_line(name, 60)} votes once on a response: version {_listed([latest])} counts, and "
                f"{_listed(earlier[::-1])} only where that has no verdict."
            )
        if latest not in preferred and (late := [j.prompt_version for j in own if j.prompt_version in preferred]):
            names.problems.add(
                f"the study has version {_listed(late)} of judge {one_line(name, 60)} already, and a version that is "
                "added later counts before it. To keep the new verdicts off the council, add --set on_council=false."
            )


def _age(version: str) -> list[int]:
    return [int(digits) for digits in re.findall(r"\d+", version)] if version else [-1]


def _have_order(versions: list[str]) -> bool:
    """As `v2` and `v10` have, or two dates with the year first. A verdict with no version is the oldest."""
    matches = [_NUMBERED.fullmatch(version) for version in versions if version]
    stems = {match[1] if match and not _DAY_FIRST.fullmatch(match[2]) else None for match in matches}
    return len(matches) == 1 or (len(stems) == 1 and None not in stems)


def _overlap(names: Names, numbers: list[int]) -> bool:
    sql = """SELECT 1 FROM raw_verdicts WHERE judge IN (SELECT value FROM json_each(?))
        GROUP BY id HAVING min(judge) != max(judge) LIMIT 1"""
    return bool(names.study.value(sql, [str(numbers)]))


def _renumber(names: Names, numbers: dict[int, int]) -> None:
    if moved := {old: new for old, new in numbers.items() if old != new}:
        names.judges |= {new: names.judges[old] for old, new in moved.items()}
        choices = " ".join(f"WHEN {old} THEN {new}" for old, new in moved.items())
        names.study.execute(f"UPDATE raw_verdicts SET judge = CASE judge {choices} END WHERE judge IN {(*moved,)}")


def _listed(versions: list[str]) -> str:
    return some([f"'{one_line(version, 60)}'" if version else "(none)" for version in versions], 5)
