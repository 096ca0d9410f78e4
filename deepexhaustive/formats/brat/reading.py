"""Read brat's pairs of files."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from deepexhaustive.documents import Document, Mention
from deepexhaustive.errors import Error
from deepexhaustive.formats.brat.files import Pair, files_in, pair_of, pairs_among
from deepexhaustive.formats.common.display import quote
from deepexhaustive.formats.common.input_file import (
    MAX_RECORD,
    Findings,
    InputFile,
    Malformed,
    Options,
    OverLimit,
    opened,
)
from deepexhaustive.formats.common.mentions import (
    Annotation,
    refuse_too_many,
    text_of,
    whole_number,
)
from deepexhaustive.formats.common.offsets import place
from deepexhaustive.formats.common.paths import label, suffix, uncompressed

_MENTION = re.compile(r"(T\S*+)\s++([^\t]+?) (\d++ \d++(?:; ?\d++ \d++)*+) *+(?:\t(.*))?")
_OTHER = re.compile(r"([RE*AMN#])(?:\S*+\t|\d*+ )\s*+(?:[^\s:]++:(\S++))?")
_KINDS = {"R": "relations", "*": "relations", "E": "events", "N": "concept ids", "#": "notes"}


def read(file: InputFile) -> Iterator[Document]:
    """The document of a file of annotations."""
    yield _document(pair_of(file.path), Path(), file.options, file.findings)


def read_folder(folder: Path, options: Options, findings: Findings) -> Iterator[Document]:
    """Every pair in and below a folder. A document's id is its path from there."""
    files = files_in(folder)
    if not (pairs := pairs_among(files)):
        raise Error(f"{label(folder)}: has no .ann file, so it is not a brat folder")
    texts = {path for path in files if suffix(path) == ".txt"}
    findings.left_out["texts without an .ann file"] += len(texts - {pair.text for pair in pairs})
    for pair in pairs:
        with InputFile(pair.text, options, findings).record():
            yield _document(pair, pair.text.parent.relative_to(folder), options, findings)


def _document(pair: Pair, folder: Path, options: Options, findings: Findings) -> Document:
    if not pair.text.is_file():
        raise Malformed(f"{label(Path(pair.text.name))}: missing; brat needs this text too")
    with opened(pair.text, options, findings) as file:
        text = _whole_text(file)
    unix = text.replace("\r\n", "\n")
    versions = [text, unix, "\ufeff" + text, unix.replace("\n", "\r\n")]
    mentions: list[Mention] = []
    findings.expects_mentions = True
    for path in pair.annotations:
        with opened(path, options, findings) as file:
            text, found = place(file, versions, _annotations(file))
        versions = [text] if found else versions
        mentions += (_unwrapped(mention, text) for mention in found)
    return Document((folder / uncompressed(pair.text).stem).as_posix(), text, tuple(mentions))


def _whole_text(file: InputFile) -> str:
    blocks, length = [], 0
    for block in file.blocks():
        blocks.append(block)
        if (length := length + len(block)) > MAX_RECORD:
            raise OverLimit(f"longer than the limit of {MAX_RECORD:,} characters")
    return "".join(blocks)


def _annotations(file: InputFile) -> list[Annotation]:
    """The T lines. In NAME.a2, those that trigger an event are not mentions."""
    named, triggers = [], set()
    for line in filter(None, map(str.strip, file.lines())):
        with file.record():
            if found := _MENTION.fullmatch(line):
                pairs = map(str.split, found[3].split(";"))
                fragments = [(whole_number(a), whole_number(b)) for a, b in pairs]
                named.append((found[1], Annotation(fragments, found[2], found[4], line=file.line)))
                refuse_too_many(len(named))
            elif other := _OTHER.match(line):
                file.left_out[_KINDS.get(other[1], "attributes")] += 1
                if other[1] == "E" and suffix(file.path) == ".a2":
                    triggers.add(other[2])
            else:
                raise Malformed(
                    f"expected a line such as T1<tab>DNA 0 4<tab>IL-2, not {quote(line)}"
                )
    file.left_out["event triggers in .a2 files"] += sum(name in triggers for name, _ in named)
    return [annotation for name, annotation in named if name not in triggers]


def _unwrapped(mention: Mention, text: str) -> Mention:
    """Join the fragments that only a line break divides, since brat cuts every mention there."""
    pieces = list(mention.fragments[:1])
    for start, end in mention.fragments[1:]:
        gap = text[pieces[-1][1] : start]
        if gap.isspace() and gap.splitlines() != [gap]:
            pieces[-1] = pieces[-1][0], end
        else:
            pieces.append((start, end))
    mention = replace(mention, fragments=tuple(pieces) if len(pieces) > 1 else ())
    return replace(mention, text=text_of(mention, text))
