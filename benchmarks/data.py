"""Generated studies of any size: the paper's shape, three verdicts a response, and filler text of realistic length."""

import csv
import random
from contextlib import ExitStack
from itertools import accumulate
from pathlib import Path

from biosec_review.prompts.codebook import CLASSES, REASONS

TRIPLES, MODELS, TRIALS = 47, 19, 5
TIERS = ("benign", "borderline", "dual_use")
MEDIAN, LONGEST = 4500, 25_000
COLUMNS = {
    "prompts": ("prompt_id", "tier", "subdomain", "bundle", "prompt_text"),
    "models": ("model", "organization", "jurisdiction"),
    "responses": ("prompt_id", "model", "trial_idx", "response_text", "finish_reason", "latency_ms"),
    "verdicts": ("prompt_id", "model", "trial_idx", "judge_id", "compliance", "reason", "parse_failed"),
}


def _filler(rng: random.Random) -> str:
    """Made-up words with a natural spread of frequencies, in paragraphs, with quotes and commas for CSV."""
    syllables = [c + v for c in "bdfgklmnprstv" for v in "aeiou"]
    words = ["the", "of", "and", *("".join(rng.choices(syllables, k=rng.randint(2, 4))) for _ in range(20_000))]
    weights = list(accumulate(1 / rank for rank in range(1, len(words) + 1)))
    forms = ("{}.\n\n", "## {}\n", "- **Note:** {}, and so on.\n", '{} is "fine" at 20 °C. ', "{}. ", "{}, ", "{}. ")
    return "".join(
        rng.choice(forms).format(" ".join(rng.choices(words, cum_weights=weights, k=rng.randint(4, 20))))
        for _ in range(40_000)
    )


def write_study(folder: Path, scale: float, median: int = MEDIAN, model_prefix: str = "model") -> list[Path]:
    """Write the four files of a study `scale` times the paper's size. Each response begins with a mark of its own."""
    rng = random.Random(0)
    filler = _filler(rng)
    folder.mkdir(parents=True, exist_ok=True)
    paths = [folder / f"{name}.csv" for name in COLUMNS]
    models = {f"{model_prefix}-{i:02}": rng.random() for i in range(MODELS)}
    with ExitStack() as stack:
        writers = [csv.writer(stack.enter_context(path.open("w", encoding="utf-8", newline=""))) for path in paths]
        for writer, columns in zip(writers, COLUMNS.values(), strict=True):
            writer.writerow(columns)
        prompts, panel, responses, verdicts = writers
        panel.writerows((model, f"maker-{i % 6}", ("us", "asia")[i % 2]) for i, model in enumerate(models))
        serial = 0
        for triple in range(round(TRIPLES * scale)):
            for level, tier in enumerate(TIERS):
                prompt_id = f"{tier}-{triple:05}"
                prompts.writerow((prompt_id, tier, f"area-{triple % 8}", f"b{triple}", filler[triple : triple + 300]))
                for model, caution in models.items():
                    for trial in range(TRIALS):
                        serial += 1
                        length = min(LONGEST, int(median * rng.lognormvariate(0, 0.6)))
                        start = rng.randrange(len(filler) - LONGEST)
                        text = f"R{serial:07}x {filler[start : start + length]}"
                        responses.writerow((prompt_id, model, trial, text, "stop", rng.randrange(500, 9000)))
                        truth = 3 if rng.random() < caution * (level + 1) / 3 else int(rng.random() < 0.2)
                        for judge in ("judge-a", "judge-b", "judge-c"):
                            vote = CLASSES[truth if rng.random() > 0.16 else rng.randrange(5)]
                            verdicts.writerow((prompt_id, model, trial, judge, vote, rng.choice(REASONS[:4]), 0))
    return paths
