"""Test and time a GPU without a corpus, for `deepexhaustive doctor --gpu`."""

import time
from collections.abc import Iterator

import numpy as np

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.devices import cards, self_test_problem
from deepexhaustive.devices.backend import choose_engine, use_device
from deepexhaustive.doctor import Finding
from deepexhaustive.errors import explain
from deepexhaustive.framework import chainer
from deepexhaustive.recipes import load_recipe
from deepexhaustive.runs.job import Job, make_job
from deepexhaustive.text.examples import Example
from deepexhaustive.vectors.loading import open_vectors

SENTENCES = 1000
TYPES = 5


def examine_gpu(number: int = 0) -> Iterator[Finding]:
    """The card's description, its self-test and, if that passes, its speed beside the CPU's."""
    if problem := cards.gpu_problem(number):
        yield Finding("GPU", problem, broken=True)
        return
    yield from (Finding(*fact) for fact in cards.describe_gpu(number).items())
    started = time.perf_counter()
    if problem := self_test_problem(number, transformer=True, again=True):
        yield Finding("self-test", problem.rpartition(";")[0], broken=True)
        return
    yield Finding("self-test", f"passed in {time.perf_counter() - started:.1f} s, with compiling")
    for recipe in ("paper", "tuned"):  # `pretrained` takes the same steps as `tuned`
        job = _made_up_job(recipe)
        try:
            card, cpu = (_tokens_per_second(job, device) for device in (f"gpu:{number}", "cpu"))
        except Exception as error:  # whatever goes wrong, it belongs in the report
            yield Finding(f"training, {recipe}", explain(error) or repr(error), broken=True)
            continue
        speeds = f"{card:,.0f} tokens/s, {card / cpu:.1f} times one CPU thread's {cpu:,.0f}"
        yield Finding(f"training, {recipe}", speeds)


def _made_up_job(name: str) -> Job:
    """Random sentences with lengths like GENIA's, and words as unevenly frequent as in text."""
    recipe, random = load_recipe(name, min_epoch_steps=0), np.random.default_rng(0)
    vectors = open_vectors(recipe.vectors)
    shares = 1 / np.arange(1, len(vectors.words) + 1)
    lengths = 2 + random.gamma(4, 7, SENTENCES).astype(int)
    drawn = random.choice(len(shares), lengths.sum(), p=shares / shares.sum())
    examples = [
        Example(tuple(vectors.words[k] for k in rows), ((0, 2, f"type{n % TYPES}"),))
        for n, rows in enumerate(np.split(drawn, np.cumsum(lengths)[:-1]))
    ]
    return make_job(Corpus("made up", "alphanumeric", examples, [], []), recipe)


def _tokens_per_second(job: Job, device: str) -> float:
    engine = choose_engine("fused")
    with chainer.using_device(use_device(device)), engine.threads(1):
        trainer = job.trainer(engine, device)
        float(trainer.step(*next(trainer.batches(1))))  # compiles the kernels
        started, tokens = time.perf_counter(), 0
        for batch, targets in trainer.batches(2):
            loss = trainer.step(batch, targets)
            tokens += len(batch.sentences.items)
        float(loss)  # waits for the card
        return tokens / (time.perf_counter() - started)
