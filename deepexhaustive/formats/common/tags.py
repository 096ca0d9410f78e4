"""Token tags in any of the usual schemes: IOB1, IOB2, BIOES, BILOU and BMES."""

import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest

UNTYPED = "entity"
MAX_LAYERS = 50
_TAG = re.compile(r"[OoBIES]|[BIESLUMbieslum][-_]\S.*")
_BETWEEN_STACKED_TAGS = re.compile(r"\|(?=[BIESLU]-|O\b)")
_MAX_STACKED = 100
_OPENS, _CLOSES = "BSU", "ELSU"


def is_tag(field: str) -> bool:
    return _TAG.fullmatch(field) is not None


def is_typed(field: str) -> bool:
    """Whether a field is a tag that names a type, unlike O or a bare B."""
    return len(field) > 2 and is_tag(field)


def stacked_tags(field: str) -> list[str]:
    """Some files stack their layers in one field: B-DNA|B-protein."""
    return _BETWEEN_STACKED_TAGS.split(field, _MAX_STACKED) if "|" in field else [field]


def holds_tags(field: str) -> bool:
    return all(map(is_tag, stacked_tags(field)))


def to_spans(fields: Iterable[str]) -> Iterator[tuple[int, int, str]]:
    """(first token, token after the last, type), for each layer of tags in turn."""
    for layer in zip_longest(*map(stacked_tags, fields), fillvalue="O"):
        yield from _spans_of_layer(layer)


def _spans_of_layer(tags: Iterable[str]) -> Iterator[tuple[int, int, str]]:
    """As in conlleval, a stray I opens a mention."""
    start, current = 0, None
    for position, tag in enumerate([*tags, "O"]):
        role = tag[0].upper()
        type_ = None if role == "O" else tag[2:] or UNTYPED
        if current and (type_ != current or role in _OPENS):
            yield start, position, current
            current = None
        if type_ and not current:
            start, current = position, type_
        if current and role in _CLOSES:
            yield start, position + 1, current
            current = None


def to_layers(length: int, spans: Iterable[tuple[int, int, str]]) -> tuple[list[list[str]], int]:
    """Each token's IOB2 tags, innermost first, and the number of spans that found no layer."""
    tags: list[list[str]] = [[] for _ in range(length)]
    layers: list[bytearray] = []
    left_out = 0
    for start, end, type_ in sorted(spans, key=lambda span: (span[1] - span[0], span)):
        free = (k for k, taken in enumerate(layers) if taken.find(1, start, end) < 0)
        layer = next(free, len(layers))
        if layer == MAX_LAYERS:
            left_out += 1
            continue
        if layer == len(layers):
            layers.append(bytearray(length))
        for position in range(start, end):
            layers[layer][position] = 1
            tags[position] += ["O"] * (layer + 1 - len(tags[position]))
            tags[position][layer] = f"{'B' if position == start else 'I'}-{type_}"
    return tags, left_out
