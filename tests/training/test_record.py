"""A record gives back exactly the predictions that it was given."""

import json

import numpy as np
import pytest

from deepexhaustive.decoding import DECIMALS, Predictions
from deepexhaustive.metrics import Span
from deepexhaustive.model.labels import Labels
from deepexhaustive.runs.record import predictions_as_json, predictions_from_json


def random_predictions(seed):
    """Spans come in any order. Some sentences are empty, and some seeds give no span at all."""
    random = np.random.default_rng(seed)
    lengths = (5, *random.integers(0, 6, size=8).tolist())
    spans = [(k, i, j) for k, n in enumerate(lengths) for j in range(n + 1) for i in range(j)]
    gold, regions = (random.permutation(spans)[: random.choice([0, 1, 12])] for _ in range(2))
    return Predictions(
        Labels(("A", "B"), (("A", "B"),)),
        lengths,
        tuple(range(len(lengths))),
        tuple(Span(*span, "ABC"[k % 3]) for k, span in enumerate(gold.tolist())),
        regions,
        random.dirichlet([0.3] * 4, len(regions)).round(DECIMALS),
    )


@pytest.mark.parametrize("seed", range(20))
def test_predictions_are_stored_without_loss(seed):
    given = random_predictions(seed)
    read = predictions_from_json(json.loads(json.dumps(predictions_as_json(given))))
    assert (read.labels, read.lengths, read.gold) == (given.labels, given.lengths, given.gold)
    assert np.array_equal(read.regions, given.regions)
    assert np.array_equal(read.probabilities, given.probabilities)


@pytest.mark.parametrize("step", [-1, 1000])
def test_a_span_outside_the_sentences_is_refused(step):
    stored = predictions_as_json(random_predictions(0))
    with pytest.raises(ValueError, match="outside its sentences"):
        predictions_from_json(stored | {"gold_spans": [[step], [1]], "gold_types": ["A"]})
