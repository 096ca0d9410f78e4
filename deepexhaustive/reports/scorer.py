"""Score predicted documents against gold ones, and present the result as a `Report`."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from deepexhaustive.documents import Document
from deepexhaustive.metrics import Counts, Span, count, count_by, count_levels
from deepexhaustive.reports.alignment import (
    GoldText,
    Located,
    PathOrDocuments,
    as_documents,
    characters,
    short_names,
    types_in,
    warn_if_no_type_is_shared,
    warn_of_unannotated_types,
    with_common_type_names,
)
from deepexhaustive.reports.bootstrap import (
    CONFIDENCE,
    FEWEST_PARTS,
    Resampling,
    interval,
    occupied_tallies,
)
from deepexhaustive.reports.error_analysis import (
    KINDS,
    Matching,
    Mistake,
    confusion_table,
    frequent_tables,
    match,
    patterns_as_dict,
)
from deepexhaustive.reports.provenance import Overlap, Signature
from deepexhaustive.reports.tables import Table, counts_table, notebook_html
from deepexhaustive.reports.thresholds import Outcome, Thresholds
from deepexhaustive.text.tokens import DEFAULT_TOKENISER, tokenise
from deepexhaustive.type_selection import Types, parse_types

_LONGEST_OWN_ROW = 10  # mentions of more tokens share one row
_UNKNOWN_OVERLAP = Overlap("gold")


@dataclass(frozen=True)
class Report:
    """Micro-averaged scores, for which a mention needs the exact span and type.

    Attributes:
        by_level: Single-token, multi-token, top-level and nested mentions; levels overlap.
        by_length: By the number of the gold documents' tokens that a mention covers.
        by_boundary: Only the type and the "left", or the "right", boundary have to match.
        data: A digest of the gold text and mentions, the same whatever their format.
        interval: The 95% bootstrap interval of the overall F, or None for too little data.
        resampling: What that bootstrap sampled.
        signature: What the scores depend on, in one line.
        thresholds: From `evaluate` only: the counts at each threshold, and the calibration error.
        train_overlap: From `evaluate` only: how much of the gold text the model was trained on.
        system_name, gold_name: For the heading of the page of errors.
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
    _matching: Matching = field(repr=False, compare=False)
    thresholds: Thresholds | None = field(default=None, repr=False)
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

    def named(self, system: object, gold: object) -> "Report":
        """The report with the names of the files that were scored, where these are paths."""
        system_name, gold_name = short_names(system, gold)
        return replace(self, system_name=system_name or self.system_name, gold_name=gold_name)

    def with_thresholds(self, candidates: Sequence[Document], threshold: float | None) -> "Report":
        """The report with `thresholds`, from the same text tagged at the lowest of `THRESHOLDS`."""
        gold = self._matching.gold

        def outcomes(mentions: Located) -> list[Outcome]:
            return [(mention.score or 0, span in gold) for span, (_, mention) in mentions.items()]

        predicted, possible = self._matching.predicted, self._matching.text.spans(candidates)
        thresholds = Thresholds.of(len(gold), outcomes(predicted), outcomes(possible), threshold)
        return replace(self, thresholds=thresholds)

    def as_dict(self, errors: bool = False) -> dict[str, Any]:
        """The report as JSON. `errors` adds each error, the confusions and the most frequent."""
        scores = {
            "signature": self.signature,
            **self.train_overlap.as_dict(),
            "overall": self.overall.as_dict(),
            "interval": self.interval and list(self.interval),
            "resampling": self.resampling.as_dict(),
            "error_counts": self.error_counts(),
        }
        for group in ("by_type", "by_level", "by_length", "by_boundary"):
            scores[group] = {str(key): c.as_dict() for key, c in getattr(self, group).items()}
        if self.thresholds:
            scores |= self.thresholds.as_dict()
        if not errors:
            return scores
        listed = [asdict(error) for error in self.errors]
        return scores | patterns_as_dict(self.by_type, self.errors) | {"errors": listed}

    def as_html(self) -> str:
        """A page that needs no other file, with the scores and each error in its sentence."""
        from deepexhaustive.reports.error_page import render_page  # only this needs Jinja

        names = {"of": self.system_name, "on": self.gold_name}
        return render_page(
            self._matching,
            title=" ".join(["Errors", *(f"{word} {name}" for word, name in names.items() if name)]),
            headline=self._headline(),
            warning=self.warning,
            scores=[self._type_table(), confusion_table(self.by_type, self.errors)],
            frequent=frequent_tables(self.errors),
            notes=self._details(),
            thresholds=self.thresholds,
        )

    def tables(self) -> list[Table]:
        """The scores by type, level, length, boundary and threshold."""
        return [
            self._type_table(),
            counts_table("Level", self.by_level),
            counts_table("Tokens", _with_long_mentions_together(self.by_length)),
            counts_table("One boundary", self.by_boundary),
            *self._threshold_tables(),
        ]

    def notes(self) -> list[str]:
        """The lines under the tables."""
        on_thresholds = self.thresholds.notes() if self.thresholds else []
        return [self._headline(), *self._warnings(), *on_thresholds, *self._details()]

    def __str__(self) -> str:
        return "\n".join([str(self._type_table()), self._headline(), *self._warnings()])

    def _repr_html_(self) -> str:
        return notebook_html([*self.tables()[:2], *self._threshold_tables()], self.notes())

    def _type_table(self) -> Table:
        return counts_table("Type", self.by_type, self.overall)

    def _threshold_tables(self) -> list[Table]:
        return [self.thresholds.table()] if self.thresholds else []

    def _headline(self) -> str:
        scores = f"P {self.overall.p:.2f}, R {self.overall.r:.2f}, F {self.overall.f:.2f}"
        if self.interval is None:
            return scores
        low, high = self.interval
        return f"{scores} ({CONFIDENCE}% interval {low:.2f} to {high:.2f})"

    def _warnings(self) -> list[str]:
        return [f"Warning: {self.warning}."] if self.warning else []

    def _details(self) -> list[str]:
        errors = ", ".join(f"{number:,} {kind}" for kind, number in self.error_counts().items())
        return [str(self.resampling), f"Errors: {errors}", f"Signature: {self.signature}"]


