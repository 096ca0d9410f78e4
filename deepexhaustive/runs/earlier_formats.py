"""Every rule that exists only so that the files of earlier releases open and resume.

Format 1 was written before version 2, and format 2 by the last release that called itself 1.0.0.
"""

import json
import random
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.documents import Document
from deepexhaustive.errors import Error
from deepexhaustive.fit import Trainer
from deepexhaustive.metrics import Epoch
from deepexhaustive.model.labels import types_by_span
from deepexhaustive.model.weights import Arrays, parameters
from deepexhaustive.recipes import ASSETS
from deepexhaustive.runs.headers import Origin, describe_file
from deepexhaustive.runs.record import Record
from deepexhaustive.runtime.tensors import under_prefix, with_prefix
from deepexhaustive.sample import alike, architecture, checksum, fixed_scores, sample_encoder
from deepexhaustive.settings import Settings
from deepexhaustive.text.examples import Example, to_examples
from deepexhaustive.text.tokens import DEFAULT_TOKENISER, TOKENISERS

# Format 1 has no figures of the probe. Some of its files have a digest of the source code instead,
# and these are the released code's, as Python 3.11 and 3.12 computed them.
FORMAT_1_CODE = ("", "e48d1dd4ee1c", "0c1a62ae1b54")
_FORMAT_1_SCORES = ASSETS / "format-1-scores.json"
_FORMAT_1_TOKENISERS = ("characters", "alphanumeric", "hyphenated", "treebank", "whitespace")
# The first release split all text by sentencex's fallback: English, without biomedical rules.
_UNDETERMINED = "und"
_LONGEST_PROBED = 150  # tokens of a sentence


def scores_as_in_format_1(settings: Settings) -> bool:
    """Whether this code scores a small network as format 1's code did.

    A model of format 1 stores no scores of its own. A user's own head has no reference, and passes.
    """
    expected = json.loads(_FORMAT_1_SCORES.read_bytes()).get(architecture(settings))
    if expected is None:
        return True
    sizes = {"character_size": 5, "character_units": 6, "lstm_units": 9, "max_region": 4}
    sizes["hidden_units"] = 7 if settings.hidden_units else 0
    encoder = sample_encoder(settings.changed(sizes))
    network = encoder.network(labels=3)
    for name, parameter in parameters(network).items():
        if parameter.array is not None:
            draws = np.random.default_rng(zlib.crc32(name.encode()))
            parameter.array[...] = draws.random(parameter.shape) - 0.5
    return alike(checksum(fixed_scores(network, encoder)), expected)


def origin_of_format_1(record: Record) -> Origin:
    """A record of format 1 has no origin, but its other fields say the same."""
    facts = asdict(record.settings) | {"head": record.settings.head_name, "seed": record.seed}
    facts |= {name: getattr(record, name).rpartition("#")[2] for name in ("data", "vectors")}
    return Origin(record.key, facts, model_code=record.environment.get("model_code", ""))


def could_forget(origin: Origin) -> bool:
    """Whether a run started from an initial model before fine-tuning had rehearsal."""
    return bool(origin.facts.get("start")) and "rehearsal" not in origin.facts


def refuse_rare_words(encoder: Path, frequent_words: int) -> None:
    """An encoder of format 1 may contain words that occur only once in its text."""
    if describe_file(encoder)["trained_words"] > frequent_words:
        raise Error(
            f"{encoder}: an earlier release stored rare words of the text in it; replace it with "
            "--retrain, and then the models that start from it"
        )


def upgraded_checkpoint(
    header: dict[str, Any], arrays: Arrays, trainer: Trainer
) -> tuple[dict[str, Any], Arrays]:
    """Before format 3, a checkpoint of pretraining had only its losses and its latest weights."""
    if "losses" not in header:
        return header, arrays
    losses = msgspec.convert(header["losses"], list[float])
    words = len(trainer.encoder.vocabulary.words)  # format 1 has rare words after these
    arrays = {name: a[:words] if name.endswith("words/W") else a for name, a in arrays.items()}
    upgraded = {
        "history": [asdict(Epoch(loss, 0, 0, 0, 0)) for loss in losses],
        "steps": sum(trainer.steps_in(k + 1) for k in range(len(losses))),
    }
    return upgraded, arrays | with_prefix("best/", under_prefix("weights/", arrays))


def probed_in_format_2(corpus: Corpus, settings: Settings) -> tuple[Corpus, dict[str, Any]]:
    """Format 2 probed the code on eight of a run's own sentences, with these changed settings."""
    short = [e for e in corpus.train if len(e.words) <= _LONGEST_PROBED] or corpus.train[:2]
    sample = [
        *short[:2],
        max(short, key=lambda e: len(e.words)),
        min(short, key=lambda e: (len(e.spans), len(e.words))),
        max(short, key=lambda e: max(map(len, e.words))),
        max(short, key=lambda e: max((end - start for start, end, _ in e.spans), default=0)),
        max(short, key=lambda e: (len(e.spans) - len(types_by_span(e)), len(e.spans))),
        max(short, key=lambda e: len(e.unannotated)),
    ]
    return replace(corpus, train=sample, dev=sample[:1]), {
        "batch_size": (len(sample) + 1) // 2,
        "learning_rate": min(settings.learning_rate, 0.001),
        "min_word_count": min(settings.min_word_count, 2),
        "min_epoch_steps": min(settings.min_epoch_steps, 3),
    }


