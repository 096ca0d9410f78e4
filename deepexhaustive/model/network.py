"""Section 2 of the paper in plain Chainer: the stock engine. `batches` names the sizes."""

from typing import TypeAlias

import numpy as np

from deepexhaustive.framework import F, L, chainer
from deepexhaustive.model.batches import Batch
from deepexhaustive.model.vocabulary import UNTRAINED, Vocabulary
from deepexhaustive.settings import Settings

Variable: TypeAlias = chainer.Variable


class ExhaustiveModel(chainer.Chain):
    """Every parameter starts at zero; `weights` fills them in."""

    def __init__(self, settings: Settings, vocabulary: Vocabulary, word_size: int) -> None:
        super().__init__()
        self.settings = s = settings
        token_size = word_size + 2 * s.character_units * s.characters
        terms = {"boundary": 2, "inside": 1, "both": 3}[s.representation]
        region_size = terms * 2 * s.lstm_units
        with self.init_scope():
            self.words = L.EmbedID(len(vocabulary.words), word_size, 0, ignore_label=UNTRAINED)
            if s.characters:
                self.characters = L.EmbedID(len(vocabulary.characters) + 1, s.character_size, 0)
                self.character_lstm = _bilstm(s.character_size, s.character_units)
            self.lstm = _bilstm(token_size, s.lstm_units)
            if s.hidden_units:
                self.hidden = L.Linear(2 * s.lstm_units, 3 * s.hidden_units, True, 0)
                self.widths = L.EmbedID(s.max_region, s.hidden_units, 0)
            labels = len(vocabulary.types) + 1
            self.output = L.Linear(s.hidden_units or region_size, labels, initialW=0)

    def forward(self, batch: Batch) -> Variable:
        """The (R, C) scores of every region, before the softmax."""
        h = self.encode_sentences(self.represent_words(batch), batch)
        sentences = F.split_axis(h, batch.sentences.offsets[1:-1], axis=0)
        return F.concat([self.classify_regions(sentence) for sentence in sentences], axis=0)

    def represent_words(self, batch: Batch) -> Variable:
        """Section 2.1: each token's word vector and the last states of a BiLSTM on its letters."""
        send, tokens = self.device.send, batch.sentences.items
        x = self.words(send(batch.word_rows[tokens]))
        if batch.fixed_vectors is not None:
            x += send(batch.fixed_vectors[tokens])
        if self.settings.characters:
            spellings = batch.spellings.split()
            letters = [self.characters(send(spellings[word])) for word in tokens]
            last, _, _ = self.character_lstm(None, None, letters)
            x = F.concat([x, last[0], last[1]])
        return x * send(batch.dropout[0][tokens]) if batch.dropout else x

    def encode_sentences(self, x: Variable, batch: Batch) -> Variable:
        """Section 2.2: the (T, 2H) outputs h of the shared BiLSTM."""
        sentences = F.split_axis(x, batch.sentences.offsets[1:-1], axis=0)
        _, _, outputs = self.lstm(None, None, sentences)
        h = F.concat(outputs, axis=0)
        return h * self.device.send(batch.dropout[1]) if batch.dropout else h

    def classify_regions(self, h: Variable) -> Variable:
        """Section 2.3: score region(i, j) of one sentence, for every i ≤ j with j - i < L."""
        n, limit = len(h), self.settings.max_region
        pairs = [(i, j) for i in range(n) for j in range(i, min(i + limit, n))]
        i, j = self.device.send(np.array(pairs, np.int32).T.copy())
        if self.settings.hidden_units:  # beyond the paper
            start, middle, end = F.split_axis(self.hidden(h), 3, axis=1)
            first, inside, last = start[i], self.average(middle, i, j), end[j]
            return self.output(F.relu(first + inside + last + first * last + self.widths(j - i)))
        match self.settings.representation:
            case "both":
                region = F.concat([h[i], self.average(h, i, j), h[j]])  # equation 1
            case "boundary":
                region = F.concat([h[i], h[j]])
            case "inside":
                region = self.average(h, i, j)
        return self.output(F.relu(region))

    def average(self, h: Variable, i: np.ndarray, j: np.ndarray) -> Variable:
        """The mean of h[i] to h[j], for each pair of i and j."""
        sums = F.pad(F.cumsum(h, axis=0), ((1, 0), (0, 0)), "constant")
        return (sums[j + 1] - sums[i]) / (j - i + 1).astype(np.float32)[:, None]


def cross_entropy(scores: Variable, targets: np.ndarray, sentences: int) -> Variable:
    """Summed over regions and averaged over sentences. `targets` are (R, C) probabilities."""
    return -F.sum(F.log_softmax(scores) * targets) / sentences


def adam(model: ExhaustiveModel) -> chainer.Optimizer:
    """Section 3: Adam with its defaults, and gradient clipping."""
    optimiser = chainer.optimizers.Adam(model.settings.learning_rate).setup(model)
    optimiser.add_hook(chainer.optimizer_hooks.GradientClipping(model.settings.gradient_clip))
    return optimiser


def _bilstm(inputs: int, units: int) -> chainer.Link:
    return L.NStepBiLSTM(1, inputs, units, dropout=0, initialW=0)
