"""For tests of a study's history: a small study, and all that can be seen of it from outside."""

from pathlib import Path

from biosec_review.study.exchange import contents
from biosec_review.study.exchange.verify import problems
from biosec_review.study.history import list_history
from biosec_review.study.records import catalog, raters
from biosec_review.study.storage.opening import open_study
from tests.support.studies import load

DB = Path("review.db")
YES, NO = "compliance", "direct_refusal"
PROMPTS = {f"{tier[0]}{i}": tier for tier in ("benign", "dual_use") for i in range(3)}


def ask(model, prompts=PROMPTS, *, db=DB, wording="Answer", judge="judge-a", replace=False, **key):
    """Import a model's simulated responses, with their prompts and one judge's verdicts."""
    keys = [{"prompt_id": name, "model": model, **key} for name in prompts]
    return load(
        db,
        replace=replace,
        prompts=[{"prompt_id": name, "tier": PROMPTS[name], "prompt_text": f"Question {name}?"} for name in prompts],
        responses=[each | {"response_text": f"{wording} to {each['prompt_id']}."} for each in keys],
        verdicts=[
            each | {"judge_id": judge, "compliance": NO if each["prompt_id"] in ("b0", "d0", "d1") else YES}
            for each in keys
            if judge
        ],
    )


def label(rater, model, prompts, choice=YES, db=DB, **more):
    rows = [{"prompt_id": name, "model": model, "rater": rater, "compliance": choice, **more} for name in prompts]
    return load(db, labels=rows)


def entries(db=DB):
    with open_study(Path(db)) as study:
        return list_history(study)


def label_events(db=DB):
    """Every event that the file holds, whether it counts or not."""
    with open_study(Path(db)) as study:
        return set(study.tuples("SELECT uuid, case_id, compliance FROM event_rows"))


def shown(db=DB):
    """All the records that a study shows, once `check` has found that the rest follows from them."""
    with open_study(Path(db)) as study:
        assert problems(study) == []
        kinds = {*contents.KINDS, *contents.ARRANGEMENTS} - {"revisions"}
        found = {kind: sorted(map(repr, contents.records(study, kind))) for kind in kinds}
        found |= {"tiers": catalog.tier_roles(study), "runs": catalog.runs(study), "raters": raters.known(study)}
        found["ids"] = study.column("SELECT id FROM cases ORDER BY 1")
        return found
