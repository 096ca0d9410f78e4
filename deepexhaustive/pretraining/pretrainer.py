"""The steps of pretraining. The seed and a step's number fix all that is random in it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from deepexhaustive.errors import Error
from deepexhaustive.framework import chainer
from deepexhaustive.model.batches import Batch, DropoutMask, make_batch
from deepexhaustive.model.engines import chainer_device
from deepexhaustive.model.operations import Engine
from deepexhaustive.model.vocabulary import Vocabulary
from deepexhaustive.model.weights import draw_weights, seeded_chainer
from deepexhaustive.pretraining.language_model import LanguageModel
from deepexhaustive.pretraining.text import UnlabelledText
from deepexhaustive.settings import Settings
from deepexhaustive.training.feeding import draw_kept
from deepexhaustive.training.job import short_digest
from deepexhaustive.vectors.table import Vectors

BATCH_SENTENCES = 48
TRAINED_WORDS = 1000  # the others keep their vectors, like the words that a tagger never saw
INPUT_DROPOUT = 0.1
FIRST_RATE, LAST_RATE = 0.004, 0.0004
STEPS_IN_A_ROUND = 500  # between two reports, and two checkpoints


@dataclass(frozen=True)
class Pretraining:
    """What to pretrain. `settings` gives the encoder's sizes, and later the tagger's recipe."""

    text: UnlabelledText
    settings: Settings
    vectors: Vectors
    passes: int
    seed: int

    @cached_property
    def key(self) -> str:
        vectors, settings = self.vectors.digest, self.settings.differences()
        return short_digest([self.text.digest, vectors, self.seed, self.passes, settings])

    @property
    def steps_in_a_pass(self) -> int:
        return math.ceil(self.text.sentences.number / BATCH_SENTENCES)

    @property
    def steps(self) -> int:
        return self.passes * self.steps_in_a_pass

    @property
    def rounds(self) -> list[range]:
        steps = range(self.steps)
        return [steps[first : first + STEPS_IN_A_ROUND] for first in steps[::STEPS_IN_A_ROUND]]


class Pretrainer:
    """A pretraining in progress. `losses` has the mean loss of each finished round."""

    def __init__(self, job: Pretraining, engine: Engine, device: str) -> None:
        self.job, self.engine = job, engine
        characters = "".join(sorted(set("".join(job.text.words))))
        self.vocabulary = Vocabulary(job.text.commonest(TRAINED_WORDS), characters)
        vectors = job.vectors.look_up(self.vocabulary.words) if len(job.vectors.words) else None
        with seeded_chainer(job.seed, 0):
            self.model = LanguageModel(job.settings, self.vocabulary, job.vectors.size)
            draw_weights(self.model, vectors, job.seed)
        self.model.to_device(chainer_device(device))
        self.optimiser = chainer.optimizers.Adam().setup(self.model)
        self.optimiser.add_hook(
            chainer.optimizer_hooks.GradientClipping(job.settings.gradient_clip)
        )
        self.losses: list[float] = []
        self._order = (-1, np.empty(0, np.intp))

    def train_round(self, on_step: Callable[[], None] = lambda: None) -> float:
        steps, losses = self.job.rounds[len(self.losses)], []
        with np.errstate(all="ignore"), seeded_chainer(self.job.seed, steps.start + 1):
            for step in steps:
                losses.append(self._step(step))
                on_step()
            loss = float(self.model.xp.stack(losses).mean())
        if not math.isfinite(loss):
            raise Error(f"the loss is not finite by step {steps.stop}")
        self.losses.append(loss)
        return loss

    def batch(self, step: int) -> Batch:
        job, (number, place) = self.job, divmod(step, self.job.steps_in_a_pass)
        if self._order[0] != number:
            shuffling = np.random.default_rng([job.seed, 1, number])
            self._order = (number, shuffling.permutation(job.text.sentences.number))
        chosen = self._order[1][place * BATCH_SENTENCES :][:BATCH_SENTENCES]
        batch = make_batch(job.text.select(chosen), self.vocabulary, job.vectors, max_region=1)
        shape = (len(batch.word_rows), self.model.guess_word.W.shape[1])
        kept, scale = draw_kept(*shape, INPUT_DROPOUT, np.random.default_rng([job.seed, 2, step]))
        return replace(batch, input_mask=DropoutMask(np.packbits(kept), shape, scale))

    def _step(self, step: int) -> np.ndarray:
        self.optimiser.alpha = FIRST_RATE + (LAST_RATE - FIRST_RATE) * step / self.job.steps
        loss = self.model.guessing_loss(self.batch(step), self.engine)
        self.model.cleargrads()
        loss.backward()
        self.engine.update(self.optimiser)
        return loss.array
