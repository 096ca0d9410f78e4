"""Fine-tuning: copy an initial model's weights, and keep its types from being forgotten.

The initial model serves as a teacher in two places. In the user's sentences it teaches the types
that they do not annotate. In made-up sentences it teaches the types of which the user has few
mentions; without this rehearsal, a handful of corrections can wipe out a type.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence, Set
from copy import deepcopy
from dataclasses import replace
from functools import cached_property
from itertools import chain, islice, product
from typing import NamedTuple

import numpy as np

from deepexhaustive.agreement import classifier_class
from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.decoding import KEPT_ABOVE, decode
from deepexhaustive.devices.backend import choose_engine
from deepexhaustive.errors import Error
from deepexhaustive.fit import Trainer
from deepexhaustive.metrics import Span, gold_spans
from deepexhaustive.model.batches import Batch
from deepexhaustive.model.encoder import Sentences
from deepexhaustive.model.labels import NO_ENTITY, Labels
from deepexhaustive.model.targets import Targets, TargetTable
from deepexhaustive.model.weights import get_weights, set_weights
from deepexhaustive.predict import Classifier
from deepexhaustive.progress import Progress
from deepexhaustive.runs.saved_model import SavedModel
from deepexhaustive.settings import Settings
from deepexhaustive.text.examples import Example
from deepexhaustive.type_selection import TypeSelection

TAUGHT_ABOVE = 0.001  # a less probable region is taught as no entity
_DROPOUT = ("input_dropout", "lstm_dropout", "word_dropout")

USUAL_REHEARSAL = 8  # the setting `rehearsal` on a user's corpus
ENOUGH_MENTIONS = 1000  # a type with this many is learned from the corpus alone
_MADE_UP_SENTENCES, _MADE_UP_LENGTH = 600, 25
_WORDS, _WORDS_OVER_A_TRANSFORMER = 60_000, 3000  # that the model reads, to find names among them
_NAME_SHARE = 0.3  # of the replaced words


class TeacherTargets(NamedTuple):
    """The teacher's (K, C) probabilities of the student's labels, in (K, 3) regions."""

    regions: np.ndarray
    probabilities: np.ndarray


class Teacher:
    """The initial model, which teaches some of its types in each sentence.

    It sees each batch under the student's own dropout, so the two start in agreement (Beyer et
    al., 2022). Targets that were computed once would pull the student away from the old model.

    Attributes:
        sentences: The corpus's, and then the made-up ones, as the student's loss sees them. Their
            `unannotated` types are those about which the teacher says nothing either.
        made_up: The words of the made-up sentences.
    """

    def __init__(
        self,
        model: Classifier,
        names: dict[str, str],
        examples: Sequence[Example],
        made_up: Sequence[Example],
        labels: Labels,
    ) -> None:
        """`names` has the new name of each type that is kept, and `labels` are the student's."""
        self._model, self._names, self._labels = model, names, labels
        old, new = frozenset(names.values()), frozenset(labels.types).difference(names.values())
        self._examples = [*examples, *made_up]
        self._batch = model.encoder.training_batches(
            [example.words for example in self._examples], model.network
        )
        self.made_up = [example.words for example in made_up]
        self.sentences = [replace(e, unannotated=e.unannotated - old) for e in examples]
        self.sentences += [replace(e, unannotated=new | (old - e.unannotated)) for e in made_up]

    def targets(self, numbers: np.ndarray, random: np.random.Generator) -> TeacherTargets:
        """Its targets for some sentences. The student next samples their dropout from `random`."""
        batch = self._batch(numbers, deepcopy(random))
        found = self._model.probabilities(batch)
        kept = np.flatnonzero(found[:, NO_ENTITY] < 1 - TAUGHT_ABOVE)
        regions, found = batch.locate(kept), found[kept]
        is_taught = self._taught_types([self._examples[k] for k in numbers], regions)
        taught = np.zeros((len(regions), len(self._labels)), np.float32)
        choices, choice_of_row = np.unique(is_taught, axis=0, return_inverse=True)
        for number, choice in enumerate(choices):
            rows = choice_of_row == number
            wanted = {type_ for type_, yes in zip(self._types, choice, strict=True) if yes}
            for label, types in enumerate(self._model.labels.sets):
                shown = tuple(sorted(wanted & {self._names.get(type_) for type_ in types}))
                taught[rows, self._labels.number(shown)] += found[rows, label]
        return TeacherTargets(regions, taught)

    @cached_property
    def _types(self) -> dict[str, int]:
        """A number for each of its types that is kept, by the type's new name."""
        return {type_: k for k, type_ in enumerate(sorted(set(self._names.values())))}

    def _taught_types(self, examples: Sequence[Example], regions: np.ndarray) -> np.ndarray:
        """(K, types) booleans for (K, 3) regions: the types that no annotation has decided there.

        A mention of an old type overrules the overlapping predictions of that type, and in a flat
        model those of any type. So a corrected boundary or type is learned.
        """
        is_flat = self._model.encoder.settings.overlaps == "none"
        offsets = np.cumsum([0, *(len(example.words) for example in examples)])
        covered = np.zeros((offsets[-1] + 1, len(self._types)), np.int32)
        for example, offset in zip(examples, offsets + 1, strict=False):
            for start, end, type_ in example.spans:
                if type_ in self._types:
                    types = slice(None) if is_flat else self._types[type_]
                    covered[offset + start : offset + end, types] = 1
        before = covered.cumsum(axis=0)  # row t counts the covered tokens before token t
        sentence, starts, ends = regions.T
        overruled = before[offsets[sentence] + ends] > before[offsets[sentence] + starts]
        unannotated = np.array([[t in e.unannotated for t in self._types] for e in examples])
        return unannotated[sentence] & ~overruled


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
        if made_up := len(self.teacher.made_up):
            rehearsed = len(self.train) + random.integers(made_up, size=self.settings.rehearsal)
            numbers = np.concatenate([numbers, rehearsed])
        taught = self.teacher.targets(numbers, random)
        batch, table = self.select_batch(numbers, random), self.targets
        joined = _joined(*table.stored(numbers, batch), batch, taught, table.labels)
        return batch, table.expand(*joined, numbers, batch, self.network.device)

    @cached_property
    def select_batch(self) -> Callable[[np.ndarray, np.random.Generator], Batch]:
        sentences = [example.words for example in self.teacher.sentences]
        return self.encoder.training_batches(sentences, self.network)

    @cached_property
    def targets(self) -> TargetTable:
        return TargetTable(self.teacher.sentences, self.classifier.labels, self.settings)


