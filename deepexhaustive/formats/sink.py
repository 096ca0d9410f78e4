"""What a writer knows of its output."""

from collections import Counter
from dataclasses import dataclass, field

from deepexhaustive.documents import Document


@dataclass
class Sink:
    """Whether a writer may use colour, and its counts of what its format cannot hold."""

    colour: bool = False
    notes: Counter[str] = field(default_factory=Counter)

    def note_scores_and_tokens(self, document: Document) -> None:
        self.notes["scores"] += sum(mention.score is not None for mention in document.mentions)
        self.notes["sentence and token offsets"] += len(document.sentences)
