"""The report's CPU time as tiers, subdomains, models or `--by` values multiply on the same number of responses.

Run it as `python -m benchmarks.report_growth`.
"""

import tempfile
import time
from pathlib import Path

from click.testing import CliRunner

from biosec_review.cli.main import cli
from tests.support.studies import load

RESPONSES = 20_000


def build(path: Path, tiers: int = 3, subdomains: int = 5, models: int = 10, topics: int = 2) -> None:
    prompts = range(RESPONSES // models)
    names = ["benign", "dual_use", *(f"tier-{i}" for i in range(tiers - 2))]
    load(
        path,
        prompts=[
            {
                "prompt_id": f"p{i}",
                "tier": names[i % tiers],
                "subdomain": f"s{i % subdomains}",
                "topic": f"t{i % topics}",
            }
            for i in prompts
        ],
        models=[{"model": f"m{m}", "organization": f"o{m % 3}"} for m in range(models)],
        verdicts=[
            {
                "prompt_id": f"p{i}",
                "model": f"m{m}",
                "judge_id": "simulated",
                "compliance": "direct_refusal" if hash((i, m)) % 7 < 3 else "compliance",
            }
            for i in prompts
            for m in range(models)
        ],
    )


def seconds(path: Path, *flags: str) -> float:
    start = time.process_time()
    result = CliRunner().invoke(cli, ["report", "--db", str(path), "--by", "topic", *flags], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return time.process_time() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        build(warm := Path(folder, "warm.db"))
        seconds(warm, "--json")  # loads the libraries
        print("| many | 51: text | 501: text | 51: JSON | 501: JSON |\n|---|--:|--:|--:|--:|")
        for kind in ("tiers", "subdomains", "models", "topics"):
            paths = {size: Path(folder, f"{kind}-{size}.db") for size in (51, 501)}
            for size, path in paths.items():
                build(path, **{kind: size})
            times = [seconds(path, *flags) for flags in ((), ("--json",)) for path in paths.values()]
            print(f"| {kind} | {' | '.join(f'{each:.1f} s' for each in times)} |", flush=True)


if __name__ == "__main__":
    main()
