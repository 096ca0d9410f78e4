"""Unlabelled sentences, held as numbers so that millions of them fit in memory."""

import hashlib
import json
from array import array
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from deepexhaustive.documents import Document
from deepexhaustive.errors import Error
from deepexhaustive.text.tokens import DEFAULT_TOKENISER, tokenise

# A step scores each of its tokens against each of its words, so a longer sentence is cut up.
LONGEST_SENTENCE = 200
MAX_TOKENS = 1_000_000_000


@dataclass(frozen=True, eq=False)
class UnlabelledText:
    """Sentence k is `tokens[offsets[k]:offsets[k + 1]]`, as numbers of the distinct `words`.

    Pretraining reads the text `passes` times.
    """

    words: list[str]
    tokens: np.ndarray
    offsets: np.ndarray
    language: str
    passes: int = 1
    tokeniser: str = DEFAULT_TOKENISER

    @classmethod
    def from_documents(cls, documents: Iterable[Document], language: str, passes: int = 1) -> Self:
        """A sentence of one token is left out, since that token has no neighbour to predict."""
        numbers: dict[str, int] = {}
        items, offsets = array("i"), array("i", [0])
        for document in documents:
            for sentence in tokenise(document, language=language).sentences:
                words = document.words(sentence)
                for start in range(0, len(words) - 1, LONGEST_SENTENCE):
                    piece = words[start : start + LONGEST_SENTENCE]
                    items.extend([numbers.setdefault(word, len(numbers)) for word in piece])
                    offsets.append(len(items))
            if len(items) > MAX_TOKENS:
                raise Error(f"the text has more than {MAX_TOKENS:,} tokens; give a part of it")
        if not items:
            raise Error("the text has no sentence of two or more tokens")
        return cls(list(numbers), np.asarray(items), np.asarray(offsets), language, passes)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(json.dumps(self.words).encode())
        for part in (self.tokens, self.offsets):
            digest.update(part.data)
        return digest.hexdigest()[:12]

    def commonest(self, most: int, min_count: int) -> tuple[str, ...]:
        """Up to `most` of the words that occur `min_count` times, the most frequent first."""
        counts = np.bincount(self.tokens)
        order = np.argsort(-counts, kind="stable")[:most]
        return tuple(self.words[k] for k in order if counts[k] >= min_count)

    def select(self, numbers: Iterable[int]) -> list[list[str]]:
        """The words of some of the sentences."""
        tokens, offsets = self.tokens, self.offsets
        return [[self.words[k] for k in tokens[offsets[n] : offsets[n + 1]]] for n in numbers]
