import os
import stat
import threading
from pathlib import Path

import pytest

from biosec_review.errors import StudyError
from biosec_review.study.storage.filesystem import content_lock

DB, LOCK = Path("review.db"), Path(".review.db.lock")


def test_a_teammate_can_open_the_lock_whatever_the_umask():
    before = os.umask(0o077)
    try:
        with content_lock(DB):
            assert stat.S_IMODE(LOCK.stat().st_mode) == 0o666
    finally:
        os.umask(before)
    assert list(Path().iterdir()) == []


def test_its_holder_may_take_it_again_and_another_waits_for_the_outermost_end():
    order, waiting = [], threading.Event()

    def other():
        with content_lock(DB, waiting.set):
            order.append("other")

    thread = threading.Thread(target=other)
    with content_lock(DB):
        with content_lock(DB, pytest.fail):
            pass
        thread.start()
        assert waiting.wait(30)
        order.append("holder")
    thread.join(30)
    assert order == ["holder", "other"]


def test_a_missing_folder_is_not_made():
    with pytest.raises(StudyError, match="absent"), content_lock("absent" / DB):
        pass
    assert not Path("absent").exists()
