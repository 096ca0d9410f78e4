"""Draw a text's mentions as nested boxes in HTML, for pages and notebooks.

`Document` imports this module to draw itself, so here a document is only a protocol.
"""

import colorsys
import hashlib
import heapq
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from html import escape
from itertools import groupby
from statistics import mode
from typing import Any, NamedTuple, Protocol

import regex

MAX_DEPTH = 50
MAX_SHOWN_IN_A_NOTEBOOK = 20_000  # characters
# The style sheet for boxes that are drawn with `page_attributes`.
STYLE = """
mark {
  padding: calc(1px + 3px * var(--height)) 3px;
  line-height: calc(1.9em + 6px * var(--height));
  border: 1px solid var(--colour);
  border-radius: 5px;
  color: inherit;
  background: color-mix(in srgb, var(--colour) 24%, Canvas);
  print-color-adjust: exact;
}
/* A box in the other writing direction is not split across lines: its halves would face away. */
p[dir=ltr] mark[dir=rtl], p[dir=rtl] mark[dir=ltr] { display: inline-block; line-height: 1.3 }
mark::after {
  content: "\\a0" attr(data-type);
  unicode-bidi: isolate;
  font-size: .7em;
  font-weight: 700;
  color: color-mix(in srgb, var(--colour) 50%, CanvasText);
}
"""

