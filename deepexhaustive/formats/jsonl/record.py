"""Convert one JSON record or Label Studio task to a document. Unread keys become fields."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from deepexhaustive.document_checks import checked_sentences
from deepexhaustive.documents import Document, Offsets, Sentence, from_tokens
from deepexhaustive.errors import Error
from deepexhaustive.formats.input_file import InputFile, Malformed
from deepexhaustive.formats.jsonl import dialects
from deepexhaustive.formats.jsonl.dialects import Dialect, Indexing, JsonRecord, Match
from deepexhaustive.formats.mentions import (
    CHARACTERS,
    NO_TOKEN,
    UTF16,
    Annotation,
    Interpretation,
    choose,
    in_characters,
    interpret,
    interpret_line_breaks,
    to_mentions,
    whole_number,
)
from deepexhaustive.formats.records import expected_shape
from deepexhaustive.formats.tables import TEXT_FIELDS, find_field
from deepexhaustive.formats.tags import (
    FILLERS,
    as_tag,
    holds_tags,
    is_typed,
    is_unusual_tag,
    to_spans,
    types_of,
    without_type_o,
)
from deepexhaustive.runtime.display import quote

ID_KEYS = ("doc_id", "doc_key", "id", "orig_id", "org_id")
_SYNTAX_KEYS = {"pos", "pos_tags", "chunk_tags"}
UNANNOUNCED_KEYS = {*ID_KEYS, "answer", *_SYNTAX_KEYS}  # left out without a warning
OTHER_SPANS = {"tokens", "words", "sents", "sentences", "sections", "relations", *_SYNTAX_KEYS}
_NAMES_MENTIONS = re.compile(r"(\w+_)?(ner|ents|entities|mentions|spans|annotations)(_\w+)?")
_UNNAMED = (
    "contains numbered tags; give their names in order with --tag-names O,B-PER,I-PER,… "
    "(tag_names= in Python)"
)


def to_document(record: JsonRecord, number: int, file: InputFile) -> tuple[Document, bool]:
    """The document, and whether the record has a key for mentions, even an empty one.

    The keys that were not read are the document's `fields`.
    """
    id_key = next((key for key in ID_KEYS if record.get(key) is not None), None)
    id_ = str(record[id_key] if id_key else number)
    record, found = _with_tag_names(record, list(dialects.matches(record)), file)
    if not any(holds_tags(str(tag)) for tag in dialects.items_of(record.get("tags"))):
        # Beside another key of mentions, these are parts of speech.
        found = [match for match in found if match.mentions_key != "tags"] or found
    filled = [match for match in found if record[match.mentions_key]]
    if filled:
        document, used = _annotated(id_, record, filled, file)
    elif key := found[0].text_key if found else dialects.text_key(record):
        document, used = _without_mentions(id_, record[key]), {key}
    else:
        raise Malformed(
            f"no known JSON dialect has the keys {quote(', '.join(record), 80)}; "
            "if one of them contains the text, tag and convert take its name as --text-field"
        )
    if len(document.sentences) == 1 and len(document.sentences[0].tokens) == len(document.text):
        document = _without_space_tokens(document)
    if record.get("sentences") and any(match.dialect.name == "ours" for match in found):
        given = (Sentence(s["start"], s["end"], s.get("tokens", ())) for s in record["sentences"])
        try:
            document = replace(document, sentences=checked_sentences(given, len(document.text)))
        except Error as error:
            raise Malformed(error) from None
        used.add("sentences")
    used |= {match.mentions_key for match in found if record[match.mentions_key] == []}
    fields = {}
    for key, value in record.items():
        if key in used or key == id_key or (key, value) == dialects.IN_UTF16:
            continue
        may_annotate = value and not filled and key not in UNANNOUNCED_KEYS
        if may_annotate and _holds_annotation(key, value, document, has_own_key=bool(found)):
            example = quote(value[0] if isinstance(value, list) else value, 80)
            why = f"contains annotation in no known JSON dialect: {example}"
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
    if len(used) > 2:  # several keys may contain one mention, as spaCy's ents and spans do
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
    if dialect.indexing is Indexing.CHARACTERS and dialects.IN_UTF16 in record.items():
        # Offsets that cannot be UTF-16 are tried as characters, and refused if they fit neither.
        yield next(interpret(bare.text, annotations, [UTF16, CHARACTERS]))
    elif dialect.name == "ours" and not any(one.quoted for one in annotations):
        # We count characters. Others with our keys, such as a web page's script, also quote.
        yield Interpretation(CHARACTERS, bare.text, annotations)
    elif dialect.indexing in dialects.OF_CHARACTERS:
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
    """Whether a key that was not read seems to have mentions, by its name or else by its shape."""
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


def annotations_of(
    value: Any,
    dialect: Dialect,
    lengths: Sequence[int],
    bare: Document,
    file: InputFile,
    left_out: Counter[str],
) -> Iterator[Annotation]:
    """`bare` is the document without mentions, and `lengths` counts each sentence's tokens."""
    tokens = [token for sentence in bare.sentences for token in sentence.tokens]
    items = [] if value is None else dialects.items_of(value)
    if dialect.indexing is Indexing.TAGS:
        if items and len(items) != len(tokens):
            raise Malformed(f"{len(tokens)} tokens have {len(items)} tags")
        tags = _usual_tags([tag.strip() for tag in items])
        file.tag_types |= types_of(tags)
        spans = dict.fromkeys(to_spans(tags))
        for first, after, type_ in without_type_o(spans, file.tag_types, left_out):
            yield Annotation(in_characters([(first, after)], tokens), type_)
    elif dialect.indexing in dialects.OF_SENTENCES:
        if items and len(items) != len(lengths):
            raise Malformed(f"{len(lengths)} sentences have {len(items)} lists of mentions")
        origin = 0
        for length, found in zip(lengths, items, strict=False):
            within = dialect.indexing is Indexing.SENTENCE_TOKENS
            scope = tokens[origin : origin + length] if within else tokens
            for item in found:
                yield from _annotations(item, dialect, scope, left_out)
            origin += length
    else:
        for item in _with_types_third(items, bare.text):
            yield from _annotations(item, dialect, tokens, left_out)


