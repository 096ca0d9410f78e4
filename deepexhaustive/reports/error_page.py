"""One HTML page of errors: gold against predicted mentions, as boxes within boxes."""

import base64
import hashlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from deepexhaustive import boxes
from deepexhaustive.documents import Document, Mention
from deepexhaustive.reports.error_analysis import KINDS, Mistake, mention_key
from deepexhaustive.reports.tables import Table

_FOLDER = Path(__file__).parent


def render_page(**content: Any) -> str:
    """Fill in error_page.html, whose first lines say what `content` it takes."""
    templates = Environment(
        loader=FileSystemLoader(_FOLDER),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_as_html,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("error_page.html")
    script = Path(str(page.filename)).read_text("utf-8").partition("<script>")[2]
    digest = hashlib.sha256(script.partition("</script>")[0].encode()).digest()
    return page.render(
        **content,
        script_digest=base64.b64encode(digest).decode(),
        box_style=Markup(boxes.STYLE),
        kinds=KINDS,
        draw=_draw,
        word=_word,
        filters=_filters,
    )


def _as_html(value: object) -> Markup:
    if isinstance(value, Table):
        return Markup(value.html())
    return value if isinstance(value, Markup) else Markup(boxes.html_text(str(value)))


def _draw(text: str, mentions: Mapping[Mention, int | None]) -> Markup:
    """`mentions` lead to the numbers of their errors within the passage."""

    def attributes(mark: boxes.Mark, height: int) -> str:
        found, error = boxes.page_attributes(mark, height), mentions[mark.mention]
        if error is not None:
            found += f' class="wrong" data-error="{error}"'
        if mark.mention.score is not None:
            found += f' title="score {mark.mention.score:.2f}"'
        return found

    return Markup(boxes.draw(Document("", text, tuple(mentions)), attributes))


def _word(text: str) -> str:
    """Any text as one word of ASCII."""
    return quote(text, errors="replace")


def _filters(error: Mistake) -> Markup:
    """For each of the page's filters, the values that select an error."""
    sides = [(side, m) for side in ("gold", "predicted") if (m := getattr(error, side))]
    types = " ".join(dict.fromkeys(_word(mention.type) for _, mention in sides))
    keys = " ".join(mention_key(side, mention.text, mention.type) for side, mention in sides)
    return Markup(f'data-kind="{_word(error.kind)}" data-type="{types}" data-mention="{keys}"')
