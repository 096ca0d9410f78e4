"""Turn the mentions under one key of a record into annotations that count characters."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from deepexhaustive.documents import Document, Offsets
from deepexhaustive.formats.common.input_file import InputFile, Malformed
from deepexhaustive.formats.common.mentions import Annotation, in_characters, whole_number
from deepexhaustive.formats.common.tags import as_tag, to_spans, types_of, without_type_o
from deepexhaustive.formats.jsonl.dialects import (
    OF_CHARACTERS,
    OF_SENTENCES,
    Dialect,
    Indexing,
    items_of,
    parts_of,
)


def annotations_of(
    value: Any,
    dialect: Dialect,
    lengths: Sequence[int],
    bare: Document,
    file: InputFile,
    left_out: Counter[str],
) -> Iterator[Annotation]:
    """`bare` is the document without mentions, and `lengths` counts each sentence's tokens."""
    tokens = [token for sentence in bare.sentences for token in sentence.tokens]
    items = [] if value is None else items_of(value)
    if dialect.indexing is Indexing.TAGS:
        if items and len(items) != len(tokens):
            raise Malformed(f"{len(tokens)} tokens have {len(items)} tags")
        tags = [as_tag(tag.strip()) for tag in items]
        file.tag_types |= types_of(tags)
        spans = dict.fromkeys(to_spans(tags))
        for first, after, type_ in without_type_o(spans, file.tag_types, left_out):
            yield Annotation(in_characters([(first, after)], tokens), type_)
    elif dialect.indexing in OF_SENTENCES:
        if items and len(items) != len(lengths):
            raise Malformed(f"{len(lengths)} sentences have {len(items)} lists of mentions")
        origin = 0
        for length, found in zip(lengths, items, strict=False):
            within = dialect.indexing is Indexing.SENTENCE_TOKENS
            scope = tokens[origin : origin + length] if within else tokens
            for item in found:
                yield from _annotations(item, dialect, scope, left_out)
            origin += length
    else:
        for item in items:
            yield from _annotations(item, dialect, tokens, left_out)


def are_numbered(tags: Any) -> bool:
    return bool(tags) and all(str(tag).lstrip("-").isdecimal() for tag in tags)


def tags_by_name(tags: Sequence[Any], names: Sequence[str]) -> list[str]:
    """Numbered tags by their names."""
    numbers = list(map(int, tags))
    if strange := [number for number in numbers if not 0 <= number < len(names)]:
        raise Malformed(f"the tag {strange[0]} has no name: {len(names)} names count from 0")
    return [names[number] for number in numbers]


def _annotations(
    item: Any, dialect: Dialect, tokens: Sequence[Offsets], left_out: Counter[str]
) -> Iterator[Annotation]:
    """One for each of a mention's types."""
    place, types, quoted = parts_of(item, dialect)
    extra = item if isinstance(item, dict) else {}
    if extra.get("answer") == "reject" or types == []:
        left_out["spans that were rejected or have no label"] += 1
        return
    score = None if extra.get("score") is None else float(extra["score"])
    if score is not None and not math.isfinite(score):
        raise Malformed(f"expected a score, not {score}")
    fragments = _runs(place, dialect.indexing)
    if dialect.indexing is Indexing.CHARACTERS and extra.get("fragments"):
        fragments = [(whole_number(a), whole_number(b)) for a, b in extra["fragments"]]
    elif dialect.indexing not in OF_CHARACTERS:
        fragments = in_characters(fragments, tokens)
    for type_ in types if isinstance(types, list) else [types]:
        yield Annotation(fragments, type_, quoted, score)


def _runs(place: list[Any], indexing: Indexing) -> list[Offsets]:
    """The start and the exclusive end of each fragment, in the dialect's own unit."""
    if indexing is Indexing.TOKEN_LIST:
        numbers = enumerate(sorted(set(map(whole_number, place[0]))))
        runs = [list(run) for _, run in groupby(numbers, lambda pair: pair[1] - pair[0])]
        return [(run[0][1], run[-1][1] + 1) for run in runs]
    pairs = place if len(place) == 1 else [place]
    if isinstance(pairs[0][0], list):
        pairs = pairs[0]
    beyond = indexing not in (Indexing.CHARACTERS, Indexing.TOKENS)
    return [(whole_number(start), whole_number(end) + beyond) for start, end in pairs]
