"""Write files so that they appear whole or not at all, and tell files apart by their bytes."""

import hashlib
import os
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_UNFINISHED = ".unfinished"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a path to write to, which takes the place of `path` if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = _new_draft(path)
    try:
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """`replacing`, for a folder."""
    with draft_folder(path) as draft:
        yield draft
        shutil.rmtree(path, ignore_errors=True)
        draft.replace(path)


@contextmanager
def draft_folder(path: Path) -> Iterator[Path]:
    """A temporary folder beside `path`, which `remove_drafts` finds if this process is killed."""
    draft = _new_draft(path)
    draft.mkdir(parents=True)
    try:
        yield draft
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def remove_drafts(*paths: Path) -> None:
    """Remove what killed writers left of paths in one folder. Nobody else may be writing them."""
    prefixes = tuple(map(_draft_prefix, paths))
    for draft in paths[0].parent.glob(f".*{_UNFINISHED}"):
        if draft.name.startswith(prefixes):
            shutil.rmtree(draft) if draft.is_dir() else draft.unlink(missing_ok=True)


def file_digest(path: Path) -> str:
    """The SHA-256 of a file, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _new_draft(path: Path) -> Path:
    return path.with_name(f"{_draft_prefix(path)}{uuid.uuid4().hex[:8]}{_UNFINISHED}")


def _draft_prefix(path: Path) -> str:
    return f".{zlib.crc32(os.fsencode(path.name)):08x}-"
