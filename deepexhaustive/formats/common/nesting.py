"""Lay a document's mentions out as properly nested marks around its text."""

import heapq
import zlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from deepexhaustive.documents import Document, Mention
from deepexhaustive.formats.common.mentions import pieces_of
from deepexhaustive.formats.common.tags import MAX_LAYERS


class Mark(NamedTuple):
    """Where a piece of a mention opens or closes. `continues` if another piece follows."""

    mention: Mention
    opens: bool
    continues: bool = False


def nest(document: Document, left_out: Counter[str] | None = None) -> Iterator[str | Mark]:
    """Text and marks in reading order. A mention that crosses another is cut into pieces."""
    mentions, left_out = document.mentions, Counter() if left_out is None else left_out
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
                left_out[f"mentions nested over {MAX_LAYERS} deep"] += 1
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


def as_boxes(
    items: Iterable[str | Mark], text: Callable[[str], str], attributes: Callable[[Mark, int], str]
) -> str:
    """HTML with a `<mark>` for each piece. `attributes` gets its closing mark and the number of
    levels within it, so its opening tag is filled in only then."""
    pieces: list[str] = []
    openings, heights = [], [0]
    for item in items:
        if isinstance(item, str):
            pieces.append(text(item))
        elif item.opens:
            openings.append(len(pieces))
            heights.append(0)
            pieces.append("")
        else:
            height = heights.pop()
            heights[-1] = max(heights[-1], height + 1)
            pieces[openings.pop()] = f"<mark {attributes(item, height)}>"
            pieces.append("</mark>")
    return "".join(pieces)


class Palette(dict[str, int]):
    """Gives each type one of `size` colours: the same in every run, unless it is already taken."""

    def __init__(self, size: int) -> None:
        self.size = size

    def __missing__(self, type_: str) -> int:
        wanted = zlib.crc32(type_.encode(errors="replace")) % self.size
        taken = set(self.values()) if len(self) < self.size else set()
        while wanted in taken:
            wanted = (wanted + 1) % self.size
        return self.setdefault(type_, wanted)
