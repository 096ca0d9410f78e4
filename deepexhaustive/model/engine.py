"""`Engine`: the operations that the network calls, in plain Chainer. This is the stock engine.

The fused engine has its own version of each, so a change to the model belongs in `network` or
`heads`, and not here.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from deepexhaustive.framework import F, chainer
from deepexhaustive.model.batches import Sequences

Loss = Callable[[chainer.Variable, np.ndarray, int], chainer.Variable]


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

    def update(self, optimiser: chainer.Optimizer) -> None:
        optimiser.update()

    def threads(self, count: int | None) -> AbstractContextManager[object]:
        """A context manager that limits CPU threads. None keeps the BLAS library's default."""
        return threadpool_limits(count)

    def _inputs(self, link: chainer.Link, x: chainer.Variable, sequences: Sequences) -> list[Any]:
        """The arguments of an LSTM or GRU link: no initial states, then each sequence."""
        split = F.split_axis(self.look_up(x, sequences.items), sequences.offsets[1:-1], axis=0)
        return [None] * link.n_cells + [split]


STOCK = Engine()
