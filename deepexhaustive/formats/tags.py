"""Token tags in any of the usual schemes: IOB1, IOB2, BIOES, BILOU and BMES."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from deepexhaustive.documents import Document, Mention, Offsets, Sentence

TokenSpan = tuple[int, int, str]  # the first token, the token after the last, and the type

UNTYPED = "entity"
FILLERS = ("", "_", "-", "0")  # what files put in place of a tag where there is none
# Punctuation before another tag. Only some kinds count before O, since I/O may be a type.
BETWEEN_STACKED_TAGS = re.compile(
    r" ?(?:\|\|? ?(?=[BIESLU]-|O\b)|[^\w\s()-] ?(?=[BIESLU]-\S)|[,;] ?(?=O(?:$|[,;])))"
)
_TAG = re.compile(r"[OoBIES]|[BIESLUMbieslum][-_]\S.*")
_UNUSUAL_TAG = re.compile(r"([BIES]:|[BI][.\u2013])(\w.*)|(.+)[-_]([BIESLUMbi])")
_TAG_WITHIN = re.compile(r"(?:^|[\W_])[BI]-(.+)")
_MAX_STACKED = 100
_OPENS, _CLOSES = "BSU", "ELSU"


def is_tag(field: str) -> bool:
    return _TAG.fullmatch(field) is not None


def is_typed(field: str) -> bool:
    """Whether a field is a tag that names a type, unlike O or a bare B."""
    return len(field) > 2 and is_tag(field)


@lru_cache(1 << 12)
def stacked_tags(field: str) -> tuple[str, ...]:
    """Some files stack their layers in one field: B-DNA|B-protein."""
    return tuple(BETWEEN_STACKED_TAGS.split(field, _MAX_STACKED))


def holds_tags(field: str) -> bool:
    # Most fields are words, which the first test tells quickly.
    return not field[1:2].isalnum() and all(map(is_tag, stacked_tags(field)))


def is_unusual_tag(field: str) -> bool:
    """Whether a field is a tag with other punctuation or in reverse order: B:DNA, DNA-B."""
    return _UNUSUAL_TAG.fullmatch(field) is not None


def as_tag(field: str) -> str:
    """A tag in the usual spelling. A bare type continues a mention of its type, or opens one."""
    if field in FILLERS:
        return "O"
    if holds_tags(field):
        return field
    if "|" in field:
        return "|".join(map(as_tag, field.split("|")))
    if parts := _UNUSUAL_TAG.fullmatch(field):
        return f"{parts[1][0]}-{parts[2]}" if parts[1] else f"{parts[4]}-{parts[3]}"
    return f"I-{field}"


def type_with_a_tag(types: Collection[str]) -> str | None:
    """A type that contains another type's tag, as "ORG_B-LOC" does beside "LOC"."""
    for type_ in sorted(types):
        found = _TAG_WITHIN.search(type_)
        if found and any(other in types for other in {found[1], f"I-{found[1]}"} - {type_}):
            return type_
    return None


def to_spans(fields: Iterable[str]) -> Iterator[TokenSpan]:
    """As in conlleval, a stray I opens a mention."""
    earlier: dict[int, tuple[int, str]] = {}  # each open mention's start and type, by its layer
    for position, field in enumerate([*fields, "O"]):
        if field == "O" and not earlier:
            continue
        tags, current = stacked_tags(field), {}
        for layer, tag in enumerate(tags):
            if (role := tag[0].upper()) == "O":
                continue
            start, type_ = position, tag[2:] or UNTYPED
            if role not in _OPENS and (continued := _continued(layer, type_, tags, earlier)) >= 0:
                start = earlier.pop(continued)[0]
            if role in _CLOSES:
                yield start, position + 1, type_
            else:
                current[layer] = start, type_
        yield from ((start, position, type_) for start, type_ in earlier.values())
        earlier = current


def _continued(
    layer: int, type_: str, tags: tuple[str, ...], earlier: dict[int, tuple[int, str]]
) -> int:
    """The layer of the mention that a tag continues, or -1. Tags move left when a mention ends."""
    for other in (layer, *earlier):
        if other in earlier and earlier[other][1] == type_:
            own = tags[other] if other < len(tags) else ""
            if other == layer or own not in ("O", f"I-{type_}", f"E-{type_}", f"L-{type_}"):
                return other
    return -1


def o_is_a_type(types: Collection[str]) -> bool:
    """I-O and B-O mean O, unless all types are single letters, as PICO's are."""
    return max(map(len, types), default=0) == 1 and any(type_ != "O" for type_ in types)


def without_type_o(
    spans: Iterable[TokenSpan], types: Collection[str], left_out: Counter[str]
) -> Iterator[TokenSpan]:
    """`types` are those of the whole file, as far as it is known."""
    for span in spans:
        if span[2] != "O" or o_is_a_type(types):
            yield span
        else:
            left_out["runs of B-O and I-O, which mean O"] += 1


def types_of(fields: Iterable[str]) -> set[str]:
    return {tag[2:] for field in fields for tag in stacked_tags(field) if is_typed(tag)}


class TokenSentence(NamedTuple):
    """No space follows an `unspaced` word. An empty word is a space in the text, but no token."""

    words: Sequence[str]
    spans: Iterable[TokenSpan]
    unspaced: Collection[int] = ()


def to_document(id_: str, sentences: Iterable[TokenSentence]) -> Document:
    """`documents.from_tokens`, for files that may say where the text had no space."""
    lines, placed, mentions, origin = [], [], [], 0
    for words, spans, unspaced in sentences:
        gap, position = "", origin
        parts: list[str] = []
        tokens: list[Offsets] = []
        before = [0]  # for each word, the number of tokens before it
        for number, word in enumerate(words):
            if word:
                parts += gap, word
                position += len(gap) + len(word)
                tokens.append((position - len(word), position))
            gap = " " if tokens and not (word and number in unspaced) else ""
            before.append(len(tokens))
        if not tokens:
            continue
        lines.append(line := "".join(parts))
        for first, after, type_ in spans:
            if before[first] < before[after]:
                start, end = tokens[before[first]][0], tokens[before[after] - 1][1]
                mentions.append(Mention(start, end, type_, line[start - origin : end - origin]))
        placed.append(Sentence(origin, position, tuple(tokens)))
        origin = position + 1
    return Document(id_, "\n".join(lines), tuple(mentions), tuple(placed))
