"""How often the tests of an organization reject when it has no effect: `python -m benchmarks.permutation`."""

import argparse

from tests.support.simulated_providers import rejections


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=1000)
    studies = parser.parse_args().studies
    print("| models of 18 | `p_by_model` under 0.05 | `p_by_permutation` under 0.05 |\n|--:|--:|--:|")
    for own in (3, 4, 9):
        shares = rejections(own, studies)
        print(f"| {own} | {shares['p_by_model']:.1%} | {shares['p_by_permutation']:.1%} |", flush=True)


if __name__ == "__main__":
    main()
