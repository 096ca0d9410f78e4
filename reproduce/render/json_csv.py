"""Results for programs, as JSON and CSV."""

import csv
import io
import json
from collections.abc import Iterable
from typing import Any

from deepexhaustive.formats.display import visible

DECIMALS = 4


def rounded(scores: Any) -> Any:
    """Scores within lists and dictionaries, without their last digits. It is not for settings."""
    return json.loads(json.dumps(scores), parse_float=lambda text: round(float(text), DECIMALS))


def to_json(value: Any) -> str:
    return json.dumps(value, indent=2) + "\n"


def to_csv(lines: Iterable[Iterable[Any]]) -> str:
    """Each float is a score. Text stays text, also in a spreadsheet."""

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return rounded(value)
        return "'" * value.lstrip().startswith(tuple("=+-@")) + visible(value)

    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(cell, line) for line in lines)
    return text.getvalue()