def keep_old_types(
    corpus: Corpus,
    settings: Settings,
    initial: SavedModel | None,
    types: TypeSelection | None,
    load: Callable[[SavedModel, Settings, Sentences], Classifier],
) -> tuple[Labels, Teacher | None]:
    """The labels to train, and a teacher if the corpus alone would let an old type fade.

    `load` prepares a model to run under other settings, on the corpus and some further sentences.
    """
    names, examples = _new_names(initial, types), corpus.train
    kept = initial.labels.renamed(names)[0] if initial else Labels()
    labels, old = kept.extended(examples, corpus.combines_types), frozenset(kept.types)
    counts = Counter(t for e in examples for _, _, t in e.spans if t not in e.unannotated)
    scarce = frozenset(t for t in old if settings.rehearsal and counts[t] < ENOUGH_MENTIONS)
    if not initial or not (scarce or any(example.unannotated & old for example in examples)):
        return labels, None

    own = initial.settings.changed({name: getattr(settings, name) for name in _DROPOUT})
    model, made_up = load(initial, own, ()), []
    found = _mentions(model, names, examples)
    if scarce:
        sentences = _made_up(examples, _corrected_words(examples, found), model, names)
        made_up = [Example(words, unannotated=scarce) for words in sentences]
        model = load(initial, own, sentences)
    labels = labels.extended(_with_both_types(examples, found, old), combine=True)
    return labels, Teacher(model, names, examples, made_up, labels)


def find_mentions(
    initial: SavedModel, types: TypeSelection | None, examples: Sequence[Example]
) -> list[Span]:
    """The mentions that the initial model finds, as `types` keeps and renames them.

    They decide what a run trains on, so they are computed alike whatever its device and engine.
    """
    engine = choose_engine(None)
    model = classifier_class(initial.settings)(
        initial.network(), initial.encoder, initial.labels, engine
    )
    counting = Progress(shown=True).counting("reading", len(examples), "sentences")
    with engine.threads(None), counting as advance:
        return _mentions(model, _new_names(initial, types), examples, advance)


