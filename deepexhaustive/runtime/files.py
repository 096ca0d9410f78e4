"""Name, list and open files, and write them without losing anything.

A file is replaced atomically: we write a draft beside it, check it, and rename it. Models,
checkpoints, records, a command's inputs and read-only files are protected from being overwritten.
"""

import fcntl
import hashlib
import json
import lzma
import os
import re
import shutil
import stat
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from platformdirs import user_cache_path
from safetensors import SafetensorError, safe_open

from deepexhaustive.errors import Error
from deepexhaustive.runtime.display import visible

DATA_VARIABLE = "DEEPEXHAUSTIVE_DATA"


def cache_folder() -> Path:
    """The user's cache folder for this package, which may not exist yet."""
    return user_cache_path("deepexhaustive", appauthor=False)


def data_folder() -> Path | None:
    """The folder in which the user keeps the corpora, if one is named."""
    named = os.environ.get(DATA_VARIABLE)
    return expand_home(named) if named else None


def expand_home(path: str | os.PathLike[str]) -> Path:
    """The path with a leading ~ replaced. `Path.expanduser` would raise for an unknown user."""
    return Path(os.path.expanduser(path))  # noqa: PTH111


COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst", ".lz4")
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


def as_path(path: object) -> Path:
    """A caller's argument as a path."""
    if not isinstance(path, str | os.PathLike):
        raise Error(f"expected a file's path, not {type(path).__name__}")
    if "\0" in str(path):
        raise Error(f"a file's path cannot hold a NUL character, as {str(path)!r} does")
    return Path(path)


def name_of(path: Path) -> str:
    """What messages call an input."""
    return "standard input" if str(path) == "-" else visible(str(path))


def compression(path: Path) -> str:
    """The suffix that names a file's compression, or ""."""
    return path.suffix.lower() if path.suffix.lower() in COMPRESSIONS else ""


def uncompressed(path: Path) -> Path:
    """The path without the suffix of its compression."""
    return path.with_suffix("") if compression(path) else path


def suffix(path: Path) -> str:
    """The suffix that names a file's format, in lower case."""
    return uncompressed(path).suffix.lower()


def through_compression(file: IO[bytes], mode: str, kind: str) -> Any:
    """An open file, seen through one of `COMPRESSIONS`."""
    # smart_open is slow to import. It never gets a path, which it might take for a URL.
    from smart_open.compression import compression_wrapper

    try:
        return compression_wrapper(file, mode, kind)
    except ImportError as error:
        raise Error(f"{kind} needs a library: pip install 'smart_open[{kind[1:]}]'") from error


def files_in(folder: Path) -> list[Path]:
    """The files in and below a folder that are not hidden, in order of name, with 2 before 10."""
    paths = (path for path in folder.rglob("[!.]*") if path.is_file())
    return in_order(p for p in paths if "/." not in f"/{p.relative_to(folder).as_posix()}")


def in_order(paths: Iterable[Path]) -> list[Path]:
    return sorted(paths, key=_by_number)


def _by_number(path: Path) -> tuple[str, Path]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)), path


# For each open `protecting` block, the device and inode of its inputs, so that links are seen.
_inputs: list[set[tuple[int, int] | None]] = []


class ReadOnlyError(Error, PermissionError):
    """Also an `OSError`, which is what the writers of caches expect and ignore."""


@contextmanager
def protecting(inputs: Iterable[Path]) -> Iterator[None]:
    """Within the block, no output replaces one of these files or folders."""
    _inputs.append(set(map(_identity, inputs)))
    try:
        yield
    finally:
        _inputs.pop()


def add_input(path: Path) -> None:
    """Protect a file that the running command reads, though its arguments may not name it."""
    if _inputs:
        _inputs[0].add(_identity(path))


def refuse_input(output: Path) -> None:
    """Raise `Error` if a file or folder is one of the protected inputs, under any name."""
    if (identity := _identity(output)) and any(identity in inputs for inputs in _inputs):
        raise Error(f"{output}: writing here would overwrite the input")


def check_replaceable(path: Path, replacement: Path | None = None) -> None:
    """Raise `Error` if `path` must not be overwritten.

    A model, checkpoint or record may be replaced only by a `replacement` of the same kind.
    """
    if path.is_dir():
        raise Error(f"{path}: is a folder; name a file")
    if not path.is_file():
        return
    if not (kind := trained_kind(path)):
        refuse_input(path)
    elif not replacement or trained_kind(replacement) != kind:
        raise Error(f"{path}: writing here would overwrite a {kind}; choose another name")
    # The system lets root write anything, and anyone replace a file in their own folder.
    if not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise ReadOnlyError(f"{path}: is read-only; make it writable, or choose another name")


def trained_kind(path: Path) -> str | None:
    """Which result of training a file contains, if any, such as "model". Its name plays no part."""
    if not path.is_file():
        return None
    with suppress(OSError, SafetensorError, ValueError, AttributeError):
        with safe_open(path, "numpy") as file:
            header = json.loads((file.metadata() or {}).get("deepexhaustive", "{}"))
        return None if header.get("kind") == "vectors" else header.get("kind", "model")
    with suppress(OSError, EOFError, lzma.LZMAError), lzma.open(path) as packed:
        if packed.read(100).startswith(b'{"format_version"'):
            return "training record"
    return None


def _identity(path: Path) -> tuple[int, int] | None:
    """None for what has no content, such as a terminal or a missing file."""
    if not (path.is_file() or path.is_dir()):
        return None
    status = path.stat()
    return status.st_dev, status.st_ino
