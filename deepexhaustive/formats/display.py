"""Escape a user's text for terminals, table cells and messages."""

import re
from collections import Counter
from collections.abc import Iterable

_DIRECTION = "\u202a-\u202e\u2066-\u2069"  # overrides of the writing direction
# Those, control characters, halves of surrogate pairs, and what XML cannot hold.
_UNSAFE = re.compile(f"[{_DIRECTION}\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_BREAK = re.compile("[\t-\r\x1c-\x1e\x85\u2028\u2029]")


def harmless(text: str) -> str:
    """Running text, without overrides of its direction and with U+FFFD for control characters.

    Tabs and line breaks stay, and a form feed breaks the line.
    """
    text = re.sub("\r\n?|[\v\f\x85]", "\n", re.sub(f"[{_DIRECTION}]", "", text))
    return _UNSAFE.sub("\ufffd", text)


def one_line(text: str) -> str:
    """The text with a space for each tab or line break, so that offsets still hold."""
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
