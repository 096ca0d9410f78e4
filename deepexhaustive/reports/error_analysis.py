"""Sort the mentions that do not match into four kinds of error, and find the most frequent."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote, urlencode

from deepexhaustive.documents import Document, Mention, Offsets
from deepexhaustive.metrics import Counts, Span
from deepexhaustive.reports.alignment import GoldText, Located
from deepexhaustive.reports.tables import Link, Table, columns

KINDS = ("missed", "spurious", "wrong type", "wrong boundary")
MOST_FREQUENT = 15
CONTEXT_CHARACTERS = 60
# A matrix of more types is too wide to read, so its largest cells are listed instead.
MOST_TYPES_IN_A_MATRIX = 10
_LONGEST_TEXT = 200
_NO_MENTION = "(none)"

# Counts by gold type and predicted type. None means no mention with exactly that span.
Confusions = Counter[tuple[str | None, str | None]]


@dataclass(frozen=True)
class Context:
    """The gold `text` that an error covers, with the words of its sentence on either side."""

    before: str
    text: str
    after: str

    def __str__(self) -> str:
        return f"{self.before}«{self.text}»{self.after}"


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
    context: Context


class Unmatched(NamedTuple):
    """A mistake as spans of places in the gold text."""

    kind: str
    gold: Span | None
    predicted: Span | None

    @property
    def spans(self) -> list[Span]:
        return [span for span in (self.gold, self.predicted) if span]

    @property
    def extent(self) -> Offsets:
        return min(span.start for span in self.spans), max(span.end for span in self.spans)


@dataclass(frozen=True)
class Matching:
    """Both sides' mentions in the gold text, and the errors among them in the order of the text."""

    text: GoldText
    gold: Located
    predicted: Located
    errors: dict[Unmatched, Mistake]


def match(text: GoldText, predicted: Sequence[Document]) -> Matching:
    """Compare predicted documents with the gold ones. Raises `Error` if their texts differ."""
    true, guessed = text.spans(text.documents), text.spans(predicted)
    errors = {}
    for error in classify(set(true), set(guessed)):
        gold_id, wanted = true[error.gold] if error.gold else (None, None)
        predicted_id, given = guessed[error.predicted] if error.predicted else ("", None)
        document = gold_id or predicted_id
        errors[error] = Mistake(error.kind, document, wanted, given, _context(text, error))
    return Matching(text, true, guessed, errors)


def _context(text: GoldText, error: Unmatched) -> Context:
    start, end = text.offsets(*error.extent)
    first, last = text.offsets(*text.whole_sentences(*error.extent))
    before = text.text[max(first, start - CONTEXT_CHARACTERS) : start]
    after = text.text[end : min(last, end + CONTEXT_CHARACTERS)]
    if start - first > CONTEXT_CHARACTERS:
        before = "…" + before[max(before.find(" "), 0) :]
    if last - end > CONTEXT_CHARACTERS:
        after = after[: after.rfind(" ") + 1 or None] + "…"
    return Context(before, text.text[start:end], after)


# An unmatched gold span is paired with an overlapping prediction that has the same key. These
# keys are tried in order.
_PAIRINGS: tuple[tuple[str, Callable[[Span], Hashable]], ...] = (
    ("wrong type", lambda span: span[:3]),
    ("wrong boundary", lambda span: (span.type, span.end)),
    ("wrong boundary", lambda span: (span.type, span.start)),
    ("wrong boundary", lambda span: span.type),
)


def classify(gold: set[Span], predicted: set[Span]) -> list[Unmatched]:
    """The mistakes, in the order of the text. Each unmatched span belongs to exactly one."""
    missed, spurious = gold - predicted, predicted - gold
    found: list[Unmatched] = []
    for kind, key in _PAIRINGS:
        groups: defaultdict[Hashable, tuple[list[Span], list[Span]]] = defaultdict(lambda: ([], []))
        for side, spans in enumerate((missed, spurious)):
            for span in sorted(spans, key=_position):
                groups[key(span)][side].append(span)
        for group in groups.values():
            for true, guessed in _overlapping(*group):
                found.append(Unmatched(kind, true, guessed))
                missed.remove(true)
                spurious.remove(guessed)
    found += [Unmatched("missed", span, None) for span in missed]
    found += [Unmatched("spurious", None, span) for span in spurious]
    return sorted(found, key=lambda mistake: list(map(_position, mistake.spans)))


