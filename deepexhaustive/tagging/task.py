"""The options of `deepexhaustive tag`, and tagging all inputs into one output."""

import gc
import select
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from deepexhaustive.documents import Document
from deepexhaustive.errors import Error
from deepexhaustive.formats import stream, write
from deepexhaustive.formats.reading import matching
from deepexhaustive.formats.registry import OF_TOKENS
from deepexhaustive.formats.writing import title_of
from deepexhaustive.text.examples import split_between_mentions
from deepexhaustive.type_selection import TypeSelection

if TYPE_CHECKING:
    from deepexhaustive.tagging.tagger import Tagger

STANDARD_STREAM = Path("-")


@dataclass(frozen=True, kw_only=True)
class TaggingTask:
    """How to read, tag and write. It is plain data, so that it can be sent to a worker."""

    model: Path
    source_format: str | None
    text_field: str | tuple[str, ...] | None
    id_field: str | None
    skip_bad: bool
    format: str
    threshold: float | None
    flat: bool
    types: TypeSelection | None
    dictionaries: tuple[Path, ...]
    dictionary_only: bool
    language: str | None
    device: str
    engine: str | None
    threads: int | None

    def load_tagger(self) -> "Tagger":
        terms, only = self.dictionaries or None, self.dictionary_only
        return _import_tagger()(
            self.model, self.device, self.engine, self.threads, self.language, terms, only
        )

    def read(self, *paths: Path) -> Iterator[Document]:
        return stream(
            paths,
            self.source_format,
            skip_bad=self.skip_bad,
            text_field=self.text_field,
            id_field=self.id_field,
        )

    def tag_and_write(
        self,
        tagger: "Tagger",
        documents: Iterable[Document],
        output: Path,
        inputs: Sequence[Path],
        would_wait: Callable[[], bool] = lambda: False,
    ) -> None:
        """Tag the documents and write them, with tokens and sentences if the format needs them."""
        tagged = tagger.stream(documents, self.threshold, self.flat, self.types, would_wait)
        if output != STANDARD_STREAM or not sys.stdout.isatty():  # or the results show the progress
            tagged = tagger.progress.tracking(tagged, "tagging", None, "documents")
        if self.format in (*OF_TOKENS, "csv"):
            tokeniser, language = tagger.saved.tokeniser, tagger.language
            tagged = (split_between_mentions(document, tokeniser, language) for document in tagged)
        write(tagged, output, self.format, title=title_of(inputs))


def tag_into(task: TaggingTask, inputs: Sequence[Path], output: Path) -> None:
    """Tag the inputs one after another, in this process, into one output."""
    inputs = [match for path in inputs for match in matching(path)]
    if missing := [path for path in inputs if path != STANDARD_STREAM and not path.exists()]:
        raise Error(f"{missing[0]}: No such file or directory")
    documents = task.read(*inputs)
    first = list(islice(documents, 1))  # a bad file is refused before the model loads
    would_wait = _input_is_idle if STANDARD_STREAM in inputs else lambda: False
    tagger = task.load_tagger()
    tagger.check_selection(task.types)
    task.tag_and_write(tagger, chain(first, documents), output, inputs, would_wait)


@cache
def _import_tagger() -> "type[Tagger]":
    """Chainer is imported late, so that a bad input is refused at once.

    Its many objects live until the end. Searching them for garbage, as they are made and again at
    the exit, would take a fifth of the time of a short job.
    """
    gc.disable()
    try:
        from deepexhaustive.tagging.tagger import Tagger
    finally:
        gc.freeze()
        gc.enable()
    return Tagger


def _input_is_idle() -> bool:
    try:
        return not select.select([sys.stdin], [], [], 0.002)[0]
    except (OSError, ValueError):  # not a kind of input that can be polled
        return False
