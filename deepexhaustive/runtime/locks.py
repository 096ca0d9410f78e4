"""Keep two processes from writing into one folder at once."""

import errno
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout

from deepexhaustive.errors import Error

# What network file systems answer when they are mounted without locks.
_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP)


@contextmanager
def sole_writer(folder: Path, activity: str) -> Iterator[None]:
    """Make `folder` and lock it, or raise `Error`: "another process is {activity} here".

    The system's lock ends with its process. Where there is none, a file's existence is the lock,
    and one left by a process that was killed on another machine must be deleted by hand.
    """
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = _acquire(FileLock(folder / ".lock"), activity)
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
        held = _acquire(SoftFileLock(folder / ".soft-lock"), activity)
    with held:
        yield


def _acquire(lock: BaseFileLock, activity: str) -> AbstractContextManager[object]:
    try:
        with warnings.catch_warnings(action="ignore"):  # that filelock falls back to a soft lock
            return lock.acquire(timeout=0)
    except Timeout as error:
        path = Path(lock.lock_file)
        raise Error(
            f"{path.parent}: another process is {activity} here; if none is, delete {path}"
        ) from error
