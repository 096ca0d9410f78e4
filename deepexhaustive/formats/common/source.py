"""An open input: its bytes, its text, and how far it has been read."""

import codecs
import gzip
import io
import sys
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from deepexhaustive.errors import Error
from deepexhaustive.formats.common.display import visible

BLOCK = 1 << 16
MAX_RECORD = 50_000_000  # characters in a line, a JSON record or a brat text


class Malformed(Error):
    """What is wrong with an input. `opened` adds the file and the line."""


class Source(io.BufferedReader):
    """A binary file. Its reader keeps `line` current, and counts in `notes` what it leaves out."""

    def __init__(self, file: Any, path: Path, head: bytes) -> None:
        super().__init__(_Replay(head, file), BLOCK)
        self.path, self.head = path, head
        self.label = label(path)
        self.line = 0
        self.allowance = MAX_RECORD  # characters that mentions may still copy
        self.notes: Counter[str] = Counter()

    def lines(self) -> Iterator[str]:
        """Each line without its ending, whether that is LF, CRLF or CR."""
        text = io.TextIOWrapper(self, "utf-8-sig")
        while line := text.readline(MAX_RECORD + 1):
            self.line += 1
            if len(line) > MAX_RECORD:
                raise Malformed(f"a line is longer than the limit of {MAX_RECORD:,} characters")
            yield line.removesuffix("\n")

    def blocks(self) -> Iterator[str]:
        """The text in pieces, with its line endings untouched."""
        breaks = 0
        try:
            for block in codecs.iterdecode(iter(self.read1, b""), "utf-8-sig"):
                breaks += block.count("\n")
                yield block
        except UnicodeDecodeError:
            self.line = breaks
            raise


def label(path: Path) -> str:
    """What messages call a file."""
    return "standard input" if str(path) == "-" else visible(str(path))


@contextmanager
def opened(path: Path, look_ahead: int = 0) -> Iterator[Source]:
    """Open a file, or standard input for "-", gzipped or not, with its first bytes as `head`."""
    with ExitStack() as stack:
        file: Any = sys.stdin.buffer if str(path) == "-" else stack.enter_context(_open(path))
        source = Source(file, path, b"")
        try:
            file = gzip.GzipFile(fileobj=source) if source.peek(2)[:2] == b"\x1f\x8b" else source
            source = Source(file, path, file.read(look_ahead))
            yield source
        except UnicodeDecodeError as error:
            line = source.line + error.object.count(b"\n", 0, error.start) + 1
            raise Error(f"{source.label}, line {line}: not UTF-8 text; save it as UTF-8") from error
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise Error(f"{source.label}: the gzip data is cut short or damaged") from error
        except Malformed as error:
            place = f", line {source.line}" if source.line else ""
            raise Error(f"{source.label}{place}: {error}") from error


def _open(path: Path) -> io.BufferedReader:
    try:
        return path.open("rb")
    except OSError as error:
        raise Error(f"{label(path)}: {error.strerror}") from error


class _Replay(io.RawIOBase):
    """Bytes already taken from a file, then the rest of it: a pipe cannot be rewound."""

    def __init__(self, taken: bytes, rest: io.BufferedIOBase) -> None:
        self.taken, self.rest = io.BytesIO(taken), rest

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.taken.read(len(buffer)) or self.rest.read1(len(buffer))
        if not data:
            self.rest = io.BytesIO()  # a terminal signals its end only once
        buffer[: len(data)] = data
        return len(data)
