"""CoNLL-U, with tags in its tenth column, MISC (`NER=B-ORG`), or in further columns."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from deepexhaustive.documents import Document
from deepexhaustive.formats.common.display import quote
from deepexhaustive.formats.common.input_file import InputFile
from deepexhaustive.formats.common.tags import holds_tags, is_typed, to_spans
from deepexhaustive.formats.common.tokens import TokenSentence, to_document

# A word's number, a range of words that one token spells, or an empty node; then nine fields.
ROW = re.compile(r"(\d{1,9})(?:([-.])(\d{1,9}))?\t([^\t]++)(?:\t[^\t]*+){7}\t(.*)")
_NEW_DOCUMENT = re.compile(r"# ?newdoc\b(?: id ?= ?(.*\S))?")
_NAMES_MENTIONS = re.compile(r"(?i)ner?|entity|name")
_NAMES_SYNTAX = re.compile(r"(?i)chunk\w*")


class _Token(NamedTuple):
    first: int
    last: int
    form: str
    values: dict[str, str]  # from MISC by their keys, and from further columns


class _Sentence(NamedTuple):
    document: tuple[int, str]  # the line of its marker, or 0, and its id
    tokens: list[_Token]


def read(file: InputFile) -> Iterator[Document]:
    """Without `# newdoc`, each sentence is a document."""
    file.load()
    sentences = [sentence for sentence in _sentences(file) if sentence.tokens]
    file.line = 0
    layers = _layers(sentences, file)
    marked = any(sentence.document[0] for sentence in sentences)
    groups = groupby(enumerate(sentences), lambda pair: pair[1].document if marked else pair[0])
    for number, (_, pairs) in enumerate(groups, 1):
        group = [sentence for _, sentence in pairs]
        parts = (_with_spans(sentence.tokens, layers) for sentence in group)
        yield to_document(group[0].document[1] or str(number), parts)


def _sentences(file: InputFile) -> Iterator[_Sentence]:
    sentence = _Sentence((0, ""), [])
    for line in map(str.strip, file.lines()):
        if row := ROW.match(line):
            if row[2] != ".":
                first, last = int(row[1]), int(row[3] or row[1])
                sentence.tokens.append(_Token(first, last, row[4], _values(row[5])))
        elif not line or line.startswith("#"):
            marker = _NEW_DOCUMENT.match(line)
            if marker or not line:
                yield sentence
                document = (file.line, marker[1] or "") if marker else sentence.document
                sentence = _Sentence(document, [])
        else:
            file.reject(f"expected CoNLL-U's ten columns between tabs, not {quote(line)}")
    yield sentence


def _values(rest: str) -> dict[str, str]:
    misc, *further = map(str.strip, rest.split("\t"))
    values = {f"column {number}": field for number, field in enumerate(further, 11)}
    for number, item in enumerate(misc.split("|"), 1):
        key, equals, value = item.partition("=")
        values |= {key: value} if equals else {f"item {number} of column 10": item}
    return {key: value for key, value in values.items() if value not in ("", "_", "*")}


def _layers(sentences: list[_Sentence], file: InputFile) -> list[str]:
    """The keys whose values are tags."""
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    for sentence in sentences:
        for token in sentence.tokens:
            for key, value in token.values.items():
                seen[key][value] += 1
    seen.pop("SpaceAfter", None)
    layers = []
    for key, values in seen.items():
        what = key if "column " in key else f"the key {quote(key)} of column 10"
        tags = [value for value in values if holds_tags(value)]
        mostly_tags = sum(values[tag] for tag in tags) > values.total() / 2
        named = _NAMES_MENTIONS.fullmatch(key)
        if _NAMES_SYNTAX.fullmatch(key):
            continue
        if not (named or (mostly_tags and any(is_typed(tag) or tag == "O" for tag in tags))):
            file.left_out[what] += values.total()
        elif strange := next((value for value in values if not holds_tags(value)), None):
            file.not_understood(what, f"holds {quote(strange)}, and not a tag such as B-ORG")
        else:
            layers.append(key)
    if not layers and sentences and file.options.needs == "mentions":
        file.not_understood("column 10", "holds no tags such as NER=B-ORG")
    return layers


def _with_spans(rows: list[_Token], layers: list[str]) -> TokenSentence:
    """A token that spells several words, such as "del", stays whole unless they have tags."""
    tagged = {t.first for t in rows if t.first == t.last and t.values.keys() & layers}
    tokens: list[_Token] = []
    for token in rows:
        words = range(token.first, min(token.last + 1, token.first + len(rows)))
        is_split = token.first < token.last and not tagged.isdisjoint(words)
        is_covered = bool(tokens) and tokens[-1].first < tokens[-1].last >= token.last
        if not is_split and not is_covered:
            tokens.append(token)
    spans = {s for key in layers for s in to_spans(t.values.get(key, "O") for t in tokens)}
    unspaced = {k for k, token in enumerate(tokens) if token.values.get("SpaceAfter") == "No"}
    return TokenSentence([token.form for token in tokens], sorted(spans), unspaced)
