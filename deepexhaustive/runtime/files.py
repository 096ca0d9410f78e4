"""Replace a file atomically: write a draft beside it, check, and rename."""

import fcntl
import hashlib
import os
import re
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from deepexhaustive.runtime.protection import check_replaceable, trained_kind

# A path's drafts lie in one hidden folder, whose name follows from the path's so that finding
# them needs no listing. In it each writer has a folder of its own, locked while the writer lives.
_DRAFT = re.compile(r"\.[0-9a-f]{8}\.unfinished(/[0-9a-f]{8})?/?")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` if the block succeeds.

    Raises `Error` for what `check_replaceable` protects. A pipe or a device is yielded as it is.
    """
    check_replaceable(path, path)  # what kind of file is coming shows only once it is written
    if path.exists() and not path.is_file():
        yield path
        return
    # A link is followed, but a new model must not take the place of the one that was linked.
    target = path if trained_kind(path) else Path(os.path.realpath(path))
    remove_drafts(target)
    with errors_naming(path), draft_folder(target) as folder:
        yield (draft := folder / target.name)
        check_replaceable(path, draft)
        sync(draft)
        move_into_place(draft, target)


def sync(draft: Path) -> None:
    """Wait until a file is on the disk, so that a power cut cannot leave half of it in place."""
    with draft.open("rb+") as written:
        os.fsync(written.fileno())


def move_into_place(draft: Path, target: Path) -> None:
    """Rename a draft, which gets the mode and, if allowed, the owners of what it replaces."""
    if target.exists():
        status = target.stat()
        for user, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):
                os.chown(draft, user, group)
        with suppress(PermissionError):  # a file system without modes
            shutil.copymode(target, draft)
    draft.replace(target)


@contextmanager
def draft_folder(path: Path) -> Iterator[Path]:
    """A private folder beside `path`, which `remove_drafts` finds if this process is killed."""
    folder = _drafts_of(path) / uuid.uuid4().hex[:8]
    try:
        folder.mkdir(0o700, parents=True)
        with _locked(folder):
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        with suppress(OSError):
            folder.parent.rmdir()


def remove_drafts(*paths: Path) -> None:
    """Remove what killed writers left of these paths. A writer that is alive keeps its draft."""
    for drafts in filter(Path.is_dir, map(_drafts_of, paths)):
        for folder in list(drafts.glob("*")):
            # Renamed first: a writer whose lock does not reach us must fail, not finish a part.
            with suppress(OSError), _locked(folder):
                shutil.rmtree(folder.rename(f"{folder}~"))
        with suppress(OSError):
            drafts.rmdir()


def destination(path: Path) -> Path:
    """Where a path within a draft folder is going. Any other path is returned as it is."""
    return Path(_DRAFT.sub("", str(path)))


@contextmanager
def errors_naming(path: Path) -> Iterator[None]:
    """Let a failure of the system, such as a full disk, name `path` rather than a draft."""
    try:
        yield
    except OSError as error:
        if error.errno and (error.filename is None or _DRAFT.search(str(error.filename))):
            error.filename = str(destination(path))
        raise


def file_digest(path: Path) -> str:
    """The SHA-256 of a file, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _drafts_of(path: Path) -> Path:
    return path.with_name(f".{zlib.crc32(os.fsencode(path.name)):08x}.unfinished")


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Raises `BlockingIOError` if another holds the lock."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise
        except OSError:  # a file system without locks
            pass
        yield
    finally:
        os.close(descriptor)
