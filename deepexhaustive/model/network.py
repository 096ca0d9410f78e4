"""The network of section 2 and the optimiser of section 3. The paper does not state its loss.

Both engines run this code, so an edit here takes effect on both. `batches.py` explains
the letters that stand for sizes, such as T for the number of tokens.
"""

import numpy as np

from deepexhaustive.framework import F, L, chainer
from deepexhaustive.model.engine import STOCK, Engine
from deepexhaustive.model.heads import make_head
from deepexhaustive.model.targets import Targets, pool_unannotated
from deepexhaustive.model.vocabulary import Vocabulary, WordBatch
from deepexhaustive.model.weights import FROM_SEED
from deepexhaustive.settings import Settings


class ExhaustiveModel(chainer.Chain):
    """Words, a BiLSTM over the sentence, and a head that classifies every region."""

    def __init__(
        self, settings: Settings, vocabulary: Vocabulary, word_size: int, labels: int
    ) -> None:
        super().__init__()
        self.settings = settings
        self.word_width, self.output_width = word_size, 2 * settings.lstm_units
        with self.init_scope():
            self.words = L.EmbedID(len(vocabulary.words), word_size, FROM_SEED)
            if settings.characters:
                size, units = settings.character_size, settings.character_units
                self.characters = L.EmbedID(len(vocabulary.characters) + 1, size, FROM_SEED)
                self.character_lstm = make_bilstm(size, units)
                self.word_width += 2 * units
            self.lstm = make_bilstm(self.word_width, settings.lstm_units)
            self.head = make_head(settings, self.output_width, labels)

    def forward(self, batch: WordBatch, engine: Engine = STOCK) -> chainer.Variable:
        """The (R, C) scores of every region, before the softmax."""
        x = self.represent_words(batch, engine)
        h = self.encode_sentences(x, batch, engine)
        return engine.classify(self.head, h, batch.region_offsets)  # section 2.3: see heads/

    def represent_words(self, batch: WordBatch, engine: Engine) -> chainer.Variable:
        """Section 2.1: each word's vector, and the last states of a BiLSTM over its characters.

        The result has V rows: a word is represented once, however often it occurs in the batch.
        """
        x = engine.look_up(self.words.W, batch.word_rows)
        if batch.fixed_vectors is not None:  # words outside the trained vocabulary are zeros so far
            x += engine.look_up(self.device.send(batch.fixed_vectors), batch.fixed_rows).array
        if self.settings.characters:
            spelled = engine.last_states(self.character_lstm, self.characters.W, batch.spellings)
            x = F.concat([x, spelled])
        return x * batch.input_mask.on(self.device) if batch.input_mask else x

    def encode_sentences(
        self, x: chainer.Variable, batch: WordBatch, engine: Engine
    ) -> chainer.Variable:
        """Section 2.2: the (T, 2H) outputs h of the BiLSTM that all regions share."""
        h = engine.bilstm(self.lstm, x, batch.sentences)
        return h * batch.lstm_mask.on(self.device) if batch.lstm_mask else h

    def loss(self, batch: WordBatch, targets: Targets, engine: Engine = STOCK) -> chainer.Variable:
        """The training loss of a batch."""
        scores = self(batch, engine)
        if targets.unannotated is not None:  # beyond the paper, for corpora with different types
            scores = pool_unannotated(scores, targets.unannotated)
        sentences = batch.sentences.n_sequences
        return engine.loss(cross_entropy, scores, targets.probabilities, sentences)


def cross_entropy(
    scores: chainer.Variable, targets: np.ndarray, sentences: int
) -> chainer.Variable:
    """Summed over regions and averaged over sentences."""
    return -F.sum(F.log_softmax(scores) * targets) / sentences


def make_optimiser(model: ExhaustiveModel) -> chainer.Optimizer:
    """Section 3: Adam with its defaults, and gradient clipping."""
    optimiser = chainer.optimizers.Adam(model.settings.learning_rate).setup(model)
    optimiser.add_hook(chainer.optimizer_hooks.GradientClipping(model.settings.gradient_clip))
    return optimiser


def make_bilstm(inputs: int, units: int) -> chainer.Link:
    return L.NStepBiLSTM(1, inputs, units, dropout=0, initialW=FROM_SEED)
