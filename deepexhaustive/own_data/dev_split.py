"""Find dev data within the training data: a held-out tenth, or the folds of a cross-validation.

Both are the same for every seed. Whole documents go to one side, and so do copies of a text.
"""

import logging
import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import combinations

from deepexhaustive.errors import Error
from deepexhaustive.text.examples import Example

log = logging.getLogger(__name__)

HELD_OUT = 0.1
SMALL_CORPUS = 1000  # sentences; a smaller corpus cannot spare a tenth
FOLDS = 4
ENOUGH_MENTIONS = 600  # once the folds contain this many, the remaining ones are not scored
_FEW_SENTENCES = 20  # no loss to training, even if they are a large share of it
_BOILERPLATE = 5  # a sentence in more documents than this, such as a footer, makes none a copy
_BY_SENTENCES = (
    "too few documents have mentions, so single sentences are held out as dev data, and the dev "
    "score may be higher than that on new documents"
)


def hold_out(examples: list[Example]) -> tuple[list[Example], list[Example]]:
    """The training and the dev sentences. Both have mentions."""
    units = _document_units(examples)
    train, dev = _divide(examples, units)
    if not dev or len(dev) > max(_FEW_SENTENCES, len(examples) / 3):
        return _divide(examples, _sentence_units(examples))
    return train, dev


def hold_out_if_large(examples: list[Example]) -> tuple[list[Example], list[Example]]:
    """As `hold_out`, but a small corpus stays whole, to be cross-validated."""
    return (examples, []) if len(examples) < SMALL_CORPUS else hold_out(examples)


def make_folds(examples: Sequence[Example]) -> tuple[tuple[int, ...], ...]:
    """The numbers of each fold's sentences. Every fold has mentions, and so has the rest."""
    units = _document_units(examples)
    largest = max(Counter(units).values())
    if len(_annotated(examples, units)) < FOLDS or largest > len(examples) / 2:
        units = _sentence_units(examples)
    mentions = dict.fromkeys(units, 0)
    for unit, example in zip(units, examples, strict=True):
        mentions[unit] += len(example.spans)
    # Dealing out the units by their number of mentions makes the folds alike.
    shuffled = random.Random(0).sample(sorted(mentions), len(mentions))
    dealt = sorted(shuffled, key=mentions.__getitem__, reverse=True)
    count = min(FOLDS, len(_annotated(examples, units)))
    folds: list[tuple[int, ...]] = []
    scored = 0
    while len(folds) < count and scored < ENOUGH_MENTIONS:
        members = set(dealt[len(folds) :: count])
        folds.append(tuple(k for k, unit in enumerate(units) if unit in members))
        scored += sum(mentions[unit] for unit in members)
    return tuple(folds)


def _divide(
    examples: Sequence[Example], units: Sequence[int]
) -> tuple[list[Example], list[Example]]:
    """Hold out a tenth of the units with mentions, if there are two, and a tenth of the others."""
    annotated, held = _annotated(examples, units), set()
    if len(annotated) >= 2:
        sample, others = random.Random(0).sample, set(units) - annotated
        held.update(sample(sorted(annotated), max(1, round(HELD_OUT * len(annotated)))))
        held.update(sample(sorted(others), round(HELD_OUT * len(others))))
    pairs = list(zip(units, examples, strict=True))
    return [e for unit, e in pairs if unit not in held], [e for unit, e in pairs if unit in held]


def _document_units(examples: Sequence[Example]) -> list[int]:
    """A number for each sentence, which is the same within a document and its copies.

    A document is also a copy if another contains half of its text, since one file may have as a
    document what another has as part of a longer one.
    """
    texts: defaultdict[int, list[str]] = defaultdict(list)
    for example in examples:
        texts[example.document].append(_text(example))
    number_of = dict(zip(texts, _numbered(["".join(t) for t in texts.values()]), strict=True))
    containing: defaultdict[str, set[int]] = defaultdict(set)
    for document, sentences in texts.items():
        for sentence in sentences:
            containing[sentence].add(number_of[document])

    size: Counter[int] = Counter()
    shared: Counter[tuple[int, int]] = Counter()
    for sentence, numbers in containing.items():
        size.update(dict.fromkeys(numbers, len(sentence)))
        if len(numbers) <= _BOILERPLATE:
            shared.update(dict.fromkeys(combinations(sorted(numbers), 2), len(sentence)))
    copies = [(a, b) for (a, b), length in shared.items() if 2 * length >= min(size[a], size[b])]
    groups = _connected(len(size), copies)
    return _numbered([groups[number_of[example.document]] for example in examples])


def _sentence_units(examples: Sequence[Example]) -> list[int]:
    """A number for each sentence, which its copies share unless all with mentions are copies."""
    for units in (_numbered(list(map(_text, examples))), list(range(len(examples)))):
        if len(_annotated(examples, units)) >= 2:
            log.warning(_BY_SENTENCES)
            return units
    raise Error("only one sentence has mentions, so none can be held out; give dev data")


def _connected(count: int, pairs: Sequence[tuple[int, int]]) -> Sequence[int]:
    """A group for each of `count` items, so that the two items of a pair are in the same one."""
    from scipy.sparse import coo_array, csgraph  # `stats` does without this import

    rows, columns = [a for a, _ in pairs], [b for _, b in pairs]
    links = coo_array(([1] * len(pairs), (rows, columns)), shape=(count, count))
    return list(csgraph.connected_components(links.tocsr(), directed=False)[1])


def _annotated(examples: Sequence[Example], units: Sequence[int]) -> set[int]:
    return {unit for unit, example in zip(units, examples, strict=True) if example.spans}


def _text(example: Example) -> str:
    return "".join(example.words).casefold()


def _numbered(values: Sequence[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(value, len(numbers)) for value in values]
