"""Load a model and tag text with it."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import tee
from typing import Self

from deepexhaustive.documents import Document, Mention, from_tokens
from deepexhaustive.errors import Error
from deepexhaustive.inference.pipeline import Pipeline
from deepexhaustive.model.file import locate_model


class Tagger:
    """A trained model, made by `Tagger.load` or `train`. Threads may share one.

    Mentions come by start, outermost first. They may nest but never cross; with `flat` they do
    not overlap at all. A higher `threshold`, from 0 to 1, trades recall for precision.
    """

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline

    @classmethod
    def load(
        cls,
        path: str | os.PathLike[str] | None = None,
        *,
        device: str = "auto",
        engine: str | None = None,
        threads: int | None = None,
    ) -> Self:
        """Open a model file, a training folder or, by default, the bundled GENIA model."""
        return cls(Pipeline(locate_model(path), device, engine, threads))

    @property
    def types(self) -> tuple[str, ...]:
        """The types of mention that this model knows."""
        return self._pipeline.saved.vocabulary.types

    def tag(
        self, text: str | Sequence[str], *, threshold: float | None = None, flat: bool = False
    ) -> list[Mention]:
        """The mentions in a string, or in one sentence's list of tokens.

        `text[mention.start:mention.end]` is the mention, so a list's offsets count tokens.
        """
        return next(self.tag_many([text], threshold=threshold, flat=flat))

    def tag_many(
        self,
        texts: Iterable[str | Sequence[str]],
        *,
        threshold: float | None = None,
        flat: bool = False,
    ) -> Iterator[list[Mention]]:
        """`tag` for each text, lazily, and much faster than one at a time."""
        if isinstance(texts, str):
            raise Error("tag_many takes a list of texts; for one text, call tag")
        texts, again = tee(text if isinstance(text, str) else list(text) for text in texts)
        tagged = self.tag_documents(map(_as_document, texts), threshold=threshold, flat=flat)
        return map(_in_own_offsets, again, tagged)

    def tag_documents(
        self, documents: Iterable[Document], *, threshold: float | None = None, flat: bool = False
    ) -> Iterator[Document]:
        """Each document with the model's mentions in place of its own, lazily.

        A document's own sentences and tokens are used if it has them.
        """
        return self._pipeline.stream(documents, threshold, "none" if flat else "nested")


def _as_document(text: str | Sequence[str]) -> Document:
    if isinstance(text, str):
        return Document("", text)
    if not all(isinstance(token, str) and token for token in text):
        raise Error("each token must be a string, and not an empty one")
    return from_tokens("", [(text, ())])


def _in_own_offsets(text: str | Sequence[str], tagged: Document) -> list[Mention]:
    if isinstance(text, str) or not tagged.mentions:
        return list(tagged.mentions)
    tokens = tagged.sentences[0].tokens
    starts = {start: k for k, (start, _) in enumerate(tokens)}
    ends = {end: k + 1 for k, (_, end) in enumerate(tokens)}
    return [replace(m, start=starts[m.start], end=ends[m.end]) for m in tagged.mentions]
