"""Read and write documents. Each format has a module or a folder.

A reader is `read(file: InputFile)`, which yields documents. A writer is
`render(documents, left_out)`, which yields text or bytes and counts in `left_out` what its format
cannot hold. `registry` lists them all, `detection` tells which one a file is in, `folders` says
which files make up a corpus, and `common` holds the helpers.
"""

from deepexhaustive.formats.reading import (
    Paths,
    corpus_files,
    files_of,
    read,
    read_annotated,
    read_gold_and_predicted,
    stream,
    stream_corpus,
)
from deepexhaustive.formats.registry import READABLE, WRITABLE
from deepexhaustive.formats.writing import checked_documents, write

__all__ = [
    "READABLE",
    "WRITABLE",
    "Paths",
    "checked_documents",
    "corpus_files",
    "files_of",
    "read",
    "read_annotated",
    "read_gold_and_predicted",
    "stream",
    "stream_corpus",
    "write",
]
