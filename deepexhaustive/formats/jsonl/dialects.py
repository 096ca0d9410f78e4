"""The dialects of annotated JSON. To read another, add a line to `DIALECTS`."""

import re
from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from typing import Any, NamedTuple

JsonRecord = dict[str, Any]

# The key and value with which our records for doccano say what their offsets count.
IN_UTF16 = ("offset_unit", "UTF-16")


class Indexing(Enum):
    """What a dialect's offsets count, and whether their ends are inclusive."""

    CHARACTERS = "characters"
    CHARACTERS_INCLUSIVE = "characters with the last included"
    TOKENS = "tokens"
    TOKENS_INCLUSIVE = "tokens with the last included"
    TOKEN_LIST = "listed tokens"
    SENTENCE_TOKENS = "each sentence's tokens"  # with the last included
    DOCUMENT_TOKENS = "the document's tokens"  # with the last included
    TAGS = "tags"  # one for each token, in place of offsets


class Dialect(NamedTuple):
    """Where a record has its text and its mentions, and where a mention has its offsets and type.

    `text` and `mentions` are regular expressions for keys. `fields` lists a mention's keys, or
    its positions if it is a list; `a|b` is the first of these that it has. They are its start and
    end, or one key for both; its type; and perhaps a quote, which only some mentions need to have.
    Case and underscores in a mention's keys are ignored.
    """

    name: str
    text: str
    mentions: str
    fields: str
    indexing: Indexing


_TEXT = "text|data|content|sentence"
_TOKENS = "tokens|words|sentence|tokenized_text|text"
_SPANS = "entities|ents|spans|mentions|entity_mentions|annotations|denotations|labels?|ner"
_TAGS = r"(\w+_)?(ner|ne|entity|bio|iob2?)(_\w+)?|tags?|labels?"
_TYPE = "label|labels|type|entitytype|entitygroup|tag|category|entity|obj"
_QUOTE = "text|entity|word|mention|surface|span|name"
_PAIR = "span|offsets|offset|position|pos"
_START = "start|startoffset|startchar|charstart|charstartindex|startindex|startpos|startposition"
_START += "|begin|beginoffset"
_END = "end|endoffset|endchar|charend|charendindex|endindex|endpos|endposition"
_IN_TOKENS = "start|wordstartindex|startindex|startposition end|wordendindex|endindex|endposition"
_BY_INDEX, _WITH_QUOTE = f"startidx endidx {_TYPE}", f"start end {_TYPE} {_QUOTE}"
_MENTIONS_TO_TRY = 20

# Where several lines fit a mention, the first for each way of counting is tried, and the
# mentions' quotes or the text's words decide.
DIALECTS = (
    Dialect("ours", "text", "mentions", "start end type", Indexing.CHARACTERS),
    Dialect("SpERT", _TOKENS, "entities", "start end type", Indexing.TOKENS),
    Dialect("Pyramid", _TOKENS, _SPANS, f"span {_TYPE}", Indexing.TOKENS),
    Dialect("W2NER", _TOKENS, "ner", "index type", Indexing.TOKEN_LIST),
    Dialect("GLiNER", "tokenized_text", "ner", "0 1 2", Indexing.TOKENS_INCLUSIVE),
    Dialect("biaffine", "sentences", "ners", "0 1 2", Indexing.SENTENCE_TOKENS),
    Dialect("DyGIE", "sentences", "ner", "0 1 2", Indexing.DOCUMENT_TOKENS),
    Dialect("CMeEE", _TEXT, _SPANS, _BY_INDEX, Indexing.CHARACTERS_INCLUSIVE),
    Dialect("CMeEE 2", _TEXT, _SPANS, _BY_INDEX, Indexing.CHARACTERS),
    Dialect("spaCy, SpanMarker", _TEXT, _SPANS, f"{_START} {_END} {_TYPE}", Indexing.CHARACTERS),
    Dialect("CLUENER", _TEXT, _SPANS, _WITH_QUOTE, Indexing.CHARACTERS_INCLUSIVE),
    Dialect("Stockmark, BigBio", _TEXT, _SPANS, f"{_PAIR} {_TYPE}", Indexing.CHARACTERS),
    Dialect("doccano", _TEXT, _SPANS, "0 1 2", Indexing.CHARACTERS),
    Dialect("Label Studio", "text", ".*", "start end labels", Indexing.CHARACTERS),
    Dialect("CNN-NER", _TOKENS, _SPANS, f"{_IN_TOKENS} {_TYPE}", Indexing.TOKENS),
    Dialect("quoted tokens", _TOKENS, _SPANS, _WITH_QUOTE, Indexing.TOKENS_INCLUSIVE),
    Dialect("Hugging Face", _TOKENS, _TAGS, "", Indexing.TAGS),
)
OF_CHARACTERS = (Indexing.CHARACTERS, Indexing.CHARACTERS_INCLUSIVE)
OF_SENTENCES = (Indexing.SENTENCE_TOKENS, Indexing.DOCUMENT_TOKENS)


class Match(NamedTuple):
    """A dialect that fits a record, with the keys that it fits."""

    dialect: Dialect
    text_key: str
    mentions_key: str


