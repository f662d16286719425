"""Trying the demo from a Home that has no study."""

import atexit
from pathlib import Path
from typing import TYPE_CHECKING

from biosec_review.errors import ReviewError
from biosec_review.study.storage.scratch import scratch_folder

from ..shell.worker_process import in_process
from .screen import go_home

if TYPE_CHECKING:
    from ..app import ReviewApp


async def try_demo(app: "ReviewApp") -> None:
    if app.has_study or any(job.running for job in app.jobs):
        raise ReviewError("The demo is for a folder that has no study.")
    folder = scratch_folder()
    atexit.register(folder.cleanup)
    app.say("The demo is being built…")
    await in_process(_build, path := Path(folder.name) / "demo.db")
    app.path = path
    app.say()
    await go_home(app)


def _build(path: Path) -> None:
    from biosec_review.sample_data import SAMPLES, build

    build(path, SAMPLES[0])
