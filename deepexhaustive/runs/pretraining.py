"""Pretrain an encoder as a language model, on text without labels."""

import hashlib
import json
import math
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from deepexhaustive import __version__
from deepexhaustive.devices.backend import use_device
from deepexhaustive.documents import Document
from deepexhaustive.errors import Error
from deepexhaustive.fit import Trainer
from deepexhaustive.framework import F, L, chainer
from deepexhaustive.model.batches import DropoutMask, sample_dropout
from deepexhaustive.model.encoder import Encoder
from deepexhaustive.model.engine import STOCK, Engine
from deepexhaustive.model.heads import check_head
from deepexhaustive.model.labels import Labels
from deepexhaustive.model.network import ExhaustiveModel, cross_entropy
from deepexhaustive.model.vocabulary import Vocabulary, WordBatch
from deepexhaustive.model.weights import FROM_SEED, get_weights, seeded_chainer
from deepexhaustive.predict import Classifier
from deepexhaustive.progress import Progress
from deepexhaustive.recipes import Recipe
from deepexhaustive.runs.earlier_formats import refuse_rare_words
from deepexhaustive.runs.headers import About, Origin
from deepexhaustive.runs.job import Job, digest_of
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.runtime.tensors import Arrays
from deepexhaustive.settings import Settings
from deepexhaustive.text.tokens import DEFAULT_TOKENISER, tokenise
from deepexhaustive.vectors.loading import open_vectors

BATCH_SENTENCES = 48
TRAINED_WORDS = 1000  # the others keep their vectors, like the words that a tagger never saw
INPUT_DROPOUT = 0.1
FIRST_RATE, LAST_RATE = 0.004, 0.0004
STEPS_IN_A_ROUND = 500  # a text may be huge, so `fit` takes a round of steps for an epoch
PROJECTION_UNITS = 128
# A step scores each of its tokens against each of its words, so a longer sentence is split.
LONGEST_SENTENCE = 200
MAX_TOKENS = 1_000_000_000


@dataclass(frozen=True, eq=False)
class UnlabelledText:
    """Sentence k is `tokens[offsets[k]:offsets[k + 1]]`, as numbers of the distinct `words`.

    Pretraining reads the text `passes` times.
    """

    words: list[str]
    tokens: np.ndarray
    offsets: np.ndarray
    language: str
    passes: int = 1
    tokeniser: str = DEFAULT_TOKENISER

    @classmethod
    def from_documents(cls, documents: Iterable[Document], language: str, passes: int = 1) -> Self:
        """A sentence of one token is left out, since that token has no neighbour to predict."""
        numbers: dict[str, int] = {}
        items, offsets = array("i"), array("i", [0])
        for document in documents:
            for sentence in tokenise(document, language=language).sentences:
                words = document.words(sentence)
                for start in range(0, len(words) - 1, LONGEST_SENTENCE):
                    piece = words[start : start + LONGEST_SENTENCE]
                    items.extend([numbers.setdefault(word, len(numbers)) for word in piece])
                    offsets.append(len(items))
            if len(items) > MAX_TOKENS:
                raise Error(f"the text has more than {MAX_TOKENS:,} tokens; give a part of it")
        if not items:
            raise Error("the text has no sentence of two or more tokens")
        return cls(list(numbers), np.asarray(items), np.asarray(offsets), language, passes)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(json.dumps(self.words).encode())
        for part in (self.tokens, self.offsets):
            digest.update(part.data)
        return digest.hexdigest()[:12]

    def commonest(self, most: int, min_count: int) -> tuple[str, ...]:
        """Up to `most` of the words that occur `min_count` times, the most frequent first."""
        counts = np.bincount(self.tokens)
        order = np.argsort(-counts, kind="stable")[:most]
        return tuple(self.words[k] for k in order if counts[k] >= min_count)

    def select(self, numbers: Iterable[int]) -> list[list[str]]:
        """The words of some of the sentences."""
        tokens, offsets = self.tokens, self.offsets
        return [[self.words[k] for k in tokens[offsets[n] : offsets[n + 1]]] for n in numbers]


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

    def loss(self, batch: WordBatch, targets: object, engine: Engine = STOCK) -> chainer.Variable:
        """The cross-entropy, averaged over the guesses. The text is its own target."""
        scores, right = self.guess(batch, engine)
        wanted = self.xp.zeros(scores.shape, np.float32)
        wanted[self.xp.arange(len(right)), self.device.send(right)] = 1
        return engine.loss(cross_entropy, scores, wanted, len(right))

    def encoder_weights(self) -> Arrays:
        """The weights that a tagger starts from."""
        return {name: w for name, w in get_weights(self).items() if not name.startswith("guess_")}