def _with_long_mentions_together(by_length: Mapping[int, Counts]) -> dict[str, Counts]:
    rows = {str(n): counts for n, counts in by_length.items() if n <= _LONGEST_OWN_ROW}
    rest = [(c.gold, c.predicted, c.correct) for n, c in by_length.items() if n > _LONGEST_OWN_ROW]
    if rest:
        rows[f"over {_LONGEST_OWN_ROW}"] = Counts(*map(sum, zip(*rest, strict=True)))
    return rows


def score(
    gold: PathOrDocuments, predicted: PathOrDocuments, *, types: Types | None = None
) -> Report:
    """Compare mentions by span and type. Their order and their repeats change nothing.

    Each side is a file's path or a list of documents. The two must contain the same text, apart
    from white space and document breaks; otherwise `Error` names the first difference. Every gold
    mention counts, including discontinuous ones.

    `types`, such as "Gene,protein=Gene", keeps some types on both sides and renames those with =.
    """
    selection = parse_types(types)
    true, guessed = with_common_type_names(
        selection, as_documents(gold, "gold"), as_documents(predicted, "predicted")
    )
    tokens = token_source(true, DEFAULT_TOKENISER)
    report = make_report(true, guessed, types=selection, tokens=tokens)
    warn_if_no_type_is_shared(types_in(true), types_in(guessed), "the prediction")
    warn_of_unannotated_types(report.by_type, selection)
    return report.named(predicted, gold)


def make_report(gold: list[Document], predicted: list[Document], **signature: object) -> Report:
    """`score`, for documents that are already checked, with more parts for the signature."""
    matching = match(GoldText([tokenise(document) for document in gold]), predicted)
    text, true, guessed = matching.text, matching.gold.keys(), matching.predicted.keys()
    lengths = {span: text.count_tokens(span) for span in true | guessed}
    by_length = count_by(lambda span: str(lengths[span]), true, guessed)
    unit, unit_of = text.bootstrap_units(true)
    tallies = occupied_tallies(true, [guessed], unit_of)
    resampling = Resampling(unit, tallies.shape[1])
    data = gold_digest(gold, true)
    return Report(
        overall=count(true, guessed),
        by_type=count_by(lambda span: span.type, true, guessed),
        by_level=count_levels(true, guessed, lengths.__getitem__),
        by_length={length: by_length[str(length)] for length in sorted(map(int, by_length))},
        by_boundary={"left": _one_side(true, guessed, 1), "right": _one_side(true, guessed, 2)},
        errors=tuple(matching.errors.values()),
        data=data,
        interval=interval(tallies) if resampling.count >= FEWEST_PARTS else None,
        resampling=resampling,
        signature=str(Signature(data=data, match="exact", **signature)),
        _matching=matching,
    )


def token_source(gold: Iterable[Document], tokeniser: str) -> str:
    """For a signature: "given" if the documents have tokens, or else the tokeniser's name."""
    given = any(sentence.tokens for document in gold for sentence in document.sentences)
    return "given" if given else tokeniser


def gold_digest(gold: Sequence[Document], spans: Iterable[Span]) -> str:
    """A short hash of the gold text and mentions, the same whatever their format."""
    content = characters(gold) + repr(sorted(span[1:] for span in spans))
    return hashlib.sha256(content.encode(errors="replace")).hexdigest()[:8]


def _one_side(gold: Iterable[Span], predicted: Iterable[Span], field: int) -> Counts:
    """Counts in which only the type and one of a span's fields, `start` or `end`, must match."""
    true, guessed = (Counter((s[field], s.type) for s in spans) for spans in (gold, predicted))
    return Counts(true.total(), guessed.total(), (true & guessed).total())
