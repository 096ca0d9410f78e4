"""Token tags in any of the usual schemes: IOB1, IOB2, BIOES, BILOU and BMES."""

import re
from collections.abc import Iterable, Iterator

UNTYPED = "entity"
_TAG = re.compile(r"[OoBIES]|[BIESLUMbieslum][-_]\S.*")
_OPENS, _CLOSES = "BSU", "ELSU"


def is_tag(field: str) -> bool:
    return _TAG.fullmatch(field) is not None


def to_spans(tags: Iterable[str]) -> Iterator[tuple[int, int, str]]:
    """(first token, token after the last, type). As in conlleval, a stray I opens a mention."""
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


def to_layers(length: int, spans: Iterable[tuple[int, int, str]]) -> list[list[str]]:
    """Each token's IOB2 tags, innermost layer first, up to the last layer that covers it."""
    tags: list[list[str]] = [[] for _ in range(length)]
    for start, end, type_ in sorted(spans, key=lambda span: (span[1] - span[0], span)):
        layer = max(map(len, tags[start:end]))
        for position in range(start, end):
            tags[position] += ["O"] * (layer - len(tags[position]))
            tags[position].append(f"{'B' if position == start else 'I'}-{type_}")
    return tags
