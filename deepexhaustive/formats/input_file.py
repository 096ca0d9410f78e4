"""An input as a reader gets it, and the findings that the reader reports about it.

A reader does not know who calls it. `reading` decides what its findings mean for each caller.
"""

import codecs
import io
import logging
import lzma
import sys
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from deepexhaustive.errors import Error
from deepexhaustive.runtime.display import counted, tally
from deepexhaustive.runtime.files import (
    add_input,
    compression,
    name_of,
    through_compression,
    uncompressed,
)

log = logging.getLogger(__name__)

BLOCK = 1 << 16
MAX_RECORD = 50_000_000  # characters in a line, a JSON record or a brat text; bytes of XML
MAX_WHOLE_BYTES = 300_000_000  # for the formats that cannot stream
MAX_WHOLE_LINES = 20_000_000
_BAD_RECORDS_TO_NAME = 3


class Malformed(Error):
    """A fault in an input's content. `opened` adds the file and the line to the message."""


class OverLimit(Malformed):
    """An input is too large. This is never skipped."""


class BadRecord(Error):
    """A fault in one record, after which reading could have gone on."""


@dataclass(frozen=True)
class ReadOptions:
    """What the user says about a file: the names of its numbered tags, and of its fields."""

    tag_names: Sequence[str] | None = None
    text_field: str | Sequence[str] | None = None
    id_field: str | None = None

    def __post_init__(self) -> None:
        if isinstance(self.tag_names, str):
            raise Error('tag_names is a list of names, such as ["O", "B-PER", "I-PER"]')
        if not all(isinstance(name, str | None) for name in (*self.text_fields, self.id_field)):
            raise Error("text_field is one field's name or a list of names, and id_field is one")

    @property
    def text_fields(self) -> Sequence[Any]:
        """The names that the caller gave for the text, or only None."""
        given = self.text_field
        return given if given and isinstance(given, list | tuple) else [given]

    @property
    def names_fields(self) -> bool:
        """Whether the user says that the file is a table of texts."""
        return self.text_field is not None or self.id_field is not None


@dataclass
class Findings:
    """What a reader noticed in a file or a brat folder.

    Unless `goes_on` is set, the first bad record raises `BadRecord`.
    """

    goes_on: bool = False
    format: str = ""
    kind: str = ""  # what messages call the format
    left_out: Counter[str] = field(default_factory=Counter)
    warnings: Counter[str] = field(default_factory=Counter)  # each has {count} in its text
    documents: int = 0
    records: int = 0  # including the bad ones
    bad_records: int = 0
    first_problems: list[str] = field(default_factory=list)
    not_understood: str = ""  # the first annotation that could not be read
    why_no_mentions: str = ""  # set if the file turned out to have no place for mentions
    expects_mentions: bool = False  # whether it did have one
    unannotated: set[str] = field(default_factory=set)  # ids of tasks that nobody annotated
    offsets: Counter[str] = field(default_factory=Counter)  # mentions, by how they fit their text
    titles_only: int = 0  # citations without an abstract

    def log(self, name: str) -> None:
        if count := self.bad_records:
            problems = self.first_problems + ["…"] * (count > len(self.first_problems))
            log.warning("skipped %s: %s", counted(count, "bad record"), "; ".join(problems))
        if self.titles_only == self.documents > 0:
            advice = 'PubMed has them in its formats "PubMed" and "Abstract (text)"'
            log.warning("%s: has no abstracts, so only titles were read; %s", name, advice)
        for warning, count in (+self.warnings).items():
            log.warning("%s: %s", name, warning.format(count=f"{count:,}"))
        if +self.left_out:
            log.warning("%s: left out %s", name, tally(self.left_out))


