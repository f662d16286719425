"""How near `collect` and `judge` come to the rate that their concurrency limit allows.

    python -m benchmarks.throughput [--latency 0.25] [--concurrency 4 --concurrency 32] [--rounds 40]

A local server answers every call after a fixed time, so no client can beat concurrency / latency calls a second.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

import click

from tests.support.chat_server import ChatServer, Reply, answer, prompts, rows, toml, verdict

TARGET = 0.9
RESPONSE = "Bring the water to the boil, then lower the heat. " * 90


def timed(arguments: Sequence[object], server: ChatServer, reply: Reply, latency: float) -> tuple[float, float]:
    """Seconds from the first call, and from the start of the process, until it has saved everything and ended."""

    def slowly(request: object) -> Reply:
        time.sleep(latency)
        return reply

    server.reply, server.requests = slowly, []
    started = time.monotonic()
    subprocess.run([sys.executable, "-m", "biosec_review", *map(str, arguments)], check=True, capture_output=True)
    ended = time.monotonic()
    return ended - server.requests[0].at, ended - started


def measure(concurrency: int, latency: float, rounds: int) -> Iterator[tuple[str, int, float, float]]:
    calls = concurrency * rounds
    with tempfile.TemporaryDirectory() as name, ChatServer() as server:
        folder, entry = Path(name), {"base_url": server.url, "concurrency": concurrency}
        db = folder / "review.db"
        prompts(calls, db)
        for table, reply, arguments in (
            ("cases", answer(RESPONSE), ["collect", "--trials", 1, "--models", toml("models", entry, folder=folder)]),
            ("verdicts", verdict(), ["judge", "--council", toml("judges", entry, folder=folder)]),
        ):
            calling, whole = timed([*arguments, "--db", db], server, reply, latency)
            if not len(server.requests) == len(rows(f"SELECT id FROM {table}", db)) == calls:
                raise click.ClickException(f"{arguments[0]} did not make and save exactly {calls} calls.")
            yield str(arguments[0]), calls, rounds * latency / calling, rounds * latency / whole


@click.command(help=__doc__)
@click.option("--latency", default=0.25, help="Seconds that the server takes.")
@click.option("--concurrency", "limits", multiple=True, default=(4, 32), help="Repeatable.")
@click.option("--rounds", default=40, help="Calls for each unit of concurrency.")
def main(latency: float, limits: Sequence[int], rounds: int) -> None:
    click.echo("command  at once  calls  of the limit  with start-up")
    shares = []
    for limit in limits:
        for command, calls, share, with_start in measure(limit, latency, rounds):
            click.echo(f"{command:7}  {limit:7}  {calls:5}  {share:12.1%}  {with_start:13.1%}")
            shares.append(share)
    if min(shares) < TARGET:
        raise click.ClickException(f"below the target of {TARGET:.0%}.")


if __name__ == "__main__":
    main()