class Pretrainer(Trainer):
    """It has no dev set, so it never stops early and its latest weights are its best."""

    def __init__(self, classifier: Classifier, text: UnlabelledText, seed: int) -> None:
        super().__init__(classifier, [], [], seed)
        self.text, self.steps, self.average = text, _steps(text), {}
        self._pass, self._order = -1, np.empty(0, np.intp)

    def batches(self, epoch: int) -> Iterator[tuple[WordBatch, Any]]:
        return map(self.batch_of, self._round(epoch))

    def batch_of(self, step: int) -> tuple[WordBatch, Any]:
        """A step's batch, which needs no targets."""
        number, place = divmod(step, self.steps // self.text.passes)
        if self._pass != number:
            self._order = np.random.default_rng([self.seed, 1, number]).permutation(len(self.text))
            self._pass = number
        numbers = self._order[place * BATCH_SENTENCES :][:BATCH_SENTENCES]
        batch = self.encoder.batch(self.text.select(numbers))
        random = np.random.default_rng([self.seed, 2, step])
        kept = sample_dropout(len(batch.word_rows), self.network.word_width, INPUT_DROPOUT, random)
        return replace(batch, input_mask=DropoutMask.packed(*kept)), None

    def set_learning_rate(self, epoch: int) -> None:
        self.set_rate_of(self.optimiser.t)

    def set_rate_of(self, step: int) -> None:
        rate = FIRST_RATE + (LAST_RATE - FIRST_RATE) * step / self.steps
        setattr(self.optimiser, self.rate_name, rate)

    def steps_in(self, epoch: int) -> int:
        return len(self._round(epoch))

    def title(self, epoch: int) -> str:
        return f"step {self._round(epoch).stop:,} of {self.steps:,}"

    def summary(self) -> str:
        last, steps = self.history[-1], self._round(len(self.history))
        minutes = last.seconds / len(steps) * (self.steps - steps.stop) / 60
        return f"{self.title(len(self.history))}  loss {last.loss:.3f}  ({minutes:.0f} min left)"

    def _round(self, number: int) -> range:
        return range((number - 1) * STEPS_IN_A_ROUND, self.steps)[:STEPS_IN_A_ROUND]


@dataclass(frozen=True)
class PretrainingJob(Job):
    """A job whose `data` is `UnlabelledText`. It leaves a model without types, and no record."""

    data: Any
    has_record: ClassVar[bool] = False

    @classmethod
    def of(cls, text: UnlabelledText, recipe: Recipe, seed: int) -> Self:
        check_head(recipe.settings)
        if recipe.settings.has_transformer:
            raise Error("only the LSTM encoder can be pretrained; choose a recipe such as tuned")
        encoder = Encoder(recipe.settings, open_vectors(recipe.vectors))
        return cls(text, encoder, seed, None, text.language)

    @property
    def epochs(self) -> int:
        return math.ceil(_steps(self.data) / STEPS_IN_A_ROUND)

    @cached_property
    def facts(self) -> dict[str, Any]:
        return super().facts | {"passes": self.data.passes}

    @cached_property
    def key(self) -> str:
        text, vectors = self.facts["data"], self.facts["vectors"]
        return digest_of([text, vectors, self.seed, self.data.passes, self.settings.differences()])

    def trainer(
        self,
        engine: Engine,
        device: str = "cpu",
        scratch: Path | None = None,
        progress: Progress | None = None,
    ) -> Pretrainer:
        characters = "".join(sorted(set("".join(self.data.words))))
        encoder = replace(self.encoder, vocabulary=Vocabulary(self._trained_words(), characters))
        with seeded_chainer(self.seed, 0):
            network = LanguageModel(self.settings, encoder.vocabulary, encoder.vectors.size)
            encoder.initialise(network, self.seed)
        network.to_device(use_device(device))
        return Pretrainer(Classifier(network, encoder, Labels(), engine), self.data, self.seed)

    def finish(self, trainer: Trainer, origin: Origin, device: str) -> tuple[SavedModel, None]:
        text = self.data
        about = About(
            key=self.key,
            data=f"text#{text.digest}",
            text={"sentences": len(text), "tokens": len(text.tokens)},
            seed=self.seed,
            best_epoch=text.passes,
            loss=trainer.history[-1].loss,
            version=__version__,
        )
        weights = trainer.network.encoder_weights()
        model = SavedModel(
            trainer.encoder, Labels(), weights, text.tokeniser, about, self.language, origin=origin
        )
        return model, None

    def check_finished(self, model: Path) -> None:
        refuse_rare_words(model, len(self._trained_words()))

    def _trained_words(self) -> tuple[str, ...]:
        """The file lists these words, so no rare word is among them. A table needs one row."""
        return self.data.commonest(TRAINED_WORDS, self.settings.min_word_count) or ("",)


def _steps(text: UnlabelledText) -> int:
    return text.passes * math.ceil(len(text) / BATCH_SENTENCES)
