"""Helpers for paths: display names, suffixes, compression and the files of a folder."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

from deepexhaustive.errors import Error
from deepexhaustive.formats.common.display import visible

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst", ".lz4")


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
