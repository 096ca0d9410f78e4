"""The stock model's forward pass, with the same parameters, from fused nodes."""

import numpy as np

from deepexhaustive.framework import F, chainer
from deepexhaustive.model.batches import Batch, Sequences
from deepexhaustive.model.fused import nodes


def scores(model: chainer.Chain, batch: Batch) -> chainer.Variable:
    """The (R, C) scores of every region. A word is represented once, however often it occurs."""
    settings, send = model.settings, model.device.send
    x = nodes.rows(model.words.W, batch.word_rows)
    if batch.fixed_vectors is not None:
        x += send(batch.fixed_vectors)
    if settings.characters:
        x = F.concat([x, _last_states(model, batch.spellings)])
    if batch.dropout:
        x *= send(batch.dropout[0])

    h = nodes.bilstm(model.lstm, x, batch.sentences)
    if batch.dropout:
        h *= send(batch.dropout[1])

    output = model.output
    if settings.hidden_units:
        node = nodes.HiddenRegionScores(batch.region_offsets)
        return node.apply((model.hidden(h), model.widths.W, output.W, output.b))[0]
    regions = nodes.RegionScores(batch.region_offsets, settings.representation)
    return regions.apply((h, output.W, output.b))[0]


def _last_states(model: chainer.Chain, spellings: Sequences) -> chainer.Variable:
    """(V, 2H): the forward state at each word's last letter and the backward one at its first."""
    h = nodes.bilstm(model.character_lstm, model.characters.W, spellings)
    first, last = spellings.offsets[:-1], spellings.offsets[1:] - 1
    halves = np.stack([2 * last, 2 * first + 1], axis=1).ravel()
    return nodes.rows(h.reshape(2 * len(h), -1), halves).reshape(len(first), -1)
