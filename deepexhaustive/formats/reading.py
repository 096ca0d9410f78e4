"""Read documents from a file of any format."""

import logging
import os
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from deepexhaustive.documents import Document
from deepexhaustive.errors import Error
from deepexhaustive.formats.display import tally, visible
from deepexhaustive.formats.names import READABLE, UNANNOTATED, module
from deepexhaustive.formats.recognition import recognise
from deepexhaustive.formats.source import BLOCK, Malformed, opened

log = logging.getLogger(__name__)


def read(path: str | os.PathLike[str], format: str | None = None) -> list[Document]:
    """The documents of a file, of a brat folder, or of standard input for "-".

    The format is recognised unless it is given, and the file may be gzipped. What a document
    cannot hold, such as relations, is named in one warning. Bad input raises `Error`.
    """
    return list(stream(path, format))


def read_annotated(path: str | os.PathLike[str], format: str | None = None) -> list[Document]:
    """`read`, refusing a file that is empty or of a kind that holds no mentions."""
    documents = list(_stream(Path(path), format, annotated=True))
    if not documents:
        raise Error(f"{visible(str(path))}: holds no documents")
    return documents


def stream(path: str | os.PathLike[str], format: str | None = None) -> Iterator[Document]:
    """`read`, one document at a time."""
    return _stream(Path(path), format, annotated=False)


def _stream(path: Path, format: str | None, annotated: bool) -> Iterator[Document]:
    notes: Counter[str] = Counter()
    if path.is_dir() and format in (None, "brat"):
        yield from module("brat", READABLE).read_folder(path, notes)
    else:
        with opened(path, look_ahead=0 if format else BLOCK) as source:
            format, source.notes = format or recognise(path, source.head), notes
            for document in module(format, READABLE).read(source):
                if annotated and format in UNANNOTATED:
                    raise Malformed(
                        f"reads as {UNANNOTATED[format]}, which holds no mentions; "
                        "if it is annotated, name its format with --from"
                    )
                yield document
    if +notes:
        log.warning("%s: left out %s", visible(str(path)), tally(notes))
