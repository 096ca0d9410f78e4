"""The paper's future work: a head in which neighbouring regions inform each other."""

import numpy as np

from deepexhaustive.framework import F, L, chainer
from deepexhaustive.model.heads.grid import shifted
from deepexhaustive.model.heads.paper import PaperHead
from deepexhaustive.settings import Settings


class NeighboursHead(chainer.Chain):
    """The paper's scores, plus a convolution over the four regions that differ by one token."""

    FEATURES = 10
    MOVES = ((0, -1), (0, 1), (1, -1), (-1, 1))  # of a region's start and of its width

    def __init__(self, settings: Settings, inputs: int, labels: int) -> None:
        super().__init__()
        with self.init_scope():
            self.alone = PaperHead(settings, inputs, self.FEATURES + labels)
            self.around = L.Linear(len(self.MOVES) * self.FEATURES, labels)

    def forward(self, h: chainer.Variable, fits: np.ndarray) -> chainer.Variable:
        features, scores = F.split_axis(self.alone(h, fits), [self.FEATURES], axis=2)
        features = F.relu(features) * fits[:, :, None].astype("float32")
        neighbours = [shifted(shifted(features, i), k, axis=1) for i, k in self.MOVES]
        return scores + self.around(F.concat(neighbours, axis=2), n_batch_axes=2)
