"""Write documents in any format, whole or not at all."""

import gzip
import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from deepexhaustive.documents import Document, with_valid_offsets
from deepexhaustive.errors import Error
from deepexhaustive.formats.brat_writing import write_pairs
from deepexhaustive.formats.common.display import harmless, tally, visible
from deepexhaustive.formats.common.sink import Sink
from deepexhaustive.formats.names import BY_SUFFIX, WRITABLE, module
from deepexhaustive.formats.recognition import suffix
from deepexhaustive.runtime.files import replacing

log = logging.getLogger(__name__)


def write(
    documents: Iterable[Document], path: str | os.PathLike[str], format: str | None = None
) -> None:
    """Write documents to a file, to a brat folder, or to standard output for "-".

    The format comes from the suffix unless it is given, and `.gz` compresses. What the format
    cannot hold is named in one warning. If anything fails, an earlier file stays as it was.
    """
    format = format or ("brat" if os.fspath(path).endswith(os.sep) else _format_of(Path(path)))
    path = Path(path)
    writer, sink = module(format, WRITABLE), Sink()
    documents = map(with_valid_offsets, documents)
    if format == "brat":
        write_pairs(documents, path, sink)
    elif str(path) == "-":
        terminal = sys.stdout.isatty()
        sink.colour = terminal and format == "brackets" and not os.environ.get("NO_COLOR")
        pieces = writer.render(documents, sink)
        _print(map(harmless, pieces) if terminal and not sink.colour else pieces)
    else:
        _save(writer.render(documents, sink), path)
    if +sink.notes:
        log.warning("writing %s left out %s", format, tally(sink.notes))


def refuse_overwrite(
    inputs: Iterable[str | os.PathLike[str]], output: str | os.PathLike[str]
) -> None:
    """Raise `Error` if writing `output` would replace one of the inputs, under any name."""
    output = Path("/dev/stdout" if str(output) == "-" else output)
    for path in inputs:
        files = files_of(Path("/dev/stdin" if str(path) == "-" else path))
        folders = {file.parent for file in files if suffix(file) == ".ann"}
        if any(_same(part, output) for part in (*files, *folders)):
            raise Error(f"{visible(str(output))}: writing here would overwrite the input")


def files_of(path: Path) -> list[Path]:
    """An input and, if it is brat, each annotation file and text that is read with it."""
    held = sorted(path.rglob("*.ann")) if path.is_dir() else []
    texts = [file.with_suffix(".txt") for file in (path, *held) if suffix(file) == ".ann"]
    return [path, *held, *texts]


def _same(a: Path, b: Path) -> bool:
    return (a.is_file() or a.is_dir()) and b.exists() and a.samefile(b)


def _format_of(path: Path) -> str:
    if str(path) == "-":
        return "jsonl"
    if path.is_dir():
        return "brat"
    if suffix(path) not in BY_SUFFIX:
        choice = ", ".join(WRITABLE)
        raise Error(f"{visible(str(path))}: the suffix names no format; give --to one of {choice}")
    return BY_SUFFIX[suffix(path)]


def _print(pieces: Iterator[str]) -> None:
    sys.stdout.flush()
    binary = getattr(sys.stdout, "buffer", None)  # a notebook has none
    for piece in pieces:
        if binary:
            binary.write(piece.encode(errors="replace"))
        else:
            sys.stdout.write(piece)
        sys.stdout.flush()


def _save(pieces: Iterator[str], path: Path) -> None:
    with ExitStack() as stack:
        # A pipe or a device is written to, not replaced.
        special = path.exists() and not path.is_file()
        target = path if special else stack.enter_context(replacing(path.resolve()))
        file: Any = stack.enter_context(target.open("wb"))
        if path.suffix.lower() == ".gz":
            file = stack.enter_context(gzip.GzipFile("", "wb", fileobj=file, mtime=0))
        for piece in pieces:
            file.write(piece.encode(errors="replace"))
