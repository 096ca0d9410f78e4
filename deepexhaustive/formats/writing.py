"""Write documents in any format, whole or not at all."""

import gzip
import logging
import math
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from itertools import chain
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deepexhaustive.documents import Document, Mention, Offsets, Sentence
from deepexhaustive.errors import Error
from deepexhaustive.formats.display import harmless, quote, tally, visible
from deepexhaustive.formats.input_file import (
    Malformed,
    as_path,
    compression,
    suffix,
    through_compression,
)
from deepexhaustive.formats.registry import BY_SUFFIX, WITHOUT_FIELDS, WRITABLE, writer
from deepexhaustive.formats.tables import is_missing
from deepexhaustive.runtime.files import replacing

if TYPE_CHECKING:
    from deepexhaustive.text.examples import Example

log = logging.getLogger(__name__)


def write(
    documents: Iterable[Document],
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    title: str = "",
) -> None:
    """Write documents to a file, to a brat folder, or to standard output for "-".

    The format comes from the suffix unless it is given, and `.gz`, `.bz2` or `.xz` compresses.
    What the format cannot hold is named in one warning, and a document that could not be read
    back raises `Error`. If anything fails, an earlier file stays as it was.

    A model or a read-only file is never replaced, nor a brat file that someone has edited.
    `title` is that of an HTML page.
    """
    left_out: Counter[str] = Counter()
    documents, target = checked_documents(documents, left_out), as_path(path)
    format = format or format_of(path)
    if format in WITHOUT_FIELDS:
        documents = _counting_fields(documents, left_out)
    try:
        _write_as(format, documents, target, left_out, title)
    except RecursionError as error:
        raise Error("a document's field is nested too deeply to be written") from error
    if +left_out:
        log.warning("writing %s left out %s", format, tally(left_out))


def format_of(name: str | os.PathLike[str]) -> str:
    """The format that an output's name asks for."""
    path = Path(name)
    if str(path) == "-":
        return "jsonl"
    if path.is_dir() or os.fspath(name).endswith(os.sep):
        return "brat"
    if BY_SUFFIX.get(suffix(path)) not in WRITABLE or suffix(path) in (".a1", ".a2"):
        problem = (
            f"the suffix names no format that is written; give --to one of {', '.join(WRITABLE)}"
        )
        raise Error(f"{visible(str(path))}: {problem}")
    return BY_SUFFIX[suffix(path)]


def _write_as(
    format: str, documents: Iterator[Document], target: Path, left_out: Counter[str], title: str
) -> None:
    render = partial(writer(format), title=title) if format == "html" else writer(format)
    if format == "brat":
        render(documents, target, left_out)
    elif str(target) != "-":
        _save((_encoded(piece, left_out) for piece in render(documents, left_out)), target)
    elif format == "parquet" and (sys.stdout.isatty() or not hasattr(sys.stdout, "buffer")):
        raise Error("Parquet is not text, so it is written only to a file or a pipe")
    elif not sys.stdout.isatty():
        _print(render(documents, left_out), left_out)
    elif format == "brackets":
        _print(render(documents, left_out, not os.environ.get("NO_COLOR")), left_out)
    else:
        _print(map(harmless, render(documents, left_out)), left_out)


def _counting_fields(documents: Iterable[Document], left_out: Counter[str]) -> Iterator[Document]:
    for document in documents:
        left_out.update(f"the field {quote(name)}" for name in document.fields)
        yield document


def _encoded(piece: str | bytes, left_out: Counter[str]) -> bytes:
    return piece if isinstance(piece, bytes) else to_utf8(piece, left_out)


def _print(pieces: Iterator[str], left_out: Counter[str]) -> None:
    sys.stdout.flush()
    binary = getattr(sys.stdout, "buffer", None)  # a notebook has none
    for piece in pieces:
        if binary:
            binary.write(_encoded(piece, left_out))
        else:
            sys.stdout.write(piece)
        sys.stdout.flush()


def _save(pieces: Iterator[bytes], path: Path) -> None:
    with ExitStack() as stack:
        draft = stack.enter_context(replacing(path))
        file: Any = stack.enter_context(draft.open("wb"))
        if (kind := compression(path)) == ".gz":  # without a name or a time, so that bytes repeat
            file = stack.enter_context(gzip.GzipFile("", "wb", fileobj=file, mtime=0))
        elif kind:
            file = stack.enter_context(through_compression(file, "wb", kind))
        file.writelines(pieces)


_SURROGATE = re.compile("[\ud800-\udfff]")


def replace_unfit(
    unfit: re.Pattern[str], by: str, text: str, left_out: Counter[str], what: str
) -> str:
    """The text with `by` for each match of `unfit`. Each counts as `what` in `left_out`."""
    text, count = unfit.subn(by, text)
    left_out[what] += count
    return text


def to_utf8(text: str, left_out: Counter[str]) -> bytes:
    """UTF-8 cannot hold half of a surrogate pair. U+FFFD takes its place, so offsets still hold."""
    return replace_unfit(_SURROGATE, "\ufffd", text, left_out, "halves of surrogate pairs").encode()


def continuous_mentions(document: Document, left_out: Counter[str]) -> list[Mention]:
    """The mentions that are one stretch of text, which is all that most editors can mark."""
    left_out["discontinuous mentions"] += sum(bool(m.fragments) for m in document.mentions)
    left_out["empty mentions"] += sum(m.start == m.end for m in document.mentions)
    return [m for m in document.mentions if m.start < m.end and not m.fragments]