def matches(record: JsonRecord) -> Iterator[Match]:
    """Each way in which a key of the record can be read as mentions, in the table's order."""
    for dialect, text_keys, mention_keys in _by_keys(tuple(record)):
        text_key = next((key for key in text_keys if _is_text(record[key], dialect.indexing)), None)
        for key in mention_keys if text_key else ():
            if text_key and key != text_key and _fits(record[key], dialect):
                yield Match(dialect, text_key, key)


def is_known_key(key: str) -> bool:
    """Whether some dialect keeps its tokens or its mentions under this key."""
    return re.fullmatch(f"{_TOKENS}|sentences|ners|{_SPANS}|{_TAGS}", key) is not None


def text_key(record: JsonRecord) -> str | None:
    """The key of the text or the tokens of a record that has no mentions."""
    keys = (
        key
        for dialect, text_keys, _ in _by_keys(tuple(record))
        for key in text_keys
        if _is_text(record[key], dialect.indexing)
    )
    return next(keys, None)


def items_of(value: Any) -> list[Any]:
    """A key's mentions as a list. spaCy groups them by name; Parquet has a list for each field."""
    if isinstance(value, dict) and (keyed := _keyed_by_type(value)):
        return keyed
    if isinstance(value, dict) and all(isinstance(part, list) for part in value.values()):
        grouped = [item for part in value.values() for item in part]
        if all(isinstance(item, dict | list) for item in grouped):
            return grouped
        if len(set(map(len, value.values()))) == 1:
            return [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
    return value if isinstance(value, list) else [value]


def _keyed_by_type(value: JsonRecord) -> list[JsonRecord]:
    """The mentions of {type: [[start, end]]}, or of CLUENER's {type: {quote: [[start, end]]}}."""
    mentions = []
    for type_, group in value.items():
        for quoted, pairs in group.items() if isinstance(group, dict) else [(None, group)]:
            if not (isinstance(pairs, list) and all(map(_is_pair, pairs))):
                return []
            mentions += [{"start": a, "end": b, "type": type_, "text": quoted} for a, b in pairs]
    return mentions


def _is_pair(value: Any) -> bool:
    is_two = isinstance(value, list) and len(value) == 2
    return is_two and all(str(part).removesuffix(".0").isdecimal() for part in value)


def parts_of(item: Any, dialect: Dialect) -> tuple[list[Any], Any, str | None]:
    """A mention's offsets, type and quote. Raises `KeyError` if it lacks one of the first two."""
    held = _by_name(item)
    *offset_keys, type_key = _field_keys(dialect.fields, tuple(held))[:3]
    quotes = (held.get(key) for key in _QUOTE.split("|") if key != type_key)
    quoted = next((quoted for quoted in quotes if isinstance(quoted, str)), None)
    return [held[key] for key in offset_keys], held[type_key], quoted


@lru_cache(256)
def _by_keys(keys: tuple[str, ...]) -> list[tuple[Dialect, list[str], list[str]]]:
    return [
        (
            dialect,
            [key for key in dialect.text.split("|") if key in keys],
            [key for key in keys if re.fullmatch(dialect.mentions, key)],
        )
        for dialect in DIALECTS
    ]


@lru_cache(256)
def _field_keys(fields: str, present: tuple[str, ...]) -> list[str]:
    """For each field the first of its keys that is present and not yet used, or else its name."""
    keys: list[str] = []
    for names in (field.split("|") for field in fields.split()):
        keys.append(next((n for n in names if n in present and n not in keys), names[0]))
    return keys


def _by_name(item: Any) -> JsonRecord:
    """A mention's values. PubAnnotation has the offsets in an object of their own."""
    if isinstance(item, list):
        return {str(position): value for position, value in enumerate(item[:4])}
    span = item.get("span")
    parts = span | item if isinstance(span, dict) else item
    return {key.lower().replace("_", ""): value for key, value in parts.items()}


def _is_text(value: Any, indexing: Indexing) -> bool:
    if indexing in OF_CHARACTERS:
        return isinstance(value, str)
    kind = list if indexing in OF_SENTENCES else str | int | float
    return isinstance(value, list) and all(isinstance(item, kind) for item in value)


def _fits(value: Any, dialect: Dialect) -> bool:
    """Whether one of the first mentions has the dialect's fields. No mentions fit any named key."""
    if value is None or not (items := items_of(value)):
        return dialect.mentions != ".*"
    if dialect.indexing is Indexing.TAGS:
        return isinstance(value, list) and isinstance(value[0], str | int)
    if dialect.indexing in OF_SENTENCES or not isinstance(items[0], dict | list):
        return isinstance(items[0], list)
    tried = (item for item in items[:_MENTIONS_TO_TRY] if isinstance(item, dict | list))
    return any(_has_fields(_by_name(item), dialect) for item in tried)


def _has_fields(held: JsonRecord, dialect: Dialect) -> bool:
    keys = _field_keys(dialect.fields, tuple(held))
    if not all(held.get(key) is not None for key in keys[3:]) or not held.keys() >= {*keys}:
        return False
    return len(keys) > 2 or isinstance(held[keys[0]], list)