def _position(span: Span) -> tuple[int, int, str, int]:
    return span.start, span.end, span.type, span.unit


def _overlapping(left: list[Span], right: list[Span]) -> Iterator[tuple[Span, Span]]:
    i = k = 0
    while i < len(left) and k < len(right):
        a, b = left[i], right[k]
        if a.end <= b.start:
            i += 1
        elif b.end <= a.start:
            k += 1
        else:
            yield a, b
            i, k = i + 1, k + 1


def confusion_table(by_type: Mapping[str, Counts], errors: Iterable[Mistake]) -> Table:
    """The confusion matrix of types or, if there are many, its largest cells."""
    types, cells = list(by_type), _confusions(by_type, errors)
    if len(types) > MOST_TYPES_IN_A_MATRIX:
        pairs = [(g, p, n) for (g, p), n in cells.most_common() if g and p and g != p]
        return Table(columns("Most confused: gold", "Predicted", "Count"), pairs[:MOST_FREQUENT])
    rows = [(gold, *(cells[gold, predicted] for predicted in (*types, None))) for gold in types]
    spurious = (_NO_MENTION, *(cells[None, predicted] for predicted in types), "")
    return Table(columns("Gold \\ predicted", *types, _NO_MENTION), rows, [spurious])


def frequent_tables(errors: Sequence[Mistake]) -> list[Table]:
    """The most frequent misses and false alarms, each with how often it is of each kind.

    A row links to its errors on the page of errors.
    """
    tables = []
    for side, name, kind in (
        ("gold", "misses", "missed"),
        ("predicted", "false alarms", "spurious"),
    ):
        kinds = (kind, "wrong type", "wrong boundary")
        rows = [
            (
                Link(
                    text[:_LONGEST_TEXT],
                    "#" + urlencode({"mention": mention_key(side, text, type_)}),
                ),
                *(type_, counts.total(), *(counts[kind] for kind in kinds)),
            )
            for (text, type_), counts in _most_frequent(errors, side)
        ]
        headings = columns(f"Most frequent {name}", "Type", text=True) + columns("Count")
        if rows:
            tables.append(Table(headings + columns(*kinds, group="Of which"), rows))
    return tables


def mention_key(side: str, text: str, type_: str) -> str:
    """A key without spaces, shared by the mentions that one row of `frequent_tables` counts."""
    parts = side, type_, " ".join(text.split())
    return ":".join(quote(part, errors="replace") for part in parts)


def patterns_as_dict(by_type: Mapping[str, Counts], errors: Sequence[Mistake]) -> dict[str, Any]:
    """The confusion matrix, without its zeros, and the most frequent errors as JSON."""
    misses, false_alarms = (
        [
            {"text": text, "type": type_, "count": kinds.total()}
            for (text, type_), kinds in _most_frequent(errors, side)
        ]
        for side in ("gold", "predicted")
    )
    cells = _confusions(by_type, errors).most_common()
    return {
        "confusion": [{"gold": g, "predicted": p, "count": count} for (g, p), count in cells],
        "frequent_misses": misses,
        "frequent_false_alarms": false_alarms,
    }


def _confusions(by_type: Mapping[str, Counts], errors: Iterable[Mistake]) -> Confusions:
    cells: Confusions = Counter({(name, name): c.correct for name, c in by_type.items()})
    for error in errors:
        gold, predicted = (m.type if m else None for m in (error.gold, error.predicted))
        if error.kind == "wrong boundary":
            cells.update([(gold, None), (None, predicted)])
        else:
            cells[gold, predicted] += 1
    return +cells


def _most_frequent(
    errors: Iterable[Mistake], side: str
) -> list[tuple[tuple[str, str], Counter[str]]]:
    """The text and type of a side's most frequent unmatched mentions, with counts by kind."""
    kinds: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for error in errors:
        if mention := getattr(error, side):
            kinds[" ".join(mention.text.split()), mention.type][error.kind] += 1
    return sorted(kinds.items(), key=lambda item: -item[1].total())[:MOST_FREQUENT]
