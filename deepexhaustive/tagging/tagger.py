"""Load a model and tag text with it."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import replace
from itertools import tee
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

from deepexhaustive.documents import Document, Mention, from_tokens
from deepexhaustive.errors import Error
from deepexhaustive.runs.headers import locate_model
from deepexhaustive.tagging.pipeline import Pipeline
from deepexhaustive.text.languages import checked_language
from deepexhaustive.type_selection import Types, parse_types

if TYPE_CHECKING:
    from deepexhaustive.tagging.dictionary import Terms

log = logging.getLogger(__name__)


class Tagger:
    """A trained model, made by `Tagger.load` or `train`. Threads may share one.

    Mentions are sorted by their start, with the outermost first. They may nest but never cross;
    with `flat` they do not overlap at all. A higher `threshold`, from 0 to 1, trades recall for
    precision. `types`, such as "Gene,FamilyName=Gene", keeps some types and renames those with =.
    """

    def __init__(self, pipeline: Pipeline) -> None:
        self.pipeline = pipeline

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str] | None = None,
        *,
        device: str = "auto",
        engine: str | None = None,
        threads: int | None = None,
        language: str | None = None,
        dictionary: "Terms | None" = None,
    ) -> Self:
        """Open a model file, a training folder, or the bundled "genia" (the default) or "biored".

        `language`, a code such as "de", replaces the model's own for splitting sentences.

        `dictionary` is a CSV, TSV or plain list of terms, a list of such files, or a mapping such
        as {"BRCA1": "Gene"}. Each whole-word occurrence of a term is a mention with the score 1.
        """
        if not isinstance(path, str | os.PathLike | None):
            raise Error(f"a model is named by its path, not by {_kind(path)}")
        check_threads(threads)
        language = None if language is None else checked_language(language)
        return cls(Pipeline(locate_model(path), str(device), engine, threads, language, dictionary))

    @property
    def types(self) -> tuple[str, ...]:
        """The types of mention that this model knows, and those of its dictionary."""
        return self.pipeline.types

    @property
    def curves(self) -> list[dict[str, float]]:
        """Each epoch of training: "epoch", "loss", and dev "p", "r" and "f", if they were kept."""
        return [dict(epoch) for epoch in self.pipeline.saved.about.curves]

    def tag(
        self,
        text: str | Sequence[str],
        *,
        threshold: float | None = None,
        flat: bool = False,
        types: Types | None = None,
    ) -> list[Mention]:
        """The mentions in a string, or in one sentence's list of tokens.

        `text[mention.start:mention.end]` is the mention, so a list's offsets count tokens.
        """
        return next(self.tag_many([text], threshold=threshold, flat=flat, types=types))

    def tag_many(
        self,
        texts: Iterable[str | Sequence[str]],
        *,
        threshold: float | None = None,
        flat: bool = False,
        types: Types | None = None,
    ) -> Iterator[list[Mention]]:
        """`tag` for each text, lazily, and much faster than one at a time."""
        if isinstance(texts, str):
            raise Error("tag_many takes a list of texts; for one text, call tag")
        if not _is_list_like(texts):
            raise Error(f"tag_many takes a list of texts or a table's column, not {_kind(texts)}")
        texts, again = tee(_checked_texts(texts))
        documents = map(_as_document, texts)
        tagged = self.tag_documents(documents, threshold=threshold, flat=flat, types=types)
        return map(_in_own_offsets, again, tagged)

    def tag_documents(
        self,
        documents: Iterable[Document],
        *,
        threshold: float | None = None,
        flat: bool = False,
        types: Types | None = None,
    ) -> Iterator[Document]:
        """Each document with the model's mentions in place of its own, lazily.

        A document's own sentences and tokens are used if it has them.
        """
        if not _is_list_like(documents):
            raise Error(f"tag_documents takes a list of Documents, not {_kind(documents)}")
        self.pipeline.check_selection(selection := parse_types(types))
        return self.pipeline.stream(map(_checked_document, documents), threshold, flat, selection)


def check_threads(threads: object) -> None:
    if threads is not None and not (isinstance(threads, Integral) and int(threads) >= 0):
        raise Error(f"threads must be a positive whole number, not {threads!r}")


def _kind(value: object) -> str:
    """What a message calls a value of the wrong type. Tables mark a missing text with NaN."""
    if value is None or isinstance(value, int | float):
        return str(value)
    return f"a value of type {type(value).__name__}"


def _is_list_like(value: object) -> bool:
    """Not so a dictionary or a data frame: looping over one gives its keys, and not its texts."""
    if isinstance(value, str | bytes | Mapping) or hasattr(value, "columns"):
        return False
    return isinstance(value, Iterable) or hasattr(value, "__getitem__")


def _checked_texts(texts: Iterable[Any]) -> Iterator[str | list[str]]:
    warned = False
    for index, text in enumerate(texts):
        if isinstance(text, str):
            yield text
            continue
        place = f" (at index {index})" if index else ""
        if not _is_list_like(text) or isinstance(text, Set):
            raise Error(f"a text is a string or a list of tokens, not {_kind(text)}{place}")
        tokens = list(text)
        if not all(isinstance(token, str) and token for token in tokens):
            raise Error(f"each token must be a string, and not an empty one{place}")
        if not warned and sum(len(token.split()) > 1 for token in tokens) > len(tokens) / 2:
            warned = True
            log.warning(
                "a list is read as the tokens of one sentence, but most of these hold spaces; "
                "to tag several texts, give their list to tag_many"
            )
        yield tokens


def _checked_document(document: object) -> Document:
    if not isinstance(document, Document):
        raise Error(f"tag_documents takes Documents, not {_kind(document)}; tag_many takes texts")
    if not isinstance(document.text, str):
        raise Error(f"document {document.id!r}: its text is {_kind(document.text)}, not a string")
    if not document.sentences:
        return document
    from deepexhaustive.formats import checked_documents  # raw text does not pay for this import

    (checked,) = checked_documents(
        [Document(str(document.id), document.text, (), document.sentences)]
    )
    return replace(document, sentences=checked.sentences)


def _as_document(text: str | Sequence[str]) -> Document:
    return Document("", text) if isinstance(text, str) else from_tokens("", [(text, ())])


def _in_own_offsets(text: str | Sequence[str], tagged: Document) -> list[Mention]:
    """The mentions, with offsets that count tokens if the text was a list of them."""
    if isinstance(text, str) or not tagged.mentions:
        return list(tagged.mentions)
    tokens = tagged.sentences[0].tokens
    starts = {start: k for k, (start, _) in enumerate(tokens)}
    ends = {end: k + 1 for k, (_, end) in enumerate(tokens)}
    return [replace(m, start=starts[m.start], end=ends[m.end]) for m in tagged.mentions]
