"""Fine-tuning: copy an initial model's weights, and distil its types so they are not forgotten."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace

import numpy as np

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.devices.backend import use_device
from deepexhaustive.errors import Error
from deepexhaustive.framework import chainer
from deepexhaustive.model.encoders.base import Encoder
from deepexhaustive.model.engine import Engine
from deepexhaustive.model.labels import NO_ENTITY, Labels
from deepexhaustive.model.targets import TeacherTargets
from deepexhaustive.model.weights import get_weights, set_weights
from deepexhaustive.predict import Classifier, decode
from deepexhaustive.runs.job import Job
from deepexhaustive.text.examples import Example

TAUGHT_ABOVE = 0.001  # a less probable region is taught as no entity
_DROPOUT = ("input_dropout", "lstm_dropout", "word_dropout")

Precompute = Callable[[Encoder, chainer.Chain], Encoder]


class Teacher:
    """The initial model, which teaches its types wherever the corpus does not mark them.

    It sees each batch under the student's own dropout, so the two start in agreement (Beyer et
    al., 2022). Targets that were computed once would pull the student away from the old model.
    """

    def __init__(
        self, model: Classifier, names: dict[str, str], examples: Sequence[Example], labels: Labels
    ) -> None:
        """`names` has the new name of each type that is kept, and `labels` are the student's."""
        self._model, self._names, self._examples = model, names, examples
        sentences = [example.words for example in examples]
        self._batch = model.encoder.training_batches(sentences, model.network)

        # Where it finds a mention on a span that the corpus gives a new type, the model needs both.
        both = [set(example.spans) for example in examples]
        found = model.candidates(sentences, [e.document for e in examples], TAUGHT_ABOVE)
        for unit, first, end, type_ in decode(*found, model.labels):
            if names.get(type_) in examples[unit].unmarked:
                both[unit].add((first, end, names[type_]))
        self.labels = labels.extended([Example((), tuple(sorted(s))) for s in both], combine=True)

    def targets(self, numbers: np.ndarray, random: np.random.Generator) -> TeacherTargets:
        """Its targets for some sentences, whose dropout the student next draws from `random`."""
        batch = self._batch(numbers, deepcopy(random))
        found = self._model.probabilities(batch)
        kept = np.flatnonzero(found[:, NO_ENTITY] < 1 - TAUGHT_ABOVE)
        regions, found = batch.locate(kept), found[kept]
        unmarked = [self._examples[number].unmarked for number in numbers]
        taught = np.zeros((len(regions), len(self.labels)), np.float32)
        for wanted in set(unmarked):
            rows = np.array([each == wanted for each in unmarked])[regions[:, 0]]
            for label, types in enumerate(self._model.labels.sets):
                shown = tuple(sorted(wanted & {self._names.get(type_) for type_ in types}))
                taught[rows, self.labels.number(shown)] += found[rows, label]
        return TeacherTargets(regions, taught)


def keep_old_types(
    job: Job[Corpus], engine: Engine, device: str, precompute: Precompute
) -> tuple[list[Example], Labels, Teacher | None]:
    """The training sentences, the labels, and a teacher if they leave an old type unmarked.

    Merely leaving such a type out of the loss would let it fade.
    """
    start, names, examples = job.start, _new_names(job), job.data.train
    kept = start.labels.renamed(names)[0] if start else Labels()
    labels, old = kept.extended(examples, job.data.combines_types), frozenset(kept.types)
    if not start or not any(example.unmarked & old for example in examples):
        return examples, labels, None
    network = start.network()
    network.to_device(use_device(device))
    settings = start.settings.changed({name: getattr(job.settings, name) for name in _DROPOUT})
    encoder = precompute(replace(start.encoder, settings=settings), network)
    teacher = Teacher(Classifier(network, encoder, start.labels, engine), names, examples, labels)
    taught = [replace(example, unmarked=example.unmarked - old) for example in examples]
    return taught, teacher.labels, teacher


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
