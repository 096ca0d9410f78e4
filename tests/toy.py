"""A tiny nested language, and models small enough to train in a test."""

import random
from dataclasses import replace

import numpy as np

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.documents import from_tokens
from deepexhaustive.fit import fit
from deepexhaustive.model.encoder import Encoder
from deepexhaustive.model.vectors import Vectors
from deepexhaustive.recipes import load_recipe
from deepexhaustive.runs.job import Job
from deepexhaustive.runs.run import RunOptions, run
from deepexhaustive.text.examples import Example

NAMES = ["Abl", "Myc", "Ras", "Src", "Jun", "kappaB"]
FILLERS = ["the", "binds", "in", "and", "blocks", "a"]
TUNED = {
    "hidden_units": 21,
    "input_dropout": 0.2,
    "lstm_dropout": 0.2,
    "word_dropout": 0.1,
    "boundary_smoothing": 0.1,
    "learning_rate_decay": 0.9,
    "averaged_steps": 16,
}


def examples(count, seed=0):
    """A name is a protein, and with "gene" after it also part of a DNA."""
    draw, made = random.Random(seed), []
    for number in range(count):
        words, spans = [], []
        for _ in range(draw.randint(1, 3)):
            words += draw.choices(FILLERS, k=draw.randint(1, 2))
            spans.append((len(words), len(words) + 1, "protein"))
            words.append(draw.choice(NAMES))
            if draw.random() < 0.5:
                spans.append((len(words) - 1, len(words) + 1, "DNA"))
                words.append("gene")
        made.append(Example(tuple(words), tuple(sorted(spans)), number // 2))
    return made


def documents(count, seed=0):
    return [from_tokens(f"d{k}", [(e.words, e.spans)]) for k, e in enumerate(examples(count, seed))]


def vectors():
    words = [*FILLERS, "gene", "myc", "Ras", "unseen"]
    values = np.random.default_rng(0).standard_normal((len(words), 11), np.float32)
    return Vectors(words, values, np.ones(len(words), np.float32), "toy#0", "")


def job(seed=1, table=None, **changes):
    """The sizes are multiples of nothing, to catch a kernel that assumes they are."""
    sizes = {"character_size": 5, "character_units": 7, "lstm_units": 19, "max_region": 4}
    schedule = {"batch_size": 8, "learning_rate": 0.02, "epochs": 3, "patience": 20}
    settings = replace(load_recipe("paper").settings, **sizes | schedule | changes)
    corpus = Corpus("toy", "alphanumeric", examples(44), examples(12, 1), examples(12, 2))
    return Job(corpus, Encoder(settings, table or vectors()), seed)


def train(job, folder, **options):
    return run(job, folder, RunOptions("cpu", show_progress=False, **options))


def train_epoch(trainer):
    fit(trainer, len(trainer.history) + 1)
    return trainer.history[-1]
