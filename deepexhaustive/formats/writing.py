"""Write documents in any format, whole or not at all."""

import gzip
import logging
import os
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deepexhaustive.document_checks import checked_documents
from deepexhaustive.documents import Document, Mention
from deepexhaustive.errors import Error
from deepexhaustive.formats.registry import BY_SUFFIX, WITHOUT_FIELDS, WRITABLE, writer
from deepexhaustive.runtime.display import harmless, quote, tally, visible
from deepexhaustive.runtime.files import (
    as_path,
    compression,
    replacing,
    suffix,
    through_compression,
)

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
    What the format cannot express is named in one warning, and a document that could not be read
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


def title_of(inputs: Sequence[str | Path]) -> str:
    """The first input's name. Standard input has none."""
    name = Path(inputs[0]).absolute().name
    return "" if name == "-" else f"{name}, …" if len(inputs) > 1 else name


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
    """Replace the characters that a format cannot contain, and count them as `what`."""
    text, count = unfit.subn(by, text)
    left_out[what] += count
    return text


def to_utf8(text: str, left_out: Counter[str]) -> bytes:
    """Half a surrogate pair, which UTF-8 cannot encode, becomes U+FFFD so that offsets stay."""
    return replace_unfit(_SURROGATE, "\ufffd", text, left_out, "halves of surrogate pairs").encode()


def continuous_mentions(document: Document, left_out: Counter[str]) -> list[Mention]:
    """The mentions that are one stretch of text, which is all that most editors can annotate."""
    left_out["discontinuous mentions"] += sum(bool(m.fragments) for m in document.mentions)
    left_out["empty mentions"] += sum(m.start == m.end for m in document.mentions)
    return [m for m in document.mentions if m.start < m.end and not m.fragments]


def count_scores_and_tokens(document: Document, left_out: Counter[str]) -> None:
    left_out["scores"] += sum(mention.score is not None for mention in document.mentions)
    left_out["sentence and token offsets"] += len(document.sentences)


def token_sentences(
    documents: Iterable[Document], left_out: Counter[str]
) -> Iterator[tuple[str, list["Example"]]]:
    """Each document's id and sentences. One warning counts the mentions that do not fit tokens."""
    # The tokenisers are slow to import, and readers do not need them.
    from deepexhaustive.text.examples import to_examples, warn_about
    from deepexhaustive.text.tokens import DEFAULT_TOKENISER, tokenise

    skipped_mentions: Counter[str] = Counter()
    for document in documents:
        left_out["scores"] += sum(mention.score is not None for mention in document.mentions)
        document = tokenise(document, DEFAULT_TOKENISER)
        examples = to_examples([document], skipped_mentions=skipped_mentions)
        # An example has the words as a model sees them, without their invisible characters.
        pairs = zip(examples, document.sentences, strict=True)
        sentences = [replace(one, words=tuple(document.words(place))) for one, place in pairs]
        left_out["documents without a token"] += not sentences
        if sentences:
            yield document.id, sentences
    warn_about(skipped_mentions)
