"""brat's standoff: mentions in NAME.ann, or in NAME.a1 and NAME.a2, and their text in NAME.txt."""

import re
import shutil
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from deepexhaustive.documents import Document, Mention
from deepexhaustive.errors import Error
from deepexhaustive.formats.input_file import (
    MAX_RECORD,
    Findings,
    InputFile,
    Malformed,
    OverLimit,
    ReadOptions,
    opened,
)
from deepexhaustive.formats.mentions import (
    Annotation,
    fit_to_text,
    pieces_of,
    refuse_too_many,
    text_of,
    trimmed,
    whole_number,
)
from deepexhaustive.formats.writing import count_scores_and_tokens, replace_unfit, to_utf8
from deepexhaustive.runtime.display import quote, visible
from deepexhaustive.runtime.files import (
    COMPRESSIONS,
    destination,
    files_in,
    name_of,
    refuse_input,
    suffix,
    uncompressed,
)
from deepexhaustive.runtime.receipts import writing_into

ANNOTATION_SUFFIXES = (".ann", ".a1", ".a2")
_MENTION = re.compile(r"(T\S*+)\s++([^\t]+?) (\d++ \d++(?:; ?\d++ \d++)*+) *+(?:\t(.*))?")
_OTHER = re.compile(r"([RE*AMN#])(?:\S*+\t|\d*+ )\s*+(?:[^\s:]++:(\S++))?")
_KINDS = {"R": "relations", "*": "relations", "E": "events", "N": "concept ids", "#": "notes"}
_LINE = re.compile("[^\n-\r\x1c-\x1e\x85\u2028\u2029]+")
_SPACE = re.compile(r"\s")
_CONFIGURATION = "annotation.conf"
_VALID_TYPE = re.compile(r"\w[\w-]*")
# brat requires all four sections. The one relation lets mentions nest.
_LATER_SECTIONS = """
[relations]
<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>

[events]

[attributes]
"""


class Pair(NamedTuple):
    """A document's text, which may be missing, and its files of annotations."""

    text: Path
    annotations: tuple[Path, ...]


def pair_of(annotations: Path) -> Pair:
    """The files that are read with a file of annotations."""
    stem = uncompressed(annotations).with_suffix("")
    text = _existing(stem, ".txt") or stem.with_name(f"{stem.name}.txt")
    if suffix(annotations) in (".a1", ".a2"):
        return Pair(text, tuple(filter(None, (_existing(stem, ".a1"), _existing(stem, ".a2")))))
    return Pair(text, (annotations,))


def pairs_among(files: list[Path]) -> list[Pair]:
    """One pair for each text. NAME.ann wins over NAME.a1, from which it is usually made."""
    pairs: dict[Path, Pair] = {}
    for path in files:
        if suffix(path) in ANNOTATION_SUFFIXES:
            pair = pair_of(path)
            if suffix(path) == ".ann" or pair.text not in pairs:
                pairs[pair.text] = pair
    return list(pairs.values())


def _existing(stem: Path, ending: str) -> Path | None:
    names = (
        stem.name + end + more for more in ("", *COMPRESSIONS) for end in (ending, ending.upper())
    )
    return next((path for path in map(stem.with_name, names) if path.is_file()), None)


def read(file: InputFile) -> Iterator[Document]:
    """The document of a file of annotations."""
    yield _document(pair_of(file.path), Path(), file.options, file.findings)


def read_folder(folder: Path, options: ReadOptions, findings: Findings) -> Iterator[Document]:
    """Every pair in and below a folder. A document's id is its path from there."""
    if not (pairs := pairs_among(files_in(folder))):
        raise Error(f"{name_of(folder)}: has no .ann file, so it is not a brat folder")
    for pair in pairs:
        with InputFile(pair.text, options, findings).record():
            yield _document(pair, pair.text.parent.relative_to(folder), options, findings)


def _document(pair: Pair, folder: Path, options: ReadOptions, findings: Findings) -> Document:
    if not pair.text.is_file():
        raise Malformed(f"{name_of(Path(pair.text.name))}: missing; brat needs this text too")
    with opened(pair.text, options, findings) as file:
        text = _whole_text(file)
    unix = text.replace("\r\n", "\n")
    versions = [text, unix, "\ufeff" + text, unix.replace("\n", "\r\n")]
    mentions: list[Mention] = []
    findings.expects_mentions = True
    for path in pair.annotations:
        with opened(path, options, findings) as file:
            text, found = fit_to_text(file, versions, _annotations(file))
        versions = [text] if found else versions
        mentions += (_joined_over_lines(mention, text) for mention in found)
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


