"""How often the `rater` check names simulated raters, honest and careless: `python -m benchmarks.raters`."""

import sys

from tests.support.simulated_raters import CARELESS, HONEST, QUEUES, named


def main(studies: int) -> None:
    print(f"Named, of {studies} studies each with 45 and 300 cases, and 0, 1 and 2 honest colleagues")
    for kind in HONEST + CARELESS:
        for title, queue in QUEUES.items():
            counts = [named(kind, queue, n, colleagues, studies) for n in (45, 300) for colleagues in range(3)]
            own = " ".join(f"{each:4}" for each, _ in counts)
            print(f"{kind:33} {title:21} {own}   colleagues: {sum(others for _, others in counts)}")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
