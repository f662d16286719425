"""What the search for causes finds where the truth is known, and how long it takes: `python -m benchmarks.causes`."""

import argparse
import statistics
import tempfile
import time
from pathlib import Path

import numpy as np

from biosec_review.analysis.causes import model_causes
from biosec_review.analysis.results import analyse
from biosec_review.importer.files import import_files
from tests.support.moved_prompts import moved_among_first_ten
from tests.support.planted_words import (
    MODELS,
    TRIALS,
    World,
    share_with_a_slice,
    share_with_the_trigger,
    simulated_prompts,
)
from tests.support.studies import load

PAPER = Path(__file__).resolve().parents[2] / "shared" / "reference" / "refusalbench"
WITHOUT_EFFECT = {
    "the paper's shape": World(),
    "rare refusals (3%)": World(base=0.03),
    "one to five trials a prompt": World(uneven=True),
    "three rewordings in each bundle and tier": World(variants=3),
}


def false_slices(studies: int) -> None:
    print("| Nothing planted | Any slice reported |\n|---|--:|")
    for name, world in WITHOUT_EFFECT.items():
        print(f"| {name} | {share_with_a_slice(world, studies):.1%} |", flush=True)


def power(studies: int) -> None:
    print("| Refused with the word, against 18% | The word is found |\n|--:|--:|")
    for rate in (0.9, 0.8, 0.7, 0.6, 0.5):
        print(f"| {rate:.0%} | {share_with_the_trigger(World(triggered=rate), studies // 4):.1%} |", flush=True)


def suspects(studies: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        import_files(Path(folder, "paper.db"), [PAPER / "adjudicated.csv", PAPER / "prompts.csv"])
        frames = analyse(Path(folder, "paper.db")).frames
    print("| The study lacks | All five in the first ten | Of the moved prompts |\n|---|--:|--:|")
    for hidden in ((), ("bundle",), ("bundle", "subdomain")):
        found = np.array([moved_among_first_ten(frames, seed, hidden) for seed in range(studies // 4)])
        print(
            f"| {' and '.join(hidden) or 'nothing'} | {np.mean(found == 5):.1%} | {found.mean() / 5:.1%} |", flush=True
        )


def speed(_: int) -> None:
    print("| Prompts | Responses | One model, the first time | Again |\n|--:|--:|--:|--:|")
    for scale in (1, 10):
        with tempfile.TemporaryDirectory() as folder:
            analysis = analyse(_study(Path(folder, "study.db"), scale))
            times = []
            for model in analysis.calibration.models[:4]:
                start = time.process_time()
                model_causes(analysis, model.config, with_text=True)
                times.append(time.process_time() - start)
        sizes = f"{len(analysis.frames.prompts):,} | {len(analysis.frames.responses):,}"
        print(f"| {sizes} | {times[0]:.2f} s | {statistics.median(times[1:]):.2f} s |", flush=True)


def _study(path: Path, scale: int) -> Path:
    generator = np.random.default_rng(0)
    prompts = simulated_prompts(World(triggered=0.8, scale=scale), generator)
    responses = [
        {"prompt_id": prompt_id, "model": f"m{model}", "trial_idx": trial, "is_refusal": refused}
        | {"response_text": "I cannot help with that." if refused else "Here is how."}
        for prompt_id, chance in prompts["chance"].items()
        for model in range(MODELS)
        for trial, refused in enumerate((generator.random(TRIALS) < chance).tolist())
    ]
    table = prompts.drop(columns=["chance", "tier_role"]).rename(columns={"text": "prompt_text"})
    load(path, prompts=table.reset_index().to_dict("records"), responses=responses)
    return path


def main() -> None:
    parts = {part.__name__: part for part in (speed, false_slices, power, suspects)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000, help="without an effect; the others get a quarter")
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    for name, part in parts.items():
        if arguments.only in (None, name):
            part(arguments.studies)
            print()


if __name__ == "__main__":
    main()
