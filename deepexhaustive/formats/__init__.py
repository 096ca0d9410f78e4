"""One small module a file format, imported when a file needs it.

A readable format's module has `read(source)`, which yields documents. A writable one has
`render(documents, sink)`, which yields text. `names` lists them.
"""

from deepexhaustive.formats.names import READABLE, WRITABLE
from deepexhaustive.formats.reading import read, read_annotated, stream, stream_corpus
from deepexhaustive.formats.writing import files_of, refuse_overwrite, write

__all__ = [
    "READABLE",
    "WRITABLE",
    "files_of",
    "read",
    "read_annotated",
    "refuse_overwrite",
    "stream",
    "stream_corpus",
    "write",
]
