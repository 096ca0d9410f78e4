"""`Engine`: the operations that the network calls, in plain Chainer. This is the stock engine.

The fused engine has its own version of each, so a change to the model belongs in `network` or
`heads`, and not here.
"""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from deepexhaustive.framework import F, chainer
from deepexhaustive.model.batches import Sequences

Loss = Callable[[chainer.Variable, np.ndarray, int], chainer.Variable]
_SHORT_SEQUENCE = 32  # padding to this length costs less than one more round of calls


class Engine:
    """Each method runs the link or function that it is given. Index arrays are on the host."""

    name = "stock"

    def look_up(self, table: Any, rows: np.ndarray) -> chainer.Variable:
        """`table[rows]`, with zeros for row -1."""
        table = chainer.as_variable(table)
        return F.embed_id(table.device.send(rows), table, ignore_label=-1)

    def bilstm(
        self, link: chainer.Link, x: chainer.Variable, sequences: Sequences
    ) -> chainer.Variable:
        """The (T, 2H) outputs of a recurrent link over sequences of rows of x."""
        return F.concat(link(*self._inputs(link, x, sequences))[-1], axis=0)

    def last_states(
        self, link: chainer.Link, x: chainer.Variable, sequences: Sequences
    ) -> chainer.Variable:
        """The (N, 2H) states in which the two directions end each of N sequences."""
        states = link(*self._inputs(link, x, sequences))[0]
        return F.concat(F.separate(states)[-2:])

    def classify(
        self, head: chainer.Link, h: chainer.Variable, region_offsets: np.ndarray
    ) -> chainer.Variable:
        """The (R, C) scores of the regions that fit in their sentences."""
        fits = np.arange(head.settings.max_region) < np.diff(region_offsets)[:, None]
        grid = head(h, h.device.send(fits))
        return self.look_up(grid.reshape(fits.size, -1), np.flatnonzero(fits).astype(np.int32))

    def loss(
        self, function: Loss, scores: chainer.Variable, targets: np.ndarray, sentences: int
    ) -> chainer.Variable:
        return function(scores, targets, sentences)

    def linear(self, link: chainer.Link, x: chainer.Variable) -> chainer.Variable:
        return link(x)

    def add_and_norm(
        self, link: chainer.Link, x: chainer.Variable, residual: Any
    ) -> chainer.Variable:
        return link(x + residual)

    def gelu(self, x: chainer.Variable) -> chainer.Variable:
        return x * (1 + _Erf().apply((x / 2**0.5,))[0]) / 2

    def attend(
        self, x: chainer.Variable, offsets: np.ndarray, heads: int, dropout_rate: float
    ) -> chainer.Variable:
        """Self-attention within sequences of rows, from (P, 3 × width) to (P, width).

        A row of x holds its query, key and value. Sequence k is `x[offsets[k]:offsets[k + 1]]`.
        """
        lengths = np.diff(offsets)
        kept = draw_dropout((len(x), heads, lengths.max()), dropout_rate)
        # Sequences of like length are padded and computed together, so a GPU gets few calls.
        groups = np.ceil(np.log2(np.maximum(lengths, _SHORT_SEQUENCE)))
        outputs, all_rows = [], []
        for group in np.unique(groups):
            starts, sizes = offsets[:-1][groups == group, None], lengths[groups == group, None]
            places = np.arange(sizes.max(), dtype=np.int32)
            rows = np.where(places < sizes, starts + places, -1)  # (sequences, longest)
            padded = self.look_up(x, rows.ravel()).reshape(*rows.shape, 3, heads, -1)
            query, key, value = F.separate(padded.transpose(2, 0, 3, 1, 4))
            scores = F.matmul(query, key, transb=True) / query.shape[-1] ** 0.5
            no_padding = np.where(rows < 0, -np.inf, 0).astype(np.float32)[:, None, None]
            weights = F.softmax(scores + x.device.send(no_padding), axis=3)
            if kept is not None:
                weights = _drop(weights, kept[rows, :, : len(places)].swapaxes(1, 2), dropout_rate)
            outputs.append(F.matmul(weights, value).transpose(0, 2, 1, 3).reshape(rows.size, -1))
            all_rows.append(rows.ravel())
        order = np.argsort(np.concatenate(all_rows))[-len(x) :]  # the padding sorts first
        return self.look_up(F.concat(outputs, axis=0), order.astype(np.int32))

    def average_rows(self, x: chainer.Variable, groups: np.ndarray) -> chainer.Variable:
        """Row k is the mean of `x[groups == k]`. Group -1 is left out, and no other is empty."""
        sizes = np.bincount(groups + 1)[1:, None].astype(np.float32)
        return self._sum_rows(x, groups, len(sizes)) / x.device.send(sizes)

    def update(self, optimiser: chainer.Optimizer) -> None:
        optimiser.update()

    def threads(self, count: int | None) -> AbstractContextManager[object]:
        """A context manager that limits CPU threads. None keeps the BLAS library's default."""
        return threadpool_limits(count)

    def _sum_rows(self, x: chainer.Variable, groups: np.ndarray, count: int) -> chainer.Variable:
        zeros = x.xp.zeros((count + 1, x.shape[1]), x.dtype)
        return F.scatter_add(zeros, x.device.send(groups), x)[:count]

    def _inputs(self, link: chainer.Link, x: chainer.Variable, sequences: Sequences) -> list[Any]:
        """The arguments of an LSTM or GRU link: no first states, then each sequence."""
        split = F.split_axis(self.look_up(x, sequences.items), sequences.offsets[1:-1], axis=0)
        return [None] * link.n_cells + [split]


STOCK = Engine()


def dropout(x: chainer.Variable, rate: float) -> chainer.Variable:
    """As `F.dropout`, but several times as fast, and with the same draws on every device."""
    kept = draw_dropout(x.shape, rate)
    return x if kept is None else _drop(x, kept, rate)


def draw_dropout(shape: tuple[int, ...], rate: float) -> np.ndarray | None:
    """Which values dropout keeps, or None if it is off. NumPy's global state fixes the draw."""
    if not (chainer.config.train and rate):
        return None
    size, bits = math.prod(shape), np.random.SFC64(np.random.randint(2**31, size=4))
    draws = bits.random_raw(-(-size // 4)).view(np.uint16)[:size]
    return draws.reshape(shape) >= int(rate * 2**16)


def _drop(x: chainer.Variable, kept: np.ndarray, rate: float) -> chainer.Variable:
    return x * (x.device.send(kept) * np.float32(1 / (1 - rate)))


class _Erf(F.math.erf.Erf):
    """`F.erf`, which lacks SciPy on a CPU because `framework` imports Chainer without it."""

    def forward_cpu(self, inputs: tuple[np.ndarray]) -> tuple[np.ndarray]:
        from scipy.special import erf

        self.retain_inputs((0,))
        return (erf(inputs[0]),)
