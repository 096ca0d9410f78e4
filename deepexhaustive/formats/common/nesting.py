"""Lay a document's mentions out as properly nested marks around its text."""

import heapq
import zlib
from collections.abc import Iterator
from typing import NamedTuple

from deepexhaustive.documents import Document, Mention
from deepexhaustive.formats.common.sink import Sink, pieces_of
from deepexhaustive.formats.tags import MAX_LAYERS


class Mark(NamedTuple):
    """Where a piece of a mention opens or closes. `continues` if another piece follows."""

    mention: Mention
    opens: bool
    continues: bool = False


def nest(document: Document, sink: Sink) -> Iterator[str | Mark]:
    """Text and marks in reading order. A mention that crosses another is cut into pieces."""
    mentions = document.mentions
    waiting = [(a, -b, number) for number, m in enumerate(mentions) for a, b in pieces_of(m)]
    heapq.heapify(waiting)
    opened: list[tuple[int, Mention]] = []
    position = 0
    while waiting or opened:
        if opened and (not waiting or opened[-1][0] <= waiting[0][0]):
            place, mention = opened.pop()
            mark = Mark(mention, False, place < mention.end)
        else:
            place, negated_end, number = heapq.heappop(waiting)
            if len(opened) == MAX_LAYERS:
                sink.notes[f"mentions nested over {MAX_LAYERS} deep"] += 1
                continue
            end = min(-negated_end, opened[-1][0]) if opened else -negated_end
            if end < -negated_end:
                heapq.heappush(waiting, (end, negated_end, number))
            opened.append((end, mentions[number]))
            mark = Mark(mentions[number], True)
        yield document.text[position:place]
        yield mark
        position = place
    yield document.text[position:]


class Palette(dict[str, int]):
    """Numbers the types below `size`, each alike in every run unless another took its number."""

    def __init__(self, size: int) -> None:
        self.size = size

    def __missing__(self, type_: str) -> int:
        wanted = zlib.crc32(type_.encode(errors="replace")) % self.size
        taken = set(self.values()) if len(self) < self.size else set()
        while wanted in taken:
            wanted = (wanted + 1) % self.size
        return self.setdefault(type_, wanted)