def _mentions(
    model: Classifier,
    names: dict[str, str],
    examples: Sequence[Example],
    advance: Callable[[int], None] = lambda sentences: None,
) -> list[Span]:
    sentences, settings = [example.words for example in examples], model.encoder.settings
    documents = [example.document for example in examples]
    candidates = model.candidates(sentences, documents, KEPT_ABOVE, advance=advance)
    found = decode(*candidates, model.labels, settings.threshold, settings.overlaps)
    return [span._replace(type=names[span.type]) for span in found if span.type in names]


def _with_both_types(
    examples: Sequence[Example], found: Sequence[Span], old: Set[str]
) -> list[Example]:
    """Each span that has a new type in the corpus, and an unannotated one from the teacher.

    The model needs a label for both. Another old type, in contrast, corrects the teacher's.
    """
    spans = [{span for span in example.spans if span[2] not in old} for example in examples]
    for unit, start, end, type_ in found:
        if type_ in examples[unit].unannotated:
            spans[unit].add((start, end, type_))
    return [Example((), tuple(sorted(own))) for own in spans]


def _made_up(
    examples: Sequence[Example], corrected: Set[str], model: Classifier, names: dict[str, str]
) -> list[tuple[str, ...]]:
    """Sentences that bring up what the model knows, without the text that it was trained on.

    They are pieces of the corpus's sentences, in which half of the words are replaced. In a first
    round the model reads its own vocabulary in this way, which gives names of each of its types.
    The second round uses those too, so that a rare type is rehearsed as often as a frequent one.
    The `corrected` words never occur, or the teacher would teach its errors again.
    """
    sampler, encoder = random.Random(0), model.encoder
    known = dict.fromkeys(chain(encoder.vocabulary.words, islice(encoder.vectors.words, _WORDS)))
    words = [word for word in known if word and word.lower() not in corrected] or ["."]

    def sentence(replacement: Callable[[], Sequence[str]]) -> tuple[str, ...]:
        whole = sampler.choice(examples).words
        start = sampler.randint(0, max(0, len(whole) - _MADE_UP_LENGTH))
        parts = [
            replacement() if sampler.random() < 0.5 or word.lower() in corrected else [word]
            for word in whole[start : start + _MADE_UP_LENGTH]
        ]
        return tuple(chain(*parts))

    most = _WORDS_OVER_A_TRANSFORMER if encoder.settings.has_transformer else _WORDS
    unread = sampler.sample(words, min(len(words), most))
    first_round: list[Example] = []
    while unread:
        own = sentence(lambda: [unread.pop() if unread else sampler.choice(words)])
        first_round.append(Example(own, document=len(first_round)))
    by_type = defaultdict(list)
    for unit, start, end, type_ in _mentions(model, names, first_round):
        by_type[type_].append(first_round[unit].words[start:end])
    pools = list(by_type.values())

    def word_or_name() -> Sequence[str]:
        if pools and sampler.random() < _NAME_SHARE:
            return sampler.choice(sampler.choice(pools))
        return [sampler.choice(words)]

    return [sentence(word_or_name) for _ in range(_MADE_UP_SENTENCES)]


def _corrected_words(examples: Sequence[Example], found: Sequence[Span]) -> set[str]:
    """The words, in lower case, that mostly occur where the corpus and the teacher disagree."""
    gold = set(gold_spans(examples))
    errors = {span for span in found if span.type not in examples[span.unit].unannotated} - gold
    places = {(s.unit, k) for s in errors | gold.difference(found) for k in range(s.start, s.end)}
    disputed = Counter(examples[unit].words[k].lower() for unit, k in places)
    total = Counter(word.lower() for example in examples for word in example.words)
    return {word for word, count in disputed.items() if 2 * count >= total[word]}


def copy_weights(initial: SavedModel, types: TypeSelection | None, into: Classifier) -> None:
    """Copy the initial model's weights into a network. Those of new words and types stay random."""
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
    """Combine the gold targets with the teacher's, as a label of both types if there is one."""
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
