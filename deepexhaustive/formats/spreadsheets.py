"""CSV whose cells a spreadsheet shows as they are: no formula runs, and SEPT9 is no date."""

import logging
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from deepexhaustive.formats.display import visible

log = logging.getLogger(__name__)

BYTE_ORDER_MARK = "\ufeff"  # without it, Excel does not read UTF-8
LONGEST_CELL, MOST_ROWS = 32_767, 1_048_576  # Excel's limits

_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
# A spreadsheet knows a month by three or more letters of its name in the user's language.
_MONTH_NAMES = """
    january february march april may june july august september october november december
    januar februar märz mrz mai juni juli oktober dezember maart mrt mei augustus maj
    janvier février mars avril juin juillet août septembre octobre novembre décembre
    enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre
    gennaio maggio giugno luglio settembre ottobre fevereiro outubro
"""
_MONTHS = {name[:end] for name in _MONTH_NAMES.split() for end in range(3, len(name) + 1)}
_LETTERS = re.compile(r"[^\W\d_]+")
# The letters of 2310009E13, 2020-01-05T10:00, 5 pm and 5 p.
_OF_NUMBERS = re.compile(r"(?<=[\d.])[et](?=[+-]?\d)|(?<=\d) ?[ap]m$|(?<=\d) [ap]$")
# Truth values, errors, and what pandas takes for a gap.
_VALUES = re.compile(r"true|false|wahr|falsch|vrai|faux|#.*|na|n/a|nan|<na>|null|none")


@lru_cache(maxsize=1024)  # types and sentences come again and again
def text_cell(text: str) -> str:
    """The text on one line, after an apostrophe if it could be taken for anything but text."""
    text = visible(text)
    return f"'{text}" if _needs_apostrophe(text) else text


def from_text_cell(cell: str) -> str:
    """Undo `text_cell`."""
    return cell[1:] if cell.startswith("'") and _needs_apostrophe(cell[1:]) else cell


def _needs_apostrophe(text: str) -> bool:
    text = text.strip().lower()
    if text.startswith((*_FORMULA_STARTS, "'")) or _VALUES.fullmatch(text):
        return True
    words = _LETTERS.finditer(_OF_NUMBERS.sub(" ", text))
    return all(word[0] in _MONTHS for word in words) and any(map(str.isdecimal, text))


def csv_line(cells: Iterable[object], left_out: Counter[str]) -> str:
    """A semicolon is quoted too, since some spreadsheets split at it as well as at commas."""
    written = []
    for cell in map(str, cells):
        if len(cell) > LONGEST_CELL:
            left_out[f"the ends of cells of over {LONGEST_CELL:,} characters"] += 1
            cell = cell[: LONGEST_CELL - 1] + "…"
        is_plain = not ("," in cell or ";" in cell or '"' in cell)
        written.append(cell if is_plain else '"{}"'.format(cell.replace('"', '""')))
    return ",".join(written) + "\r\n"


def warn_if_too_many(rows: int) -> None:
    if rows >= MOST_ROWS:
        log.warning("a spreadsheet will show only the first %s rows", f"{MOST_ROWS:,}")
