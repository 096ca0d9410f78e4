"""The layouts of annotated JSON, as one table."""

from typing import Any, Literal, NamedTuple

from deepexhaustive.formats.common.display import quote
from deepexhaustive.formats.common.mentions import whole_number
from deepexhaustive.formats.common.source import Malformed, Source


class Dialect(NamedTuple):
    """The keys of a record's text and mentions, and the keys of a mention's offsets and type."""

    name: str
    text: str
    mentions: str
    fields: tuple[str | int, ...]
    counts: Literal["characters", "tokens", "token list", "within sentence", "within document"]


# Ends are exclusive, except in the two dialects that count within a sentence or a document.
DIALECTS = (
    Dialect("ours", "text", "mentions", ("start", "end", "type"), "characters"),
    Dialect("SpERT", "tokens", "entities", ("start", "end", "type"), "tokens"),
    Dialect("Pyramid", "tokens", "entities", ("span", "entity_type"), "tokens"),
    Dialect("CNN-NER", "tokens", "entity_mentions", ("start", "end", "entity_type"), "tokens"),
    Dialect("W2NER", "sentence", "ner", ("index", "type"), "token list"),
    Dialect("biaffine", "sentences", "ners", (0, 1, 2), "within sentence"),
    Dialect("DyGIE", "sentences", "ner", (0, 1, 2), "within document"),
    Dialect("Prodigy", "text", "spans", ("start", "end", "label"), "characters"),
    Dialect("doccano", "text", "label", (0, 1, 2), "characters"),
    Dialect("doccano", "text", "labels", (0, 1, 2), "characters"),
    Dialect("doccano", "data", "label", (0, 1, 2), "characters"),
    Dialect("doccano", "text", "entities", ("start_offset", "end_offset", "label"), "characters"),
    Dialect("doccano", "text", "entities", (0, 1, 2), "characters"),
    Dialect("Label Studio", "text", "label", ("start", "end", "labels"), "characters"),
)


def dialect_of(record: dict[str, Any]) -> Dialect:
    """The first dialect whose keys a record has. A record may have text and no mentions."""
    # Label Studio's users choose the key of its mentions.
    studio = DIALECTS[-1]
    renamed = [
        studio._replace(mentions=key)
        for key, items in record.items()
        if isinstance(items, list) and items and _has_fields(items[0], studio)
    ]
    fitting = [d for d in (*DIALECTS, *renamed) if _has_text(record, d)]
    annotated = [d for d in fitting if isinstance(record.get(d.mentions), list)]
    annotated = [d for d in annotated if record[d.mentions]] or annotated
    for dialect in annotated:
        first = next(iter(record[dialect.mentions]), None)
        if first is None or dialect.text == "sentences" or _has_fields(first, dialect):
            return dialect
    if annotated:
        first = record[annotated[0].mentions][0]
        raise Malformed(f"no known JSON dialect has mentions like {quote(first, 80)}")
    if not fitting:
        raise Malformed(f"no known JSON dialect has the keys {quote(', '.join(record), 80)}")
    return fitting[0]


def _has_text(record: dict[str, Any], dialect: Dialect) -> bool:
    text = record.get(dialect.text)
    if dialect.counts == "characters":
        return isinstance(text, str)
    kind = list if dialect.text == "sentences" else str | int | float
    return isinstance(text, list) and all(isinstance(item, kind) for item in text)


def _has_fields(item: object, dialect: Dialect) -> bool:
    keys = item if isinstance(item, dict) else range(len(item)) if isinstance(item, list) else ()
    return all(field in keys for field in dialect.fields)


def flatten_label_studio(task: dict[str, Any], source: Source) -> dict[str, Any]:
    """A task of Label Studio's full export, as a record of its short one."""
    passes = task.get("annotations") or task.get("completions") or []
    passes = [one for one in passes if not one.get("was_cancelled")]
    results = max(passes, key=lambda one: bool(one.get("ground_truth")))["result"] if passes else []
    spans = [result["value"] for result in results if "labels" in result.get("value", ())]
    source.notes["further annotators' passes"] += len(passes[1:])
    source.notes["relations and other results"] += len(results) - len(spans)
    source.notes["predictions"] += len(task.get("predictions") or ())
    return {"id": task.get("id"), "text": _annotated_text(task["data"], spans), "label": spans}


def _annotated_text(data: dict[str, Any], spans: list[dict[str, Any]]) -> str | None:
    """The field that the spans quote; failing that `text`, or else the longest."""

    def rank(key: str) -> tuple[int, bool, int]:
        quoted = (
            data[key].startswith(span["text"], whole_number(span["start"]))
            for span in spans
            if isinstance(span.get("text"), str)
        )
        return sum(quoted), key == "text", len(data[key])

    texts = [key for key, value in data.items() if isinstance(value, str)]
    return data[max(texts, key=rank)] if texts else None
