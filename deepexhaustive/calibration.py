"""Turn a network's probabilities into scores: the chance that a mention is right.

Boundary smoothing keeps the probability of even a certain mention near 0.8, and a network that has
seen few sentences is too sure of itself. A rising curve, fitted on dev data, corrects both. Since
it rises, it never changes which of two mentions is preferred.
"""

from collections.abc import Sequence
from itertools import pairwise

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from deepexhaustive.decoding import DECIMALS, KEPT_ABOVE, Predictions, decode
from deepexhaustive.settings import Settings

# The curve starts at 0, and is straight between these probabilities.
KNOTS = (KEPT_ABOVE, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 1.0)
# With little dev data the curve stays near its prior. These are standard deviations, in log odds:
_SHIFT = 0.7  # of the whole curve
_BEND = 0.4  # of each step from one knot to the next
_SMALLEST_STEP = 0.01


class Calibration(msgspec.Struct, frozen=True):
    """The score at each of the `KNOTS`. A model without any uses its probabilities as scores."""

    scores: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        rises = all(low < high <= 1 for low, high in pairwise((0, *self.scores)))
        if not rises or len(self.scores) not in (0, len(KNOTS)):
            raise ValueError("its calibration is not a rising curve")

    def score(self, probability: ArrayLike) -> np.ndarray:
        """The score of a probability, or of each one in an array."""
        if not self.scores:
            return np.asarray(probability)
        return np.asarray(np.interp(np.asarray(probability), (0, *KNOTS), (0, *self.scores)))

    def probability(self, score: float) -> float:
        """The probability that has this score, or infinity if none scores so high."""
        if not self.scores:
            return score
        return float(np.interp(score, (0, *self.scores), (0, *KNOTS), right=np.inf))

    def threshold(self, settings: Settings) -> float | None:
        """The setting `threshold`, which is a probability, as a score."""
        return settings.threshold and round(float(self.score(settings.threshold)), DECIMALS)


def calibrate(
    dev: Sequence[Predictions], settings: Settings, prior: Calibration | None = None
) -> Calibration:
    """The curve that best explains which of the mentions predicted in `dev` are right.

    Args:
        dev: Predictions for sentences that the network was not trained on.
        prior: The curve to expect, such as an initial model's. By default it is the usual one for
            the setting `boundary_smoothing`.
    """
    from scipy.optimize import minimize  # tagging does without this import
    from scipy.special import expit, logit

    probabilities, right = outcomes(dev, settings)
    if prior and prior.scores:
        expected = logit(np.minimum(prior.scores, 1 - 1e-6))
    else:
        expected = (1 + 2.5 * settings.boundary_smoothing) * logit(np.minimum(KNOTS, 0.98))
    # (N, knots): each mention's score is a weighted mean of the scores at the two nearest knots.
    weights = np.column_stack([np.interp(probabilities, KNOTS, row) for row in np.eye(len(KNOTS))])
    # The unknowns are the log odds at the first knot, and the step to each later one.
    expected_steps = np.diff(expected, prepend=0)
    spread = np.array([_SHIFT] + [_BEND] * (len(KNOTS) - 1))

    def loss_and_gradient(steps: np.ndarray) -> tuple[float, np.ndarray]:
        at_knots = expit(steps.cumsum())
        scores = np.clip(weights @ at_knots, 1e-9, 1 - 1e-9)
        surprise = (steps - expected_steps) / spread
        loss = -np.log(np.where(right, scores, 1 - scores)).sum() + (surprise**2).sum() / 2
        by_knot = ((scores - right) / (scores * (1 - scores))) @ weights * at_knots * (1 - at_knots)
        return loss, by_knot[::-1].cumsum()[::-1] + surprise / spread

    bounds = [(None, None)] + [(_SMALLEST_STEP, None)] * (len(KNOTS) - 1)
    steps = minimize(loss_and_gradient, expected_steps, jac=True, bounds=bounds).x
    return Calibration(tuple(expit(steps.cumsum()).tolist()))


def outcomes(dev: Sequence[Predictions], settings: Settings) -> tuple[np.ndarray, np.ndarray]:
    """Each mention's (N,) probability at the lowest threshold, and (N,) whether it is right."""
    probabilities: list[float] = []
    right: list[bool] = []
    for each in dev:
        overlaps, gold = settings.tagging_overlaps, set(each.gold)
        found = decode(each.regions, each.probabilities, each.labels, KEPT_ABOVE, overlaps)
        probabilities += found.values()
        right += [span in gold for span in found]
    return np.array(probabilities), np.array(right, bool)