def count_scores(document: Document, left_out: Counter[str]) -> None:
    left_out["scores"] += sum(mention.score is not None for mention in document.mentions)


def count_scores_and_tokens(document: Document, left_out: Counter[str]) -> None:
    count_scores(document, left_out)
    left_out["sentence and token offsets"] += len(document.sentences)


def checked_documents(
    documents: object, left_out: Counter[str] | None = None
) -> Iterator[Document]:
    """The documents as a reader would give them: with plain numbers, tuples and trimmed types.

    Each is checked when it is reached, and one that no file could hold raises `Error`.
    """
    is_data_frame = hasattr(documents, "columns")
    is_other = is_data_frame or isinstance(documents, str | bytes | dict)
    if is_other or not isinstance(documents, Iterable):
        raise Error(f"expected a list of documents, not {type(documents).__name__}")
    return (_document(one, Counter() if left_out is None else left_out) for one in documents)


def _document(document: object, left_out: Counter[str]) -> Document:
    if not isinstance(document, Document):
        raise Error(f"expected a Document, not {type(document).__name__}")
    text, fields = document.text, document.fields
    try:
        if document.id is not None and is_missing(document.id):
            raise Error("its id is missing")
        if not isinstance(text, str):
            raise Error(f"its text must be a string, not {type(text).__name__}")
        if not (isinstance(fields, Mapping) and all(isinstance(name, str) for name in fields)):
            raise Error("its fields must be a dictionary whose keys are strings")
        mentions = tuple(_mention(m, len(text), left_out) for m in _all(document.mentions, Mention))
        sentences = checked_sentences(_all(document.sentences, Sentence), len(text))
    except (TypeError, ValueError) as error:
        problem = "fragments and tokens must be pairs of offsets"
        raise Error(f"document {quote(document.id)}: {problem}") from error
    except Error as error:
        raise Error(f"document {quote(document.id)}: {error}") from None
    fields = {name: None if is_missing(value) else value for name, value in fields.items()}
    return Document(str(document.id), text, mentions, sentences, fields=fields)


def _all(items: object, kind: type) -> tuple[Any, ...]:
    if isinstance(items, Iterable):
        items = tuple(items)
        if all(isinstance(item, kind) for item in items):
            return items
    raise Error(f"expected a list of {kind.__name__} objects, not {quote(items)}")


def _offsets(start: Any, end: Any, length: int) -> Offsets:
    if not (isinstance(start, int | Integral) and isinstance(end, int | Integral)):
        raise Malformed(f"offsets must be whole numbers, not {quote(start)} and {quote(end)}")
    if not 0 <= int(start) <= int(end) <= length:
        raise Malformed(f"{start} to {end} is not within its text")
    return int(start), int(end)


def _mention(mention: Mention, length: int, left_out: Counter[str]) -> Mention:
    start, end = _offsets(mention.start, mention.end, length)
    pieces = () if mention.fragments is None else mention.fragments
    fragments = tuple(_offsets(a, b, length) for a, b in pieces)
    type_, score = mention.type, mention.score
    if not isinstance(type_, str) or not type_.strip():
        shown = quote(type_) if isinstance(type_, str) else f"{type(type_).__name__} {quote(type_)}"
        raise Error(f"the mention at {start} to {end} needs a type that is a name, not {shown}")
    if score is not None and not (isinstance(score, float | Real) and math.isfinite(score)):
        raise Error(f"the mention at {start} to {end} needs a finite score, not {quote(score)}")
    left_out["spaces around types"] += type_ != type_.strip()
    text = mention.text if isinstance(mention.text, str) else ""
    score = None if score is None else float(score)
    return Mention(start, end, str(type_).strip(), text, score, fragments)


def checked_sentences(given: Iterable[Sentence], length: int) -> tuple[Sentence, ...]:
    """Sentences with plain numbers. Raises `Malformed` unless they lie in order in their text."""
    sentences, offsets = [], []
    for sentence in given:
        start, end = _offsets(sentence.start, sentence.end, length)
        tokens = [
            (a, b)
            if type(a) is type(b) is int and 0 <= a <= b <= length
            else _offsets(a, b, length)
            for a, b in sentence.tokens
        ]
        sentences.append(Sentence(start, end, tuple(tokens)))
        offsets += [start, *chain.from_iterable(tokens), end]
    if offsets != sorted(offsets):
        raise Malformed("its sentences and their tokens must lie in order within its text")
    return tuple(sentences)


def token_sentences(
    documents: Iterable[Document], left_out: Counter[str]
) -> Iterator[tuple[str, list["Example"]]]:
    """Each document's id and sentences. One warning counts the mentions that do not fit tokens."""
    # The tokenisers are slow to import, and readers do not need them.
    from deepexhaustive.text.examples import to_examples, warn_about
    from deepexhaustive.text.tokens import DEFAULT_TOKENISER, tokenise

    skipped_mentions: Counter[str] = Counter()
    for document in documents:
        count_scores(document, left_out)
        document = tokenise(document, DEFAULT_TOKENISER)
        examples = to_examples([document], skipped_mentions=skipped_mentions)
        # An example has the words as a model sees them, without their invisible characters.
        pairs = zip(examples, document.sentences, strict=True)
        sentences = [replace(one, words=tuple(document.words(place))) for one, place in pairs]
        left_out["documents without a token"] += not sentences
        if sentences:
            yield document.id, sentences
    warn_about(skipped_mentions)
