"""Escape a user's text for terminals, table cells and messages."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

_DIRECTION = "\u202a-\u202e\u2066-\u2069"  # overrides of the writing direction
# The same, plus control characters, halves of surrogate pairs, and what XML cannot contain.
_UNSAFE = re.compile(f"[{_DIRECTION}\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_BREAK = re.compile("[\t-\r\x1c-\x1e\x85\u2028\u2029]")

_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")
# A spreadsheet that splits rows at semicolons ignores our quotes, and starts a cell after each one.
_THEN_A_FORMULA = rf"""(?=[\s"']*=|["']*[{re.escape("".join(_FORMULA_STARTS))}])"""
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


def harmless(text: str) -> str:
    """Running text, without overrides of its direction and with U+FFFD for control characters.

    Tabs and line breaks stay, and a form feed breaks the line.
    """
    text = re.sub("\r\n?|[\v\f\x85]", "\n", re.sub(f"[{_DIRECTION}]", "", text))
    return _UNSAFE.sub("\ufffd", text)


def one_line(text: str) -> str:
    """The text with a space for each tab or line break, so that offsets stay valid."""
    return _BREAK.sub(" ", text)


def visible(text: str) -> str:
    """The text on one line, with U+FFFD for each control character."""
    return _UNSAFE.sub("\ufffd", one_line(text))


def quote(value: object, width: int = 40) -> str:
    """A value for a message: short, quoted and escaped."""
    text = str(value)
    return repr(text[:width] + "…" * (len(text) > width))


def listing(items: Iterable[str], most: int) -> str:
    """The first items for a message, and an ellipsis if there are more."""
    items = list(items)
    return ", ".join(items[:most] + ["…"] * (len(items) > most))


def counted(number: int, noun: str) -> str:
    """Such as "1 file" or "1,200 files"."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def tally(notes: Counter[str]) -> str:
    """Counts for a message, such as "relations (3), events (1)"."""
    return listing((f"{what} ({number:,})" for what, number in (+notes).items()), 12)


@lru_cache(maxsize=1024)  # types and sentences occur again and again
def text_cell(text: str) -> str:
    """The text on one line, after an apostrophe if a spreadsheet would not show it as text."""
    text = re.sub(f";{_THEN_A_FORMULA}", ";'", visible(text))
    return f"'{text}" if _needs_apostrophe(text) else text


def _needs_apostrophe(text: str) -> bool:
    text = text.strip().lower()
    if text.startswith((*_FORMULA_STARTS, "'")) or _VALUES.fullmatch(text):
        return True
    words = _LETTERS.finditer(_OF_NUMBERS.sub(" ", text))
    return all(word[0] in _MONTHS for word in words) and any(map(str.isdecimal, text))


def from_text_cell(cell: str) -> str:
    """The text of a cell of our CSV, without the apostrophes that protect it."""
    cell = re.sub(f";'{_THEN_A_FORMULA}", ";", cell) if ";'" in cell else cell
    return cell[1:] if cell.startswith("'") and _needs_apostrophe(cell[1:]) else cell
