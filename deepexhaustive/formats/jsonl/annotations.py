"""Turn the mentions under one key of a record into annotations that count characters."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from deepexhaustive.documents import Document, Offsets
from deepexhaustive.formats.display import quote
from deepexhaustive.formats.input_file import InputFile, Malformed
from deepexhaustive.formats.jsonl.dialects import (
    OF_CHARACTERS,
    OF_SENTENCES,
    Dialect,
    Indexing,
    items_of,
    parts_of,
)
from deepexhaustive.formats.mentions import NO_TOKEN, Annotation, in_characters, whole_number
from deepexhaustive.formats.tags import (
    FILLERS,
    as_tag,
    holds_tags,
    is_typed,
    is_unusual_tag,
    to_spans,
    types_of,
    without_type_o,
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
        tags = _usual_tags([tag.strip() for tag in items])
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
        for item in _with_types_third(items, bare.text):
            yield from _annotations(item, dialect, tokens, left_out)


def are_numbered(tags: Any) -> bool:
    return bool(tags) and all(str(tag).lstrip("-").isdecimal() for tag in tags)


def tags_by_name(tags: Sequence[Any], names: Sequence[str]) -> list[str]:
    """Numbered tags by their names."""
    numbers = list(map(int, tags))
    if strange := [number for number in numbers if not 0 <= number < len(names)]:
        raise Malformed(f"the tag {strange[0]} has no name: {len(names)} names count from 0")
    return [names[number] for number in numbers]


def _usual_tags(tags: list[str]) -> list[str]:
    """Beside prefixed tags, a word such as [PAD] or Other is no bare type."""
    bare = {tag for tag in {*tags} - {*FILLERS} if not (holds_tags(tag) or is_unusual_tag(tag))}
    if bare and any(map(is_typed, tags)):
        raise Malformed(f"expected a tag such as O or B-DNA, not {quote(min(bare))}")
    return list(map(as_tag, tags))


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
        left_out[NO_TOKEN] += any(first == after for first, after in fragments)
        fragments = in_characters(fragments, tokens)
    for type_ in types if isinstance(types, list) else [types]:
        yield Annotation(fragments, type_, quoted, score)


def _with_types_third(items: list[Any], text: str) -> list[Any]:
    """Lists have their type after their offsets, unless all have their quote there."""
    lists = [item for item in items if isinstance(item, list) and len(item) == 4]
    quoted = [
        [start, end, type_]
        for start, end, third, type_ in lists
        if third == text[whole_number(start) : whole_number(end)]
    ]
    return quoted if len(quoted) == len(items) else items


def _runs(place: list[Any], indexing: Indexing) -> list[Offsets]:
    """The start and the exclusive end of each fragment, in the dialect's own unit."""
    if indexing is Indexing.TOKEN_LIST:
        numbers = enumerate(sorted(set(map(whole_number, place[0]))))
        runs = [list(run) for _, run in groupby(numbers, lambda pair: pair[1] - pair[0])]
        return [(run[0][1], run[-1][1] + 1) for run in runs]
    if len(place) == 1:
        pairs = place[0] if isinstance(place[0][0], list) else place
    else:
        pairs = zip(*place, strict=True) if isinstance(place[0], list) else [place]
    beyond = indexing not in (Indexing.CHARACTERS, Indexing.TOKENS)
    return [(whole_number(start), whole_number(end) + beyond) for start, end in pairs]
