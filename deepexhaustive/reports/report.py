"""The result of comparing predicted documents with gold ones."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from deepexhaustive.formats.common.display import listing
from deepexhaustive.metrics import Counts
from deepexhaustive.reports.bootstrap import CONFIDENCE, Resampling
from deepexhaustive.reports.error_analysis import (
    KINDS,
    Mistake,
    confusion_table,
    frequent_tables,
    patterns_as_dict,
)
from deepexhaustive.reports.fingerprints import Overlap
from deepexhaustive.reports.passages import Passage
from deepexhaustive.reports.tables import Table, columns, notebook_html

_LONGEST_OWN_ROW = 10  # mentions of more tokens share one row
_UNKNOWN_OVERLAP = Overlap("gold")


@dataclass(frozen=True)
class Report:
    """Exact span and type, micro-averaged.

    Attributes:
        by_level: Single-token, multi-token, top-level and nested mentions; levels overlap.
        by_length: By the number of the gold documents' tokens that a mention covers.
        by_boundary: With only the "left" or only the "right" boundary, and the type, to match.
        data: A digest of the gold text and mentions, the same whatever their format.
        interval: The 95% bootstrap interval of the overall F, or None for too little data.
        resampling: What that bootstrap drew.
        signature: What the scores depend on, in one line.
        train_overlap: How much of the gold text the model was trained on, which `evaluate` knows.
        system_name, gold_name: What was scored on what, for the heading of the page of errors.
    """

    overall: Counts
    by_type: dict[str, Counts]
    by_level: dict[str, Counts]
    by_length: dict[int, Counts]
    by_boundary: dict[str, Counts]
    errors: tuple[Mistake, ...] = field(repr=False)
    data: str
    interval: tuple[float, float] | None
    resampling: Resampling
    signature: str
    _passages: tuple[Passage, ...] = field(repr=False, compare=False)
    train_overlap: Overlap = _UNKNOWN_OVERLAP
    system_name: str = field(default="", compare=False)
    gold_name: str = field(default="", compare=False)

    @property
    def warning(self) -> str | None:
        """Why the scores are too high, if much of the gold text was in the training data."""
        return self.train_overlap.warning

    def error_counts(self) -> dict[str, int]:
        """How many errors there are of each kind."""
        counts = Counter(error.kind for error in self.errors)
        return {kind: counts[kind] for kind in KINDS}

    def as_dict(self, errors: bool = False) -> dict[str, Any]:
        """The report as JSON. `errors` adds each error, the confusions and the most frequent."""
        groups = ("by_type", "by_level", "by_length", "by_boundary")
        scores = {
            "signature": self.signature,
            **self.train_overlap.as_dict(),
            "overall": self.overall.as_dict(),
            "interval": self.interval and list(self.interval),
            "resampling": self.resampling.as_dict(),
            **{
                group: {str(key): counts.as_dict() for key, counts in getattr(self, group).items()}
                for group in groups
            },
            "error_counts": self.error_counts(),
        }
        if not errors:
            return scores
        listed = [asdict(error) for error in self.errors]
        return scores | patterns_as_dict(self.by_type, self.errors) | {"errors": listed}

    def as_html(self) -> str:
        """A page that needs no other file, with the scores and each error in its sentence."""
        from deepexhaustive.reports.error_page import render_page  # only this needs Jinja

        names = {"of": self.system_name, "on": self.gold_name}
        mentions = (m for error in self.errors for m in (error.gold, error.predicted) if m)
        return render_page(
            title=" ".join(["Errors", *(f"{word} {name}" for word, name in names.items() if name)]),
            headline=_headline(self),
            warning=self.warning,
            scores=[_type_table(self), confusion_table(self.by_type, self.errors)],
            frequent=frequent_tables(self.errors),
            notes=_details(self),
            types=sorted({mention.type for mention in mentions}),
            passages=self._passages,
        )

    def __str__(self) -> str:
        return "\n".join([str(_type_table(self)), _headline(self), *_warnings(self)])

    def _repr_html_(self) -> str:
        return notebook_html(score_tables(self)[:2], notes(self))


def score_tables(report: Report) -> list[Table]:
    """The scores by type, level, length and boundary."""
    return [
        _type_table(report),
        _counts_table("Level", report.by_level),
        _counts_table("Tokens", _with_long_mentions_together(report.by_length)),
        _counts_table("One boundary", report.by_boundary),
    ]


def notes(report: Report) -> list[str]:
    """The lines that stand under the tables."""
    return [_headline(report), *_warnings(report), *_details(report)]


def _details(report: Report) -> list[str]:
    errors = ", ".join(f"{number:,} {kind}" for kind, number in report.error_counts().items())
    return [str(report.resampling), f"Errors: {errors}", f"Signature: {report.signature}"]


def _warnings(report: Report) -> list[str]:
    return [f"Warning: {report.warning}."] if report.warning else []


def _counts_table(heading: str, rows: Mapping[str, Counts], total: Counts | None = None) -> Table:
    def row(name: str, c: Counts) -> tuple[object, ...]:
        return name, c.gold, c.predicted, c.correct, c.p, c.r, c.f

    headings = columns(heading, "Gold", "Predicted", "Correct", "P", "R", "F")
    return Table(
        headings, [row(*item) for item in rows.items()], [row("all", total)] if total else []
    )


def _type_table(report: Report) -> Table:
    return _counts_table("Type", report.by_type, report.overall)


def name_of(source: object) -> str:
    """What a heading calls a file or several. Documents in memory have no name."""
    paths = source if isinstance(source, list | tuple) else [source]
    names = [os.fspath(path) for path in paths if isinstance(path, str | os.PathLike)]
    return listing(("standard input" if name == "-" else name for name in names), 3)


def _headline(report: Report) -> str:
    scores = f"P {report.overall.p:.2f}, R {report.overall.r:.2f}, F {report.overall.f:.2f}"
    if report.interval is None:
        return scores
    low, high = report.interval
    return f"{scores} ({CONFIDENCE}% interval {low:.2f} to {high:.2f})"


def _with_long_mentions_together(by_length: Mapping[int, Counts]) -> dict[str, Counts]:
    rows = {str(n): counts for n, counts in by_length.items() if n <= _LONGEST_OWN_ROW}
    rest = [(c.gold, c.predicted, c.correct) for n, c in by_length.items() if n > _LONGEST_OWN_ROW]
    if rest:
        rows[f"over {_LONGEST_OWN_ROW}"] = Counts(*map(sum, zip(*rest, strict=True)))
    return rows
