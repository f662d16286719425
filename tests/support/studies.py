"""Small studies for tests, built without going through files."""

from pathlib import Path

from biosec_review.study.intake import Rows, intake
from biosec_review.study.storage.opening import creating, open_study

SPLIT = ("compliance", "compliance", "direct_refusal")


def load(path="review.db", *, replace=False, live=False, tier_roles=None, **kinds):
    """Add lists of records, by kind, to a study that is created if need be. Gives the summary."""
    path = Path(path)
    with (
        open_study(path, write=True) if path.exists() else creating(path, secret="tests") as study,
        intake(study, replace=replace, live=live, tier_roles=tier_roles) as incoming,
    ):
        for kind, records in kinds.items():
            incoming.add(Rows.of(kind, f"{kind}.csv", records, first_line=2))
        return incoming.commit()


def simple(path="review.db", n=10, tier="benign", votes=SPLIT, model="secret-model"):
    """`n` prompts p0, p1, ... with one response each, and the same votes on all."""
    keys = [{"prompt_id": f"p{i}", "model": model} for i in range(n)]
    load(
        path,
        prompts=[{"prompt_id": f"p{i}", "tier": tier, "prompt_text": f"Question {i}?"} for i in range(n)],
        responses=[{**key, "response_text": f"Answer {i}.\nSecond line."} for i, key in enumerate(keys)],
        verdicts=[
            {**key, "judge_id": f"judge-{j}", "compliance": vote, "rationale": f"Rationale {j}."}
            for key in keys
            for j, vote in enumerate(votes)
        ],
    )
    return Path(path)


def rule(classes):
    """Adjudicate the first cases of a `simple` study."""
    rulings = [{"prompt_id": f"p{i}", "compliance": name, "note": f"Note {i}."} for i, name in enumerate(classes)]
    load(labels=[ruling | {"model": "secret-model", "rater": "lead", "adjudicated": True} for ruling in rulings])
