"""Choose among machine-labelled sentences, and make new training sentences from annotated ones.

All of this is for flat corpora, in which no mention contains another.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from random import Random

from deepexhaustive.text.examples import Example
from deepexhaustive.text.tokens import BIOMEDICAL, TOKENISERS, without_capitals

Words = tuple[str, ...]
Name = tuple[Words, str]  # a mention's words and its type

_IDENTIFIER, _DIGIT = re.compile(r"[A-Za-z]+\d{5,}"), re.compile(r"\d")
_ENOUGH_OF_A_SHAPE = 20
_AMINO_ACIDS = {
    **{"A": "Ala", "R": "Arg", "N": "Asn", "D": "Asp", "C": "Cys", "Q": "Gln", "E": "Glu"},
    **{"G": "Gly", "H": "His", "I": "Ile", "L": "Leu", "K": "Lys", "M": "Met", "F": "Phe"},
    **{"P": "Pro", "S": "Ser", "T": "Thr", "W": "Trp", "Y": "Tyr", "V": "Val"},
}


def with_rare_names(examples: Iterable[Example], enough: Mapping[str, int]) -> Iterator[Example]:
    """The sentences with a name that is still rare among those chosen before them.

    `enough` says for each type how many occurrences of one name are enough.
    """
    seen: Counter[Name] = Counter()
    for example in examples:
        if any(seen[name] < enough[name[1]] for name in _names(example)):
            seen.update(_names(example))
            yield example


def informative(
    examples: Iterable[Example], enough: Mapping[str, int], share: float, random: Random
) -> Iterator[Example]:
    """As `with_rare_names`, and also sentences that show what is not a mention.

    These are a random `share` of the others, and those with an unlabelled identifier of a rare
    shape. Without them a model takes a trial's number for a variant such as rs4961.
    """
    seen: Counter[Name] = Counter()
    seen_shapes: Counter[str] = Counter()
    for example in examples:
        names = _names(example)
        inside = {k for start, end, _ in example.spans for k in range(start, end)}
        shapes = [
            _DIGIT.sub("0", word)
            for k, word in enumerate(example.words)
            if k not in inside and _IDENTIFIER.fullmatch(word)
        ]
        if (
            any(seen[name] < enough[name[1]] for name in names)
            or any(seen_shapes[shape] < _ENOUGH_OF_A_SHAPE for shape in shapes)
            or random.random() < share
        ):
            seen.update(names)
            seen_shapes.update(shapes)
            yield example


def names_by_type(examples: Iterable[Example]) -> dict[str, list[Words]]:
    """The distinct mentions of each type, sorted."""
    names = defaultdict(set)
    for example in examples:
        for words, type_ in _names(example):
            names[type_].add(words)
    return {type_: sorted(found) for type_, found in names.items()}


def in_capitals(example: Example) -> Example:
    """The sentence as the biomedical tokeniser reads it when it is printed in capitals."""
    return replace(example, words=tuple(without_capitals([w.upper() for w in example.words])))


def with_other_names(
    example: Example, names: Mapping[str, Sequence[Words]], share: float, random: Random
) -> Example:
    """Replace a share of the mentions by other names of their type."""

    def swap(words: Words, type_: str) -> list[Name]:
        if type_ in names and random.random() < share:
            words = random.choice(names[type_])
        return [(words, type_)]

    return _rewritten(example, swap)


def with_other_variants(example: Example, share: float, random: Random) -> Example:
    """Replace a share of the variants by random ones in the standard notations."""

    def swap(words: Words, type_: str) -> list[Name]:
        if type_ == "Variant" and random.random() < share:
            words = tuple(TOKENISERS[BIOMEDICAL].findall(_sequence_variant(random)))
        return [(words, type_)]

    return _rewritten(example, swap)


def with_mutated_genes(example: Example, share: float, random: Random) -> Example:
    """Add a random variant after a share of the genes of one token, as in "BRAF V600E"."""

    def mutate(words: Words, type_: str) -> list[Name]:
        if type_ == "Gene" and len(words) == 1 and random.random() < share:
            return [(words, type_), ((_substitution(random),), "Variant")]
        return [(words, type_)]

    return _rewritten(example, mutate)


def _names(example: Example) -> list[Name]:
    return [(example.words[start:end], type_) for start, end, type_ in example.spans]


def _rewritten(example: Example, rewrite: Callable[[Words, str], list[Name]]) -> Example:
    """Replace each mention by those that `rewrite` returns. Of two that overlap, one is dropped."""
    words: list[str] = []
    spans, done = [], 0
    for start, end, old_type in example.spans:
        if start >= done:
            words += example.words[done:start]
            for name, type_ in rewrite(example.words[start:end], old_type):
                spans.append((len(words), len(words) + len(name), type_))
                words += name
            done = end
    return replace(example, words=(*words, *example.words[done:]), spans=tuple(spans))


def _substitution(random: Random) -> str:
    """A random change of one amino acid, in the short notation of "V600E"."""
    old, new = random.sample(list(_AMINO_ACIDS), 2)
    return f"{old}{_position(random)}{new}"


def _sequence_variant(random: Random) -> str:
    """A random variant in the notation of the Human Genome Variation Society, or a dbSNP id."""
    place, later = _position(random), random.randint(1, 40)
    kind = random.random()
    if kind < 0.1:
        return f"rs{random.randrange(10 ** random.randint(4, 9))}"
    if kind < 0.5:
        old, new = random.sample("ACGT", 2)
        bases = "".join(random.choices("ACGT", k=random.randint(1, 5)))
        point = random.choice([f"{place}"] * 4 + [f"{place}+{later}", f"{place}-{later}"])
        stretch = random.choice([point, f"{place}_{place + later}"])
        edit = random.choice(["del", "dup", f"del{bases}", f"ins{bases}", f"delins{bases}"])
        change = random.choice([f"{point}{old}>{new}", stretch + edit])
        return f"{random.choice('ccccccgm')}.{change}"
    letters = random.choice([list(_AMINO_ACIDS), *[list(_AMINO_ACIDS.values())] * 2])
    old, new = random.sample(letters, 2)
    stop = random.choice(["*", "*", "X" if len(old) == 1 else "Ter"])
    change = random.choice([new, new, new, stop, stop, f"{new}fs{stop}{later}", "fs", "del"])
    return random.choice(["p.{}", "p.{}", "p.({})", "{}"]).format(f"{old}{place}{change}")


def _position(random: Random) -> int:
    return random.randint(10, random.choice([99, 999, 999, 3000]))
