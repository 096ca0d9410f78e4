"""WebAnno TSV 3, from INCEpTION. A header names the layers, and `[7]` joins a span's rows."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from deepexhaustive.documents import Document, Offsets, Sentence
from deepexhaustive.formats.input_file import InputFile, Malformed
from deepexhaustive.formats.mentions import (
    CHARACTERS,
    UTF16,
    Annotation,
    checked_offsets,
    choose,
    interpret,
    length_in,
    to_mentions,
)
from deepexhaustive.runtime.display import quote

_ROW = re.compile(r"\d++-\d++(\.\d++)?\t(\d{1,15})-(\d{1,15})\t([^\t]*+)(.*)")
_ITEM = re.compile(r"((?:\\.|[^\\|\[])++)(?:\[(\d++)\])?")
_ESCAPE = re.compile(r"\\(->|[\\\[\]|_;*tnrfb\0-\x1f\x7f-\x9f\u2028\u2029])")
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f", "b": "\b"}
# DKPro's own layers describe syntax and the like, except that of named entities.
_NOT_MENTIONS = re.compile(r"de\.tudarmstadt\.ukp\.dkpro\.core\.api\.(?!ner\.)")
_TYPE_FEATURES = ("value", "label", "type")
_MAX_GAP = 1_000
_NOT_IN_TEXT = "sentences have tokens that are not in their #Text ({count}); the offsets were kept"


class _Row(NamedTuple):
    """A token, or a part of one, as the annotation that it is in its sentence; and its cells."""

    token: Annotation
    is_part: bool
    cells: list[str]


@dataclass
class _Export:
    """One exported document, so far. Each sentence is its lines of text and its rows."""

    columns: int = 0
    layers: dict[int, str] = field(default_factory=dict)  # by the column that contains their types
    other_columns: dict[int, str] = field(default_factory=dict)
    sentences: list[tuple[list[str], list[_Row]]] = field(default_factory=list)


def read(file: InputFile) -> Iterator[Document]:
    """One document, or one for each header if files were joined."""
    file.load()
    file.findings.expects_mentions = True
    exports = [_Export()]
    for line in filter(str.strip, file.lines()):
        export = exports[-1]
        if line.startswith("#FORMAT="):
            exports.append(_Export())
        elif line.startswith(("#T_SP=", "#T_CH=", "#T_RL=")):
            _declare_layer(line, export)
        elif line.startswith("#Text="):
            if not export.sentences or export.sentences[-1][1]:
                export.sentences.append(([], []))
            export.sentences[-1][0].append(_unescaped(line.removeprefix("#Text=").rstrip("\t")))
        elif (row := _ROW.match(line)) and export.sentences:
            token = Annotation([(int(row[2]), int(row[3]))], "", _unescaped(row[4]), line=file.line)
            if len(cells := row[5].rstrip().split("\t")[1:]) == export.columns:
                file.findings.records += 1
                export.sentences[-1][1].append(_Row(token, bool(row[1]), cells))
            else:
                file.reject(f"the header declares {export.columns + 3} columns: {quote(line)}")
        elif not line.startswith("#"):
            file.reject(f"expected #Text=, then rows such as 1-1<tab>0-4<tab>IL-2: {quote(line)}")
    name, exports = file.document_id(".tsv"), [e for e in exports if e.sentences]
    for number, export in enumerate(exports, 1):
        yield _document(name if len(exports) == 1 else f"{name}-{number}", export, file)


def _declare_layer(line: str, export: _Export) -> None:
    """Each feature has a column. A layer without features has one too."""
    layer, *features = line.strip()[len("#T_SP=") :].split("|")
    name, features = layer.rpartition(".")[2], features or [""]
    for column, feature in enumerate(features, export.columns):
        export.other_columns[column] = f"the column {quote(f'{name} {feature}'.strip(), 60)}"
    if line.startswith("#T_SP=") and not _NOT_MENTIONS.match(layer):
        # A link to another span has a ROLE_ column, and then one named after its target.
        plain = [f for f in features if not f.startswith("ROLE_") and "." not in f] or features
        best = max(plain, key=lambda f: (f.lower() in _TYPE_FEATURES, f != "identifier"))
        column = export.columns + features.index(best)
        export.layers[column] = name
        del export.other_columns[column]
    export.columns += len(features)


def _document(id_: str, export: _Export, file: InputFile) -> Document:
    parts, sentences, length, stated_end = [], [], 0, 0
    spans: dict[tuple[int, str], Annotation] = {}
    for lines, rows in export.sentences:
        if not rows:
            continue
        text, origin = "\n".join(lines), rows[0].token.fragments[0][0]
        if not str(rows[0].token.quoted)[:1].isspace():
            origin -= len(text) - len(text.lstrip())
        gap = origin - stated_end if 0 <= origin - stated_end <= _MAX_GAP else 1
        parts += ["\n".rjust(gap) if gap else "", text]
        start, length = length + gap, length + gap + len(text)
        stated_end = origin + length_in(UTF16, text)
        places = [(a + start, b + start) for a, b in _places(text, rows, origin, file)]
        tokens = [place for place, row in zip(places, rows, strict=True) if not row.is_part]
        sentences.append(Sentence(start, length, tuple(tokens)))
        for place, row in zip(places, rows, strict=True):
            _add_spans(row, place, export, spans, file)
    text = "".join(parts)
    return Document(id_, text, to_mentions(file, text, spans.values()), tuple(sentences))


def _places(text: str, rows: list[_Row], origin: int, file: InputFile) -> list[Offsets]:
    """Where each row lies in its sentence. Java counts UTF-16 units, and other writers may not."""
    tokens = [row.token.shifted(-origin) for row in rows]
    tokens = list(choose(file, interpret(text, tokens, [UTF16, CHARACTERS])).annotations)
    if any(text[slice(*token.fragments[0])] != token.quoted for token in tokens):
        tokens = _found_by_text(text, tokens, rows, file)
    places, reached = [], 0
    for row, token in zip(rows, tokens, strict=True):
        file.line = token.line
        places.append(checked_offsets(*token.fragments[0], len(text), "characters of #Text"))
        if not row.is_part:
            if places[-1][0] < reached:
                raise Malformed("tokens must be in order, and must not overlap")
            reached = places[-1][1]
    return places


def _found_by_text(
    text: str, tokens: list[Annotation], rows: list[_Row], file: InputFile
) -> list[Annotation]:
    """Tokens that are not at their offsets, moved to where their texts follow one another."""
    moved, reached, shift = [], 0, 0
    for row, token in zip(rows, tokens, strict=True):
        start, quoted = token.fragments[0][0], token.quoted or ""
        found = text.find(quoted, max(0, start + shift) if row.is_part else reached)
        if found < 0:
            file.findings.warnings[_NOT_IN_TEXT] += 1
            return tokens
        moved.append(token._replace(fragments=[(found, found + len(quoted))]))
        if not row.is_part:
            reached, shift = found + len(quoted), found - start
    return moved


def _add_spans(
    row: _Row,
    place: Offsets,
    export: _Export,
    spans: dict[tuple[int, str], Annotation],
    file: InputFile,
) -> None:
    for column, cell in enumerate(map(str.strip, row.cells)):
        items = [] if cell == "_" else _ITEM.findall(cell)
        if column not in export.layers:
            file.left_out[export.other_columns[column]] += sum(value != "*" for value, _ in items)
            continue
        for value, number in items:
            type_ = export.layers[column] if value == "*" else _unescaped(value)
            key = column, number or f"alone {len(spans)}"
            start, end = spans[key].fragments[0] if key in spans else place
            joined = min(start, place[0]), max(end, place[1])
            spans[key] = Annotation([joined], type_, line=row.token.line)


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda escape: _CONTROLS.get(escape[1], escape[1]), text)
