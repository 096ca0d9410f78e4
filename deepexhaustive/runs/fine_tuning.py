"""Fine-tuning: copy an initial model's weights, and distil its types so they are not forgotten."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.decoding import decode
from deepexhaustive.errors import Error
from deepexhaustive.fit import Trainer
from deepexhaustive.model.batches import Batch
from deepexhaustive.model.labels import NO_ENTITY, Labels
from deepexhaustive.model.targets import Targets
from deepexhaustive.model.weights import get_weights, set_weights
from deepexhaustive.predict import Classifier
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.settings import Settings
from deepexhaustive.text.examples import Example
from deepexhaustive.type_selection import TypeSelection

TAUGHT_ABOVE = 0.001  # a less probable region is taught as no entity
_DROPOUT = ("input_dropout", "lstm_dropout", "word_dropout")


class TeacherTargets(NamedTuple):
    """For distillation: a teacher's (K, C) probabilities of unannotated types in (K, 3) regions."""

    regions: np.ndarray
    probabilities: np.ndarray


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
            if names.get(type_) in examples[unit].unannotated:
                both[unit].add((first, end, names[type_]))
        self.labels = labels.extended([Example((), tuple(sorted(s))) for s in both], combine=True)

    def targets(self, numbers: np.ndarray, random: np.random.Generator) -> TeacherTargets:
        """Its targets for some sentences, whose dropout the student next draws from `random`."""
        batch = self._batch(numbers, deepcopy(random))
        found = self._model.probabilities(batch)
        kept = np.flatnonzero(found[:, NO_ENTITY] < 1 - TAUGHT_ABOVE)
        regions, found = batch.locate(kept), found[kept]
        unannotated = [self._examples[number].unannotated for number in numbers]
        taught = np.zeros((len(regions), len(self.labels)), np.float32)
        for wanted in set(unannotated):
            rows = np.array([each == wanted for each in unannotated])[regions[:, 0]]
            for label, types in enumerate(self._model.labels.sets):
                shown = tuple(sorted(wanted & {self._names.get(type_) for type_ in types}))
                taught[rows, self.labels.number(shown)] += found[rows, label]
        return TeacherTargets(regions, taught)


class DistillingTrainer(Trainer):
    """Trains on the corpus's mentions, together with a teacher's predictions of its own types."""

    def __init__(
        self,
        classifier: Classifier,
        train: Sequence[Example],
        dev: Sequence[Example],
        seed: int,
        teacher: Teacher,
    ) -> None:
        super().__init__(classifier, train, dev, seed)
        self.teacher = teacher

    def batch(self, numbers: np.ndarray, random: np.random.Generator) -> tuple[Batch, Targets]:
        taught = self.teacher.targets(numbers, random)
        batch, table = self.select_batch(numbers, random), self.targets
        joined = _joined(*table.stored(numbers, batch), batch, taught, table.labels)
        return batch, table.expand(*joined, numbers, batch, self.network.device)


def keep_old_types(
    corpus: Corpus,
    settings: Settings,
    initial: SavedModel | None,
    types: TypeSelection | None,
    load: Callable[[SavedModel, Settings], Classifier],
) -> tuple[list[Example], Labels, Teacher | None]:
    """The training sentences, the labels, and a teacher if an old type is not annotated in them.

    Merely leaving such a type out of the loss would let it fade. `load` makes a model ready to run
    under other settings.
    """
    names, examples = _new_names(initial, types), corpus.train
    kept = initial.labels.renamed(names)[0] if initial else Labels()
    labels, old = kept.extended(examples, corpus.combines_types), frozenset(kept.types)
    if not initial or not any(example.unannotated & old for example in examples):
        return examples, labels, None
    dropout = {name: getattr(settings, name) for name in _DROPOUT}
    teacher = Teacher(load(initial, initial.settings.changed(dropout)), names, examples, labels)
    taught = [replace(example, unannotated=example.unannotated - old) for example in examples]
    return taught, teacher.labels, teacher


def copy_weights(initial: SavedModel, types: TypeSelection | None, into: Classifier) -> None:
    """Copy the initial model's weights into a network. New words, widths and types keep theirs."""
    network, labels = into.network, into.labels
    kept, old_rows = initial.labels.renamed(_new_names(initial, types))
    new_rows = list(map(labels.sets.index, kept.sets))
    old_count, weights = len(initial.labels), get_weights(network)
    has_new_inputs = into.encoder.resources.keys() > initial.encoder.resources.keys()
    for name in weights.keys() & initial.weights.keys():
        new, trained = np.atleast_1d(weights[name], initial.weights[name])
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


def _new_names(initial: SavedModel | None, types: TypeSelection | None) -> dict[str, str]:
    old = initial.labels.types if initial else ()
    names = types.names if types else {type_: type_ for type_ in old}
    return {type_: names[type_] for type_ in old if type_ in names}


def _joined(
    numbers: np.ndarray, targets: np.ndarray, batch: Batch, taught: TeacherTargets, labels: Labels
) -> tuple[np.ndarray, np.ndarray]:
    """Combine the gold targets with the teacher's, where a label holds both types."""
    taught_numbers = batch.number(taught.regions)
    added = taught.probabilities[taught_numbers >= 0]
    taught_numbers = taught_numbers[taught_numbers >= 0]
    every = np.union1d(numbers, taught_numbers)
    joined = np.zeros((len(every), len(labels)), np.float32)
    joined[:, NO_ENTITY] = 1
    joined[every.searchsorted(numbers)] = targets
    rows = every.searchsorted(taught_numbers)
    own, mixed = joined[rows], np.zeros_like(added)
    for a, b in product(np.flatnonzero(own.any(axis=0)), np.flatnonzero(added.any(axis=0))):
        union = tuple(sorted({*labels.sets[a], *labels.sets[b]}))
        mixed[:, labels.number(union) if union in labels.sets else a] += own[:, a] * added[:, b]
    joined[rows] = mixed
    return every, joined
