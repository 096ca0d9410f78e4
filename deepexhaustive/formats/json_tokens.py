"""JSON records whose mentions count tokens."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from deepexhaustive.documents import Document, Mention, Offsets, Sentence, from_tokens
from deepexhaustive.formats.common.mentions import checked, mention, whole_number
from deepexhaustive.formats.common.source import Malformed, Source
from deepexhaustive.formats.json_dialects import Dialect


def document(id_: str, record: dict[str, Any], dialect: Dialect, source: Source) -> Document:
    """The document of a record that holds one sentence, or a list of them."""
    sentences, items = record[dialect.text], record.get(dialect.mentions) or []
    if dialect.text != "sentences":
        sentences, items = [sentences], [items]
    if items and len(items) != len(sentences):
        raise Malformed(f"{len(sentences)} sentences have {len(items)} lists of mentions")
    bare = from_tokens(id_, [([str(word) for word in words], ()) for words in sentences])
    tokens = [token for sentence in bare.sentences for token in sentence.tokens]
    mentions, origin = [], 0
    for words, found in zip(sentences, items, strict=False):
        scope = (
            tokens if dialect.counts == "within document" else tokens[origin : origin + len(words)]
        )
        for item in found:
            *place, type_ = (item[field] for field in dialect.fields)
            runs = [checked(a, b, len(scope), "tokens") for a, b in _runs(place, dialect)]
            fragments = [(scope[a][0], scope[b - 1][1]) for a, b in runs if a < b]
            mentions += mention(source, bare.text, fragments, type_)
        origin += len(words)
    return replace(bare, mentions=tuple(mentions))


def _runs(place: list[Any], dialect: Dialect) -> list[Offsets]:
    """The first token, and the token after the last, of each fragment."""
    if dialect.counts == "token list":
        numbers = enumerate(sorted(set(map(whole_number, place[0]))))
        runs = [list(run) for _, run in groupby(numbers, lambda pair: pair[1] - pair[0])]
        return [(run[0][1], run[-1][1] + 1) for run in runs]
    start, end = map(whole_number, place[0] if len(place) == 1 else place)
    return [(start, end if dialect.counts == "tokens" else end + 1)]


def join(parts: Sequence[Document]) -> Document:
    """One document with a line for each part."""
    mentions: list[Mention] = []
    sentences: list[Sentence] = []
    by = 0
    for part in parts:
        for m in part.mentions:
            fragments = _moved(m.fragments, by)
            mentions.append(replace(m, start=m.start + by, end=m.end + by, fragments=fragments))
        sentences += [
            Sentence(s.start + by, s.end + by, _moved(s.tokens, by)) for s in part.sentences
        ]
        by += len(part.text) + 1
    text = "\n".join(part.text for part in parts)
    return Document(parts[0].id, text, tuple(mentions), tuple(sentences))


def _moved(offsets: tuple[Offsets, ...], by: int) -> tuple[Offsets, ...]:
    return tuple((start + by, end + by) for start, end in offsets)
