"""What errors have in common: the types that are confused, and the texts that go wrong most."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from deepexhaustive.documents import Mention
from deepexhaustive.scoring.counts import Counts
from deepexhaustive.scoring.mistakes import Mistake
from deepexhaustive.scoring.tables import Table

MOST_FREQUENT = 15
# A matrix of more types is too wide to read, so its largest cells are listed instead.
MOST_TYPES_IN_A_MATRIX = 10
_NO_MENTION = "(none)"

# Counts by gold type and predicted type. None means no mention with exactly that span.
Confusions = Counter[tuple[str | None, str | None]]


def pattern_tables(by_type: Mapping[str, Counts], errors: Sequence[Mistake]) -> list[Table]:
    """The confusion matrix, and the most frequent misses and false alarms if there are any."""
    misses, false_alarms = _most_frequent(errors)
    frequent = {"Most frequent misses": misses, "Most frequent false alarms": false_alarms}
    return [
        _confusion_table(list(by_type), _confusions(by_type, errors)),
        *(Table((name, "Type", "Count"), [rows]) for name, rows in frequent.items() if rows),
    ]


def patterns_as_dict(by_type: Mapping[str, Counts], errors: Sequence[Mistake]) -> dict[str, Any]:
    """The same as JSON, with a row for each cell of the matrix that is not 0."""
    misses, false_alarms = (
        [{"text": text, "type": type_, "count": count} for text, type_, count in rows]
        for rows in _most_frequent(errors)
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


def _confusion_table(types: Sequence[str], cells: Confusions) -> Table:
    if len(types) > MOST_TYPES_IN_A_MATRIX:
        pairs = [(g, p, n) for (g, p), n in cells.most_common() if g and p and g != p]
        return Table(("Most confused: gold", "Predicted", "Count"), [pairs[:MOST_FREQUENT]])
    rows = [(gold, *(cells[gold, predicted] for predicted in (*types, None))) for gold in types]
    spurious = (_NO_MENTION, *(cells[None, predicted] for predicted in types), "")
    return Table(("Gold \\ predicted", *types, _NO_MENTION), [rows, [spurious]])


def _most_frequent(errors: Sequence[Mistake]) -> list[list[tuple[str, str, int]]]:
    """(text, type, count) of the unmatched gold mentions, and of the unmatched predictions."""

    def commonest(mentions: Iterable[Mention | None]) -> list[tuple[str, str, int]]:
        counts = Counter((" ".join(m.text.split()), m.type) for m in mentions if m)
        return [(*mention, count) for mention, count in counts.most_common(MOST_FREQUENT)]

    return [commonest(e.gold for e in errors), commonest(e.predicted for e in errors)]
