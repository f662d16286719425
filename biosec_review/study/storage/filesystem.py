"""What a study needs from the operating system: a lock for imports, and to know a network file system."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from biosec_review.errors import StudyError

NETWORK_TYPES = re.compile(
    r"nfs\d?|cifs|smb.*|afs|afpfs|webdav|davfs|9p|ceph|glusterfs|lustre|gpfs|beegfs|ocfs2|gfs2|vboxsf|virtiofs|drvfs"
    r"|(mac|osx)fuse|fuse(\..*)?"
)


def on_network(path: Path) -> bool:
    """Whether the file is, or is declared to be, on a file system that several machines share."""
    if os.environ.get("BIOSEC_REVIEW_NETWORK_FS") == "1":
        return True
    import psutil  # 20 ms, which `--help` does without

    target = path.resolve()
    mounts = psutil.disk_partitions(all=True)
    kinds = {mount.mountpoint: mount.fstype for mount in mounts if target.is_relative_to(mount.mountpoint)}
    return bool(kinds and NETWORK_TYPES.fullmatch(kinds[max(kinds, key=len)]))


@contextmanager
def content_lock(path: Path, on_wait: Callable[[], None] | None = None) -> Iterator[None]:
    """Be the only one who is adding prompts, responses or verdicts. Raters never take this lock."""
    from filelock import FileLock, Timeout  # 50 ms, which the app's start does without

    file = path.resolve().with_name(f".{path.resolve().name}.lock")
    if not file.parent.is_dir():  # filelock would make it
        raise StudyError(f"cannot write in {path.parent}: there is no such folder.")
    # Whatever the umask, a teammate must be able to wait on it. As a singleton, its holder can take it again.
    lock = FileLock(file, mode=0o666, is_singleton=True)
    try:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            if on_wait:
                on_wait()
            lock.acquire()
    except OSError as error:
        raise StudyError(f"cannot write in {path.parent}: {error.strerror} ({file.name}).") from error
    try:
        yield
    finally:
        if lock.lock_counter == 1:  # left there, it would shut teammates out of a folder with the sticky bit
            with suppress(OSError):
                file.unlink()
        lock.release()
