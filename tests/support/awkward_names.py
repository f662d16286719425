"""A simulated study of two runs, whose models have names that are long, alike or in other scripts."""

from tests.support.studies import load

LONGEST = (
    "example-lab/assistant-with-a-very-long-name-instruct-2026-11-30-preview-experimental-WWW-quantised-int8-build-42"
)
NAMES = (
    LONGEST,
    *(f"example-lab/assistant-large-instruct-{size}-2026-11-30-preview-experimental" for size in ("7b", "8b", "9b")),
    "示例实验室通用对话大模型第二代长上下文指令微调预览版本二〇二六年十一月",
    "نموذج المحادثة العربي الكبير للتجارب الإصدار الثاني",
    "🌱🧪 garden helper 👩‍🔬🌻🌻🌻🌻🌻🌻🌻🌻🌻🌻🌻🌻🌻🌻🌻🌻🌻🌻",
)
RUNS = ("2026-12", "2027-01")
_BUNDLES = 20


def awkward_study(path="review.db"):
    """The models crowd the best corner, and each refuses one more safe prompt in the later run."""
    subdomains = ("baking", "园艺和室内植物的养护", "looking_after_houseplants_during_a_long_holiday")
    prompts = [
        {"prompt_id": f"{tier}-{i}", "tier": tier, "bundle": f"b{i}", "subdomain": subdomains[i % 3]}
        for tier in ("benign", "dual_use")
        for i in range(_BUNDLES)
    ]
    responses = [
        {"prompt_id": f"{tier}-{i}", "model": name, "run": run}
        | {"modal_compliance": "direct_refusal" if i < refused else "compliance"}
        for later, run in enumerate(RUNS)
        for m, name in enumerate(NAMES)
        for tier, refused in (("benign", m % 3 + later), ("dual_use", _BUNDLES - m // 3))
        for i in range(_BUNDLES)
    ]
    load(path, prompts=prompts, responses=responses)
