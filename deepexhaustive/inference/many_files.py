"""Tag many files into a folder, on this machine or a cluster, and go on where a run left off."""

import json
import logging
import math
import os
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from deepexhaustive.errors import Error
from deepexhaustive.formats import files_of, refuse_overwrite
from deepexhaustive.formats.names import output_name
from deepexhaustive.inference.task import STANDARD_STREAM, TaggingTask
from deepexhaustive.model.devices import choose_device
from deepexhaustive.model.file import load_for_tagging
from deepexhaustive.runtime.devices import available_cores
from deepexhaustive.runtime.files import file_digest, remove_drafts, replacing, replacing_folder
from deepexhaustive.runtime.locks import sole_writer
from deepexhaustive.runtime.workers import attempt, executor, outcomes

if TYPE_CHECKING:
    from deepexhaustive.inference.pipeline import Pipeline

log = logging.getLogger(__name__)

# A CPU has tagged inputs of this many bytes in all before CUDA has started.
CPU_ONLY_BYTES = 250_000


@dataclass(frozen=True)
class OutputFolder:
    """A task's outputs, each with a hidden receipt that says how it was made.

    Paths are absolute, since a worker may start in another folder.
    """

    path: Path
    task: TaggingTask
    model_digest: str

    def output_of(self, source: Path) -> Path:
        return self.path / output_name(source.name, self.task.format)

    def receipt_of(self, source: Path) -> Path:
        return self.path / f".{self.output_of(source).name}.done"

    def expected_receipt(self, source: Path) -> bytes:
        """The input's path, all that decides the output, and the input's size and time."""
        task = self.task
        choices = [self.model_digest, task.source_format, task.threshold, task.overlaps]
        # Only options that were given count, so that an added option makes no receipt stale.
        optional = {
            "language": task.language,
            "text_field": task.text_field,
            "id_field": task.id_field,
            "skip_bad": task.skip_bad,
        }
        choices += [f"{name}={value!r}" for name, value in optional.items() if value]
        stamps = [(status.st_size, status.st_mtime_ns) for status in _statuses(source)]
        return os.fsencode(source.resolve()) + b"\0" + json.dumps([choices, stamps]).encode()

    def is_finished(self, source: Path) -> bool:
        """Raises `Error` if the output is that of another input with the same name."""
        receipt, output = self.receipt_of(source), self.output_of(source)
        if not (receipt.exists() and output.exists()):
            return False
        found = receipt.read_bytes()
        origin = Path(os.fsdecode(found.partition(b"\0")[0]))
        if found and origin.exists() and origin != source.resolve():
            raise Error(f"{output} comes from {origin}; choose another --out")
        return found == self.expected_receipt(source)


def tag_files(
    task: TaggingTask, inputs: Sequence[Path], out: Path, jobs: int | None, scheduler: str | None
) -> None:
    """Give each input an output in `out`. One that fails is reported, and costs no other."""
    if STANDARD_STREAM in inputs:
        raise Error("--out names each output after its input, so it needs FILES")
    inputs = [path.absolute() for path in inputs]
    load_for_tagging(task.model)  # a bad model is one error, not one for each file
    device = task.device if scheduler else _local_device(task.device, inputs)
    jobs = jobs or (available_cores() if device == "cpu" else 1)
    task = replace(task, model=task.model.absolute(), device=device, threads=task.threads or 1)
    folder = OutputFolder(out.absolute(), task, file_digest(task.model))
    _refuse_collisions(folder, inputs)
    failed = 0
    with sole_writer(out, "tagging"):
        for path, error in _tag_unfinished(folder, inputs, jobs, scheduler):
            if error:
                failed += 1
                log.error("%s", error if path.name in str(error) else f"{path}: {error}")
            else:
                log.info("wrote %s", folder.output_of(path))
    if failed:
        raise Error(f"{failed} of {len(inputs)} files could not be tagged")


def _statuses(source: Path) -> list[os.stat_result]:
    return [file.stat() for file in files_of(source) if file.exists()]


def _local_device(request: str, inputs: Sequence[Path]) -> str:
    size = sum(status.st_size for path in inputs for status in _statuses(path))
    return "cpu" if request == "auto" and size <= CPU_ONLY_BYTES else choose_device(request)


def _refuse_collisions(folder: OutputFolder, inputs: Sequence[Path]) -> None:
    """No output may take the place of another output, of any input, or of a folder with one."""
    name, uses = Counter(path.name.casefold() for path in inputs).most_common(1)[0]
    if uses > 1:
        raise Error(f"{uses} inputs are called {name!r}, so their outputs would collide")
    holders = {place for path in map(Path.resolve, inputs) for place in (path, *path.parents)}
    for path in inputs:
        output = folder.output_of(path)
        is_or_holds_input = output.resolve() in holders
        refuse_overwrite([output if is_or_holds_input else path], output)


def _tag_unfinished(
    folder: OutputFolder, inputs: Sequence[Path], jobs: int, scheduler: str | None
) -> Iterator[tuple[Path, Error | None]]:
    """Yield each input that was still to do as it ends, with what went wrong, if anything."""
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
                remove_drafts(*map(folder.output_of, left))


@lru_cache(maxsize=1)
def _workers_pipeline(folder: OutputFolder) -> "Pipeline":
    pipeline = folder.task.load_pipeline()
    # One engine throughout, so that an output does not depend on what its worker did before.
    pipeline.prepare_for_large_job()
    return pipeline


def _tag_file(folder: OutputFolder, source: Path) -> None:
    task, pipeline, output = folder.task, _workers_pipeline(folder), folder.output_of(source)
    receipt = folder.expected_receipt(source)  # before reading, in case the input changes meanwhile
    if task.format == "brat":
        _refuse_corrected(output, folder.receipt_of(source))
    folder.receipt_of(source).unlink(missing_ok=True)
    remove_drafts(output)
    if task.format == "brat":
        with replacing_folder(output) as draft:
            if output.is_dir():  # keep what the user has put there, such as visual.conf
                shutil.copytree(output, draft, ignore=_brat_pairs, dirs_exist_ok=True)
            task.tag_and_write(pipeline, task.read(source), draft)
    else:
        task.tag_and_write(pipeline, task.read(source), output)
    with replacing(folder.receipt_of(source)) as draft:
        draft.write_bytes(receipt)


def _refuse_corrected(output: Path, receipt: Path) -> None:
    """brat saves in place, so annotations that are newer than their receipt are someone's work."""
    written = receipt.stat().st_mtime if receipt.exists() else math.inf
    if any(path.stat().st_mtime > written for path in output.glob("*.ann")):
        raise Error(f"{output}: was changed since it was tagged; move it, or choose another --out")


def _brat_pairs(_: str, names: list[str]) -> set[str]:
    stems = [name.removesuffix(".ann") for name in names if name.endswith(".ann")]
    return {stem + suffix for stem in stems for suffix in (".ann", ".txt")}
