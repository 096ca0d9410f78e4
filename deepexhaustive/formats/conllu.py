"""CoNLL-U, with tags in its tenth column, MISC (`NER=B-ORG`), or in further columns.

CorefUD's nested brackets, `Entity=(e1-organization(e2-place)`, are read too.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from deepexhaustive.documents import Document
from deepexhaustive.formats.input_file import InputFile
from deepexhaustive.formats.mentions import matches_quote
from deepexhaustive.formats.tags import (
    UNTYPED,
    TokenSentence,
    TokenSpan,
    as_tag,
    holds_tags,
    is_typed,
    is_unusual_tag,
    to_document,
    to_spans,
    types_of,
    without_type_o,
)
from deepexhaustive.runtime.display import quote

# A word's number, a range of words that one token spells, or an empty node; then nine fields.
_ROW = re.compile(r"(\d{1,9})(?:([-.])(\d{1,9}))?\t([^\t]++)(?:\t[^\t]*+){7}\t(.*)")
_COMMENT = re.compile(r"# ?(newdoc\b|text(?= ?=)|global\.Entity)(?: id)?(?: ?= ?(.*))?")
_BETWEEN_ITEMS = re.compile(r"\||[ ,;]++(?=\w+=)| ++(?=[BI]-)")
_NAMES_MENTIONS = re.compile(r"(?i)ner?|entity|name")
_NAMES_SYNTAX = re.compile(r"(?i)chunk\w*")
_BRACKET = re.compile(r"(\(?)([^()]++)(\)?)")
_OTHER_TEXT = "sentences have tokens that do not spell their # text ({count}); the tokens were kept"


class _Token(NamedTuple):
    first: int
    last: int
    form: str  # "" for an empty node
    values: dict[str, str]  # from MISC by their keys, and from further columns
    line: int


class _Sentence(NamedTuple):
    document: tuple[int, str]  # the line of its marker, or 0, and its id
    comments: dict[str, str]
    tokens: list[_Token]


class _Layers(NamedTuple):
    """The keys that contain mentions, and the types that the tags name."""

    tags: list[str]
    brackets: list[str]
    types: set[str]


def read(file: InputFile) -> Iterator[Document]:
    """Without `# newdoc`, each sentence is a document."""
    file.load()
    sentences = [sentence for sentence in _sentences(file) if sentence.tokens]
    file.line = 0
    layers = _layers(sentences, file)
    file.findings.expects_mentions |= bool(layers.tags or layers.brackets)
    marked = any(sentence.document[0] for sentence in sentences)
    groups = groupby(enumerate(sentences), lambda pair: pair[1].document if marked else pair[0])
    for number, (_, pairs) in enumerate(groups, 1):
        group = [sentence for _, sentence in pairs]
        parts = (_with_spans(sentence, layers, file) for sentence in group)
        yield to_document(group[0].document[1] or str(number), parts)


def _sentences(file: InputFile) -> Iterator[_Sentence]:
    sentence = _Sentence((0, ""), {}, [])
    for line in map(str.strip, file.lines()):
        row, comment = _ROW.match(line), _COMMENT.match(line)
        # A blank line may be missing, but then the numbers start again.
        starts = comment or (row and row[1] == "1" and row[2] != ".")
        if not line or (starts and any(t.first == t.last > 1 for t in sentence.tokens[-1:])):
            yield sentence
            sentence = sentence._replace(comments=sentence.comments | {"text": ""}, tokens=[])
        if row:
            file.findings.records += 1
            first, is_empty = int(row[1]), row[2] == "."
            last, form = (first, "") if is_empty else (int(row[3] or first), row[4])
            sentence.tokens.append(_Token(first, last, form, _values(row[5]), file.line))
        elif comment and comment[1] == "newdoc":
            yield sentence
            sentence = _Sentence((file.line, comment[2] or ""), sentence.comments, [])
        elif comment:
            sentence.comments[comment[1]] = comment[2] or ""
        elif line and not line.startswith("#"):
            file.reject(f"expected CoNLL-U's ten columns between tabs, not {quote(line)}")
    yield sentence


def _values(rest: str) -> dict[str, str]:
    misc, *further = map(str.strip, rest.split("\t"))
    values = {f"column {number}": field for number, field in enumerate(further, 11)}
    items = [item.strip().partition("=") for item in _BETWEEN_ITEMS.split(misc)]
    values |= {key: value for key, equals, value in items if equals}
    keyless = (item for item, equals, _ in items if not equals)
    values |= {f"item {number} of column 10": item for number, item in enumerate(keyless, 1)}
    return {key: value for key, value in values.items() if value not in ("", "_", "*")}


def _layers(sentences: list[_Sentence], file: InputFile) -> _Layers:
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    for sentence in sentences:
        for token in sentence.tokens:
            for key, value in token.values.items():
                seen[key][value] += 1
    seen.pop("SpaceAfter", None)
    layers = _Layers([], [], set())
    for key, values in seen.items():
        what = key if "column " in key else f"the key {quote(key)} of column 10"
        tags = [value for value in values if holds_tags(value) or is_unusual_tag(value)]
        mostly_tags = sum(values[tag] for tag in tags) > values.total() / 2
        named = _NAMES_MENTIONS.fullmatch(key)
        # Types without a role show by the O between them, or by their capitals.
        are_bare = named and set(tags) <= {"O"} and (tags or all(map(str.isupper, values)))
        if _NAMES_SYNTAX.fullmatch(key):
            continue
        if named and all(value[0] == "(" or value[-1] == ")" for value in values):
            layers.brackets.append(key)
        elif not (named or (mostly_tags and any(is_typed(tag) or tag == "O" for tag in tags))):
            file.left_out[what] += values.total()
        elif not are_bare and (strange := min(values.keys() - tags, default=None)):
            file.not_understood(what, f"contains {quote(strange)}, and not a tag such as B-ORG")
        else:
            layers.tags.append(key)
            layers.types.update(types_of(map(as_tag, values)))
    if not (layers.tags or layers.brackets):
        file.findings.why_no_mentions = "column 10 contains no tags such as NER=B-ORG"
    return layers


def _with_spans(sentence: _Sentence, layers: _Layers, file: InputFile) -> TokenSentence:
    """A token that spells several words, such as "del", stays whole unless they have tags."""
    rows, keys = sentence.tokens, {*layers.tags, *layers.brackets}
    tagged = {t.first for t in rows if t.form and t.first == t.last and t.values.keys() & keys}
    tokens, surface, covered, split = [], [], 0, False
    for token in rows:
        is_range = token.first < token.last
        if token.first > covered:
            surface.append(token.form)
        if is_range:
            words = range(token.first, min(token.last + 1, token.first + len(rows)))
            covered, split = token.last, not tagged.isdisjoint(words)
        if not token.form or (not split if is_range else split or token.first > covered):
            tokens.append(token)
    text = sentence.comments.get("text")
    if text and not matches_quote("".join(surface), text, [(0, len(text))]):
        file.findings.warnings[_OTHER_TEXT] += 1

    found = [span for key in layers.brackets for span in _bracketed(sentence, tokens, key, file)]
    tokens = [token for token in tokens if token.form]
    for key in layers.tags:
        spans = to_spans(as_tag(token.values.get(key, "O")) for token in tokens)
        found += without_type_o(spans, layers.types, file.left_out)
    last_unspaced = {t.last for t in rows if t.form and t.values.get("SpaceAfter") == "No"}
    unspaced = {number for number, token in enumerate(tokens) if token.last in last_unspaced}
    return TokenSentence([token.form for token in tokens], sorted(set(found)), unspaced)


def _bracketed(
    sentence: _Sentence, tokens: list[_Token], key: str, file: InputFile
) -> Iterator[TokenSpan]:
    """An opening bracket has fields between hyphens, and a closing one repeats the id."""
    names = sentence.comments.get("global.Entity", "").split("-")
    opened: dict[str, list[tuple[int, str]]] = defaultdict(list)
    position = 0
    for token in tokens:
        file.line, after = token.line, position + bool(token.form)
        for opens, content, closes in _BRACKET.findall(token.values.get(key, "")):
            id_, type_ = _id_and_type(content.split("-"), names if opens else [])
            if opens:
                opened[id_].append((position, type_))
            if closes and not opened[id_]:
                file.reject(f"{quote(content + ')')} closes no mention of its sentence", True)
            elif closes:
                first, type_ = opened[id_].pop()
                if "[" in id_ or first == after:
                    file.left_out["empty mentions, and parts of discontinuous ones"] += 1
                else:
                    yield first, after, type_
        position = after
    for id_ in (id_ for id_, starts in opened.items() if starts):
        file.reject(f"the mention {quote(id_)} is not closed in its sentence", counted=True)


def _id_and_type(fields: list[str], names: list[str]) -> tuple[str, str]:
    """Without names, the id is the first field with a digit, and the type is its neighbour."""
    id_ = next((field for field in fields if re.search(r"\d", field)), fields[0])
    named = dict(zip(names, fields, strict=False))
    neighbour = next((field for field in fields[:2] if field != id_), "")
    type_ = named.get("etype", named.get("entity", neighbour))
    return named.get("eid", named.get("GRP", id_)), type_ or UNTYPED
