"""Pretrain an encoder as a language model, on text without labels."""

import math
import time
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from deepexhaustive import __version__
from deepexhaustive.devices.backend import use_device
from deepexhaustive.errors import Error
from deepexhaustive.framework import chainer
from deepexhaustive.model.batches import DropoutMask, draw_kept
from deepexhaustive.model.encoders.lstm import LstmEncoder
from deepexhaustive.model.engine import Engine
from deepexhaustive.model.labels import Labels
from deepexhaustive.model.vocabulary import Vocabulary, WordBatch
from deepexhaustive.model.weights import seeded_chainer
from deepexhaustive.own_data.language_model import LanguageModel
from deepexhaustive.own_data.unlabelled import UnlabelledText
from deepexhaustive.runs.base_trainer import BaseTrainer
from deepexhaustive.runs.headers import About, Origin, describe_file
from deepexhaustive.runs.job import Job
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.runtime.progress import Progress
from deepexhaustive.runtime.tensors import Arrays

BATCH_SENTENCES = 48
TRAINED_WORDS = 1000  # the others keep their vectors, like the words that a tagger never saw
INPUT_DROPOUT = 0.1
FIRST_RATE, LAST_RATE = 0.004, 0.0004
STEPS_IN_A_ROUND = 500


class Pretrainer(BaseTrainer):
    """`losses` has the mean loss of each finished round."""

    def __init__(self, job: Job[UnlabelledText], engine: Engine, device: str) -> None:
        if type(job.encoder) is not LstmEncoder:
            raise Error("only the LSTM encoder can be pretrained; choose a recipe such as tuned")
        self.job, text = job, job.data
        vocabulary = Vocabulary(_trained_words(job), "".join(sorted(set("".join(text.words)))))
        self.encoder = replace(job.encoder, vocabulary=vocabulary)
        with seeded_chainer(job.seed, 0):
            network = LanguageModel(job.settings, vocabulary, self.encoder.vectors.size)
            self.encoder.initialise(network, job.seed)
        network.to_device(use_device(device))
        optimiser = chainer.optimizers.Adam().setup(network)
        optimiser.add_hook(chainer.optimizer_hooks.GradientClipping(job.settings.gradient_clip))
        super().__init__(network, optimiser, engine)
        self.steps_in_a_pass = math.ceil(len(text) / BATCH_SENTENCES)
        self.steps = text.passes * self.steps_in_a_pass
        self.losses: list[float] = []
        self._order = (-1, np.empty(0, np.intp))

    def batch(self, step: int) -> WordBatch:
        text, seed = self.job.data, self.job.seed
        number, place = divmod(step, self.steps_in_a_pass)
        if self._order[0] != number:
            self._order = (number, np.random.default_rng([seed, 1, number]).permutation(len(text)))
        numbers = self._order[1][place * BATCH_SENTENCES :][:BATCH_SENTENCES]
        batch = self.encoder.batch(text.select(numbers))
        random = np.random.default_rng([seed, 2, step])
        kept = draw_kept(len(batch.word_rows), self.network.word_width, INPUT_DROPOUT, random)
        return replace(batch, input_mask=DropoutMask.packed(*kept))

    def step(self, step: int) -> np.ndarray:
        self.optimiser.alpha = FIRST_RATE + (LAST_RATE - FIRST_RATE) * step / self.steps
        return self.update(self.network.guessing_loss(self.batch(step), self.engine))

    @property
    def finished(self) -> bool:
        return self.optimiser.t >= self.steps

    @property
    def position(self) -> str:
        return f"step {self.optimiser.t:,}"

    def train_round(self, progress: Progress) -> None:
        started, losses = time.perf_counter(), []
        steps = range(self.optimiser.t, self.steps)[:STEPS_IN_A_ROUND]
        title = f"step {steps.stop:,} of {self.steps:,}"
        with (
            np.errstate(all="ignore"),
            seeded_chainer(self.job.seed, steps.start + 1),
            progress.counting(f"to {title}", len(steps)) as advance,
        ):
            for step in steps:
                losses.append(self.step(step))
                advance()
            loss = float(self.network.xp.stack(losses).mean())
        if not math.isfinite(loss):
            raise Error(f"the loss is not finite by step {steps.stop}")
        self.losses.append(loss)
        left = (time.perf_counter() - started) / len(steps) * (self.steps - steps.stop)
        progress.say(f"{title}  loss {loss:.3f}  ({left / 60:.0f} min left)")

    def results(self, origin: Origin) -> tuple[SavedModel, None]:
        """A model without types and without a head."""
        job, text = self.job, self.job.data
        about = About(
            key=job.key,
            data=f"text#{text.digest}",
            text={"sentences": len(text), "tokens": len(text.tokens)},
            seed=job.seed,
            best_epoch=text.passes,
            loss=self.losses[-1],
            version=__version__,
        )
        weights = self.network.encoder_weights()
        model = SavedModel(
            self.encoder, Labels(), weights, text.tokeniser, about, job.language, origin=origin
        )
        return model, None

    def state(self) -> tuple[dict[str, Any], Arrays]:
        return {"losses": list(self.losses)}, super().state()[1]

    def restore(self, header: dict[str, Any], arrays: Arrays) -> None:
        # A checkpoint of format 1 may also hold rare words, after the frequent ones.
        words = len(self.encoder.vocabulary.words)
        super().restore(
            header, {n: a[:words] if n.endswith("words/W") else a for n, a in arrays.items()}
        )
        self.losses = msgspec.convert(header["losses"], list[float])
        self.set_steps(min(len(self.losses) * STEPS_IN_A_ROUND, self.steps))


def refuse_rare_words(job: Job[UnlabelledText], encoder: Path) -> None:
    """An encoder of format 1 may hold words that its text has only once."""
    if describe_file(encoder)["trained_words"] > len(_trained_words(job)):
        raise Error(
            f"{encoder}: an earlier release stored rare words of the text in it; replace it with "
            "--retrain, and then the models that start from it"
        )


def _trained_words(job: Job[UnlabelledText]) -> tuple[str, ...]:
    """The file holds these words, so no rare one is among them. A table needs one row."""
    return job.data.commonest(TRAINED_WORDS, job.settings.min_word_count) or ("",)
