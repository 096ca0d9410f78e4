"""A corpus as the trainer takes it."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property

from deepexhaustive.text.examples import Example


@dataclass(frozen=True)
class Corpus:
    """Sentences by split.

    Documents are numbered through all three splits. One whose sentences lie in two splits has the
    same number in both.
    """

    name: str
    tokeniser: str
    train: list[Example]
    dev: list[Example]
    test: list[Example]

    @cached_property
    def digest(self) -> str:
        """Twelve hexadecimal digits that stand for the tokens and mentions of every split."""
        splits = {"train": self.train, "dev": self.dev, "test": self.test}
        held = {
            name: [(e.words, e.spans) for e in split] for name, split in splits.items() if split
        }
        text = json.dumps([self.tokeniser, held], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:12]
