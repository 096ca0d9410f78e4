"""A corpus as the trainer takes it."""

from dataclasses import dataclass

from deepexhaustive.text.examples import Example


@dataclass(frozen=True)
class Corpus:
    """Sentences by split. Documents are numbered through all three, so a cut one is in two."""

    name: str
    tokeniser: str
    train: list[Example]
    dev: list[Example]
    test: list[Example]
