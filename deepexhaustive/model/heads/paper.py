"""Section 2.3 of the paper: classify each region from its boundaries and its inside."""

import numpy as np

from deepexhaustive.framework import F, L, chainer
from deepexhaustive.model.heads.grid import running_sums, shifted
from deepexhaustive.model.weights import FROM_SEED
from deepexhaustive.settings import Settings

TERMS = {"both": ("start", "inside", "end"), "boundary": ("start", "end"), "inside": ("inside",)}


class PaperHead(chainer.Chain):
    """Equation 1, then ReLU and one linear layer:

        R(i, j) = [h[i]; mean(h[i], …, h[j]); h[j]]
        scores  = W relu(R(i, j)) + b

    ReLU and W act on each term of R separately, so the scores are a sum over the terms, and R is
    never built. Table 6 leaves terms out.
    """

    def __init__(self, settings: Settings, inputs: int, labels: int) -> None:
        super().__init__()
        self.terms = TERMS[settings.representation]
        with self.init_scope():
            self.output = L.Linear(len(self.terms) * inputs, labels, initialW=FROM_SEED)

    def forward(self, h: chainer.Variable, fits: np.ndarray) -> chainer.Variable:
        tokens, max_region = fits.shape
        w = dict(zip(self.terms, F.split_axis(self.output.W, len(self.terms), 1), strict=True))
        scores = F.broadcast_to(self.output.b, (tokens, max_region, len(self.output.b)))
        if "start" in w:
            start, end = F.linear(F.relu(h), w["start"]), F.linear(F.relu(h), w["end"])
            scores += F.stack([start + shifted(end, k) for k in range(max_region)], axis=1)
        if "inside" in w:
            # relu(sum / n) equals relu(sum) / n, and the scores are fewer numbers to divide.
            sums = enumerate(running_sums(h, max_region), start=1)
            scores += F.stack([F.linear(F.relu(s), w["inside"]) / n for n, s in sums], axis=1)
        return scores