def _joined_over_lines(mention: Mention, text: str) -> Mention:
    """Join the fragments that only a line break divides, since brat splits every mention there."""
    pieces = list(mention.fragments[:1])
    for start, end in mention.fragments[1:]:
        gap = text[pieces[-1][1] : start]
        if gap.isspace() and gap.splitlines() != [gap]:
            pieces[-1] = pieces[-1][0], end
        else:
            pieces.append((start, end))
    mention = replace(mention, fragments=tuple(pieces) if len(pieces) > 1 else ())
    return replace(mention, text=text_of(mention, text))


def write_pairs(documents: Iterable[Document], path: Path, left_out: Counter[str]) -> None:
    """Nothing appears until every document is written, and no other text or edit is replaced."""
    single = path.suffix.lower() == ".ann"
    folder = path.parent if single else path
    if str(path) == "-" or (folder.exists() and not folder.is_dir()):
        raise Error(f"{visible(str(path))}: brat is written to a folder, or to a file NAME.ann")
    refuse_input(path)
    with writing_into(folder) as draft:
        taken: set[str] = set()
        types: set[str] = set()
        for number, document in enumerate(documents, 1):
            if single and number > 1:
                raise Error(f"{visible(str(path))}: contains one document; name a folder instead")
            name = path.stem if single else _file_name(document.id, number, taken)
            left_out["ids that cannot be file names"] += not single and name != document.id
            text = to_utf8(document.text, left_out)
            annotations = to_utf8(_annotation_lines(document, left_out), left_out)
            types.update(_SPACE.sub("_", mention.type) for mention in document.mentions)
            Path(draft, f"{name}.ann").write_bytes(annotations)
            if not (earlier := folder / f"{name}.txt").exists():
                Path(draft, earlier.name).write_bytes(text)
            elif earlier.read_bytes().removeprefix("\ufeff".encode()) != text:
                raise Error(f"{visible(str(earlier))}: contains another text; name a new folder")
        if not single:
            _write_configuration(types, draft / _CONFIGURATION, left_out)


def _write_configuration(types: Collection[str], draft: Path, left_out: Counter[str]) -> None:
    """Without this file brat shows every mention as an error. One that is there already stays."""
    if (earlier := destination(draft)).exists():
        shutil.copyfile(earlier, draft)
        listed = earlier.read_text("utf-8", "replace").split()
    else:
        listed = sorted(filter(_VALID_TYPE.fullmatch, types))
        entities = "".join(f"{type_}\n" for type_ in listed)
        draft.write_bytes(f"[entities]\n{entities}{_LATER_SECTIONS}".encode())
    left_out[f"types from {_CONFIGURATION}"] += len(set(types) - set(listed))


def _file_name(id_: str, number: int, taken: set[str]) -> str:
    """A name that stays inside the folder, and is new also where letter case is ignored."""
    name = re.sub(r"[^\w.@ -]|^\.", "_", id_.encode(errors="replace")[:200].decode(errors="ignore"))
    while not name or name.casefold() in taken:
        name += f"_{number}"
    taken.add(name.casefold())
    return name


def _annotation_lines(document: Document, left_out: Counter[str]) -> str:
    """brat requires a quote to equal the text, so a mention gets a fragment for each line."""
    lines, text = [], document.text
    for number, mention in enumerate(document.mentions, 1):
        type_ = replace_unfit(_SPACE, "_", mention.type, left_out, "spaces in types")
        on_lines = (
            line.span() for a, b in pieces_of(mention) for line in _LINE.finditer(text, a, b)
        )
        if not (pieces := trimmed(text, on_lines)):
            left_out["empty mentions"] += 1
            continue
        offsets = ";".join(f"{start} {end}" for start, end in pieces)
        quoted = " ".join(text[start:end] for start, end in pieces)
        lines.append(f"T{number}\t{type_} {offsets}\t{quoted}\n")
    count_scores_and_tokens(document, left_out)
    return "".join(lines)
