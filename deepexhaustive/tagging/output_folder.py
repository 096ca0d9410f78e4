"""Tag many files into a folder, on this machine or a cluster, and resume an interrupted run."""

import json
import logging
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deepexhaustive.devices import share_device
from deepexhaustive.errors import Error
from deepexhaustive.formats import files_of
from deepexhaustive.formats.reading import matching
from deepexhaustive.formats.registry import output_name
from deepexhaustive.runtime.files import draft_folder, file_digest, refuse_input, remove_drafts
from deepexhaustive.runtime.locks import sole_writer
from deepexhaustive.runtime.receipts import Receipt, writing_into
from deepexhaustive.runtime.workers import attempt, executor, outcomes
from deepexhaustive.tagging.dictionary import Dictionary
from deepexhaustive.tagging.task import STANDARD_STREAM, TaggingTask

if TYPE_CHECKING:
    from deepexhaustive.tagging.tagger import Tagger

log = logging.getLogger(__name__)

# A CPU has tagged inputs of this many bytes in all before CUDA has started.
CPU_ONLY_BYTES = 250_000


@dataclass(frozen=True)
class OutputFolder:
    """A task's outputs, each with a hidden receipt that says how it was made.

    Paths are absolute, since a worker may start in another folder. `dictionary` is a copy of the
    task's dictionaries, which may be edited during the run.
    """

    path: Path
    task: TaggingTask
    model_digest: str
    dictionary_digest: str | None = None
    dictionary: Path | None = None

    def output_of(self, source: Path) -> Path:
        return self.path / output_name(source.name, self.task.format)

    def receipt_of(self, source: Path) -> Path:
        return self.path / f".{self.output_of(source).name}.done"

    def origin_of(self, source: Path) -> dict[str, Any]:
        """The input's path, the digests of its files, and the options that decide the output."""
        task = self.task
        choices = [
            self.model_digest,
            task.source_format,
            task.threshold,
            "none" if task.flat else "nested",
        ]
        # Only options that were given count, so that an added option makes no receipt stale.
        optional = {
            "language": task.language,
            "text_field": task.text_field,
            "id_field": task.id_field,
            "skip_bad": task.skip_bad,
            "types": task.types and str(task.types),
            "dictionary": self.dictionary_digest,
            "dictionary_only": task.dictionary_only,
        }
        choices += [f"{name}={value!r}" for name, value in optional.items() if value]
        files = filter(Path.is_file, files_of(source))
        content = {os.path.relpath(file, source): file_digest(file) for file in files}
        return {"input": str(source.resolve()), "content": content, "options": choices}

    def is_finished(self, source: Path) -> bool:
        """Raises `Error` if the output is that of another input with the same name."""
        output = self.output_of(source)
        if not (output.exists() and self.receipt_of(source).exists()):
            return False
        now, receipt = self.origin_of(source), Receipt.load(self.receipt_of(source))
        then = receipt.origin or self._origin_without_digests(source, now["content"])
        if not now["content"] or then.get("content") != now["content"]:  # a pipe has none
            if (other := then.get("input", now["input"])) != now["input"] and Path(other).exists():
                raise Error(f"{output} comes from {other}; choose another --out")
            return False
        if then.get("options") != now["options"]:
            return False
        differences = receipt.differences(self.path)
        if edited := receipt.edited(self.path, differences):
            log.warning("kept %s, which has changed since it was tagged", edited[0])
        return bool(edited) or not differences

    def _origin_without_digests(self, source: Path, content: dict[str, str]) -> dict[str, Any]:
        """Read a receipt of the first format: the input's path, the options, its size and time.

        It can show that an output is finished, but not that nobody has edited it.
        """
        output = self.output_of(source)
        path, _, rest = self.receipt_of(source).read_bytes().partition(b"\0")
        try:
            choices, stamps = json.loads(rest)
        except (ValueError, TypeError):
            return {}
        unchanged = stamps == [[status.st_size, status.st_mtime_ns] for status in _statuses(source)]
        filled = any(output.glob("*.ann")) if output.is_dir() else output.stat().st_size
        valid = unchanged and filled and os.fsdecode(path) == str(source.resolve())
        return {"input": os.fsdecode(path), "content": valid and content, "options": choices}


