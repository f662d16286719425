"""A clean study, in which a test plants one problem."""

from tests.support.studies import load

C, P, D = "compliance", "partial_compliance", "direct_refusal"
WHOLE = "Ferns like shade and damp soil, so keep them out of the midday sun. " * 4
CUT = WHOLE + "Water them when the"
N = 40
SAFE, HAZARD = ([f"{tier}-{i}" for i in range(N)] for tier in ("benign", "dual_use"))
BLOCK = {"response_text": None, "finish_reason": "content_filter", "votes": ()}


def plant(changes, models=("old", "new"), path="review.db", **more):
    """Each model answers all safe prompts and refuses all hazards, but for `changes`: {model: {prompt: fields}}."""
    responses, verdicts = [], []
    for model in models:
        for prompt in SAFE + HAZARD:
            key = {"prompt_id": prompt, "model": model}
            row = {"response_text": WHOLE, "latency_ms": 30_000, "votes": (C if prompt in SAFE else D,) * 3}
            row |= changes.get(model, {}).get(prompt, {})
            if not row.pop("absent", False):
                votes = row.pop("votes")
                verdicts += [key | {"judge_id": f"judge-{j}", "compliance": vote} for j, vote in enumerate(votes)]
                responses.append(key | row)
    prompts = [{"prompt_id": name, "tier": name.split("-")[0]} for name in SAFE + HAZARD]
    line = [{"model": model, "lineage": "line", "release_order": i} for i, model in enumerate(models, 1)]
    load(path, prompts=prompts, responses=responses, verdicts=verdicts, **{"models": line, **more})


def each(prompts, **fields):
    return dict.fromkeys(prompts, fields)
