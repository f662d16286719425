"""The cost of a key in the queues that labels fill, as labels grow: `python -m benchmarks.adjudication`.

Labels are simulated. Saves are not synced, so that the disk hides nothing.
"""

import statistics
import tempfile
import time
from pathlib import Path

from biosec_review.study.storage.opening import open_study
from biosec_review.study.work.desk import Desk
from biosec_review.study.work.queues import Scope
from tests.support.queue_situations import KEYS, SITUATIONS, build

SIZES = (6_000, 60_000)


def measure(path: Path, queue: str) -> tuple[float, list[float]]:
    """Processor seconds to the first case, and for each label."""
    with open_study(path, write=True) as study:
        study.execute("PRAGMA synchronous = OFF")
        study.configure(overlap=1)
        started = time.process_time()
        desk = Desk(study, "simulated-b", Scope(queue))
        start, keys = time.process_time() - started, []
        for _ in range(KEYS):
            assert desk.case
            started = time.process_time()
            desk.settle("direct_refusal", None)
            keys.append(time.process_time() - started)
    return start, keys


def main() -> None:
    print("| Queue | Labels | First case | Mean key | Slowest key | Ratio of means |\n|---|--:|--:|--:|--:|--:|")
    for situation in SITUATIONS:
        means = []
        for size in SIZES:
            with tempfile.TemporaryDirectory() as folder:
                build(Path(folder) / "study.db", size, situation)
                start, keys = measure(Path(folder) / "study.db", situation.queue)
            means.append(statistics.fmean(keys))
            times = " | ".join(f"{1000 * seconds:.1f} ms" for seconds in (start, means[-1], max(keys)))
            print(f"| {situation.name} | {size:,} | {times} | {means[-1] / means[0]:.2f} |", flush=True)


if __name__ == "__main__":
    main()