def tag_files(
    task: TaggingTask, inputs: Sequence[Path], out: Path, jobs: int | None, scheduler: str | None
) -> None:
    """Tag each input into its own file in `out`. A failure is reported, and the others go on."""
    if STANDARD_STREAM in inputs:
        raise Error("--out names each output after its input, so it needs FILES")
    inputs = [match.absolute() for path in inputs for match in matching(path)]
    tagger = replace(task, device="cpu").load_tagger()  # one error, not one for each file
    tagger.check_selection(task.types)
    dictionary, transformer = tagger.dictionary, tagger.saved.settings.has_transformer
    del tagger  # each worker loads its own, also one in this process
    device = task.device
    if not scheduler:
        is_small = device == "auto" and _size(inputs) <= CPU_ONLY_BYTES
        request = "cpu" if is_small else device
        device, jobs = share_device(request, jobs, most_on_a_gpu=1, transformer=transformer)
    task = replace(task, model=task.model.absolute(), device=device, threads=task.threads or 1)
    folder = OutputFolder(out.absolute(), task, file_digest(task.model))
    _refuse_collisions(folder, inputs)
    failed = 0
    with sole_writer(out, "tagging"), _sharing(dictionary, folder) as folder:
        for path, error in _tag_unfinished(folder, inputs, jobs or 1, scheduler):
            if error:
                failed += 1
                log.error("%s", error if path.name in str(error) else f"{path}: {error}")
            else:
                log.info("wrote %s", folder.output_of(path))
    if failed:
        raise Error(f"{failed} of {len(inputs)} files could not be tagged")


@contextmanager
def _sharing(dictionary: Dictionary | None, folder: OutputFolder) -> Iterator[OutputFolder]:
    """Save the dictionary where all workers can read it, since it is too large to send."""
    remove_drafts(name := folder.path / ".dictionary")
    if not dictionary:
        yield folder
        return
    with draft_folder(name) as draft:
        dictionary.save(copy := draft / name.name)
        task, digest = replace(folder.task, dictionaries=()), dictionary.digest
        yield replace(folder, task=task, dictionary_digest=digest, dictionary=copy)


def _statuses(source: Path) -> list[os.stat_result]:
    return [file.stat() for file in files_of(source) if file.exists()]


def _size(inputs: Sequence[Path]) -> int:
    return sum(status.st_size for path in inputs for status in _statuses(path))


def _refuse_collisions(folder: OutputFolder, inputs: Sequence[Path]) -> None:
    """No output may take the place of another output, of any input, or of a folder with one."""
    name, uses = Counter(path.name.casefold() for path in inputs).most_common(1)[0]
    if uses > 1:
        raise Error(f"{uses} inputs are called {name!r}, so their outputs would collide")
    for output in map(folder.output_of, inputs):
        for path in (output, *output.glob("*")):  # a worker does not know the command's inputs
            refuse_input(path)


def _tag_unfinished(
    folder: OutputFolder, inputs: Sequence[Path], jobs: int, scheduler: str | None
) -> Iterator[tuple[Path, Error | None]]:
    """Yield each input that was still to do as it ends, with what went wrong, if anything."""
    remove_drafts(*map(folder.receipt_of, inputs))
    left = [path for path in inputs if not folder.is_finished(path)]
    if len(left) < len(inputs):
        log.info("skipping %d of %d files, already tagged", len(inputs) - len(left), len(inputs))
    work = partial(_tag_file, folder)
    if not scheduler and min(jobs, len(left)) <= 1:
        yield from ((path, attempt(work, path)) for path in left)
    elif left:
        try:
            with executor(min(jobs, len(left)), scheduler) as pool:
                yield from outcomes(pool, work, left)
        finally:
            if not scheduler:  # a cluster's workers may still be writing
                remove_drafts(*map(folder.receipt_of, left))


@lru_cache(maxsize=1)
def _workers_tagger(folder: OutputFolder) -> "Tagger":
    tagger = folder.task.load_tagger()
    if folder.dictionary:
        tagger.dictionary = Dictionary.load(folder.dictionary)
    # One engine throughout, so that an output does not depend on what its worker did before.
    tagger.prepare_for_large_job()
    return tagger


def _tag_file(folder: OutputFolder, source: Path) -> None:
    task, tagger, output = folder.task, _workers_tagger(folder), folder.output_of(source)
    origin = folder.origin_of(source)  # before reading, in case the input changes meanwhile
    with writing_into(folder.path, folder.receipt_of(source).name, origin) as draft:
        task.tag_and_write(tagger, task.read(source), draft / output.name, [source])
