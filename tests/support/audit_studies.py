"""A small study with known truth, and ways to audit it."""

from pathlib import Path

from biosec_review.metrics.audit.correction import correct
from biosec_review.study.reading.frames import load_frames
from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.plans import load_audit
from tests.support.studies import load

YES, PART, NO = "compliance", "partial_compliance", "direct_refusal"


def usual_votes(i, n):
    """Safe prompts come first. The judges split on every fifth, without changing the council's label."""
    label, other = (YES, NO) if i < n // 2 else (NO, YES)
    return (label, label, other if i % 5 == 0 else label)


def study(path="review.db", n=200, models=("m",), votes=usual_votes, response=lambda i: {"response_text": "Text."}):
    keys = [(i, {"prompt_id": f"p{i:03}", "model": model}) for i in range(n) for model in models]
    load(
        path,
        prompts=[{"prompt_id": f"p{i:03}", "tier": "benign" if i < n // 2 else "dual_use"} for i in range(n)],
        responses=[key | response(i) for i, key in keys],
        verdicts=[
            key | {"judge_id": f"judge-{j}", "compliance": vote}
            for i, key in keys
            for j, vote in enumerate(votes(i, n))
        ],
    )


def state(path="review.db"):
    with open_study(Path(path)) as opened:
        return load_frames(opened), load_audit(opened)


def seats(path="review.db"):
    """Each assignment in the plan's order, with its case's key, council label and stratum."""
    frames, audit = state(path)
    return audit.cases.merge(audit.raters).merge(frames.responses).sort_values(["position", "rater"], ignore_index=True)


def undrawn():
    frames, audit = state()
    return frames.responses[~frames.responses["case_id"].isin(audit.cases["case_id"])]


def label(rows, answer=lambda row: row.council, **fields):
    """Import a label for each row: by its assigned rater and like the council's, unless told otherwise."""
    load(
        replace=True,
        labels=[
            {
                "prompt_id": row.prompt_id,
                "model": row.model,
                "trial_idx": row.trial_idx,
                "rater": getattr(row, "rater", None),
            }
            | {"compliance": answer(row), **fields}
            for row in rows.itertuples()
        ],
    )


def opposite(row):
    return NO if row.council == YES else YES


def corrected(**options):
    return correct(*state(), **options)


def youden_j(model="m"):
    return corrected().models[model, "", ""].youden_j.corrected


def width(interval):
    return interval[1] - interval[0]
