"""A corpus as tokenised training, dev and test sentences."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property

from deepexhaustive.text.examples import Example


@dataclass(frozen=True)
class Corpus:
    """Sentences by split.

    Documents are numbered through all three splits. One whose sentences lie in two splits has the
    same number in both. Of two types on one span, a model learns both if the corpus
    `combines_types`, and otherwise the first in the alphabet, as in the paper's tables.
    """

    name: str
    tokeniser: str
    train: list[Example]
    dev: list[Example]
    test: list[Example]
    combines_types: bool = False

    @property
    def splits(self) -> dict[str, list[Example]]:
        """The splits that are not empty, by name."""
        splits = {"train": self.train, "dev": self.dev, "test": self.test}
        return {name: examples for name, examples in splits.items() if examples}

    @cached_property
    def digest(self) -> str:
        """A hash of the tokens and mentions of every split, as twelve hexadecimal digits."""
        content = {
            name: [(e.words, e.spans, *sorted(e.unannotated)) for e in split]
            for name, split in self.splits.items()
        }
        text = json.dumps([self.tokeniser, content], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:12]
