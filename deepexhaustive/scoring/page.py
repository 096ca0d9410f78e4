"""One HTML page of errors: gold against predicted mentions, as boxes within boxes."""

import base64
import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from html import escape
from pathlib import Path
from string import Template

from deepexhaustive.documents import Document, Mention
from deepexhaustive.formats.common.display import visible
from deepexhaustive.formats.common.nesting import Mark, as_boxes, nest
from deepexhaustive.scoring.mistakes import KINDS, Mistake
from deepexhaustive.scoring.passages import Passage

_GOLDEN_ANGLE = 137.5  # hues this far apart stay distinct for the most types


def render_page(headline: str, summary: str, passages: Sequence[Passage]) -> str:
    """`summary` is HTML. The page's script knows types and kinds only by their numbers."""
    errors = [error for passage in passages for error in passage.errors]
    shown = {m.type for passage in passages for m in (*passage.gold, *passage.predicted)}
    by_type = Counter(type_ for error in errors for type_ in _types_of(error))
    types = {type_: number for number, type_ in enumerate(sorted({*shown, *by_type}))}
    template = Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    script = template.partition("<script>")[2].partition("</script>")[0]
    return Template(template).substitute(
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        headline=_text(headline),
        summary=summary,
        kinds=_options({k: n for n, k in enumerate(KINDS)}, Counter(e.kind for e in errors)),
        types=_options(types, by_type),
        passages="\n".join(_passage(passage, types) for passage in passages),
    )


def _options(numbers: Mapping[str, int], counts: Counter[str]) -> str:
    return "".join(
        f'<option value="{number}">{_text(name)} ({counts[name]:,})</option>'
        for name, number in numbers.items()
        if counts[name]
    )


def _passage(passage: Passage, types: Mapping[str, int]) -> str:
    items = "".join(_error(error, types) for error in passage.errors)
    sides = "".join(
        f'<b>{name}</b><p dir="auto">{_marked_up(passage.text, mentions, types)}</p>'
        for name, mentions in (("Gold", passage.gold), ("Predicted", passage.predicted))
    )
    return f"<article><h2>{_text(passage.document)}</h2>{sides}<ul>{items}</ul></article>"


def _error(error: Mistake, types: Mapping[str, int]) -> str:
    sides = " → ".join(
        f"<q dir=auto>{_text(m.text)}</q> <bdi>{_text(m.type)}</bdi>"
        for m in (error.gold, error.predicted)
        if m
    )
    numbers = " ".join(str(types[type_]) for type_ in sorted(_types_of(error)))
    filters = f'data-kind="{KINDS.index(error.kind)}" data-types="{numbers}"'
    return f"<li {filters}><b>{error.kind}</b> {sides}</li>"


def _marked_up(text: str, mentions: Mapping[Mention, int | None], types: Mapping[str, int]) -> str:
    def attributes(mark: Mark, height: int) -> str:
        mention = mark.mention
        hue = (210 + _GOLDEN_ANGLE * types[mention.type]) % 360
        found = f'data-type="{_text(mention.type)}{"…" * mark.continues}"'
        if mentions[mention] is not None:
            found += f' class="wrong" data-error="{mentions[mention]}"'
        if mention.score is not None:
            found += f' title="score {mention.score:.2f}"'
        return f'{found} style="--hue:{hue:.0f};--height:{height}"'

    return as_boxes(nest(Document("", text, tuple(mentions))), _text, attributes)


def _types_of(error: Mistake) -> set[str]:
    return {mention.type for mention in (error.gold, error.predicted) if mention}


def _text(text: object) -> str:
    return escape(visible(str(text)))
