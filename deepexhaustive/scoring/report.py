"""The result of comparing predicted documents with gold ones."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from deepexhaustive.documents import Mention
from deepexhaustive.scoring.counts import Counts
from deepexhaustive.scoring.mistakes import KINDS


@dataclass(frozen=True)
class Mistake:
    """`kind` is "missed", "spurious", "wrong type" or "wrong boundary".

    `document` is the id of the gold mention's document, or else of the predicted one's. Each
    mention keeps the offsets that it has in its own document.
    """

    kind: str
    document: str
    gold: Mention | None
    predicted: Mention | None


@dataclass(frozen=True)
class Report:
    """Exact span and type, micro-averaged.

    Attributes:
        by_level: Single-token, multi-token, top-level and nested mentions; levels overlap.
        by_length: By the number of the gold documents' tokens that a mention covers.
        by_boundary: With only the "left" or only the "right" boundary, and the type, to match.
        data: A digest of the gold text and mentions, the same whatever their format.
    """

    overall: Counts
    by_type: dict[str, Counts]
    by_level: dict[str, Counts]
    by_length: dict[int, Counts]
    by_boundary: dict[str, Counts]
    errors: tuple[Mistake, ...] = field(repr=False)
    data: str

    def error_counts(self) -> dict[str, int]:
        counts = Counter(error.kind for error in self.errors)
        return {kind: counts[kind] for kind in KINDS}

    def as_dict(self, errors: bool = False) -> dict[str, Any]:
        """The report as JSON, with the list of errors if asked."""
        groups = ("by_type", "by_level", "by_length", "by_boundary")
        return {
            "overall": self.overall.as_dict(),
            **{
                group: {str(key): counts.as_dict() for key, counts in getattr(self, group).items()}
                for group in groups
            },
            "error_counts": self.error_counts(),
            **({"errors": [asdict(error) for error in self.errors]} if errors else {}),
        }
