"""Which files are read for a folder, a pattern, or a list of paths."""

import glob
import logging
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from deepexhaustive.errors import Error
from deepexhaustive.formats.brat import ANNOTATION_SUFFIXES, pairs_among
from deepexhaustive.formats.common.display import listing
from deepexhaustive.formats.common.input_file import Findings, ReadOptions, opened
from deepexhaustive.formats.common.paths import as_path, files_in, in_order, name_of, suffix
from deepexhaustive.formats.detection import detect_format
from deepexhaustive.formats.registry import ANNOTATED, BY_SUFFIX
from deepexhaustive.runtime.protection import trained_kind

log = logging.getLogger(__name__)

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_DOCUMENTATION = re.compile(r"(?i)(?:readme|licen[cs]e|copying|changelog|citation)(?:\.\w+)?")
_TEXT_SUFFIXES = (".txt", ".text", ".md", "")


def corpus_files(
    path: str | os.PathLike[str], format: str | None = None, *, for_text: bool = False
) -> list[Path]:
    """The files that are read for a file, a folder or a pattern. A brat folder counts as one.

    Of a folder, these are the annotated files or, if it has none or `for_text`, all that hold
    text. A warning names the others.
    """
    return list(named_files(as_path(path), format, for_text))


def named_files(paths: Paths, format: str | None, for_text: bool) -> dict[Path, Path]:
    """Each file to read, with a distinct name: its path from the folder that holds them all."""
    several = isinstance(paths, Iterable) and not isinstance(paths, str | bytes)
    listed: Iterable[object] = paths if several else [paths]  # type: ignore[assignment]
    given = [match for path in listed for match in matching(as_path(path))]
    if not given:
        raise Error("expected a file's path, not an empty list")
    files: dict[str, Path] = {}
    for path in given:
        for file in _files_to_read(path, format, for_text) if path.is_dir() else [path]:
            if files.setdefault(os.path.realpath(file), file) is not file:
                raise Error(f"{name_of(file)}: is given twice")
    root = os.path.commonpath([p.absolute() if p.is_dir() else p.absolute().parent for p in given])
    return {file: file.absolute().relative_to(root) for file in files.values()}


def files_of(path: Path) -> list[Path]:
    """An input and each file that may be read with it: a folder's, or brat's text."""
    files = [path]
    for each in matching(path):
        held = files_in(each) if each.is_dir() else [each]
        pairs = pairs_among(held)
        files += [each, *([f for pair in pairs for f in (*pair.annotations, pair.text)] or held)]
    return list(dict.fromkeys(files))


def matching(path: Path) -> list[Path]:
    """The paths that a pattern such as gold/*.conll matches. Any other path stands for itself."""
    found = [] if os.path.lexists(path) else glob.glob(str(path), recursive=True)  # noqa: PTH207
    return in_order(map(Path, found)) or [path]


def _files_to_read(folder: Path, format: str | None, for_text: bool) -> list[Path]:
    files = [file for file in files_in(folder) if not _is_ignored(file)]
    if format == "brat" or (not format and any(suffix(f) in ANNOTATION_SUFFIXES for f in files)):
        others = (file for file in files if BY_SUFFIX.get(suffix(file), "brat") != "brat")
        _warn_of(list(others), folder, "are not brat's")
        return [folder]
    if not (files := [file for file in files if file.stat().st_size]):
        raise Error(f"{name_of(folder)}: the folder holds no documents")
    wanted = [format] if format else () if for_text else ANNOTATED
    suffixes = (
        _suffixes(files, lambda file: _format_of(file) in wanted)
        or _suffixes(files, lambda f: suffix(f) in _TEXT_SUFFIXES or _format_of(f) != "text")
        or set(map(suffix, files))
    )
    others = (file for file in files if suffix(file) not in suffixes)
    _warn_of(list(others), folder, "are of another kind")
    return [file for file in files if suffix(file) in suffixes]


def _is_ignored(file: Path) -> bool:
    """Documentation, and the files of a run that lies within its corpus's folder."""
    is_model = file.suffix in (".safetensors", ".xz") and trained_kind(file)
    return bool(is_model or file.suffix == ".states" or _DOCUMENTATION.fullmatch(file.name))


def _suffixes(files: list[Path], fits: Callable[[Path], bool]) -> set[str]:
    """The suffixes of the files that `fits`. A damaged file with one is then still read."""
    found = set()
    for file in files:
        if suffix(file) not in found and fits(file):
            found.add(suffix(file))
    return found


def _format_of(path: Path) -> str:
    try:
        with opened(path, ReadOptions(), Findings()) as file:
            return detect_format(file)
    except Error:
        return BY_SUFFIX.get(suffix(path), "text")


def _warn_of(files: list[Path], folder: Path, why: str) -> None:
    if files:
        names = listing((name_of(file.relative_to(folder)) for file in files), 3)
        log.warning("%s: left out files that %s (%d): %s", name_of(folder), why, len(files), names)
