"""The tuned recipe's head, which goes beyond the paper."""

import numpy as np

from deepexhaustive.framework import F, L, chainer
from deepexhaustive.model.heads.grid import running_sums, shifted
from deepexhaustive.model.weights import FROM_SEED
from deepexhaustive.settings import Settings


class HiddenHead(chainer.Chain):
    """A hidden layer over the paper's three terms, start × end, and an embedding of the width."""

    def __init__(self, settings: Settings, inputs: int, labels: int) -> None:
        super().__init__()
        units = settings.hidden_units
        with self.init_scope():
            self.hidden = L.Linear(inputs, 3 * units, nobias=True, initialW=FROM_SEED)
            self.widths = L.EmbedID(settings.max_region, units, FROM_SEED)
            self.output = L.Linear(units, labels, initialW=FROM_SEED)

    def forward(self, h: chainer.Variable, fits: np.ndarray) -> chainer.Variable:
        start, middle, last = F.split_axis(self.hidden(h), 3, axis=1)
        widths, scores = F.separate(self.widths.W), []
        for k, total in enumerate(running_sums(middle, len(widths))):
            inside, end = total / (k + 1), shifted(last, k)
            scores.append(self.output(F.relu(start + inside + end + start * end + widths[k])))
        return F.stack(scores, axis=1)
