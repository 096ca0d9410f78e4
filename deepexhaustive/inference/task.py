"""The options of `deepexhaustive tag`, and tagging all inputs into one output."""

import logging
import os
import select
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from deepexhaustive.documents import Document
from deepexhaustive.errors import Error
from deepexhaustive.formats import stream, write
from deepexhaustive.formats.common.paths import document_name
from deepexhaustive.formats.names import OF_TOKENS
from deepexhaustive.inference.decoding import Overlaps

if TYPE_CHECKING:
    from deepexhaustive.inference.pipeline import Pipeline

log = logging.getLogger(__name__)

STANDARD_STREAM = Path("-")


@dataclass(frozen=True, kw_only=True)
class TaggingTask:
    """How to read, tag and write. It is plain data, so that it can be sent to a worker."""

    model: Path
    source_format: str | None
    text_field: str | None
    id_field: str | None
    skip_bad: bool
    format: str
    threshold: float | None
    overlaps: Overlaps
    language: str | None
    device: str
    engine: str | None
    threads: int | None

    def load_pipeline(self) -> "Pipeline":
        # Imported here, since a process that only hands out files needs no Chainer.
        from deepexhaustive.inference.pipeline import Pipeline

        return Pipeline(self.model, self.device, self.engine, self.threads, self.language)

    def read(self, path: Path) -> Iterator[Document]:
        return stream(
            path,
            self.source_format,
            skip_bad=self.skip_bad,
            text_field=self.text_field,
            id_field=self.id_field,
        )

    def tag_and_write(
        self,
        pipeline: "Pipeline",
        documents: Iterable[Document],
        output: Path,
        would_wait: Callable[[], bool] = lambda: False,
    ) -> None:
        """Only a format that consists of tokens gets any that the input did not have."""
        if self.format in OF_TOKENS:
            documents = map(pipeline.tokenise, documents)
        tagged = pipeline.stream(documents, self.threshold, self.overlaps, would_wait)
        write(tagged, output, self.format)


def tag_into(task: TaggingTask, inputs: Sequence[Path], output: Path) -> None:
    """Tag the inputs one after another, in this process, into one output."""
    if missing := [path for path in inputs if path != STANDARD_STREAM and not path.exists()]:
        raise Error(f"{missing[0]}: No such file or directory")
    documents = task.read(inputs[0]) if len(inputs) == 1 else _with_distinct_ids(task, inputs)
    first = list(islice(documents, 1))  # a bad file is refused before the model loads
    would_wait = _input_is_idle if STANDARD_STREAM in inputs else lambda: False
    task.tag_and_write(task.load_pipeline(), chain(first, documents), output, would_wait)


def _with_distinct_ids(task: TaggingTask, inputs: Sequence[Path]) -> Iterator[Document]:
    """The documents of several inputs. An id that is not its input's alone becomes `label:id`."""
    taken: set[str] = set()
    warned = False
    for path, label in zip(inputs, _labels(inputs), strict=True):
        name = document_name(path, ".txt")
        used: set[str] = set()
        numbered = by_line = task.source_format in ("lines", "paragraphs")
        for document in task.read(path):
            id_ = document.id
            # If this input counts from 1 as an earlier one did, all its ids are treated alike.
            numbered = numbered or (not used and id_ == "1" and id_ in taken)
            if numbered:
                id_ = f"{label}:{id_}"
            elif id_ == name or id_.startswith(f"{name}@"):  # a whole file, or a part of one
                id_ = label + id_.removeprefix(name)
            while id_ in taken:
                id_ = f"{label}:{id_}"
            if not (warned or by_line) and id_.startswith(f"{label}:") and id_ != document.id:
                warned = True
                log.warning("the inputs share ids, so later ones get a prefix, as in %r", id_)
            used.add(id_)
            yield replace(document, id=id_)
        taken |= used


def _labels(inputs: Sequence[Path]) -> list[str]:
    """Each input's name or, if others share that, its path from the folder that holds them all."""
    names = [document_name(path, ".txt") for path in inputs]
    uses, root = Counter(names), os.path.commonpath([path.absolute().parent for path in inputs])
    return [
        name if uses[name] == 1 else os.path.relpath(path, root).removesuffix(".txt")
        for path, name in zip(inputs, names, strict=True)
    ]


def _input_is_idle() -> bool:
    try:
        return not select.select([sys.stdin], [], [], 0.002)[0]
    except (OSError, ValueError):  # not a kind of input that can be polled
        return False
