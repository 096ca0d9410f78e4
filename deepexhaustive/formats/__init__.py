"""Read and write documents. Each format has a module or a folder.

A reader is `read(file: InputFile)`, which yields documents and reports findings. A writer is
`render(documents, left_out)`, which yields text or bytes and counts in `left_out` what its format
cannot express. `registry` lists them all, `detection` tells which format a file has, and `reading`
chooses the files and decides what the findings mean for each caller.
"""

from deepexhaustive.formats.reading import (
    Paths,
    corpus_files,
    files_of,
    read,
    read_annotated,
    read_by_file,
    read_gold_and_predicted,
    stream,
    stream_corpus,
)
from deepexhaustive.formats.registry import READABLE, WRITABLE
from deepexhaustive.formats.writing import write

__all__ = [
    "READABLE",
    "WRITABLE",
    "Paths",
    "corpus_files",
    "files_of",
    "read",
    "read_annotated",
    "read_by_file",
    "read_gold_and_predicted",
    "stream",
    "stream_corpus",
    "write",
]
