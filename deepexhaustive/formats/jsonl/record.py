"""Convert one JSON record to a document. Keys that are not read become fields or errors."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from deepexhaustive.documents import Document, Sentence, from_tokens
from deepexhaustive.formats.display import quote
from deepexhaustive.formats.input_file import InputFile, Malformed
from deepexhaustive.formats.jsonl.annotations import annotations_of, are_numbered, tags_by_name
from deepexhaustive.formats.jsonl.dialects import (
    IN_UTF16,
    OF_CHARACTERS,
    Indexing,
    JsonRecord,
    Match,
    items_of,
    matches,
    text_key,
)
from deepexhaustive.formats.mentions import (
    CHARACTERS,
    UTF16,
    Interpretation,
    choose,
    interpret,
    interpret_line_breaks,
    to_mentions,
)
from deepexhaustive.formats.records import expected_shape
from deepexhaustive.formats.tags import holds_tags, is_typed
from deepexhaustive.formats.writing import checked_sentences

ID_KEYS = ("doc_id", "doc_key", "id", "orig_id", "org_id")
_SYNTAX_KEYS = {"pos", "pos_tags", "chunk_tags"}
UNANNOUNCED_KEYS = {*ID_KEYS, "answer", *_SYNTAX_KEYS}  # left out without a warning
OTHER_SPANS = {"tokens", "words", "sents", "sentences", "sections", "relations", *_SYNTAX_KEYS}
_NAMES_MENTIONS = re.compile(r"(\w+_)?(ner|ents|entities|mentions|spans|annotations)(_\w+)?")
_UNNAMED = (
    "holds numbered tags; give their names in order with --tag-names O,B-PER,I-PER,… "
    "(tag_names= in Python)"
)


def to_document(record: JsonRecord, number: int, file: InputFile) -> tuple[Document, bool]:
    """The document, and whether the record has a key for mentions, even an empty one.

    The keys that were not read are the document's `fields`.
    """
    id_key = next((key for key in ID_KEYS if record.get(key) is not None), None)
    id_ = str(record[id_key] if id_key else number)
    record, found = _with_tag_names(record, list(matches(record)), file)
    if not any(holds_tags(str(tag)) for tag in items_of(record.get("tags"))):
        # Beside another key of mentions, these are parts of speech.
        found = [match for match in found if match.mentions_key != "tags"] or found
    filled = [match for match in found if record[match.mentions_key]]
    if filled:
        document, used = _annotated(id_, record, filled, file)
    elif key := found[0].text_key if found else text_key(record):
        document, used = _without_mentions(id_, record[key]), {key}
    else:
        raise Malformed(f"no known JSON dialect has the keys {quote(', '.join(record), 80)}")
    if len(document.sentences) == 1 and len(document.sentences[0].tokens) == len(document.text):
        document = _without_space_tokens(document)
    if record.get("sentences") and any(match.dialect.name == "ours" for match in found):
        given = (Sentence(s["start"], s["end"], s.get("tokens", ())) for s in record["sentences"])
        document = replace(document, sentences=checked_sentences(given, len(document.text)))
        used.add("sentences")
    used |= {match.mentions_key for match in found if record[match.mentions_key] == []}
    fields = {}
    for key, value in record.items():
        if key in used or key == id_key or (key, value) == IN_UTF16:
            continue
        may_annotate = value and not filled and key not in UNANNOUNCED_KEYS
        if may_annotate and _holds_annotation(key, value, document, has_own_key=bool(found)):
            example = quote(value[0] if isinstance(value, list) else value, 80)
            why = f"holds annotation in no known JSON dialect: {example}"
            file.not_understood(f"the key {quote(key)}", why)
        else:
            fields[key] = value
    return replace(document, fields=fields), bool(found)


def may_hold_annotation(record: JsonRecord) -> bool:
    """Whether a record of a text has a key that looks like mentions, though no dialect fits it."""
    bare = Document("", "")
    return any(
        value and _holds_annotation(key, value, bare, False) for key, value in record.items()
    )


def _with_tag_names(
    record: JsonRecord, found: list[Match], file: InputFile
) -> tuple[JsonRecord, list[Match]]:
    """Name the numbered tags. Names that the caller gives are for the first key that has such."""
    keys = [m.mentions_key for m in found if m.dialect.indexing is Indexing.TAGS]
    numbered = sorted((k for k in keys if are_numbered(record[k])), key=lambda k: k != "ner_tags")
    unnamed = numbered
    if numbered and (names := file.options.tag_names):
        record, unnamed = (
            record | {numbered[0]: tags_by_name(record[numbered[0]], names)},
            numbered[1:],
        )
    found = [match for match in found if match.mentions_key not in unnamed]
    if unnamed and not any(record[match.mentions_key] for match in found):
        file.not_understood(f"the key {quote(unnamed[0])}", _UNNAMED)
        del record[unnamed[0]]
    return record, found


def _annotated(
    id_: str, record: JsonRecord, found: list[Match], file: InputFile
) -> tuple[Document, set[str]]:
    """The document under the best way of counting, and the keys that it was read from."""
    file.findings.expects_mentions = True
    ways: dict[tuple[Indexing, str], dict[str, Match]] = {}
    for match in found:
        way = ways.setdefault((match.dialect.indexing, match.text_key), {})
        way.setdefault(match.mentions_key, match)
    candidates, problems = [], []
    for (indexing, key), way in ways.items():
        if found[0].mentions_key not in way:
            continue
        bare, left_out = _without_mentions(id_, record[key]), Counter[str]()
        try:
            with expected_shape():
                for one in _interpretations(record, list(way.values()), bare, file, left_out):
                    candidates.append((one, bare, {key, *way}, left_out))
        except Malformed as problem:
            problems.append(problem)
        if found[0].dialect.name == "ours" and indexing is Indexing.CHARACTERS:
            break  # nothing is in doubt
    if not candidates:
        raise problems[0]
    chosen = choose(file, (candidate[0] for candidate in candidates))
    _, bare, used, left_out = next(c for c in candidates if c[0] is chosen)
    file.left_out.update(left_out)
    mentions = to_mentions(file, bare.text, chosen.annotations)
    if len(used) > 2:  # several keys may hold one mention, as spaCy's ents and spans do
        mentions = tuple(dict.fromkeys(mentions))
    return replace(bare, mentions=mentions), used


def _interpretations(
    record: JsonRecord, way: list[Match], bare: Document, file: InputFile, left_out: Counter[str]
) -> Iterator[Interpretation]:
    dialect, text = way[0].dialect, record[way[0].text_key]
    lengths = [len(words) for words in text if isinstance(words, list)] if bare.sentences else []
    annotations = [
        annotation
        for one in way
        for annotation in annotations_of(
            record[one.mentions_key], one.dialect, lengths, bare, file, left_out
        )
    ]
    if names := file.options.tag_names:
        annotations = [
            one._replace(type=tags_by_name([one.type], names)[0])
            if isinstance(one.type, int)
            else one
            for one in annotations
        ]
    if dialect.indexing is Indexing.CHARACTERS and IN_UTF16 in record.items():
        # Offsets that cannot be UTF-16 are tried as characters, and refused if they fit neither.
        yield next(interpret(bare.text, annotations, [UTF16, CHARACTERS]))
    elif dialect.name == "ours" and not any(one.quoted for one in annotations):
        # We count characters. Others with our keys, such as a web page's script, also quote.
        yield Interpretation(CHARACTERS, bare.text, annotations)
    elif dialect.indexing in OF_CHARACTERS:
        ends = dialect.indexing.value.removeprefix(CHARACTERS)
        units = interpret(bare.text, annotations)
        for one in (*units, *interpret_line_breaks(bare.text, annotations)):
            yield one._replace(counting=one.counting + ends)
    else:
        yield Interpretation(dialect.indexing.value, bare.text, annotations)


def _without_mentions(id_: str, text: Any) -> Document:
    """The document of a text, of a list of tokens, or of a list of such lists."""
    if isinstance(text, str):
        return Document(id_, text)
    if " " in text and {*map(type, text)} == {str} and {*map(len, text)} == {1}:
        # Each character is a token, the spaces too, as in KLUE.
        tokens = tuple((at, at + 1) for at in range(len(text)))
        return Document(id_, "".join(text), (), (Sentence(0, len(text), tokens),))
    sentences = text if text and isinstance(text[0], list) else [text]
    return from_tokens(id_, [([str(word) for word in words], ()) for words in sentences])


def _without_space_tokens(document: Document) -> Document:
    (sentence,) = document.sentences
    tokens = tuple(token for token in sentence.tokens if document.text[slice(*token)] != " ")
    return replace(document, sentences=(replace(sentence, tokens=tokens),))


def _holds_annotation(key: str, value: Any, document: Document, has_own_key: bool) -> bool:
    """Whether a key that was not read seems to hold mentions, by its name or else by its shape."""
    if _NAMES_MENTIONS.fullmatch(key) and isinstance(value, list | dict | str):
        return not (has_own_key and key.startswith(("pred", "meta")))
    if has_own_key or key in OTHER_SPANS:
        return False
    if isinstance(value, str) and re.search("tag|label", key):
        value = value.split()
    if isinstance(value, list):
        one_per_token = [len(value)] == [len(sentence.tokens) for sentence in document.sentences]
        if ("O" in value and any(is_typed(str(tag)) for tag in value)) or (
            one_per_token and are_numbered(value) and re.search("tag|label|slot|class", key)
        ):
            return True
    return _holds_offsets(value, depth=4, listed=False)


def _holds_offsets(value: Any, depth: int, listed: bool) -> bool:
    """Whether some item of a list, at any depth, has a start and an end."""
    if not depth or not isinstance(value, list | dict):
        return False
    parts = list(value.values()) if isinstance(value, dict) else value
    if isinstance(value, dict):
        placed = any(re.search("(?i)start|begin|offset|span|from", key) for key in value)
    else:
        placed = len(parts) <= 4 and sum(type(part) is int for part in parts) == 2
    if listed and placed:
        return True
    return any(_holds_offsets(part, depth - 1, isinstance(value, list)) for part in parts[:20])
