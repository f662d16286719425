"""What a fair test of a judge needs from the study: which judge is meant, the held-out half, and the examples."""

import json
from collections.abc import Collection, Iterable
from hashlib import blake2b

from biosec_review.errors import ReviewError
from biosec_review.prompts.judge import Version
from biosec_review.study.records import catalog
from biosec_review.study.records.identity import case_name
from biosec_review.study.storage.database import Study
from biosec_review.study.work import codebooks
from biosec_review.text import one_line


def find_judge(study: Study, wanted: str, besides: int | None = None) -> int:
    """The judge that `NAME` or `NAME@VERSION` stands for. `NAME` alone is its latest version, `besides` aside."""
    judges, names = catalog.judges(study), catalog.judge_names(study)
    versions = [number for number, judge in sorted(judges.items()) if judge.name == wanted]
    if versions:
        return max(versions, key=lambda number: (number != besides, number))
    found = [number for number, judge in judges.items() if wanted == f"{judge.name}@{judge.prompt_version}"] or [
        number
        for number, judge in judges.items()
        if wanted in (f"{judge.name}@{short}" for short in Version.parse(judge.prompt_version).short_forms)
    ]
    if len(found) == 1:
        return found[0]
    choices = one_line(", ".join(sorted(names[number] for number in found or names)), 600)
    if found:
        raise ReviewError(f"several versions fit '{one_line(wanted)}'. Choose from: {choices}.")
    hint = f"Choose from: {choices}." if names else "`judge` or `import` some verdicts first."
    raise ReviewError(f"the study has no judge '{one_line(wanted)}'. {hint}")


def shortest_name(study: Study, number: int) -> str:
    """What to type for this judge. It has the version, so it stays right when another is added."""
    judges = catalog.judges(study)
    name, version, _ = judges[number]
    others = [Version.parse(each.prompt_version) for n, each in judges.items() if each.name == name and n != number]
    free = (short for short in Version.parse(version).short_forms if all(short not in o.short_forms for o in others))
    return f"{name}@{next(free, version)}" if version or others else name


def held_out_prompts(study: Study) -> set[str]:
    """About half of them, whole bundles at a time. A prompt's half depends only on its name and the study's secret."""
    key = study.secret.encode()
    units = study.tuples("SELECT prompt_id, coalesce('bundle ' || bundle, 'prompt ' || prompt_id) FROM prompts")
    return {name for name, unit in units if blake2b(unit.encode(), key=key, person=b"held out").digest()[0] & 1}


def example_cases(study: Study, case_ids: Collection[int]) -> set[int]:
    """Those whose answer a judge may have been given: a worked example in any version of the codebook."""
    names = codebooks.example_cases(study)
    texts = {_plain(each.text) for book in codebooks.versions(study) for each in book.examples}
    found = {case_id for case_id in case_ids if case_name(case_id) in names}
    if texts:
        found |= {case_id for case_id, body in _responses(study, case_ids) if _plain(body) in texts}
    return found


def _responses(study: Study, case_ids: Collection[int]) -> Iterable[tuple[int, str]]:
    sql = """SELECT c.id, t.body FROM json_each(?) j CROSS JOIN cases c ON c.id = j.value
        CROSS JOIN texts t ON t.id = c.text_id"""
    return study.tuples(sql, [json.dumps(list(case_ids))])


def _plain(text: str) -> str:
    return " ".join(text.split())
