"""The page of errors: each sentence's gold and predicted mentions as nested boxes, with a search.

The page has every sentence, so that the search can also tell where a word is handled correctly.
Sentences without an error are hidden until a search finds them.
"""

import base64
import hashlib
from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markupsafe import Markup

from deepexhaustive import boxes
from deepexhaustive.documents import Document, Mention, Offsets
from deepexhaustive.metrics import Span
from deepexhaustive.reports.alignment import GoldText
from deepexhaustive.reports.error_analysis import KINDS, Matching, Mistake, mention_key
from deepexhaustive.reports.tables import Table

_TEMPLATE = Path(__file__).with_suffix(".html")


@dataclass(frozen=True)
class Passage:
    """A sentence, or several sentences if a mention or an error runs across them.

    The keys of `gold` and `predicted` are its mentions, with offsets into `text`. Each value is
    the index of the mention's error in `errors`, or None if the mention is correct.
    """

    document: str
    text: str
    errors: list[Mistake] = field(default_factory=list)
    gold: dict[Mention, int | None] = field(default_factory=dict)
    predicted: dict[Mention, int | None] = field(default_factory=dict)


def render_page(matching: Matching, **content: Any) -> str:
    """Fill in error_page.html, whose first lines say what `content` it takes."""
    types = sorted({span.type for error in matching.errors for span in error.spans})
    return _template().render(**content, passages=_passages(matching), types=types)


@cache
def _template() -> Template:
    templates = Environment(
        loader=FileSystemLoader(_TEMPLATE.parent),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_as_html,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # The page's security policy lets only the script with this digest run.
    script = _TEMPLATE.read_text("utf-8").partition("<script>")[2].partition("</script>")[0]
    constants = {
        "script_digest": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        "box_style": Markup(boxes.STYLE),
        "kinds": KINDS,
        "draw": _draw,
        "word": _word,
        "filters": _filters,
    }
    return templates.get_template(_TEMPLATE.name, globals=constants)


def _passages(matching: Matching) -> list[Passage]:
    """The whole gold text, divided at each sentence break that no mention or error crosses."""
    text = matching.text
    extents = [(span.start, span.end) for span in (*matching.gold, *matching.predicted)]
    extents = sorted([*extents, *(error.extent for error in matching.errors)], reverse=True)
    starts, reach = [], 0
    for start in text.sentence_starts if text.documents else []:
        while extents and extents[-1][0] < start:
            reach = max(reach, extents.pop()[1])
        if reach <= start:
            starts.append(start)
    offsets = [text.offsets(*places) for places in pairwise([*starts, text.size])]
    passages = [
        Passage(text.document_at(start).id, text.text[first:last])
        for start, (first, last) in zip(starts, offsets, strict=True)
    ]

    error_numbers = {}
    for error, mistake in matching.errors.items():
        errors = passages[bisect_right(starts, error.extent[0]) - 1].errors
        error_numbers.update(dict.fromkeys(error.spans, len(errors)))
        errors.append(mistake)
    for side in ("gold", "predicted"):
        for span, (_, mention) in getattr(matching, side).items():
            k = bisect_right(starts, span.start) - 1
            moved = _moved(mention, text, span, offsets[k])
            getattr(passages[k], side)[moved] = error_numbers.get(span)
    return [passage for passage in passages if passage.text or passage.errors]


def _moved(mention: Mention, text: GoldText, span: Span, passage: Offsets) -> Mention:
    """The mention with offsets that count from the start of its passage."""
    first, last = passage
    offsets = (text.offsets(*piece) for piece in text.pieces(span))
    pieces = tuple((min(a, last) - first, min(b, last) - first) for a, b in offsets)
    fragments = pieces if len(pieces) > 1 else ()
    return replace(mention, start=pieces[0][0], end=pieces[-1][1], fragments=fragments)


def _as_html(value: object) -> Markup:
    if isinstance(value, Table):
        return Markup(value.html())
    return value if isinstance(value, Markup) else Markup(boxes.html_text(str(value)))


def _draw(text: str, mentions: Mapping[Mention, int | None]) -> Markup:
    """One side of a `Passage` as boxes."""

    def attributes(mark: boxes.Mark, height: int) -> str:
        found, error = boxes.page_attributes(mark, height), mentions[mark.mention]
        if error is not None:
            found += f' class="wrong" data-error="{error}"'
        if mark.mention.score is not None:
            found += f' title="score {mark.mention.score:.2f}"'
        return found

    return Markup(boxes.draw(Document("", text, tuple(mentions)), attributes))


def _word(text: str) -> str:
    """Any text as one word of ASCII, so that an attribute can list several."""
    return quote(text, errors="replace")


def _filters(error: Mistake) -> Markup:
    """Attributes with the values that select this error in each of the page's filters."""
    sides = [(side, m) for side in ("gold", "predicted") if (m := getattr(error, side))]
    types = " ".join(dict.fromkeys(_word(mention.type) for _, mention in sides))
    keys = " ".join(mention_key(side, mention.text, mention.type) for side, mention in sides)
    return Markup(f'data-kind="{_word(error.kind)}" data-type="{types}" data-mention="{keys}"')