def are_numbered(tags: Any) -> bool:
    return bool(tags) and all(str(tag).lstrip("-").isdecimal() for tag in tags)


def tags_by_name(tags: Sequence[Any], names: Sequence[str]) -> list[str]:
    """Numbered tags by their names."""
    numbers = list(map(int, tags))
    if strange := [number for number in numbers if not 0 <= number < len(names)]:
        raise Malformed(f"the tag {strange[0]} has no name: {len(names)} names count from 0")
    return [names[number] for number in numbers]


def _usual_tags(tags: list[str]) -> list[str]:
    """Beside prefixed tags, a word such as [PAD] or Other is no bare type."""
    bare = {tag for tag in {*tags} - {*FILLERS} if not (holds_tags(tag) or is_unusual_tag(tag))}
    if bare and any(map(is_typed, tags)):
        raise Malformed(f"expected a tag such as O or B-DNA, not {quote(min(bare))}")
    return list(map(as_tag, tags))


def _annotations(
    item: Any, dialect: Dialect, tokens: Sequence[Offsets], left_out: Counter[str]
) -> Iterator[Annotation]:
    """One for each of a mention's types."""
    place, types, quoted = dialects.parts_of(item, dialect)
    extra = item if isinstance(item, dict) else {}
    if extra.get("answer") == "reject" or types == []:
        left_out["spans that were rejected or have no label"] += 1
        return
    score = None if extra.get("score") is None else float(extra["score"])
    if score is not None and not math.isfinite(score):
        raise Malformed(f"expected a score, not {score}")
    fragments = _runs(place, dialect.indexing)
    if dialect.indexing is Indexing.CHARACTERS and extra.get("fragments"):
        fragments = [(whole_number(a), whole_number(b)) for a, b in extra["fragments"]]
    elif dialect.indexing not in dialects.OF_CHARACTERS:
        left_out[NO_TOKEN] += any(first == after for first, after in fragments)
        fragments = in_characters(fragments, tokens)
    for type_ in types if isinstance(types, list) else [types]:
        yield Annotation(fragments, type_, quoted, score)


def _with_types_third(items: list[Any], text: str) -> list[Any]:
    """Lists have their type after their offsets, unless all have their quote there."""
    lists = [item for item in items if isinstance(item, list) and len(item) == 4]
    quoted = [
        [start, end, type_]
        for start, end, third, type_ in lists
        if third == text[whole_number(start) : whole_number(end)]
    ]
    return quoted if len(quoted) == len(items) else items


def _runs(place: list[Any], indexing: Indexing) -> list[Offsets]:
    """The start and the exclusive end of each fragment, in the dialect's own unit."""
    if indexing is Indexing.TOKEN_LIST:
        numbers = enumerate(sorted(set(map(whole_number, place[0]))))
        runs = [list(run) for _, run in groupby(numbers, lambda pair: pair[1] - pair[0])]
        return [(run[0][1], run[-1][1] + 1) for run in runs]
    if len(place) == 1:
        pairs = place[0] if isinstance(place[0][0], list) else place
    else:
        pairs = zip(*place, strict=True) if isinstance(place[0], list) else [place]
    beyond = indexing not in (Indexing.CHARACTERS, Indexing.TOKENS)
    return [(whole_number(start), whole_number(end) + beyond) for start, end in pairs]