_LINE_BREAK = regex.compile(r"\r\n?|[\v\f\x1c-\x1e\x85\u2028\u2029]")
_CONTROL = regex.compile(r"[\0-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_SURROGATE = regex.compile(r"\p{Cs}")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_RIGHT_TO_LEFT = regex.compile(r"[\p{bc=R}\p{bc=AL}]")
# With this salt, the hues of GENIA's, BioRED's, CoNLL's or LitBank's types are 30° apart or more.
_SALT = "72195"
_TONES = ((0.45, 0.85), (0.5, 0.55), (0.58, 0.8))  # lightness and saturation


class AnnotatedText(Protocol):
    """A text with its `Mention`s."""

    @property
    def text(self) -> str: ...
    @property
    def mentions(self) -> Sequence[Any]: ...


class Mark(NamedTuple):
    """Where a piece of a mention opens or closes. `continues` is true if another piece follows."""

    mention: Any
    opens: bool
    continues: bool = False

    @property
    def label(self) -> str:
        return f"{self.mention.type}…" if self.continues else self.mention.type


def nest(document: AnnotatedText, left_out: Counter[str] | None = None) -> Iterator[str | Mark]:
    """Text and marks in reading order. A mention that crosses another is split into pieces."""
    mentions, left_out = document.mentions, Counter() if left_out is None else left_out
    waiting = [
        (start, -end, number)
        for number, mention in enumerate(mentions)
        for start, end in mention.fragments or [(mention.start, mention.end)]
    ]
    heapq.heapify(waiting)
    opened: list[tuple[int, Any]] = []
    position = 0
    while waiting or opened:
        if opened and (not waiting or opened[-1][0] <= waiting[0][0]):
            place, mention = opened.pop()
            mark = Mark(mention, False, place < mention.end)
        else:
            place, negated_end, number = heapq.heappop(waiting)
            if len(opened) == MAX_DEPTH:
                left_out[f"mentions nested over {MAX_DEPTH} deep"] += 1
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


def draw(
    document: AnnotatedText,
    attributes: Callable[[Mark, int], str],
    left_out: Counter[str] | None = None,
    label: Callable[[Mark], str] = lambda _: "",
) -> str:
    """HTML: a `<p>` for each run of lines in one writing direction, with a `<mark>` for each piece.

    `attributes` gets a piece's closing mark, and the number of levels of boxes within it.
    """
    mixed = bool(_RIGHT_TO_LEFT.search(document.text))
    lines, boxes = [_Stretch()], list[_Stretch]()
    for item in nest(document, left_out):
        if isinstance(item, Mark) and item.opens:
            boxes.append(_Stretch())
        elif isinstance(item, Mark):
            box = boxes.pop()
            content = "".join(box.html) + label(item)
            html = _mark(attributes(item, box.height), content, box.direction if mixed else None)
            (boxes or lines)[-1].add("".join(box.text), html, box.height + 1)
        elif boxes or not mixed:
            (boxes or lines)[-1].add(item, html_text(item))
        else:
            for line in _LINE_BREAK.sub("\n", item).splitlines(keepends=True):
                lines[-1].add(line, html_text(line))
                if line.endswith("\n"):
                    lines.append(_Stretch())

    directions = ["ltr"]
    for stretch in lines:
        directions.append((mixed and stretch.direction) or directions[-1])
    runs = groupby(zip(directions[1:], lines, strict=True), lambda pair: pair[0])
    return "".join(
        f'<p dir="{direction}">{"".join(html for _, line in run for html in line.html)}</p>'
        for direction, run in runs
    )


class _Stretch:
    """A line or a box that is being drawn. `height` counts the levels of boxes within it."""

    def __init__(self) -> None:
        self.text: list[str] = []
        self.html: list[str] = []
        self.height = 0

    def add(self, text: str, html: str, height: int = 0) -> None:
        self.text.append(text)
        self.html.append(html)
        self.height = max(self.height, height)

    @property
    def direction(self) -> str | None:
        """The writing direction of most of its words. A browser would use only the first word."""
        votes = [bool(_RIGHT_TO_LEFT.match(word)) for word in _WORD.findall("".join(self.text))]
        return ("rtl" if mode(votes) else "ltr") if votes else None


def _mark(attributes: str, content: str, direction: str | None) -> str:
    # `dir` isolates a box, so that bidirectional layout does not tear it apart. But the text around
    # an isolate treats it as neutral, so the embedding keeps it in order with its neighbours.
    if direction is None:
        return f"<mark {attributes}>{content}</mark>"
    mark = f'<mark dir="{direction}" {attributes}>{content}</mark>'
    return f'<span style="unicode-bidi:embed;direction:{direction}">{mark}</span>'


def html_text(text: str) -> str:
    """A user's text as HTML. Form feeds break the line; other control characters are dropped."""
    text = _CONTROL.sub("", _LINE_BREAK.sub("\n", text))
    return escape(_SURROGATE.sub("\ufffd", text))


@lru_cache(maxsize=1024)
def colour(type_: str) -> str:
    """A type's colour, as "#rrggbb". It depends only on the name, so all pages agree."""
    digest = hashlib.blake2s((_SALT + type_).encode(errors="replace"), digest_size=4).digest()
    tone, hue = divmod(int.from_bytes(digest), 360)
    channels = colorsys.hls_to_rgb(hue / 360, *_TONES[tone % len(_TONES)])
    return "#" + bytes(round(255 * channel) for channel in channels).hex()


def page_attributes(mark: Mark, height: int) -> str:
    """The attributes that `STYLE` needs to draw a box."""
    style = f"--colour:{colour(mark.mention.type)};--height:{height}"
    return f'data-type="{html_text(mark.label)}" style="{style}"'


def tooltip(mark: Mark) -> str:
    """A box's `title` attribute, with the mention's type, offsets and score."""
    mention = mark.mention
    score = "" if mention.score is None else f", score {mention.score:.2f}"
    place = f"characters {mention.start} to {mention.end}"
    return f'title="{html_text(mention.type)}, {place}{score}"'


class _Excerpt(NamedTuple):
    text: str
    mentions: Sequence[Any]


def notebook_html(title: str, document: AnnotatedText) -> str:
    """Styles are inline and types are text, as notebooks drop style sheets of untrusted output."""

    def attributes(mark: Mark, _height: int) -> str:
        shape = "display:inline-block;margin:1px;padding:1px 3px;border-radius:5px;color:inherit"
        hue = colour(mark.mention.type)
        tint = "rgba({},{},{},0.24)".format(*bytes.fromhex(hue[1:]))
        return f'{tooltip(mark)} style="{shape};border:1px solid {hue};background-color:{tint}"'

    def label(mark: Mark) -> str:
        style = "display:inline-block;margin:0 3px;font-size:0.7em;font-weight:bold"
        return f'<span style="{style}">{html_text(mark.label)}</span>'

    text = document.text[:MAX_SHOWN_IN_A_NOTEBOOK]
    shown = _Excerpt(text, [mention for mention in document.mentions if mention.end <= len(text)])
    body = draw(shown, attributes, label=label)
    if hidden := len(document.text) - len(text):
        body += f"<i>… and {hidden:,} more characters</i>"
    # Without these classes, a notebook shows text between two dollar signs as a formula.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><b>{html_text(title)}</b>'
        f'<div style="white-space:pre-wrap;line-height:1.6">{body}</div></div>'
    )
