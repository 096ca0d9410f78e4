"""Document-level consistency: average the probabilities of a string's occurrences.

An abbreviation is averaged with its long form. The setting `agreement` is the weight of the mean.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from deepexhaustive.model.encoder import Sentences
from deepexhaustive.model.labels import NO_ENTITY
from deepexhaustive.names import abbreviates
from deepexhaustive.predict import Classifier
from deepexhaustive.settings import Settings

# A region takes part with its own probabilities if its types together have more than this.
PLAUSIBLE = 0.05
CONFIDENT = 0.5

Region = tuple[int, int, int]  # sentence, start, end
Words = tuple[str, ...]


class AgreeingClassifier(Classifier):
    """A classifier for settings with `agreement`."""

    def candidates(
        self, sentences: Sentences, documents: Sequence[int], above: float, *rest: Any, **more: Any
    ) -> tuple[np.ndarray, np.ndarray]:
        found = super().candidates(sentences, documents, min(above, PLAUSIBLE), *rest, **more)
        return agree(sentences, documents, *found, self.encoder.settings.agreement)


def classifier_class(settings: Settings) -> type[Classifier]:
    return AgreeingClassifier if settings.agreement else Classifier


def agree(
    sentences: Sentences,
    documents: Sequence[int],
    regions: np.ndarray,
    probabilities: np.ndarray,
    weight: float,
) -> tuple[np.ndarray, np.ndarray]:
    """Interpolate each region's probabilities with its group's mean, which gets `weight`.

    Takes and returns (K, 3) sorted regions with their (K, C) probabilities. The result also has the
    occurrences that were too improbable to be among the candidates.
    """
    given = list(map(tuple, regions.tolist()))
    entity = dict(zip(given, (1 - probabilities[:, NO_ENTITY]).tolist(), strict=True))
    plausible = [region for region in given if entity[region] > PLAUSIBLE]
    numbers: defaultdict[int, list[int]] = defaultdict(list)
    for number, document in enumerate(documents):
        numbers[document].append(number)
    found: defaultdict[int, dict[Region, float]] = defaultdict(dict)
    for region in plausible:
        found[documents[region[0]]][region] = entity[region]
    groups = [group for d in found for group in _groups(sentences, numbers[d], found[d])]
    if not groups:
        return regions, probabilities

    members = [region for group in groups for region in group]
    rows = {region: k for k, region in enumerate(sorted({*given, *members}))}
    result = np.zeros((len(rows), probabilities.shape[1]), np.float32)
    result[[rows[region] for region in given]] = probabilities
    places, sizes = [rows[region] for region in members], np.array(list(map(len, groups)))
    own = result[places]
    implausible = [entity.get(region, 0) <= PLAUSIBLE for region in members]
    own[implausible] = np.eye(own.shape[1])[NO_ENTITY]
    means = np.add.reduceat(own, np.cumsum(sizes) - sizes) / sizes[:, None]
    result[places] = (1 - weight) * own + weight * np.repeat(means, sizes, axis=0)
    return np.array(list(rows), np.int64), result


def _groups(
    sentences: Sentences, numbers: list[int], entity: dict[Region, float]
) -> Iterator[list[Region]]:
    """The sets of two or more regions of one document that should agree."""
    strings = {region: tuple(sentences[region[0]][region[1] : region[2]]) for region in entity}
    lengths: defaultdict[str, set[int]] = defaultdict(set)
    for words in strings.values():
        lengths[words[0]].add(len(words))
    names = {words: words for words in strings.values()} | _long_forms(sentences, strings, entity)
    # "cancer" within "breast cancer" is no occurrence of the disease called "cancer".
    covering = {
        (n, token): (start, end)
        for (n, start, end) in sorted(entity, key=lambda region: region[2] - region[1])
        if entity[n, start, end] > CONFIDENT
        for token in range(start, end)
    }
    groups = defaultdict(list)
    for n in numbers:
        sentence = sentences[n]
        for start in [k for k, word in enumerate(sentence) if word in lengths]:
            for length in lengths[sentence[start]]:
                end = start + length
                first, last = covering.get((n, start), (start, end))
                within = first <= start and end <= last and last - first > length
                if (
                    end <= len(sentence)
                    and not within
                    and (name := names.get(tuple(sentence[start:end])))
                ):
                    groups[name].append((n, start, end))
    return (group for group in groups.values() if len(group) > 1)


def _long_forms(
    sentences: Sentences, strings: dict[Region, Words], entity: dict[Region, float]
) -> dict[Words, Words]:
    """The long form of each abbreviation that is defined as in "tumor necrosis factor (TNF)"."""
    before_bracket: defaultdict[tuple[int, int], list[Region]] = defaultdict(list)
    for n, start, end in strings:
        if tuple(sentences[n][end : end + 1]) == ("(",):
            before_bracket[n, end + 1].append((n, start, end))
    found = {}
    for (n, start, end), short in strings.items():
        if (n, start) in before_bracket and tuple(sentences[n][end : end + 1]) == (")",):
            letters, candidates = "".join(short), before_bracket[n, start]
            fitting = [r for r in candidates if abbreviates(letters, "".join(strings[r]))]
            if fitting:
                found[short] = strings[max(fitting, key=entity.__getitem__)]
    return found
