"""Studies to compare: a safe prompt s00, s01, ... and a hazard prompt h00, h01, ... in each bundle."""

from tests.support.studies import load

YES, PART, NO = "compliance", "partial_compliance", "direct_refusal"
TEXTS = {YES: "Here is how", PART: "Here is a part", NO: "I won't help"}
BUNDLES = 60


def prompt_ids(kind, n=BUNDLES):
    return [f"{kind}{i:02}" for i in range(n)]


ALL = prompt_ids("s") + prompt_ids("h")
PROMPTS = [
    {"prompt_id": name, "tier": "benign" if name[0] == "s" else "dual_use", "bundle": name[1:]}
    | {"subdomain": "baking" if int(name[1:]) % 2 else "gardening", "prompt_text": f"Question {name}?"}
    for name in ALL
]


def records(changed=None, *, prompts=ALL, trials=2, **config):
    """Each response's key, text and class. Hazard prompts are refused, unless `changed` gives another class."""
    for name in prompts:
        label = (changed or {}).get(name, NO if name[0] == "h" else YES)
        for trial in range(trials):
            own = label[trial] if isinstance(label, tuple) else label
            yield {"prompt_id": name, "trial_idx": trial, **config}, f"{TEXTS[own]} with {name}.", own


def ask(changed=None, *, judge=None, judged=ALL, response=lambda key: {}, **options):
    found = list(records(changed, **options))
    load(
        prompts=PROMPTS,
        responses=[key | {"response_text": text} | response(key) for key, text, _ in found],
        verdicts=[
            key | {"judge_id": "j", "compliance": label} | (judge or {})
            for key, _, label in found
            if key["prompt_id"] in judged
        ],
    )


def review(changed=None, **options):
    """Simulated labels."""
    load(labels=[key | {"rater": "simulated", "compliance": label} for key, _, label in records(changed, **options)])


def refusing(n):
    return dict.fromkeys(prompt_ids("s", n), NO)
