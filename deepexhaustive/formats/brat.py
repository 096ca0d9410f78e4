"""brat's standoff: mentions in NAME.ann, their text in NAME.txt. A corpus is a folder of pairs."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from deepexhaustive.documents import Document
from deepexhaustive.errors import Error
from deepexhaustive.formats.common.display import quote, visible
from deepexhaustive.formats.common.mentions import Quoted, place, whole_number
from deepexhaustive.formats.common.source import MAX_RECORD, Malformed, Source, opened
from deepexhaustive.formats.recognition import suffix

_MENTION = re.compile(r"T\S*+\s++([^\t]+?) (\d++ \d++(?:; ?\d++ \d++)*+) *+(?:\t(.*))?")
_OTHER = re.compile(r"([RE*AMN#])\S*+\s")
_KINDS = {"R": "relations", "*": "relations", "E": "events", "N": "concept ids", "#": "notes"}


def read_folder(folder: Path, notes: Counter[str]) -> Iterator[Document]:
    """Every pair in and below a folder, in the order of their names, with 2 before 10."""
    files = sorted((path for path in folder.rglob("[!.]*") if path.is_file()), key=_by_number)
    annotations = [path for path in files if suffix(path) == ".ann"]
    if not annotations:
        raise Error(
            f"{visible(str(folder))}: a folder is read as brat, and this has no .ann file; "
            "for other formats, name the files"
        )
    texts = {path for path in files if suffix(path) == ".txt"}
    notes["texts without an .ann file"] += len(texts - set(map(_text_path, annotations)))
    for path in annotations:
        with opened(path) as source:
            source.notes = notes
            yield from read(source, path.parent.relative_to(folder))


def read(source: Source, folder: Path = Path()) -> Iterator[Document]:
    path = _text_path(source.path)
    rows = []
    for line in source.lines():
        if found := _MENTION.fullmatch(line.strip()):
            fragments = [
                (whole_number(a), whole_number(b)) for a, b in map(str.split, found[2].split(";"))
            ]
            rows.append(Quoted(source.line, fragments, found[1], found[3]))
        elif other := _OTHER.match(line):
            source.notes[_KINDS.get(other[1], "attributes")] += 1
        elif line.strip():
            raise Malformed(f"expected a line such as T1<tab>DNA 0 4<tab>IL-2, not {quote(line)}")
    saved = _read_text(path)
    versions = (saved, saved.replace("\r\n", "\n"), "\ufeff" + saved)
    yield Document((folder / _stem(path)).as_posix(), *place(source, versions, rows))


def _by_number(path: Path) -> tuple[str, Path]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)), path


def _stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


def _text_path(annotations: Path) -> Path:
    paths = [annotations.with_name(_stem(annotations) + end) for end in (".txt", ".TXT", ".txt.gz")]
    return next((path for path in paths if path.is_file()), paths[0])


def _read_text(path: Path) -> str:
    if not path.is_file():
        raise Error(f"{visible(str(path))}: missing; brat needs this text beside its annotations")
    blocks, length = [], 0
    with opened(path) as source:
        for block in source.blocks():
            blocks.append(block)
            if (length := length + len(block)) > MAX_RECORD:
                raise Malformed(f"longer than the limit of {MAX_RECORD:,} characters")
    return "".join(blocks)