class InputFile:
    """An open file as a reader gets it. The reader updates `line` and counts in `left_out`."""

    def __init__(self, path: Path, options: ReadOptions, findings: Findings) -> None:
        self.path, self.options, self.findings = path, options, findings
        self.name = Path(path.name)  # in a folder, the path from there; ids are made of it
        self.left_out = findings.left_out
        self.bytes: Any = io.BytesIO()
        self.line = 0
        self.tag_types: set[str] = set()  # that earlier records' tags have named
        self.mention_budget = MAX_RECORD  # characters that mentions may still copy
        self.counting: str | None = None  # how earlier records were seen to count their offsets

    def look_ahead(self, size: int = BLOCK) -> bytes:
        """The next bytes, which will be read again."""
        head = self.bytes.read(size)
        self.bytes = io.BufferedReader(_Replay(head, self.bytes, len(head) < size), BLOCK)
        return head

    def head(self) -> str:
        """The start of the text, for guessing its layout. It will be read again."""
        return self.look_ahead().decode("utf-8-sig", "replace")

    def load(self) -> bytes:
        """Take the whole file into memory, so that one over the limit is refused at once."""
        content = self.bytes.read(MAX_WHOLE_BYTES + 1)
        if len(content) > MAX_WHOLE_BYTES:
            raise OverLimit(f"larger than this format's limit of {MAX_WHOLE_BYTES:,} bytes")
        if max(content.count(b"\n"), content.count(b"\r")) > MAX_WHOLE_LINES:
            raise OverLimit(f"longer than this format's limit of {MAX_WHOLE_LINES:,} lines")
        self.bytes = io.BytesIO(content)
        return content

    def lines(self, keep_ends: bool = False) -> Iterator[str]:
        """Each line, whether it ends in LF, CRLF or CR."""
        text, number = io.TextIOWrapper(self.bytes, "utf-8", newline="" if keep_ends else None), 0
        while line := text.readline(MAX_RECORD + 1):
            self.line = number = number + 1
            if len(line) > MAX_RECORD:
                raise OverLimit(f"a line is longer than the limit of {MAX_RECORD:,} characters")
            # Files that were joined have a byte-order mark where each began.
            yield (line if keep_ends else line.removesuffix("\n")).lstrip("\ufeff")
            self.line = number

    def blocks(self) -> Iterator[str]:
        """The text in pieces, with its line endings untouched."""
        breaks = 0
        try:
            for block in codecs.iterdecode(iter(lambda: self.bytes.read1(BLOCK), b""), "utf-8-sig"):
                breaks += block.count("\n")
                yield block
        except UnicodeDecodeError:
            self.line = breaks
            raise

    def document_id(self, usual_suffix: str) -> str:
        """The id of a document that is this whole file."""
        name = "stdin" if str(self.path) == "-" else uncompressed(self.path).name
        return (self.name.parent / (name.removesuffix(usual_suffix) or name)).as_posix()

    def place(self) -> str:
        """The file and the line, for a message."""
        return name_of(self.path) + (f", line {self.line}" if self.line else "")

    def reject(self, problem: object, counted: bool = False) -> None:
        """Report a bad record. `counted` says that it is already in the count of records."""
        findings, message = self.findings, f"{self.place()}: {problem}"
        if not findings.goes_on:
            raise BadRecord(message) from None
        findings.records += not counted
        findings.bad_records += 1
        if findings.bad_records <= _BAD_RECORDS_TO_NAME:
            findings.first_problems.append(message)

    @contextmanager
    def record(self, name: str = "") -> Iterator[None]:
        """Read one record in this block. If it is `Malformed`, it is rejected."""
        self.findings.records += 1
        try:
            yield
        except OverLimit:
            raise
        except Malformed as problem:
            self.reject(f"{name}: {problem}" if name else problem, counted=True)

    def not_understood(self, what: str, why: str) -> None:
        """Report annotation that cannot be read, although its text can."""
        findings = self.findings
        findings.not_understood = findings.not_understood or f"{self.place()}: {what} {why}"
        self.left_out[what] += 1


@contextmanager
def opened(path: Path, options: ReadOptions, findings: Findings) -> Iterator[InputFile]:
    """Open a file, or standard input for "-". What goes wrong in the block names its place."""
    file, kind = InputFile(path, options, findings), compression(path)
    with ExitStack() as stack:
        try:
            file.bytes = sys.stdin.buffer if str(path) == "-" else stack.enter_context(_open(path))
            # A pipe has no suffix, and gzipped ones have always been read.
            if kind := ".gz" if file.look_ahead(2) == b"\x1f\x8b" else kind:
                file.bytes = through_compression(file.bytes, "rb", kind)
            yield file
        except UnicodeDecodeError as error:
            file.line += error.object.count(b"\n", 0, error.start) + 1
            raise Error(f"{file.place()}: not UTF-8 text; save it as UTF-8") from error
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            if not kind or getattr(error, "errno", None):
                raise
            name = "gzip" if kind == ".gz" else kind[1:]
            raise Error(f"{name_of(path)}: the {name} data is cut short or damaged") from error
        except Malformed as error:
            raise Error(f"{file.place()}: {error}") from error


def _open(path: Path) -> io.BufferedReader:
    try:
        add_input(path)
        return path.open("rb")
    except OSError as error:
        raise Error(f"{name_of(path)}: {error.strerror}") from error


class _Replay(io.RawIOBase):
    """Bytes already taken from a file, then the rest of it: a pipe cannot be rewound."""

    def __init__(self, taken: bytes, rest: io.BufferedIOBase, ended: bool) -> None:
        self.taken, self.rest, self.ended = io.BytesIO(taken), rest, ended

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self.taken.read(len(buffer))
        if not data and not self.ended:  # a terminal signals its end only once
            data = self.rest.read1(min(len(buffer), BLOCK))
            self.ended = not data
        buffer[: len(data)] = data
        return len(data)
