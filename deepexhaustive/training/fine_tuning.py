"""Fine-tuning: copy an initial model's weights, and distil its types so they are not forgotten."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.errors import Error
from deepexhaustive.framework import chainer
from deepexhaustive.inference.classifier import Classifier
from deepexhaustive.inference.decoding import decode
from deepexhaustive.model.backend import use_device
from deepexhaustive.model.engine import Engine
from deepexhaustive.model.labels import NO_ENTITY, Labels
from deepexhaustive.model.saved_model import SavedModel
from deepexhaustive.model.targets import TeacherTargets
from deepexhaustive.model.weights import get_weights, set_weights
from deepexhaustive.text.examples import Example
from deepexhaustive.training.job import Job

TAUGHT_ABOVE = 0.01  # a less probable region is taught as no entity


def keep_old_types(
    job: Job[Corpus], engine: Engine, device: str
) -> tuple[list[Example], Labels, TeacherTargets | None]:
    """The training sentences, the labels, and the initial model's targets for unmarked types.

    Merely leaving such a type out of the loss would let it fade.
    """
    start, names, examples = job.start, _new_names(job), job.data.train
    kept = start.labels.renamed(names)[0] if start else Labels()
    labels, old = kept.extended(examples, job.data.combines_types), frozenset(kept.types)
    if not start or not any(example.unmarked & old for example in examples):
        return examples, labels, None
    regions, found = _predictions(start, examples, engine, device)

    # Where it finds a mention on a span that the corpus gives a new type, the model needs both.
    both = [set(example.spans) for example in examples]
    for unit, first, end, type_ in decode(regions, found, start.labels):
        if names.get(type_) in examples[unit].unmarked:
            both[unit].add((first, end, names[type_]))
    labels = labels.extended([Example((), tuple(sorted(spans))) for spans in both], combine=True)

    taught = np.zeros((len(regions), len(labels)), np.float32)
    for unmarked in {example.unmarked for example in examples}:
        rows = np.array([example.unmarked == unmarked for example in examples])[regions[:, 0]]
        for label, types in enumerate(start.labels.sets):
            shown = sorted({names[t] for t in types if names.get(t) in unmarked})
            taught[rows, labels.number(tuple(shown))] += found[rows, label]
    examples = [replace(example, unmarked=example.unmarked - old) for example in examples]
    return examples, labels, TeacherTargets(regions, taught)


def _predictions(
    start: SavedModel, examples: Sequence[Example], engine: Engine, device: str
) -> tuple[np.ndarray, np.ndarray]:
    """(K, 3) regions and their (K, C) probabilities: the mean of those with and without dropout.

    Taught by either alone, the new model's recall of the old types drifts by several points.
    """
    network, random = start.network(), np.random.default_rng(0)
    network.to_device(use_device(device))
    teacher = Classifier(network, start.encoder, start.labels, engine)
    sentences, size = [example.words for example in examples], start.settings.batch_size
    with_dropout = start.encoder.training_batches(sentences, network)
    regions, probabilities = [], []
    for first in range(0, len(sentences), size):
        batch = start.encoder.batch(sentences[first : first + size])
        noisy = with_dropout(first + np.arange(batch.sentences.number), random)
        found = (teacher.probabilities(batch) + teacher.probabilities(noisy)) / 2
        kept = np.flatnonzero(found[:, NO_ENTITY] < 1 - TAUGHT_ABOVE)
        regions.append(batch.locate(kept) + np.array([first, 0, 0]))
        probabilities.append(found[kept])
    return np.concatenate(regions), np.concatenate(probabilities)


def copy_start(job: Job[Corpus], network: chainer.Chain, labels: Labels) -> None:
    """Copy the initial model's weights into a network. New words, widths and types keep theirs."""
    if not job.start:
        return
    kept, old_rows = job.start.labels.renamed(_new_names(job))
    new_rows = [labels.sets.index(types) for types in kept.sets]
    old_count, weights = len(job.start.labels), get_weights(network)
    has_new_inputs = job.encoder.resources.keys() > job.start.encoder.resources.keys()
    for name in weights.keys() & job.start.weights.keys():
        new, trained = np.atleast_1d(weights[name], job.start.weights[name])
        if has_new_inputs and name.startswith("lstm/") and new.ndim == 2:
            new[:, trained.shape[1] :] = 0  # so the network begins as it was
            new = new[:, : trained.shape[1]]
        if new.shape[1:] != trained.shape[1:]:
            raise Error(f"these settings change the size of {name}, so it cannot be fine-tuned")
        shared = min(len(trained), len(new))
        # A layer that scores the labels has them in its last rows.
        before = len(trained) - old_count
        if name.startswith(("head/", "output/")) and before == len(new) - len(labels) >= 0:
            new[before:][new_rows], shared = trained[before:][old_rows], before
        new[:shared] = trained[:shared]
    set_weights(network, weights)


def _new_names(job: Job[Corpus]) -> dict[str, str]:
    types = job.start.labels.types if job.start else ()
    names = job.types.names if job.types else {type_: type_ for type_ in types}
    return {type_: names[type_] for type_ in types if type_ in names}
