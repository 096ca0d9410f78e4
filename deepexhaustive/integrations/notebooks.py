"""How a notebook shows a document: its mentions as boxes within boxes.

Styles are inline and types are text, since notebooks drop style sheets from untrusted output.
"""

from dataclasses import replace
from html import escape

from deepexhaustive.documents import Document
from deepexhaustive.formats.common.display import harmless, visible
from deepexhaustive.formats.common.nesting import Mark, Palette, nest
from deepexhaustive.formats.html import HUES, description

MAX_SHOWN = 20_000  # characters
_BOX = "display:inline-block;margin:1px;padding:1px 3px;border-radius:5px;color:inherit"
_TYPE = "margin-left:4px;font-size:0.7em;font-weight:bold"


def document_html(document: Document) -> str:
    shown = replace(
        document,
        text=document.text[:MAX_SHOWN],
        mentions=tuple(m for m in document.mentions if m.end <= MAX_SHOWN),
    )
    palette = Palette(len(HUES))
    body = "".join(
        escape(harmless(item)) if isinstance(item, str) else _tag(item, palette)
        for item in nest(shown)
    )
    if hidden := len(document.text) - len(shown.text):
        body += f"<i>… and {hidden:,} more characters</i>"
    # Without these classes, a notebook sets what stands between two dollar signs as a formula.
    return (
        f'<div class="tex2jax_ignore mathjax_ignore"><b>{escape(visible(str(document.id)))}</b>'
        f'<div dir="auto" style="white-space:pre-wrap;line-height:1.6">{body}</div></div>'
    )


def _tag(mark: Mark, palette: Palette) -> str:
    type_ = mark.mention.type
    if not mark.opens:
        return f'<span style="{_TYPE}">{escape(visible(type_))}{"…" * mark.continues}</span></mark>'
    hue = HUES[palette[type_]]
    colours = f"border:1px solid hsl({hue},55%,50%);background-color:hsla({hue},85%,55%,0.2)"
    return f'<mark title="{description(mark.mention)}" style="{_BOX};{colours}">'
