"""What a study needs from the operating system: a lock for imports, and to know a network file system."""

import fcntl
import os
import re
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from biosec_review.errors import StudyError

NETWORK_TYPES = re.compile(
    r"nfs\d?|cifs|smb.*|afs|afpfs|webdav|davfs|9p|ceph|glusterfs|lustre|gpfs|beegfs|ocfs2|gfs2|vboxsf|virtiofs|drvfs"
    r"|(mac|osx)fuse|fuse(\..*)?"
)


class _Held(threading.local):
    def __init__(self) -> None:
        self.paths: set[Path] = set()


_held = _Held()


def on_network(path: Path) -> bool:
    """Whether the file is, or is declared to be, on a file system that several machines share."""
    if os.environ.get("BIOSEC_REVIEW_NETWORK_FS") == "1":
        return True
    target = path.resolve()
    kinds = {point: kind for point, kind in _mounts() if target.is_relative_to(point)}
    return bool(kinds and NETWORK_TYPES.fullmatch(kinds[max(kinds, key=len)]))


def _mounts() -> list[tuple[str, str]]:
    try:
        if sys.platform == "linux":
            lines = Path("/proc/self/mounts").read_text(errors="replace").splitlines()
            return [(fields[1].replace("\\040", " "), fields[2]) for fields in map(str.split, lines)]
        listing = subprocess.run(["mount"], capture_output=True, text=True, check=False).stdout
        return re.findall(r" on (.+) \((\w+)", listing)
    except OSError:
        return []


@contextmanager
def content_lock(path: Path, on_wait: Callable[[], None] | None = None) -> Iterator[None]:
    """Be the only one who is adding prompts, responses or verdicts. Raters never take this lock."""
    lock = path.resolve().with_name(f".{path.resolve().name}.lock")
    if lock in _held.paths:
        yield
        return
    while True:
        try:
            descriptor = os.open(lock, os.O_RDWR | os.O_CREAT, 0o666)
        except OSError as error:
            raise StudyError(f"cannot write in {path.parent}: {error.strerror}.") from error
        try:
            with suppress(PermissionError):  # whatever the umask, a teammate must be able to wait on it
                os.fchmod(descriptor, 0o666)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                if on_wait:
                    on_wait()
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            if os.fstat(descriptor).st_nlink == 0:  # the last holder removed the file that we waited on
                continue
            _held.paths.add(lock)
            try:
                yield
            finally:
                _held.paths.discard(lock)
                lock.unlink(missing_ok=True)
            return
        finally:
            os.close(descriptor)
