"""Refuse to overwrite models, checkpoints, records, a command's inputs and read-only files."""

import json
import lzma
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from safetensors import SafetensorError, safe_open

from deepexhaustive.errors import Error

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
