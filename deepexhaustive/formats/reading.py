"""Read documents from a file of any format."""

import logging
import os
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Literal

from deepexhaustive.documents import Document
from deepexhaustive.errors import Error
from deepexhaustive.formats.common.display import tally
from deepexhaustive.formats.common.mentions import MISQUOTED
from deepexhaustive.formats.common.source import BLOCK, label, opened
from deepexhaustive.formats.names import READABLE, UNANNOTATED, module
from deepexhaustive.formats.recognition import recognise

log = logging.getLogger(__name__)

_NO_MENTIONS = "reads as {}, which holds no mentions; if it has some, name its format with --from"


def read(path: str | os.PathLike[str], format: str | None = None) -> list[Document]:
    """The documents of a file, of a brat folder, or of standard input for "-".

    The format is recognised unless it is given, and the file may be gzipped. What a document
    cannot hold, such as relations, is named in one warning. Bad input raises `Error`.
    """
    return list(stream(path, format))


def read_annotated(path: str | os.PathLike[str], format: str | None = None) -> list[Document]:
    """`read`, refusing a file that is empty or of a kind that holds no mentions."""
    return list(_stream(Path(path), format, "mentions"))


def stream(path: str | os.PathLike[str], format: str | None = None) -> Iterator[Document]:
    """`read`, one document at a time."""
    return _stream(Path(path), format, "nothing")


def stream_corpus(path: str | os.PathLike[str], format: str | None = None) -> Iterator[Document]:
    """`stream`, refusing an empty file, and warning if one was taken for plain text."""
    return _stream(Path(path), format, "documents")


def _stream(
    path: Path, given: str | None, needs: Literal["nothing", "documents", "mentions"]
) -> Iterator[Document]:
    notes: Counter[str] = Counter()
    if path.is_dir() and given in (None, "brat"):
        yield from module("brat", READABLE).read_folder(path, notes)
    else:
        with opened(path, look_ahead=0 if given else BLOCK) as source:
            format, source.notes = given or recognise(path, source.head), notes
            documents = module(format, READABLE).read(source)
            first = list(islice(documents, 1))
            if not first and needs != "nothing":
                raise Error(f"{source.label}: holds no documents")
            if needs == "mentions" and format in UNANNOTATED:
                raise Error(f"{source.label}: {_NO_MENTIONS.format(UNANNOTATED[format])}")
            if needs == "documents" and format == "text" and not given:
                log.warning("%s: %s", source.label, _NO_MENTIONS.format(UNANNOTATED[format]))
            yield from chain(first, documents)
    if misquoted := notes.pop(MISQUOTED, 0):
        log.warning("%s: %s (%d); the offsets were kept", label(path), MISQUOTED, misquoted)
    if +notes:
        log.warning("%s: left out %s", label(path), tally(notes))
