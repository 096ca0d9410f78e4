"""Tokenise and split a user's corpus as the releases of format 1 did, so their runs resume."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from deepexhaustive.corpora.corpus import Corpus
from deepexhaustive.documents import Document
from deepexhaustive.own_data.dev_split import divide, draw_units
from deepexhaustive.own_data.user_corpus import UserCorpus
from deepexhaustive.text.examples import to_examples
from deepexhaustive.text.tokens import DEFAULT_TOKENISER, TOKENISERS

# The first release split all text by sentencex's fallback: English, without biomedical rules.
_UNDETERMINED = "und"


def earlier_corpora(own: UserCorpus, tokeniser: str | None) -> list[Corpus]:
    """The corpus as each earlier release made it. `tokeniser` is the initial model's, if any."""
    if own.types or own.marks.stated:
        return []
    given, corpora = own.splits[0], []
    tokeniser = nearest_tokeniser(given.documents) or tokeniser or DEFAULT_TOKENISER
    for rules in (own.language, _UNDETERMINED):
        splits, first = [], 0
        for split in own.splits:
            examples = to_examples(split.documents, tokeniser, language=rules)
            splits.append([replace(e, document=e.document + first) for e in examples])
            first += len(split.documents)
        train, dev, test = splits
        if not dev:
            groups = given.groups
            train = [replace(e, document=groups[e.document]) for e in train]
            units: Sequence[int] = [example.document for example in train]
            units = units if draw_units(train, units) else range(len(train))
            train, dev = divide(train, units, draw_units(train, units))
        corpora.append(Corpus(own.name, tokeniser, train, dev, test))
    return corpora


def nearest_tokeniser(documents: list[Document]) -> str | None:
    """The finest tokeniser that reproduces the documents' own tokens, or else the nearest."""
    counts = Counter(word for d in documents for s in d.sentences for word in d.words(s))
    wrong = {
        name: sum(n for word, n in counts.items() if not pattern.fullmatch(word))
        for name, pattern in TOKENISERS.items()
    }
    wrong["whitespace"] += sum(counts[mark] for mark in ".,;:!?()")  # it would join these to words
    return min(wrong, key=lambda name: max(wrong[name], 0.005 * counts.total())) if counts else None
