"""What the host does in an epoch on a GPU: its time, and the bytes that it sends.

No card is needed. The kernels are replaced by stubs that only return arrays of the right shapes.
"""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock
from weakref import WeakValueDictionary

import numpy as np

from deepexhaustive.framework import chainer
from deepexhaustive.model.batches import Sequences
from deepexhaustive.model.fused import adam, nodes
from deepexhaustive.training.checkpoint import checkpoint_writer
from deepexhaustive.training.job import Job
from deepexhaustive.training.model_code import model_code_digest
from deepexhaustive.training.trainer import Trainer
from experiments.benchmark.measuring import Figure, seconds
from experiments.benchmark.training import train, warm_trainer

ADDRESSES_OF_A_TENSOR = 40  # bytes, in the table that the GPU's Adam takes


def _zeros(*shape: int) -> np.ndarray:
    return np.zeros(shape, np.float32)


class _Stubs:
    """The kernels' interface. `sent` counts the indices that the GPU's versions would be sent."""

    def __init__(self) -> None:
        self.sent = 0

    def gather_rows(self, table: np.ndarray, rows: np.ndarray) -> np.ndarray:
        self.sent += rows.nbytes
        return _zeros(len(rows), table.shape[1])

    def scatter_rows(self, g: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
        self.sent += rows.nbytes
        return _zeros(count, g.shape[1])

    def bilstm(self, x: np.ndarray, sequences: Sequences, *weights: Any) -> tuple[Any, Any]:
        self.sent += sequences.items.nbytes + sequences.offsets.nbytes
        return _zeros(len(sequences.items), 2 * weights[1].shape[2]), (x, *weights[:3])

    def bilstm_backward(self, memory: Sequence[np.ndarray], _: np.ndarray) -> list[np.ndarray]:
        return [_zeros(*array.shape) for array in memory]

    def region_scores(self, *arguments: Any) -> np.ndarray:
        """Either head's: `arguments` hold one array of offsets, and end with the bias."""
        return _zeros(self._offsets(arguments)[-1], len(arguments[-1]))

    def region_scores_backward(self, *arguments: Any) -> list[np.ndarray]:
        self._offsets(arguments)
        inputs = [a for a in arguments[:-1] if getattr(a, "dtype", None) == np.float32]
        return [*(_zeros(*array.shape) for array in inputs), _zeros(arguments[-1].shape[1])]

    hidden_scores, hidden_scores_backward = region_scores, region_scores_backward

    def cross_entropy(self, scores: np.ndarray, *_: Any) -> tuple[np.ndarray, np.ndarray]:
        return _zeros(), _zeros(*scores.shape)

    def clipped_adam(self, tensors: Sequence[Any], *_: float) -> None:
        self.sent += ADDRESSES_OF_A_TENSOR * len(tensors)

    def _offsets(self, arguments: Sequence[Any]) -> np.ndarray:
        offsets = next(a for a in arguments if getattr(a, "dtype", None) == np.int32)
        self.sent += offsets.nbytes
        return offsets


@contextmanager
def _stubbed() -> Iterator[_Stubs]:
    stubs = _Stubs()
    with (
        mock.patch.object(nodes, "kernels_for", lambda _: stubs),
        mock.patch.object(adam, "kernels_for", lambda _: stubs),
    ):
        yield stubs


def bytes_sent(trainer: Trainer) -> int:
    """In an epoch. An array that stays on the device, such as a table of vectors, counts once."""
    on_device: WeakValueDictionary[int, np.ndarray] = WeakValueDictionary()

    def send(_: object, array: np.ndarray) -> np.ndarray:
        if id(array) not in on_device:
            on_device[id(array)] = array
            stubs.sent += array.nbytes
        return array

    with _stubbed() as stubs, mock.patch.object(chainer.backend.CpuDevice, "send", send):
        train(trainer)
    return stubs.sent


def host_seconds(trainer: Trainer) -> tuple[float, float]:
    """An epoch's time in building batches, and in Chainer's bookkeeping.

    The second is taken on a copy of the model in which every layer has one unit. It has the same
    functions and parameters, but hardly any of the arithmetic that a card would do.
    """
    job = trainer.job
    building = seconds(lambda: all(trainer.feeder.epoch(1, 1)), repeats=3)
    units = {"character_size": 1, "character_units": 1, "lstm_units": 1}
    settings = job.settings.changed(units | {"hidden_units": min(job.settings.hidden_units, 1)})
    vectors = replace(job.vectors, values=job.vectors.values[:, :1])
    narrow = warm_trainer(replace(job, settings=settings, vectors=vectors), "fused")

    def steps() -> float:
        spent = 0.0
        for batch, targets in narrow.feeder.epoch(1, 1):
            started = time.perf_counter()
            narrow.step(batch, targets)
            spent += time.perf_counter() - started
        return spent

    with _stubbed():
        return building, min(steps() for _ in range(3))


def figures(job: Job, recipe: str, folder: Path) -> Iterator[Figure]:
    trainer = warm_trainer(job, "fused")
    on_cpu = seconds(lambda: train(trainer))
    model_code_digest()  # computed once in a process, and not once an epoch
    with checkpoint_writer(folder / "checkpoint") as save:
        checkpoint = seconds(lambda: save(trainer))
    building, bookkeeping = host_seconds(trainer)
    total = building + bookkeeping + checkpoint
    yield Figure(f"Host's time in an epoch, {recipe}", total, "s")
    yield Figure("    building batches", building, "s")
    yield Figure("    Chainer's bookkeeping", bookkeeping, "s")
    yield Figure("    copying a checkpoint", checkpoint, "s")
    yield Figure("  an epoch on one CPU thread", on_cpu, "s")
    yield Figure("  that against the host's time", on_cpu / total, "×", at_least=30)
    yield Figure("  sent to the card", bytes_sent(trainer) / 1e6, "MB", at_most=100)
