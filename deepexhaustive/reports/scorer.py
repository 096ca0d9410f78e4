"""Score predicted documents against gold ones, and present the result as a `Report`."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from deepexhaustive.documents import Document
from deepexhaustive.formats.display import listing
from deepexhaustive.metrics import Counts, Span, count, count_by, count_levels
from deepexhaustive.reports.alignment import (
    GoldText,
    PathOrDocuments,
    as_documents,
    characters,
    types_in,
    warn_if_no_type_is_shared,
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
    Mistake,
    Passage,
    classify,
    confusion_table,
    context,
    frequent_tables,
    passages,
    patterns_as_dict,
)
from deepexhaustive.reports.provenance import Overlap, Signature
from deepexhaustive.reports.tables import Table, columns, notebook_html
from deepexhaustive.text.tokens import DEFAULT_TOKENISER, tokenise
from deepexhaustive.type_selection import Types, parse_types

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


def score(
    gold: PathOrDocuments, predicted: PathOrDocuments, *, types: Types | None = None
) -> Report:
    """Compare mentions by span and type. Their order and their repeats change nothing.

    Each side is a file's path or a list of documents. The two must hold the same text, apart from
    white space and document breaks; otherwise `Error` names the first difference. Every gold
    mention counts, discontinuous ones too.

    `types`, such as "Gene,protein=Gene", keeps some types on both sides and renames those with =.
    """
    names, selection = (name_of(predicted), name_of(gold)), parse_types(types)
    gold, predicted = with_common_type_names(
        selection, as_documents(gold, "gold"), as_documents(predicted, "predicted")
    )
    report = make_report(
        gold, predicted, types=selection, tokens=token_source(gold, DEFAULT_TOKENISER)
    )
    warn_if_no_type_is_shared(types_in(gold), types_in(predicted), "the prediction")
    return replace(report, system_name=names[0], gold_name=names[1])


def make_report(gold: list[Document], predicted: list[Document], **signature: object) -> Report:
    """`score`, for documents that are already checked, with more parts for the signature."""
    text = GoldText([tokenise(document) for document in gold])
    true, guessed = text.spans(text.documents), text.spans(predicted)
    lengths = {span: text.count_tokens(span) for span in {*true, *guessed}}
    by_length = count_by(lambda span: str(lengths[span]), true, guessed)

    errors = {}
    for error in classify(set(true), set(guessed)):
        gold_id, wanted = true[error.gold] if error.gold else (None, None)
        predicted_id, given = guessed[error.predicted] if error.predicted else ("", None)
        document = gold_id or predicted_id
        errors[error] = Mistake(error.kind, document, wanted, given, context(text, error))

    unit, unit_of = text.bootstrap_units(true)
    tallies = occupied_tallies(true.keys(), [guessed.keys()], unit_of)
    resampling = Resampling(unit, tallies.shape[1])
    data = gold_digest(gold, true)
    return Report(
        overall=count(true, guessed),
        by_type=count_by(lambda span: span.type, true, guessed),
        by_level=count_levels(true, guessed, lengths.__getitem__),
        by_length={length: by_length[str(length)] for length in sorted(map(int, by_length))},
        by_boundary={"left": _one_side(true, guessed, 1), "right": _one_side(true, guessed, 2)},
        errors=tuple(errors.values()),
        data=data,
        interval=interval(tallies) if resampling.count >= FEWEST_PARTS else None,
        resampling=resampling,
        signature=str(Signature(data=data, match="exact", **signature)),
        _passages=tuple(passages(text, errors, true, guessed)),
    )


def token_source(gold: Iterable[Document], tokeniser: str) -> str:
    """For a signature: "given" if the documents have tokens, or else the tokeniser's name."""
    given = any(sentence.tokens for document in gold for sentence in document.sentences)
    return "given" if given else tokeniser


def gold_digest(gold: Sequence[Document], spans: Iterable[Span]) -> str:
    """A short name for the gold text and mentions, the same whatever their format."""
    content = characters(gold) + repr(sorted(span[1:] for span in spans))
    return hashlib.sha256(content.encode(errors="replace")).hexdigest()[:8]


def _one_side(gold: Iterable[Span], predicted: Iterable[Span], field: int) -> Counts:
    """Counts in which only the type and one of a span's fields, `start` or `end`, must match."""
    true, guessed = (Counter((s[field], s.type) for s in spans) for spans in (gold, predicted))
    return Counts(true.total(), guessed.total(), (true & guessed).total())
