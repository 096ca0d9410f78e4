"""Transformers: the default recipe's speed, and encoding beside ONNX Runtime and PyTorch."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from deepexhaustive import Tagger
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.framework import F, chainer
from deepexhaustive.kernels.engine import FUSED
from deepexhaustive.recipes import load_recipe
from deepexhaustive.runs.job import make_job
from deepexhaustive.runs.run import RunOptions, run
from deepexhaustive.transformer.bert import Transformer
from deepexhaustive.transformer.hub import locate
from deepexhaustive.transformer.operations import operations_of
from deepexhaustive.transformer.pieces import Pieces, Splitter
from experiments.benchmark.measuring import Figure, seconds

log = logging.getLogger(__name__)

# Each with the number of batches that it is fine-tuned on.
MODELS = {"sentence-transformers/all-MiniLM-L6-v2": 3, "FacebookAI/roberta-base": 1}
BATCHES, BATCH_SENTENCES = 3, 16
RATE, CLIP = 1e-5, 1.0
DEFAULT_RECIPE, FULL_RECIPE = "fast-transformer", "transformer"
TAGGED_SENTENCES = 140  # about one batch of tokens


class Ours:
    def __init__(self, model: Transformer) -> None:
        self.model = model
        self.optimiser = chainer.optimizers.Adam(RATE).setup(model)
        self.optimiser.add_hook(chainer.optimizer_hooks.GradientClipping(CLIP))

    def encode(
        self, batches: Sequence[Pieces], threads: int = 1, int16: bool = False
    ) -> list[np.ndarray]:
        """For each batch, the (T, width) mean of each word's pieces in the last layer."""
        with (
            FUSED.threads(threads),
            chainer.no_backprop_mode(),
            chainer.using_config("train", False),
        ):
            return [self.model(pieces, operations_of(FUSED, int16), 1).array for pieces in batches]

    def train(self, batches: Sequence[Pieces]) -> None:
        """The loss stands in for a head, which would take about a hundredth of the time."""
        with FUSED.threads(1):
            for pieces in batches:
                self.model.cleargrads()
                F.mean(F.square(self.model(pieces, operations_of(FUSED), 1))).backward()
                FUSED.update(self.optimiser)


def default_recipe(corpus: Corpus, folder: Path) -> Iterator[Figure]:
    """Raw text to mentions, with models that are trained just long enough to find few mentions."""
    text = " ".join(word for example in corpus.dev[:TAGGED_SENTENCES] for word in example.words)
    small, taken = replace(corpus, train=corpus.train[:16], dev=corpus.dev[:2], test=[]), {}
    for name in (DEFAULT_RECIPE, FULL_RECIPE):
        job = make_job(small, load_recipe(name, epochs=1, min_epoch_steps=20))
        run(job, folder / name, RunOptions("cpu", threads=1))
        tagger = Tagger.load(folder / name, device="cpu", engine="fused", threads=1)
        tagger.tag(text[:200])
        taken[name] = seconds(partial(tagger.tag, text), 2, time.process_time)
    speed = len(text.split()) / taken[DEFAULT_RECIPE]
    yield Figure(f"Tagging with {DEFAULT_RECIPE}, one thread", speed, "tokens/s")
    ratio = taken[FULL_RECIPE] / taken[DEFAULT_RECIPE]
    yield Figure(f"  against the recipe {FULL_RECIPE}", ratio, "× as fast", at_least=3)


def beside_onnx_runtime(sentences: Sequence[Sequence[str]], folder: Path) -> Iterator[Figure]:
    """The default recipe's layers. An error is relative to the length of the float32 states."""
    settings = load_recipe(DEFAULT_RECIPE).settings
    pretrained = locate(settings.transformer)
    model, batches = (
        Transformer(pretrained, settings.transformer_layers),
        _batches(sentences, Splitter(pretrained)),
    )
    encoders: dict[str, Callable[[Sequence[Pieces]], list[np.ndarray]]] = {
        "float32": Ours(model).encode,
        "int16": partial(Ours(model).encode, int16=True),
    }
    if find_spec("onnxruntime") and find_spec("onnx"):
        from experiments.benchmark.onnx_runtime import OnnxTransformer

        for kind in ("float32", "int8"):
            encoders[f"ONNX Runtime, {kind}"] = OnnxTransformer(
                model, folder, kind == "int8"
            ).encode
    elif find_spec("onnxruntime"):
        log.warning("to time ONNX Runtime, also install onnx, which builds its graph")

    exact, count = np.vstack(encoders["float32"](batches)), sum(len(each.ids) for each in batches)
    for name, encode in encoders.items():
        error = np.linalg.norm(np.vstack(encode(batches)) - exact) / np.linalg.norm(exact)
        speed = count / seconds(partial(encode, batches), 2, time.process_time)
        yield Figure(f"Encoding with {len(model.layers)} layers, {name}", speed, "pieces/s")
        if name != "float32":
            yield Figure("  error of its states", 1000 * float(error), "‰")


def beside_pytorch(sentences: Sequence[Sequence[str]]) -> Iterator[Figure]:
    for name, steps in MODELS.items():
        pretrained, label = locate(name), name.split("/")[1]
        batches = _batches(sentences, Splitter(pretrained))
        ours, rival = Ours(Transformer(pretrained)), None
        ours.encode(batches[:1])
        if find_spec("torch"):
            from experiments.benchmark.pytorch import TorchTransformer

            rival = TorchTransformer(ours.model, batches[-1], RATE, CLIP)

        count = sum(len(pieces.ids) for pieces in batches)
        for threads, wording in ((1, "one thread"), (2, "two threads")):
            taken = seconds(partial(ours.encode, batches, threads), repeats=2)
            yield Figure(f"Encoding with {label}, {wording}", count / taken, "pieces/s")
            if rival:
                ratio = taken / seconds(partial(rival.encode, batches, threads), repeats=2)
                yield Figure("  against PyTorch", ratio, "× the time", at_most=1)

        taken = seconds(partial(ours.train, batches[:steps]), repeats=2)
        yield Figure(f"A step of fine-tuning {label}, one thread", taken / steps, "s")
        if rival:
            ratio = taken / seconds(partial(rival.fine_tune, batches[:steps]), repeats=2)
            yield Figure("  against PyTorch", ratio, "× the time", at_most=1.3)


def _batches(sentences: Sequence[Sequence[str]], splitter: Splitter) -> list[Pieces]:
    """A few batches from all the sentences sorted by length, so that rivals need little padding."""
    ordered = sorted(sentences, key=splitter.count)
    starts = (len(ordered) * (2 * k + 1) // (2 * BATCHES) for k in range(BATCHES))
    return [splitter.split(ordered[start : start + BATCH_SENTENCES]) for start in starts]