def corpora_of_format_1(
    name: str,
    splits: Sequence[list[Document]],
    groups: Sequence[int],
    language: str,
    tokeniser: str | None,
) -> Iterator[Corpus]:
    """A user's documents as each release of format 1 tokenised and split them.

    Args:
        splits: The training, dev and test documents.
        groups: A number for each training document. Those with the same one are held out together.
        tokeniser: The initial model's, if there is one.
    """
    tokeniser = nearest_tokeniser(splits[0]) or tokeniser or DEFAULT_TOKENISER
    for rules in (language, _UNDETERMINED):
        sentences, first = [], 0
        for documents in splits:
            examples = to_examples(documents, tokeniser, language=rules)
            sentences.append([replace(e, document=e.document + first) for e in examples])
            first += len(documents)
        train, dev, test = sentences
        if not dev:
            train = [replace(e, document=groups[e.document]) for e in train]
            units: Sequence[int] = [example.document for example in train]
            units = units if _held_out(train, units) else range(len(train))
            train, dev = _divided(train, units, _held_out(train, units))
        yield Corpus(name, tokeniser, train, dev, test)


def nearest_tokeniser(documents: list[Document]) -> str | None:
    """The finest tokeniser that reproduces the documents' own tokens, or else the nearest."""
    counts = Counter(word for d in documents for s in d.sentences for word in d.words(s))
    wrong = {
        name: sum(n for word, n in counts.items() if not TOKENISERS[name].fullmatch(word))
        for name in _FORMAT_1_TOKENISERS
    }
    wrong["whitespace"] += sum(counts[mark] for mark in ".,;:!?()")  # it would join these to words
    return min(wrong, key=lambda name: max(wrong[name], 0.005 * counts.total())) if counts else None


def hold_out_as_in_format_2(examples: list[Example]) -> tuple[list[Example], list[Example]]:
    """Format 2 returned a sampled document to training if half of its text was also there."""
    texts = ["".join(example.words).casefold() for example in examples]
    documents: defaultdict[int, str] = defaultdict(str)
    for example, text in zip(examples, texts, strict=True):
        documents[example.document] += text
    units = _numbered([documents[example.document] for example in examples])
    held = _held_out(examples, units)
    while True:
        learned = {text for unit, text in zip(units, texts, strict=True) if unit not in held}
        balance: Counter[int] = Counter()
        for unit, text in zip(units, texts, strict=True):
            balance[unit] += len(text) if text in learned else -len(text)
        if not (repeated := {unit for unit in held if balance[unit] >= 0}):
            break
        held -= repeated
    _, dev = _divided(examples, units, held)
    if not any(e.spans for e in dev) or len(dev) > max(20, len(examples) / 3):
        units = _numbered(texts)
        units = units if _held_out(examples, units) else list(range(len(examples)))
        held = _held_out(examples, units)
    return _divided(examples, units, held)


def recipes_of_format_2(documents: Sequence[Document], language: str) -> tuple[str, str]:
    """What format 2 may have chosen besides `tuned`. It told English by a few common words."""
    tokens = (word for d in documents for word in TOKENISERS[DEFAULT_TOKENISER].findall(d.text))
    words = Counter(word.lower() for word in tokens if any(map(str.isalpha, word)))
    common = ("the", "of", "and", "to", "with", "that", "this", "from", "were", "are", "which")
    is_english = language == "en" and sum(words[word] for word in common) > 0.04 * words.total()
    return "pretrained", "transformer" if is_english else "multilingual"


def _numbered(texts: Sequence[str]) -> list[int]:
    numbers: dict[str, int] = {}
    return [numbers.setdefault(text, len(numbers)) for text in texts]


def _divided(
    examples: Sequence[Example], units: Sequence[int], held: set[int]
) -> tuple[list[Example], list[Example]]:
    pairs = list(zip(units, examples, strict=True))
    return [e for unit, e in pairs if unit not in held], [e for unit, e in pairs if unit in held]


def _held_out(examples: Sequence[Example], units: Sequence[int]) -> set[int]:
    """A tenth of the units with mentions and a tenth of the others, or none if too few have any."""
    annotated = {unit for unit, example in zip(units, examples, strict=True) if example.spans}
    if len(annotated) < 2:
        return set()
    draws, others = random.Random(0), set(units) - annotated
    held = set(draws.sample(sorted(annotated), max(1, round(0.1 * len(annotated)))))
    return held | set(draws.sample(sorted(others), round(0.1 * len(others))))
