"""Tag many files into a folder, on this machine or a cluster, and go on where a run left off."""

import json
import logging
import os
import shutil
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from deepexhaustive.documents import Document
from deepexhaustive.errors import Error
from deepexhaustive.formats import files_of, refuse_overwrite, stream, write
from deepexhaustive.inference.decoding import Overlaps
from deepexhaustive.runtime.files import remove_drafts, replacing, replacing_folder
from deepexhaustive.runtime.workers import attempt, executor, outcomes
from deepexhaustive.text.tokens import tokenise

if TYPE_CHECKING:
    from deepexhaustive.inference.pipeline import Pipeline

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Order:
    """All that a worker needs besides the input. Paths are absolute."""

    model: Path
    model_digest: str
    folder: Path
    source_format: str | None
    format: str
    threshold: float | None
    overlaps: Overlaps
    device: str
    engine: str | None
    threads: int | None

    def output(self, path: Path) -> Path:
        return self.folder / f"{path.name}.{self.format}"

    def receipt(self, path: Path) -> tuple[Path, bytes]:
        """The file that marks an output as finished, and what it says if this order finished it."""
        statuses = [file.stat() for file in files_of(path) if file.exists()]
        stamps = [(status.st_size, status.st_mtime_ns) for status in statuses]
        choices = [self.model_digest, self.source_format, self.threshold, self.overlaps]
        content = os.fsencode(path.resolve()) + b"\0" + json.dumps([choices, stamps]).encode()
        return self.folder / f".{self.output(path).name}.done", content

    def finished(self, path: Path) -> bool:
        """Raises `Error` if the output is that of another input with the same name."""
        receipt, content = self.receipt(path)
        if not (receipt.exists() and self.output(path).exists()):
            return False
        found = receipt.read_bytes()
        source = Path(os.fsdecode(found.partition(b"\0")[0]))
        if found and source.exists() and source != path.resolve():
            raise Error(f"{self.output(path)} comes from {source}; choose another --out")
        return found == content


def prepared(documents: Iterable[Document], format: str, tokeniser: str) -> Iterable[Document]:
    """Columns need the model's own tokens. Other formats get none that the input did not have."""
    return (tokenise(d, tokeniser) for d in documents) if format == "columns" else documents


def tag_files(
    order: Order, inputs: Sequence[Path], jobs: int, scheduler: str | None
) -> Iterator[tuple[Path, Error | None]]:
    """Yield each input that was still to do as it ends, with what went wrong, if anything."""
    inputs = [path.absolute() for path in inputs]
    name, uses = Counter(path.name.casefold() for path in inputs).most_common(1)[0]
    if uses > 1:
        raise Error(f"{uses} inputs are called {name!r}, so their outputs would collide")
    sources = {place for path in map(Path.resolve, inputs) for place in (path, *path.parents)}
    for path in inputs:
        output = order.output(path)
        if output.resolve() in sources:
            raise Error(f"{output}: writing here would overwrite the input")
        refuse_overwrite([path], output)
    order.folder.mkdir(parents=True, exist_ok=True)
    left = [path for path in inputs if not order.finished(path)]
    if len(left) < len(inputs):
        log.info("skipping %d of %d files, already tagged", len(inputs) - len(left), len(inputs))
    work = partial(_tag_file, order)
    if not scheduler and min(jobs, len(left)) <= 1:
        yield from ((path, attempt(work, path)) for path in left)
    elif left:
        with executor(min(jobs, len(left)), scheduler) as pool:
            yield from outcomes(pool, work, left)


@lru_cache(maxsize=1)
def _pipeline(order: Order) -> "Pipeline":
    from deepexhaustive.inference.pipeline import Pipeline

    pipeline = Pipeline(order.model, order.device, order.engine, order.threads)
    # One engine throughout, so that an output does not depend on what its worker did before.
    pipeline.prepare_for_large_job()
    return pipeline


def _tag_file(order: Order, path: Path) -> None:
    pipeline, output = _pipeline(order), order.output(path)
    receipt, content = order.receipt(path)
    receipt.unlink(missing_ok=True)
    remove_drafts(output)
    documents = prepared(stream(path, order.source_format), order.format, pipeline.saved.tokeniser)
    tagged = pipeline.stream(documents, order.threshold, order.overlaps)
    if order.format == "brat":
        with replacing_folder(output) as draft:
            if output.is_dir():  # keep what the user has put there, such as annotation.conf
                shutil.copytree(output, draft, ignore=_brat_pairs, dirs_exist_ok=True)
            write(tagged, draft, order.format)
    else:
        write(tagged, output, order.format)
    with replacing(receipt) as draft:
        draft.write_bytes(content)


def _brat_pairs(_: str, names: list[str]) -> set[str]:
    stems = [name.removesuffix(".ann") for name in names if name.endswith(".ann")]
    return {stem + suffix for stem in stems for suffix in (".ann", ".txt")}
