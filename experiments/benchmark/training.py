"""An epoch of the paper's model: both engines, PyTorch, and the floor."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from itertools import islice
from unittest import mock

from threadpoolctl import threadpool_limits

from deepexhaustive.devices.backend import choose_engine
from deepexhaustive.fit import Trainer
from deepexhaustive.framework import chainer
from deepexhaustive.kernels import nodes
from deepexhaustive.kernels.cpu.lanes import LANES
from deepexhaustive.model.vectors import DIMENSIONS
from deepexhaustive.runs.job import Job
from deepexhaustive.text.examples import Example
from experiments.benchmark.measuring import Figure, in_floors, seconds, tagging_flop

STOCK_BATCHES, TORCH_BATCHES, PROFILED_BATCHES = 4, 15, 30
# Wider registers speed up matrix products more than the rest, so the floor is harder to reach.
FLOORS = 1.25 if LANES == 16 else 0.95


def warm_trainer(job: Job, engine: str, device: str = "cpu") -> Trainer:
    """A trainer whose kernels are compiled."""
    trainer = job.trainer(choose_engine(engine), device)
    train(trainer, 1)
    return trainer


def train(trainer: Trainer, batches: int | None = None, threads: int = 1) -> int:
    """Train on an epoch's first batches, indexing included, and return their tokens."""
    tokens = 0
    with trainer.engine.threads(threads), chainer.using_device(trainer.network.device):
        for batch, targets in islice(trainer.batches(1), batches):
            loss = trainer.step(batch, targets)
            tokens += len(batch.sentences.items)
        float(loss)  # waits for a GPU
    return tokens


def _epoch_from(sample: Callable[[], int], job: Job) -> float:
    started = time.perf_counter()
    tokens = sample()
    return (time.perf_counter() - started) * _tokens(job) / tokens


def _tokens(job: Job) -> int:
    return sum(len(example.words) for example in job.data.train)


def on_cpu(job: Job, trainer: Trainer) -> Iterator[Figure]:
    flop = 3 * tagging_flop(job.settings, DIMENSIONS) * _tokens(job)
    fused, floors = in_floors(partial(train, trainer), flop, repeats=2)
    yield Figure("Large matrix product, one thread", flop * floors / fused / 1e9, "GFLOP/s")
    yield Figure("Epoch at the matrix floor", fused / floors, "s")
    yield Figure("Epoch, fused, one thread", fused, "s")
    yield Figure("  against the floor", floors, "×", at_most=FLOORS)
    for part, share in _shares(trainer).items():
        yield Figure(f"    {part}", share * floors, "×")
    two = seconds(partial(train, trainer, threads=2), repeats=2)
    yield Figure("Two threads against one", fused / two, "× faster", at_least=1.5)

    with mock.patch.dict(nodes.HEAD_KERNELS, clear=True):
        train(trainer, 1)
        plain = _epoch_from(partial(train, trainer, PROFILED_BATCHES), job)
    yield Figure("Epoch, fused, with the head in plain Chainer", plain, "s")
    yield Figure("  against the head's kernel", plain / fused, "× the time", at_most=3)

    stock = _epoch_from(partial(train, warm_trainer(job, "stock"), STOCK_BATCHES), job)
    yield Figure(f"Epoch, stock, from {STOCK_BATCHES} batches", stock, "s")
    yield Figure("  fused against stock", stock / fused, "× faster")
    if find_spec("torch"):
        from experiments.benchmark.pytorch import TorchTrainer

        rival = TorchTrainer(trainer)
        with threadpool_limits(1):
            rival.train(1)
            torch = _epoch_from(partial(rival.train, TORCH_BATCHES), job)
        yield Figure(f"Epoch, PyTorch, from {TORCH_BATCHES} batches", torch, "s")
        yield Figure("  fused against PyTorch", torch / fused, "× faster", at_least=2.5)


def on_gpu(job: Job, device: str) -> Iterator[Figure]:
    fused = seconds(partial(train, warm_trainer(job, "fused", device)), repeats=2)
    yield Figure("Epoch, fused (the target is an H100's)", fused, "s", at_most=3)
    stock = _epoch_from(partial(train, warm_trainer(job, "stock", device), STOCK_BATCHES), job)
    yield Figure(f"Epoch, stock, from {STOCK_BATCHES} batches", stock, "s")
    yield Figure("  fused against stock", stock / fused, "× faster")


def scaling(job: Job) -> Iterator[Figure]:
    def epoch(examples: list[Example]) -> float:
        trainer = warm_trainer(replace(job, data=replace(job.data, train=examples)), "fused")
        return seconds(partial(train, trainer), repeats=2)

    def joined(count: int) -> list[Example]:
        words = [word for example in job.data.train for word in example.words]
        return [Example(tuple(words[k * count : (k + 1) * count])) for k in range(300)]

    examples = job.data.train
    ratio = epoch(examples[:10_000]) / epoch(examples[:1000])
    yield Figure("Training on ten times the corpus", ratio, "× the time", at_most=11)
    ratio = epoch(joined(300)) / epoch(joined(30))
    yield Figure("Training on sentences ten times as long", ratio, "× the time", at_most=11)


class _Stopwatch(chainer.FunctionHook):
    def __init__(self) -> None:
        self.seconds: defaultdict[str, float] = defaultdict(float)

    def start(self, *_: object) -> None:
        self.started = time.perf_counter()

    def stop(self, function: chainer.FunctionNode, *_: object) -> None:
        part = {"RegionScores": "regions", "CrossEntropy": "loss"}.get(function.label, "look-ups")
        if function.label == "BiLSTM":
            sentences = len(function.sequences.offsets) - 1 <= 100  # a batch has more words
            part = "sentence LSTM" if sentences else "character LSTM"
        self.seconds[part] += time.perf_counter() - self.started

    forward_preprocess = backward_preprocess = start
    forward_postprocess = backward_postprocess = stop


def _shares(trainer: Trainer) -> dict[str, float]:
    """Each part's share of a training step."""
    with _Stopwatch() as stopwatch:
        whole = seconds(partial(train, trainer, PROFILED_BATCHES))
    with trainer.engine.threads(1):
        update = PROFILED_BATCHES * seconds(partial(trainer.engine.update, trainer.optimiser), 5)
    parts = {**stopwatch.seconds, "clipping and Adam": update}
    parts["batches and Chainer"] = whole - sum(parts.values())
    return {part: parts[part] / whole for part in sorted(parts, key=lambda p: -parts[p])}
