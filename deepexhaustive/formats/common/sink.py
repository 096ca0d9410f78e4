"""What writers share: the state of their output, and the pieces of a mention."""

from collections import Counter
from dataclasses import dataclass, field

from deepexhaustive.documents import Document, Mention, Offsets


@dataclass
class Sink:
    """Whether a writer may use colour, and its counts of what its format cannot hold."""

    colour: bool = False
    notes: Counter[str] = field(default_factory=Counter)

    def note_scores_and_tokens(self, document: Document) -> None:
        self.notes["scores"] += sum(mention.score is not None for mention in document.mentions)
        self.notes["sentence and token offsets"] += len(document.sentences)


def pieces_of(mention: Mention) -> tuple[Offsets, ...]:
    """The offsets of each fragment, also of a continuous mention."""
    return mention.fragments or ((mention.start, mention.end),)


def text_of(mention: Mention, text: str) -> str:
    """What a mention covers, with a space between fragments."""
    return " ".join(text[start:end] for start, end in pieces_of(mention))
