"""Hold out a tenth of the training data as dev data, the same for every seed."""

import logging
import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from deepexhaustive.errors import Error
from deepexhaustive.text.examples import Example

log = logging.getLogger(__name__)

HELD_OUT = 0.1
FEW_SENTENCES = 20  # no loss to training, even if they are a large share of it


def hold_out(examples: list[Example]) -> tuple[list[Example], list[Example]]:
    """Training and dev sentences, both with mentions. Copies of a text stay on one side."""
    texts = ["".join(example.words).casefold() for example in examples]
    documents: defaultdict[int, list[str]] = defaultdict(list)
    for example, text in zip(examples, texts, strict=True):
        documents[example.document].append(text)
    whole = {number: "".join(parts) for number, parts in documents.items()}
    units = _numbered([whole[example.document] for example in examples])
    held = draw_units(examples, units)
    # One file may hold as a document what another holds as part of a longer one.
    while repeated := _mostly_learned(texts, units, held):
        held -= repeated
    _, dev = divide(examples, units, held)
    if not any(e.spans for e in dev) or len(dev) > max(FEW_SENTENCES, len(examples) / 3):
        units = _numbered(texts)
        if not draw_units(examples, units):  # all are copies, and the dev score is marked so
            units = list(range(len(examples)))
        if not (held := draw_units(examples, units)):
            raise Error("only one sentence has mentions, so none can be held out; give dev data")
        log.warning("too few documents have mentions, so single sentences are held out as dev data")
    return divide(examples, units, held)


def draw_units(examples: Sequence[Example], units: Sequence[int]) -> set[int]:
    """Sample a tenth of the units (documents or sentences), stratified by having mentions.

    The sample is empty unless two units have mentions.
    """
    annotated = {unit for unit, example in zip(units, examples, strict=True) if example.spans}
    if len(annotated) < 2:
        return set()
    draw, others = random.Random(0), set(units) - annotated
    held = set(draw.sample(sorted(annotated), max(1, round(HELD_OUT * len(annotated)))))
    return held | set(draw.sample(sorted(others), round(HELD_OUT * len(others))))


def divide(
    examples: Sequence[Example], units: Sequence[int], held: set[int]
) -> tuple[list[Example], list[Example]]:
    pairs = list(zip(units, examples, strict=True))
    return [e for unit, e in pairs if unit not in held], [e for unit, e in pairs if unit in held]


def _mostly_learned(texts: Sequence[str], units: Sequence[int], held: set[int]) -> set[int]:
    """The held-out units of whose text at least half is also in the training data."""
    learned = {text for unit, text in zip(units, texts, strict=True) if unit not in held}
    balance: Counter[int] = Counter()
    for unit, text in zip(units, texts, strict=True):
        balance[unit] += len(text) if text in learned else -len(text)
    return {unit for unit in held if balance[unit] >= 0}


def _numbered(values: Sequence[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(value, len(numbers)) for value in values]
