"""Encoding sentences with a pretrained transformer and fine-tuning it, beside PyTorch."""

from collections.abc import Iterator, Sequence
from functools import partial
from importlib.util import find_spec

from deepexhaustive.framework import F, chainer
from deepexhaustive.kernels.engine import FUSED
from deepexhaustive.transformer.bert import Transformer
from deepexhaustive.transformer.hub import locate
from deepexhaustive.transformer.operations import operations_of
from deepexhaustive.transformer.pieces import Pieces, Splitter
from experiments.benchmark.measuring import Figure, seconds

# Each with the number of batches that it is fine-tuned on.
MODELS = {"sentence-transformers/all-MiniLM-L6-v2": 3, "google-bert/bert-base-cased": 1}
BATCHES, BATCH_SENTENCES = 3, 16
RATE, CLIP = 1e-5, 1.0


class Ours:
    def __init__(self, model: Transformer) -> None:
        self.model = model
        self.optimiser = chainer.optimizers.Adam(RATE).setup(model)
        self.optimiser.add_hook(chainer.optimizer_hooks.GradientClipping(CLIP))

    def encode(self, batches: Sequence[Pieces], threads: int = 1) -> None:
        with (
            FUSED.threads(threads),
            chainer.no_backprop_mode(),
            chainer.using_config("train", False),
        ):
            for pieces in batches:
                self.model(pieces, operations_of(FUSED), 1)

    def train(self, batches: Sequence[Pieces]) -> None:
        """The loss stands in for a head, which would take about a hundredth of the time."""
        with FUSED.threads(1):
            for pieces in batches:
                self.model.cleargrads()
                F.mean(F.square(self.model(pieces, operations_of(FUSED), 1))).backward()
                FUSED.update(self.optimiser)


def figures(sentences: Sequence[Sequence[str]]) -> Iterator[Figure]:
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
    """A few batches from all the sentences sorted by length, so PyTorch has next to no padding."""
    ordered = sorted(sentences, key=splitter.count)
    starts = (len(ordered) * (2 * k + 1) // (2 * BATCHES) for k in range(BATCHES))
    return [splitter.split(ordered[start : start + BATCH_SENTENCES]) for start in starts]