# What the short export (JSON-MIN) adds to each task's own fields.
_BOOKKEEPING = {"annotator", "annotation_id", "created_at", "updated_at", "lead_time"}
_QUOTES_TO_TRY = 20
_STORED_FILE = re.compile(r"/data/(?:upload|local-files)/.*|(?:s3|gs|azure-blob)://.*")
_ADDRESS = re.compile(r"https?://\S+|(?:[A-Za-z]:)?[\w.~/\\-]+\.txt")


def is_task(record: JsonRecord) -> bool:
    return _is_full(record) or "annotation_id" in record or bool(_task_spans(record))


def _is_full(record: JsonRecord) -> bool:
    """A task of the full export has its text within `data`, and never beside it."""
    own_text = record.get(find_field(record, None, TEXT_FIELDS) or "")
    return isinstance(record.get("data"), dict) and not isinstance(own_text, str)


def flatten(task: JsonRecord, file: InputFile) -> tuple[JsonRecord, bool]:
    """A Label Studio task as a record with the key "text", and whether anyone annotated it."""
    if _is_full(task):
        record, annotated = _from_full_export(task, file)
    else:
        record = {key: value for key, value in task.items() if key not in _BOOKKEEPING}
        annotated = task.get("annotation_id", True) not in (None, "") or bool(_task_spans(task))
    if (key := _task_text_key(record)) and key != "text":
        file.left_out["the key 'text'"] += bool(record.get("text"))
        record["text"] = record.pop(key)
    if _is_path(text := str(record.get("text")), _task_spans(record)):
        raise Error(
            f"{file.place()}: the task contains a path, {quote(text, 80)}, and not the text; "
            "put each file's text in its place"
        )
    return {"label": []} | record, annotated


def _is_path(text: str, spans: list[dict[str, Any]]) -> bool:
    """With valueType="url", the spans index a file that the export does not contain."""
    if not (_STORED_FILE.fullmatch(text) or (spans and _ADDRESS.fullmatch(text))):
        return False
    return not any(span.get("text") == text[span["start"] : span.get("end")] for span in spans)


def _from_full_export(task: JsonRecord, file: InputFile) -> tuple[JsonRecord, bool]:
    """Of several annotators' passes, the ground truth is read, or else the first.

    A file made for importing has no key for annotations at all, and its predictions are read.
    """
    given = task.get("annotations", task.get("completions"))
    predictions = list(task.get("predictions") or ())
    passes = [one for one in given or () if not (one.get("was_cancelled") or one.get("skipped"))]
    if given is None and predictions:
        passes = [predictions.pop(0)]
    results = max(passes, key=lambda one: bool(one.get("ground_truth")))["result"] if passes else []
    labelled = [result for result in results if "labels" in result.get("value", ())]
    if len(texts := {str(one["to_name"]) for one in labelled if "to_name" in one}) > 1:
        why = f"has spans in several texts, {quote(', '.join(sorted(texts)))}; only one is read"
        file.not_understood("the key 'result'", why)
    # A corrected region keeps the score of the prediction that it was copied from.
    spans = [
        {"score": one.get("score") if given is None else None} | one["value"] for one in labelled
    ]
    file.left_out["further annotators' passes"] += len(passes[1:])
    file.left_out["relations and other results"] += len(results) - len(spans)
    file.left_out["predictions"] += len(predictions)
    if any("start" in result.get("value", ()) for result in results) and not spans:
        kinds = ", ".join(sorted({str(result.get("type"))[:40] for result in results}))
        file.not_understood("the key 'result'", f"contains spans of {kinds!r}, and not of 'labels'")
    key = _task_text_key({**task["data"], "": spans})
    id_ = task["data"].get("doc_id", task.get("id"))
    record = {"id": id_, "text": task["data"].get(key), "label": spans}
    return record, bool(passes) or given is None


def _task_spans(record: JsonRecord) -> list[dict[str, Any]]:
    lists = (value for value in record.values() if isinstance(value, list) and value)
    spans = (v for v in lists if isinstance(v[0], dict) and v[0].keys() >= {"start", "labels"})
    return [span for value in spans for span in value]


def _task_text_key(record: JsonRecord) -> str | None:
    """The field that the spans quote; failing that `text`, or else the longest."""
    quotes = [
        (span["text"], whole_number(span["start"]))
        for span in _task_spans(record)[:_QUOTES_TO_TRY]
        if isinstance(span.get("text"), str)
    ]

    def rank(key: str) -> tuple[int, int, bool, int]:
        text = record[key]
        in_place = sum(text.startswith(quoted, start) for quoted, start in quotes)
        anywhere = sum(quoted in text for quoted, _ in quotes)  # a browser's offsets may differ
        return in_place, anywhere, key == "text", len(text)

    texts = [key for key, value in record.items() if isinstance(value, str)]
    return max(texts, key=rank, default=None)
