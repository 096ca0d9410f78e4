"""The bidirectional language model for pretraining: `ExhaustiveModel` without its head."""

from dataclasses import replace

import numpy as np

from deepexhaustive.framework import F, L, chainer
from deepexhaustive.model.engine import Engine
from deepexhaustive.model.network import ExhaustiveModel, cross_entropy
from deepexhaustive.model.vocabulary import Vocabulary, WordBatch
from deepexhaustive.model.weights import FROM_SEED, get_weights
from deepexhaustive.runtime.tensors import Arrays
from deepexhaustive.settings import Settings

PROJECTION_UNITS = 128


class LanguageModel(ExhaustiveModel):
    """The forward LSTM predicts the next word, and the backward one the previous word.

    Each chooses among the batch's V distinct words. A word's score is the dot product of a
    projection of the state with one of the word's own input, so there is no table of outputs.
    """

    def __init__(self, settings: Settings, vocabulary: Vocabulary, word_size: int) -> None:
        super().__init__(settings, vocabulary, word_size, labels=1)
        del self.head
        with self.init_scope():
            self.guess_word = L.Linear(self.word_width, PROJECTION_UNITS, True, initialW=FROM_SEED)
            self.guess_next = L.Linear(settings.lstm_units, PROJECTION_UNITS, initialW=FROM_SEED)
            self.guess_before = L.Linear(settings.lstm_units, PROJECTION_UNITS, initialW=FROM_SEED)

    def guess(self, batch: WordBatch, engine: Engine) -> tuple[chainer.Variable, np.ndarray]:
        """The (2P, V) scores for the P pairs of neighbouring tokens, and the (2P,) right words."""
        x = self.represent_words(replace(batch, input_mask=None), engine)
        noisy = x * batch.input_mask.on(self.device) if batch.input_mask else x
        forwards, backwards = F.split_axis(self.encode_sentences(noisy, batch, engine), 2, axis=1)
        words, offsets = batch.sentences
        left = np.delete(np.arange(len(words), dtype=np.int32), offsets[1:] - 1)
        states = [
            self.guess_next(engine.look_up(forwards, left)),
            self.guess_before(engine.look_up(backwards, left + 1)),
        ]
        scores = F.linear(F.concat(states, axis=0), self.guess_word(x))
        return scores, np.concatenate([words[left + 1], words[left]])

    def guessing_loss(self, batch: WordBatch, engine: Engine) -> chainer.Variable:
        """The cross-entropy, averaged over the guesses."""
        scores, right = self.guess(batch, engine)
        targets = self.xp.zeros(scores.shape, np.float32)
        targets[self.xp.arange(len(right)), self.device.send(right)] = 1
        return engine.loss(cross_entropy, scores, targets, len(right))

    def encoder_weights(self) -> Arrays:
        """The weights that a tagger starts from."""
        return {name: w for name, w in get_weights(self).items() if not name.startswith("guess_")}
